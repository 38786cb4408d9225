#include "cli/documents/refs/graphviz.h"

#include "io/temporary.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static bool run_dot(int input, int output, struct failure *failure)
{
    char name[] = "dot";
    char format[] = "-Tsvg";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, name, &actions, NULL, (char *[]){name, format, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return failure_system(failure, "the page needs dot, of the package graphviz: %s",
                              strerror(error));
    int status;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            return failure_errno(failure, name);
    }
    return status == 0 || failure_system(failure, "dot could not draw the diagram");
}

static bool read_drawing(const struct temporary *file, struct buffer *svg, struct failure *failure)
{
    struct extent extent = {0, (uint64_t)lseek(file->descriptor, 0, SEEK_END)};
    struct buffer all = {0};
    size_t length = (size_t)extent.length;
    bool is_read = temporary_read(file, &extent, buffer_extend(&all, length), length, failure);
    buffer_add_byte(&all, '\0');
    const char *start = is_read ? strstr(all.data, "<svg") : NULL;
    if (start)
        buffer_add_string(svg, start);
    buffer_free(&all);
    return is_read && (start || failure_system(failure, "dot drew no diagram"));
}

/* With files in place of pipes, neither program waits for the other. */
bool graphviz_draw(struct buffer *svg, struct span text, struct failure *failure)
{
    struct temporary input = TEMPORARY_INIT;
    struct temporary output = TEMPORARY_INIT;
    uint64_t offset;
    bool is_drawn = temporary_allocate(&input, text.length, &offset, failure) &&
                    temporary_write_at(&input, offset, text, failure) &&
                    temporary_allocate(&output, 1, &offset, failure) &&
                    run_dot(input.descriptor, output.descriptor, failure) &&
                    read_drawing(&output, svg, failure);
    temporary_close(&input);
    temporary_close(&output);
    return is_drawn;
}
