#include "cli/documents/mend/command.h"

#include "cli/documents/change/suggest.h"

void mend_command_start(struct shell_command *command, const struct catalog *catalog,
                        const struct call *call, const char *const *options)
{
    suggest_start(command, "mend", catalog);
    suggest_add_options(command, call, options);
}

static bool is_read_as(const struct catalog *catalog, struct span word, size_t collection,
                       const char *path)
{
    struct failure failure;
    size_t found;
    return catalog_take_name(catalog, &word, &found, &failure) &&
           found == catalog_at(catalog, collection)->namesake && span_is(word, path);
}

void mend_command_add_path(struct shell_command *command, const struct catalog *catalog,
                           size_t collection, const char *path)
{
    struct collection_name name = catalog_at(catalog, collection)->collection->name;
    const char *dot = *path ? "." : "";
    struct buffer word = {0};
    buffer_format(&word, "%s%s%s", name.name, dot, path);
    if (*name.database && !is_read_as(catalog, buffer_span(&word), collection, path)) {
        word.length = 0;
        buffer_format(&word, "%s.%s%s%s", name.database, name.name, dot, path);
    }
    /* The path starts like the rest of a longer collection's name, until a backslash parts them. */
    if (*path && !is_read_as(catalog, buffer_span(&word), collection, path)) {
        word.length -= strlen(path);
        buffer_format(&word, "\\%s", path);
    }
    shell_add_word(command, buffer_span(&word));
    buffer_free(&word);
}
