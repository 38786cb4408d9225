#include "database/dumps/file_name.h"

#include <errno.h>

struct file_name file_name_unescape(struct span stem, char plus)
{
    struct file_name name = {""};
    size_t length = 0;
    for (size_t i = 0; i < stem.length && length < NAME_MAX; i++) {
        const char *at = stem.data + i;
        if (*at == '%' && i + 2 < stem.length && ascii_is_hex(at[1]) && ascii_is_hex(at[2])) {
            name.text[length++] = (char)(ascii_hex_value(at[1]) << 4 | ascii_hex_value(at[2]));
            i += 2;
        } else {
            name.text[length++] = (char)(*at == '+' ? plus : *at);
        }
    }
    return name;
}

int file_name_is_listed(const struct dirent *entry)
{
    static const char *const litter[] = {
        ".",          "..",       "prelude.json",   "prelude.json.gz",
        ".DS_Store",  "__MACOSX", "Thumbs.db",      "desktop.ini",
        ".directory", ".git",     ".gitattributes", ".gitignore",
        ".gitkeep",   ".keep"};
    struct span name = span_of(entry->d_name);
    for (size_t i = 0; i < COUNT_OF(litter); i++) {
        if (span_is(name, litter[i]))
            return false;
    }
    return !span_starts_with(name, "._") && !span_ends_with(name, ":Zone.Identifier");
}

bool file_name_join(char path[PATH_MAX], const char *folder, const char *name,
                    struct failure *failure)
{
    const char *slash = span_ends_with(span_of(folder), "/") ? "" : "/";
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return failure_errno(failure, folder);
}
