#include "database/dumps/file_name.h"

#include "io/input.h"

#include <errno.h>
#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* mongorestore takes a name from the metadata if the stem has the greatest length and this mark. */
#define CUT_MARK "%24"
#define CUT_LENGTH 208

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

static bool is_plain(char byte)
{
    return ascii_is_letter(byte) || ascii_is_digit(byte) || strchr("-_.~", byte);
}

struct file_name file_name_escape(const char *name, const char *ending)
{
    struct file_name file;
    size_t length = 0;
    for (const char *at = name; *at && length <= MAX_STEM_LENGTH; at++) {
        bool would_hide = at == name && *at == '.';
        if (*at == ' ')
            file.text[length++] = '+';
        else if (is_plain(*at) && !would_hide)
            file.text[length++] = *at;
        else
            length += (size_t)snprintf(file.text + length, sizeof "%XX", "%%%02X", (uint8_t)*at);
    }
    if (length > MAX_STEM_LENGTH) {
        /* The hash only keeps stems apart, so it need not be mongodump's SHA-1. */
        XXH128_hash_t hash = XXH3_128bits(name, strlen(name));
        snprintf(file.text + CUT_LENGTH, sizeof file.text - CUT_LENGTH,
                 "%s%016" PRIx64 "%016" PRIx64, CUT_MARK, hash.high64, hash.low64);
        length = MAX_STEM_LENGTH;
    }
    snprintf(file.text + length, sizeof file.text - length, "%s", ending);
    return file;
}

bool file_name_is_listed(const char *file)
{
    static const char *const litter[] = {".DS_Store",  "__MACOSX", "Thumbs.db",      "desktop.ini",
                                         ".directory", ".git",     ".gitattributes", ".gitignore",
                                         ".gitkeep",   ".keep"};
    struct span name = span_of(file);
    struct span unpacked = name;
    input_drop_packing(&unpacked);
    if (span_is(unpacked, "prelude.json"))
        return false;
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
