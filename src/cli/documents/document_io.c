#include "cli/documents/document_io.h"

#include "base/utf8.h"
#include "document/bad_text.h"

#include <unistd.h>

#define MAX_LIST_LENGTH 500

static struct buffer text; /* kept from one value to the next */

static void print_note(const char *note)
{
    complain("%s", note);
}

struct source *open_source(const char *path, struct pause_hook on_pause, struct failure *failure)
{
    if (strstr(path, "://")) {
        failure_set(failure, FAILURE_INPUT,
                    "a URI is not a file; 'oid find --db URI' prints a server's documents");
        return NULL;
    }
    return source_open(path, &(struct source_hooks){on_pause, print_note}, failure);
}

void add_to_name_list(struct buffer *list, struct collection_name name)
{
    if (list->length > MAX_LIST_LENGTH)
        return;
    buffer_format(list, "%s%s%s%s", list->length ? ", " : "", name.database,
                  *name.database ? "." : "", name.name);
    buffer_format(list, "%s", list->length > MAX_LIST_LENGTH ? ", ..." : "");
}

bool select_one_collection(struct source *source, const char *path, const char *name,
                           struct failure *failure)
{
    size_t count = source_select(source, name);
    for (size_t i = 0; count == 0 && i < source_skip_count(source); i++) {
        struct source_skip skip = source_skip(source, i);
        if (*skip.collection.name && collection_is_called(skip.collection, name))
            return failure_input(failure, "%s: %s cannot be read: %s", path, skip.collection.name,
                                 skip.reason);
    }
    for (size_t i = 0; !name && i < source_skip_count(source); i++) {
        struct source_skip skip = source_skip(source, i);
        complain("%s is skipped: %s", *skip.collection.name ? skip.collection.name : skip.file,
                 skip.reason);
    }
    if (count == 1 || source_collection_count(source) == 0)
        return true;
    struct buffer list = {0};
    for (size_t i = 0; i < source_collection_count(source); i++)
        add_to_name_list(&list, source_collection(source, i));
    failure_set(failure, FAILURE_INPUT, "%s holds %s; choose one with --collection: %s", path,
                count ? "several collections" : "no such collection",
                list.failed ? "..." : list.data);
    buffer_free(&list);
    return false;
}

enum output_style output_option(const struct call *call, int option)
{
    static const char *const names[] = {"jsonl", "canonical", "shell", "bson", NULL};
    enum output_style style = (enum output_style)choice_option(call, option, names);
    if (style == OUTPUT_BSON && isatty(STDOUT_FILENO))
        die("BSON is not for a terminal; send it to a file or a pipe");
    return style;
}

static void output_text(void)
{
    if (text.failed)
        die("out of memory");
    output_span(buffer_span(&text));
    text.length = 0;
}

static bool check_text(struct span document, struct failure *failure)
{
    if (!bad_text_find(&text, document)) {
        text.length = 0;
        return true;
    }
    struct value id = document_get(document, SPAN("_id"));
    failure_set(
        failure, FAILURE_INPUT,
        "the field '%s' of the document with %s_id %s is not UTF-8, which text cannot hold; "
        "use --output bson",
        utf8_excerpt(buffer_span(&text)).text, id.type ? "" : "no ",
        id.type ? value_excerpt(id).text : "at all");
    text.length = 0;
    return false;
}

bool output_document(struct span document, enum output_style style, struct failure *failure)
{
    static const enum syntax syntaxes[] = {[OUTPUT_JSONL] = SYNTAX_RELAXED,
                                           [OUTPUT_CANONICAL] = SYNTAX_CANONICAL,
                                           [OUTPUT_SHELL] = SYNTAX_SHELL};
    if (style == OUTPUT_BSON) {
        output_span(document);
        return true;
    }
    if (!check_text(document, failure))
        return false;
    if (!print_value(&text, document_value(document), syntaxes[style])) {
        text.length = 0;
        return failure_input(failure,
                             "a subdocument has a field such as $oid or $date, which text cannot "
                             "tell from a typed value; use --output bson");
    }
    buffer_add_byte(&text, '\n');
    output_text();
    return true;
}

void output_value(struct value value, enum syntax syntax)
{
    print_value(&text, value, syntax);
    output_text();
}

void output_json_string(struct span string)
{
    print_json_string(&text, string);
    output_text();
}
