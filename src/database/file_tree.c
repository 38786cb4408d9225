#include "database/file_tree.h"

#include "io/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

bool files_open_unpacked(const struct file_tree *tree, const char *path, struct input *input,
                         struct failure *failure)
{
    if (!tree->open(tree, path, input, failure))
        return false;
    if (input_unpack(input, failure))
        return true;
    input_close(input);
    return false;
}

/* ---- The disk */

static struct file_info inspect_on_disk(const struct file_tree *tree, const char *path)
{
    (void)tree;
    struct stat status;
    if (stat(path, &status) != 0) {
        int error = errno;
        return (struct file_info){lstat(path, &status) == 0 ? FILE_BROKEN : FILE_ABSENT, error, 0};
    }
    if (S_ISREG(status.st_mode))
        return (struct file_info){FILE_REGULAR, 0, (uint64_t)status.st_size};
    return (struct file_info){S_ISDIR(status.st_mode) ? FILE_FOLDER : FILE_SPECIAL, 0, 0};
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void files_sort_names(string_array *names)
{
    array_sort(names, compare_names);
}

static bool list_on_disk(const struct file_tree *tree, const char *folder, string_array *names,
                         struct failure *failure)
{
    (void)tree;
    DIR *directory = opendir(folder);
    if (!directory)
        return failure_errno(failure, folder);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry)
            break;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            array_push(names, xstrdup(entry->d_name));
    }
    bool ok = errno == 0 || failure_errno(failure, folder);
    closedir(directory);
    files_sort_names(names);
    return ok;
}

static char *folder_name_on_disk(const struct file_tree *tree, const char *folder,
                                 struct failure *failure)
{
    (void)tree;
    char path[PATH_MAX];
    if (realpath(folder, path))
        return xstrdup(strrchr(path, '/') + 1);
    failure_set_errno(failure, folder);
    return NULL;
}

static bool open_on_disk(const struct file_tree *tree, const char *path, struct input *input,
                         struct failure *failure)
{
    (void)tree;
    return input_open(input, path, KEEP_GZIP, failure);
}

static int open_for_ranges_on_disk(const struct file_tree *tree, const char *path)
{
    return tree->inspect(tree, path).kind == FILE_REGULAR ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static void close_disk(const struct file_tree *tree)
{
    (void)tree;
}

const struct file_tree disk_files = {
    .inspect = inspect_on_disk,
    .list = list_on_disk,
    .folder_name = folder_name_on_disk,
    .open = open_on_disk,
    .open_for_ranges = open_for_ranges_on_disk,
    .close = close_disk,
};

/* ---- The copy of a pipe */

struct pipe_copy {
    struct file_tree tree;
    const char *name;
    struct temporary file;
};

static bool open_copy(const struct file_tree *tree, const char *path, struct input *input,
                      struct failure *failure)
{
    const struct pipe_copy *copy = (const struct pipe_copy *)tree;
    if (strcmp(path, copy->name) != 0)
        return open_on_disk(tree, path, input, failure);
    return input_open_again(input, path, copy->file.descriptor, failure);
}

static int open_copy_for_ranges(const struct file_tree *tree, const char *path)
{
    const struct pipe_copy *copy = (const struct pipe_copy *)tree;
    return strcmp(path, copy->name) == 0 ? dup(copy->file.descriptor) : -1;
}

static void close_copy(const struct file_tree *tree)
{
    struct pipe_copy *copy = (struct pipe_copy *)tree;
    temporary_close(&copy->file);
    free(copy);
}

/* Even for no bytes there is a reservation, since that makes the file. */
static bool copy_rest(struct temporary *file, struct input *input, struct failure *failure)
{
    struct temporary_writer writer;
    enum step step;
    do {
        step = input_more(input, failure);
        if (step == STEP_FAILED ||
            !temporary_reserve(file, input->window.length, &writer, failure) ||
            !temporary_write(&writer, input->window, failure) || !temporary_flush(&writer, failure))
            return false;
        input_consume(input, input->window.length);
    } while (step == STEP_OK);
    return true;
}

const struct file_tree *files_with_copy_of(const char *pipe, const char **name,
                                           struct failure *failure)
{
    struct input input;
    if (!input_open(&input, pipe, KEEP_GZIP, failure))
        return NULL;
    struct pipe_copy *copy = xmalloc(sizeof *copy);
    *copy = (struct pipe_copy){disk_files, input.name, TEMPORARY_INIT};
    copy->tree.open = open_copy;
    copy->tree.open_for_ranges = open_copy_for_ranges;
    copy->tree.close = close_copy;
    *name = input.name;

    bool is_copied = copy_rest(&copy->file, &input, failure);
    input_close(&input);
    if (is_copied)
        return &copy->tree;
    close_copy(&copy->tree);
    return NULL;
}
