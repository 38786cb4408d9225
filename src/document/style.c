#include "document/style.h"

#include "base/utf8.h"
#include "document/bad_text.h"
#include "document/text/printer.h"

static bool check_text(struct span document, struct failure *failure)
{
    struct buffer path = {0};
    bool is_bad = bad_text_find(&path, document);
    if (is_bad) {
        struct value id = document_get(document, SPAN("_id"));
        failure_set(failure, FAILURE_INPUT,
                    "the field '%s' of the document with %s_id %s is not UTF-8, which text cannot "
                    "hold",
                    utf8_excerpt(buffer_span(&path)).text, id.type ? "" : "no ",
                    id.type ? value_excerpt(id).text : "at all");
    }
    buffer_free(&path);
    return !is_bad;
}

static bool append_text(struct buffer *out, struct span document, enum syntax syntax,
                        struct failure *failure)
{
    if (!printer_add_value(out, document_value(document), syntax))
        return failure_input(failure, "a subdocument has a field such as $oid or $date, which "
                                      "text cannot tell from a typed value");
    buffer_add_byte(out, '\n');
    return true;
}

bool style_append(struct buffer *out, struct span document, bool has_bad_text,
                  enum output_style style, struct failure *failure)
{
    static const enum syntax syntaxes[] = {[OUTPUT_JSONL] = SYNTAX_RELAXED,
                                           [OUTPUT_CANONICAL] = SYNTAX_CANONICAL,
                                           [OUTPUT_SHELL] = SYNTAX_SHELL};
    size_t start = out->length;
    if (style == OUTPUT_BSON) {
        buffer_add_span(out, document);
    } else if ((has_bad_text && !check_text(document, failure)) ||
               !append_text(out, document, syntaxes[style], failure)) {
        out->length = start;
        return failure_suggest(failure, CURE_WRITE_BSON);
    }
    return true;
}
