#include "cli/documents/document_io.h"

#include <unistd.h>

const char *const output_styles[] = {"jsonl", "canonical", "shell", "bson", NULL};

const char *const id_shapes[] = {"objectid",          "hex",    "uuid", "uuid-zeros-after",
                                 "uuid-zeros-before", "base64", NULL};

static struct buffer text; /* kept from one value to the next */

enum output_style output_option(const struct call *call, int option)
{
    enum output_style style = (enum output_style)choice_option(call, option, output_styles);
    if (style == OUTPUT_BSON && isatty(STDOUT_FILENO))
        die("BSON is not for a terminal; send it to a file or a pipe");
    return style;
}

static void output_text(void)
{
    output_span(buffer_span(&text));
    text.length = 0;
}

bool output_document(const struct outline *outline, enum output_style style,
                     struct failure *failure)
{
    if (!style_append(&text, outline->document, outline->has_bad_text, style, failure))
        return false;
    output_text();
    return true;
}

void output_value(struct value value, enum syntax syntax)
{
    printer_add_value(&text, value, syntax);
    output_text();
}

void output_value_excerpt(struct value value)
{
    output_string(value_excerpt(value).text);
}

void output_collection_name(struct collection_name name)
{
    output_printable(span_of(name.database));
    output_string(*name.database && *name.name ? "." : "");
    output_printable(span_of(name.name));
}
