#include "database/stray.h"

#include "io/foreign.h"

/* A larger text that is not named as prose is more likely to be data of a form that we do
 * not know. */
#define LARGEST_NOTE ((size_t)64 * 1024)

static bool is_among(struct span word, const char *const *words)
{
    while (*words && !span_is_any_case(word, *words))
        words++;
    return *words != NULL;
}

/* These may quote documents, and so are known by their names. */
static bool is_named_as_prose(const char *path)
{
    static const char *const stems[] = {"readme", "license",   "licence",
                                        "notice", "changelog", NULL};
    static const char *const extensions[] = {".md",  ".rst",  ".refs", ".log", ".sh",
                                             ".py",  ".html", ".pdf",  ".png", ".jpg",
                                             ".svg", ".dot",  NULL};
    struct span stem = input_file_stem(path);
    struct span extension = span_of(span_end(stem));
    return is_among(extension, extensions) ||
           (is_among(stem, stems) &&
            (extension.length == 0 || span_is_any_case(extension, ".txt")));
}

static bool is_plain_note(struct span text)
{
    if (span_has(text, '\0') || span_has(text, '{') || foreign_recognise(text).description)
        return false;
    /* Two lines in a row that have one separator may be a table. */
    for (const char *separator = ",;\t|"; *separator; separator++) {
        size_t earlier = 0;
        size_t count = 0;
        for (size_t at = 0; at <= text.length; at++) {
            if (at < text.length && text.data[at] != '\n') {
                count += text.data[at] == *separator;
                continue;
            }
            if (count > 0 && count == earlier)
                return false;
            earlier = count;
            count = 0;
        }
    }
    return true;
}

bool stray_may_hold_documents(const struct file_tree *files, const char *path)
{
    if (files->inspect(files, path).kind != FILE_REGULAR)
        return true;
    if (is_named_as_prose(path))
        return false;
    struct input input;
    struct failure ignored; /* What cannot be read may hold anything. */
    if (!files_open_unpacked(files, path, &input, &ignored))
        return true;
    bool is_note =
        input_need(&input, LARGEST_NOTE, &ignored) == STEP_END && is_plain_note(input.window);
    input_close(&input);
    return !is_note;
}
