/* Documents as text: one after another, or in arrays, on any number of lines. */
#include "base/utf8.h"
#include "database/exports/format.h"
#include "document/text/script.h"

/* The most that is looked at to say why a text is no document. */
#define MAX_EVIDENCE 1024

enum position { OUTSIDE, AFTER_DOCUMENT, IN_ARRAY, IN_ARRAY_AFTER_DOCUMENT };

/* Each step gives STEP_END if the text is used up, or too short to judge. */
struct text_decoder {
    struct decoding *decoding;
    const char *newline; /* the next one, or the text's end; so each line is searched only once */
};

static const char *find_newline(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

static inline void pass(struct text_decoder *decoder, const char *end)
{
    struct decoding *decoding = decoder->decoding;
    struct bookmark *bookmark = &decoding->bookmark;
    while (decoder->newline < end) {
        const char *line = decoder->newline + 1;
        bookmark->newlines++;
        bookmark->line_start = bookmark->offset + (uint64_t)(line - decoding->text.data);
        decoder->newline = find_newline(line, span_end(decoding->text));
    }
    decoding_consume(decoding, (size_t)(end - decoding->text.data));
}

static enum step fail_at(struct text_decoder *decoder, const char *at, struct failure *failure)
{
    pass(decoder, at);
    const struct bookmark *bookmark = &decoder->decoding->bookmark;
    failure_at(failure,
               (struct place){decoder->decoding->file, PLACE_LINE, bookmark->newlines + 1});
    failure->column = bookmark->offset - bookmark->line_start + 1;
    return STEP_FAILED;
}

static enum step fail_as_too_large(struct text_decoder *decoder, struct failure *failure)
{
    failure_set(failure, FAILURE_LIMIT, FORMAT_TOO_LARGE);
    return fail_at(decoder, decoder->decoding->text.data, failure);
}

/* Steps over a mark between documents, if one is next and in order. */
static bool take_mark(struct decoding *decoding)
{
    int *position = &decoding->bookmark.state;
    char mark = *decoding->text.data;
    bool in_array = *position >= IN_ARRAY;
    if ((mark == '[' && !in_array) || (mark == ',' && *position == IN_ARRAY_AFTER_DOCUMENT))
        *position = IN_ARRAY;
    else if (mark == ']' && in_array)
        *position = AFTER_DOCUMENT;
    else if ((mark == ',' || mark == ';') && *position == AFTER_DOCUMENT)
        *position = OUTSIDE;
    else
        return false;
    decoding_consume(decoding, 1);
    return true;
}

/* Steps to the next byte that is no blank, comment or mark. */
static void pass_filling(struct text_decoder *decoder)
{
    struct decoding *decoding = decoder->decoding;
    if (span_starts_with(decoding->text, "\n{"))
        pass(decoder, decoding->text.data + 1);
    while (*decoding->text.data != '{') {
        pass(decoder, parser_skip_blanks(decoding->text.data, span_end(decoding->text)));
        if (span_starts_with(decoding->text, UTF8_BOM)) /* where files were joined */
            decoding_consume(decoding, strlen(UTF8_BOM));
        else if (!take_mark(decoding))
            break;
    }
}

/* Copies as much as a refusal's words depend on: a few bytes and the rest of their line, but no
 * more, since a pipe's writer may be waiting. Returns false if that has not all come yet. */
static bool copy_evidence(char evidence[MAX_EVIDENCE + 1], const struct decoding *decoding)
{
    struct span text = decoding->text;
    size_t length = 0;
    bool is_enough = false;
    for (char last = 0; !is_enough && length < text.length; length++) {
        char byte = evidence[length] = text.data[length];
        bool ends_statement = byte == '\n' && last != '(' && length >= PARSER_LOOKAHEAD;
        is_enough = ends_statement || length + 1 == MAX_EVIDENCE;
        if (!ascii_is_space(byte))
            last = byte;
    }
    evidence[length] = '\0';
    return is_enough || decoding->is_all;
}

static const char *find_advice(struct span evidence)
{
    if (span_starts_with(evidence, "Type \"it\""))
        return "the shell printed only some documents; use find().toArray()";
    if (script_starts(evidence))
        return SCRIPT_ADVICE;
    if (span_starts_with(evidence, "..."))
        return "the shell left documents out here; export with mongoexport instead";
    return NULL;
}

static enum step refuse(struct text_decoder *decoder, const char *why, struct failure *failure)
{
    failure_set(failure, FAILURE_INPUT, "%s", why);
    return fail_at(decoder, decoder->decoding->text.data, failure);
}

/* For a text that starts with no brace. STEP_OK leaves it to the parser to say what is wrong. */
static enum step judge_other_text(struct text_decoder *decoder, struct failure *failure)
{
    const struct decoding *decoding = decoder->decoding;
    struct span text = decoding->text;
    bool is_comment = span_starts_with(text, "//") || span_starts_with(text, "/*");
    if (is_comment && !decoding->is_all)
        return text.length > FORMAT_MAX_TEXT ? fail_as_too_large(decoder, failure) : STEP_END;

    char evidence[MAX_EVIDENCE + 1];
    if (!copy_evidence(evidence, decoding))
        return STEP_END;
    if (text.length == 0 || (span_starts_with(text, "//") && !span_has(text, '\0'))) {
        if (decoding->bookmark.state >= IN_ARRAY)
            return refuse(decoder, "the text is cut off within an array", failure);
        return STEP_END;
    }
    const char *advice = find_advice(span_of(evidence));
    return advice ? refuse(decoder, advice, failure) : STEP_OK;
}

static enum step parse(struct text_decoder *decoder, struct failure *failure)
{
    struct decoding *decoding = decoder->decoding;
    struct parser *parser = &decoding->tools->parser;
    struct buffer *out = &decoding->batch->bytes;
    size_t start = out->length;
    bool is_parsed = parser_append_document(parser, out, decoding->text, failure);
    bool is_incomplete = !is_parsed && span_end(decoding->text) - parser->at < PARSER_LOOKAHEAD;
    const char *end = is_incomplete ? span_end(decoding->text) : parser->at;
    bool is_too_large = (size_t)(end - decoding->text.data) > FORMAT_MAX_TEXT;
    if (is_parsed && !is_too_large)
        return STEP_OK;

    out->length = start;
    if (is_too_large)
        return fail_as_too_large(decoder, failure);
    if (is_incomplete && !decoding->is_all)
        return STEP_END;
    return fail_at(decoder, parser->fault_at, failure);
}

static enum step read_document(struct text_decoder *decoder, struct failure *failure)
{
    struct decoding *decoding = decoder->decoding;
    struct bookmark *bookmark = &decoding->bookmark;
    pass_filling(decoder);
    enum step step = *decoding->text.data == '{' ? STEP_OK : judge_other_text(decoder, failure);
    if (step != STEP_OK)
        return step;
    if (bookmark->state == IN_ARRAY_AFTER_DOCUMENT)
        return refuse(decoder, "expected ',' or ']' after a document", failure);

    size_t start = decoding->batch->bytes.length;
    step = parse(decoder, failure);
    if (step != STEP_OK)
        return step;

    /* Where documents share a line, only the byte tells them apart. */
    uint64_t line = bookmark->newlines + 1;
    if (line == bookmark->document_line)
        batch_note(decoding->batch, start, PLACE_BYTE, bookmark->offset);
    else
        batch_note(decoding->batch, start, PLACE_LINE, line);
    bookmark->document_line = line;
    bookmark->state = bookmark->state == IN_ARRAY ? IN_ARRAY_AFTER_DOCUMENT : AFTER_DOCUMENT;
    pass(decoder, decoding->tools->parser.at);
    return STEP_OK;
}

static enum decoded decode(struct decoding *decoding, struct failure *failure)
{
    struct text_decoder decoder = {decoding,
                                   find_newline(decoding->text.data, span_end(decoding->text))};
    while (decoding->batch->bytes.length < FORMAT_FULL_BATCH) {
        enum step step = read_document(&decoder, failure);
        if (step != STEP_OK)
            return step == STEP_END ? DECODED_ALL : DECODED_BADLY;
    }
    return DECODED_SOME;
}

static const char *find_brace_in_column_one(struct span text)
{
    for (size_t i = text.length; i-- > 1;) {
        if (text.data[i - 1] == '\n' && text.data[i] == '{')
            return text.data + i;
    }
    return NULL;
}

static bool ends_with_object(struct span text)
{
    while (text.length > 0 && (span_ends_with(text, ",") || ascii_is_space(span_end(text)[-1])))
        text.length--;
    return span_ends_with(text, "}");
}

/* Of the objects that follow another, finds the last that is nested least. Brackets in strings are
 * counted too: most come in pairs, and the others mislead only within their own document. */
static const char *find_outermost_object(struct span text)
{
    const char *best = NULL;
    ptrdiff_t best_depth = PTRDIFF_MAX;
    ptrdiff_t depth = 0;
    for (size_t i = text.length; i-- > 0;) {
        char byte = text.data[i];
        depth += (byte == '}' || byte == ']') - (byte == '{' || byte == '[');
        if (depth < best_depth && byte == '{' && ends_with_object((struct span){text.data, i})) {
            best = text.data + i;
            best_depth = depth;
        }
    }
    return best;
}

static const char *guess_start(struct span text)
{
    const char *start = find_brace_in_column_one(text);
    return start ? start : find_outermost_object(text);
}

const struct format format_text = {.guess_start = guess_start, .decode = decode};
