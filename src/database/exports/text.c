/* Documents as text: one after another, or in arrays, on any number of lines. */
#include "base/utf8.h"
#include "database/reader.h"
#include "document/text/parser.h"
#include "document/text/script.h"

_Static_assert(INPUT_PADDING >= PARSER_LOOKAHEAD, "the parser reads the window in place");

enum position { OUTSIDE, AFTER_DOCUMENT, IN_ARRAY, IN_ARRAY_AFTER_DOCUMENT };

struct text_reader {
    struct parser parser;
    enum position position;
    uint64_t newlines;
    uint64_t line_start;    /* the offset of the current line */
    uint64_t document_line; /* where the last document began */
};

static void pass(struct reader *reader, const char *end)
{
    struct text_reader *text = reader->state;
    struct input *input = &reader->input;
    for (const char *at = input->window.data; (at = memchr(at, '\n', (size_t)(end - at)));) {
        text->newlines++;
        text->line_start = input->offset + (uint64_t)(++at - input->window.data);
    }
    input_consume(input, (size_t)(end - input->window.data));
}

static enum step fail_at(struct reader *reader, const char *at, struct failure *failure)
{
    struct text_reader *text = reader->state;
    pass(reader, at);
    failure_within(failure, "%s: line %llu, column %llu", reader->input.name,
                   (unsigned long long)text->newlines + 1,
                   (unsigned long long)(reader->input.offset - text->line_start) + 1);
    return STEP_FAILED;
}

static enum step read_further(struct reader *reader, struct failure *failure)
{
    if (reader->input.window.length <= MAX_DOCUMENT_TEXT)
        return read_on(&reader->input, failure);
    failure_set(failure, FAILURE_INPUT, TEXT_TOO_LARGE);
    return fail_at(reader, reader->input.window.data, failure);
}

/* Steps over a mark between documents, if one is next and in order. */
static bool take_mark(struct reader *reader)
{
    struct text_reader *text = reader->state;
    char mark = *reader->input.window.data;
    bool in_array = text->position >= IN_ARRAY;
    if ((mark == '[' && !in_array) || (mark == ',' && text->position == IN_ARRAY_AFTER_DOCUMENT))
        text->position = IN_ARRAY;
    else if (mark == ']' && in_array)
        text->position = AFTER_DOCUMENT;
    else if ((mark == ',' || mark == ';') && text->position == AFTER_DOCUMENT)
        text->position = OUTSIDE;
    else
        return false;
    input_consume(&reader->input, 1);
    return true;
}

/* Steps to the next byte that is no blank, comment or mark. */
static enum step find_content(struct reader *reader, struct failure *failure)
{
    struct input *input = &reader->input;
    for (;;) {
        pass(reader, skip_blanks(input->window.data, span_end(input->window)));
        struct span window = input->window;
        if (span_starts_with(window, UTF8_BOM)) { /* where files were joined */
            input_consume(input, strlen(UTF8_BOM));
        } else if (*window.data == '{' || !take_mark(reader)) {
            bool may_be_partial = window.length == 0 || *window.data == '/' ||
                                  (*window.data == *UTF8_BOM && window.length < strlen(UTF8_BOM));
            if (!may_be_partial)
                return STEP_OK;
            if (input->ended)
                return window.length == 0 ||
                               (span_starts_with(window, "//") && !span_has(window, '\0'))
                           ? STEP_END
                           : STEP_OK;
            if (read_further(reader, failure) == STEP_FAILED)
                return STEP_FAILED;
        }
    }
}

static bool check_between(const struct text_reader *text, enum step step, struct span window,
                          struct failure *failure)
{
    if (step == STEP_END)
        return text->position < IN_ARRAY ||
               failure_input(failure, "the text is cut off within an array");
    if (span_starts_with(window, "Type \"it\""))
        return failure_input(failure,
                             "the shell printed only some documents; use find().toArray()");
    if (*window.data != '{' && script_starts(window))
        return failure_input(failure, SCRIPT_ADVICE);
    if (span_starts_with(window, "..."))
        return failure_input(failure,
                             "the shell left documents out here; export with mongoexport instead");
    if (text->position == IN_ARRAY_AFTER_DOCUMENT)
        return failure_input(failure, "expected ',' or ']' after a document");
    return true;
}

static enum step next(struct reader *reader, struct document *document, struct failure *failure)
{
    struct text_reader *text = reader->state;
    struct input *input = &reader->input;
    enum step step = find_content(reader, failure);
    if (step != STEP_FAILED && !check_between(text, step, input->window, failure))
        return fail_at(reader, input->window.data, failure);
    if (step != STEP_OK)
        return step;

    while (!parse_document(&text->parser, &document->bson, input->window, failure)) {
        if (input->ended || span_end(input->window) - text->parser.at >= PARSER_LOOKAHEAD)
            return fail_at(reader, text->parser.fault_at, failure);
        if (read_further(reader, failure) == STEP_FAILED)
            return STEP_FAILED;
    }

    /* Where documents share a line, only the byte tells them apart. */
    uint64_t line = text->newlines + 1;
    bool is_line = line != text->document_line;
    document->place = (struct place){input->name, is_line ? PLACE_LINE : PLACE_BYTE,
                                     is_line ? line : input->offset};
    text->document_line = line;
    text->position = text->position == IN_ARRAY ? IN_ARRAY_AFTER_DOCUMENT : AFTER_DOCUMENT;
    pass(reader, text->parser.at);
    return STEP_OK;
}

static void finish(struct reader *reader)
{
    parser_free(&((struct text_reader *)reader->state)->parser);
}

const struct format text_format = {sizeof(struct text_reader), next, NULL, finish};
