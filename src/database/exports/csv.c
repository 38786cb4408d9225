/* CSV: finds the header and its separator, then reads a document a row. */
#include "base/utf8.h"
#include "database/exports/csv_columns.h"
#include "database/exports/format.h"
#include "document/text/script.h"
#include "io/foreign.h"

#include <stdlib.h>

/* How far down, and how far in, a header is looked for. */
#define MAX_TITLE_LINES 32
#define MAX_TITLE_SIZE 65536

enum state { NOTHING_NOTED, ROW_NUMBERS_NOTED };

struct csv_header {
    struct csv_dialect dialect;
    struct csv_row row;
    struct csv_columns columns;
};

static void note(const struct decoding *decoding, uint64_t line, const char *what)
{
    if (!decoding->on_note)
        return;
    struct failure message;
    failure_set(&message, FAILURE_INPUT, "%s", what);
    failure_at(&message, (struct place){decoding->file, PLACE_LINE, line});
    decoding->on_note(failure_text(&message).text);
}

static enum step fail_in_row(const struct decoding *decoding, uint64_t line,
                             struct failure *failure)
{
    failure_at(failure, (struct place){decoding->file, PLACE_LINE, line});
    return STEP_FAILED;
}

/* Takes the next row that is not blank. STEP_END means that the text holds no whole one. */
static enum step take_row(struct decoding *decoding, struct csv_row *row, uint64_t *line,
                          struct failure *failure)
{
    const struct csv_header *header = decoding->header;
    while (decoding->text.length > 0) {
        *line = decoding->bookmark.newlines + 1;
        struct span text = decoding->text;
        span_drop_prefix(&text, UTF8_BOM); /* where files were joined */
        enum csv_result result = csv_split(row, text, decoding->is_all, header->dialect, failure);
        if (result == CSV_BAD)
            return fail_in_row(decoding, *line, failure);
        if ((result == CSV_ROW ? row->length : text.length) > FORMAT_MAX_TEXT) {
            failure_set(failure, FAILURE_LIMIT, FORMAT_TOO_LARGE);
            return fail_in_row(decoding, *line, failure);
        }
        if (result == CSV_INCOMPLETE)
            break;
        decoding_consume(decoding, decoding->text.length - text.length + row->length);
        decoding->bookmark.newlines += row->lines;
        if (!row->is_blank)
            return STEP_OK;
    }
    return STEP_END;
}

/* ---- The header */

/* Reads up to twice as much, so that starting a line again costs linear time in all. A long line is
 * worth a short wait for a pipe. */
static bool read_on(struct input *input, struct failure *failure)
{
    size_t length = input->window.length;
    enum step step;
    do
        step = input_more(input, failure);
    while (step == STEP_OK && input->window.length < 2 * length &&
           input->window.length <= FORMAT_MAX_TEXT && input_is_ready(input, (int)(length >> 16)));
    return step != STEP_FAILED;
}

/* The separator is the commonest candidate outside quotes. */
static struct csv_dialect dialect_of(struct span line)
{
    static const char candidates[] = ",;\t|";
    size_t counts[sizeof candidates] = {0};
    size_t padded[sizeof candidates] = {0};
    size_t best = 0;
    bool quoted = false;
    for (size_t i = 0; i < line.length; i++) {
        quoted ^= line.data[i] == '"';
        const char *found = quoted || !line.data[i] ? NULL : strchr(candidates, line.data[i]);
        if (found) {
            size_t which = (size_t)(found - candidates);
            padded[which] += line.data[i + 1] == ' ';
            best = ++counts[which] > counts[best] ? which : best;
        }
    }
    return (struct csv_dialect){candidates[best], counts[best] > 0 && padded[best] == counts[best]};
}

static bool names_id(struct span cell)
{
    return csv_is_id_column(cell) || span_starts_with(span_trim(cell), "_id.");
}

/* What a line among the first ones looks like. */
struct csv_candidate {
    size_t offset;
    size_t length; /* with its ending */
    uint64_t lines_before;
    struct csv_dialect dialect;
    size_t filled_cells;
    bool names_id;
};

/* Returns false if more must be read first. `row` is only room to work in. */
static bool examine(const struct input *input, struct csv_candidate *line, struct csv_row *row)
{
    struct span rest = span_after(input->window, line->offset);
    size_t length = strcspn(rest.data, "\r\n");
    if (!input->ended && length + (rest.data[length] == '\r') == rest.length)
        return false;
    line->length =
        length + (length < rest.length) + span_starts_with(span_after(rest, length), "\r\n");
    line->dialect = dialect_of((struct span){rest.data, length});

    /* A quoted cell is followed onto later lines only so far, since a title may have any quotes. */
    size_t longest = line->length + MAX_TITLE_SIZE;
    struct failure ignored;
    enum csv_result result = csv_split(row, rest, input->ended, line->dialect, &ignored);
    if (result == CSV_INCOMPLETE && rest.length <= longest)
        return false;
    bool is_row = result == CSV_ROW && row->length <= longest;
    line->filled_cells = !is_row;
    line->names_id = false;
    for (size_t i = 0; is_row && i < csv_count(row); i++) {
        line->filled_cells += span_trim(csv_cell(row, i)).length > 0;
        line->names_id |= names_id(csv_cell(row, i));
    }
    return true;
}

/* The header is the first line that is not blank, unless a wider one soon after names _id. */
static bool find_header(struct input *input, struct csv_candidate *header, bool *has_title,
                        struct csv_row *row, struct failure *failure)
{
    struct csv_candidate line = {0};
    size_t widest = 0;
    for (size_t filled_lines = 0;
         filled_lines <= MAX_TITLE_LINES && line.offset < MAX_TITLE_SIZE;) {
        if (!examine(input, &line, row)) {
            if (input->window.length > MAX_DOCUMENT_SIZE)
                break;
            if (!read_on(input, failure))
                return false;
            continue;
        }
        bool is_header = line.names_id && line.filled_cells > widest;
        if (is_header || widest == 0) {
            *header = line;
            *has_title = widest > 0;
        }
        if (is_header || line.length == 0)
            break;
        widest = line.filled_cells > widest ? line.filled_cells : widest;
        filled_lines += line.filled_cells > 0;
        line.offset += line.length;
        line.lines_before++;
    }
    return true;
}

/* A tar file starts with a name, so from a slow pipe it passes for text until its first NUL. */
static bool check_kind(struct input *input, struct failure *failure)
{
    struct foreign foreign = {0};
    if (span_has(input->window, '\0')) {
        if (input_need(input, FOREIGN_HEAD_SIZE, failure) == STEP_FAILED)
            return false;
        foreign = foreign_recognise(input->window);
    }
    if (!foreign.description && !script_starts(input->window))
        return true;
    failure_set(failure, FAILURE_INPUT, "%s",
                foreign.description ? foreign.description : SCRIPT_ADVICE);
    failure->cure = foreign.cure;
    return failure_locate(failure, input_place(input));
}

static enum step read_row(struct decoding *decoding, struct input *input, struct csv_row *row,
                          uint64_t *line, struct failure *failure)
{
    for (;;) {
        decoding->text = input->window;
        decoding->is_all = input->ended;
        decoding->bookmark.offset = input->offset;
        enum step step = take_row(decoding, row, line, failure);
        input_consume(input, input->window.length - decoding->text.length);
        if (step != STEP_END || input->ended)
            return step;
        if (!read_on(input, failure))
            return STEP_FAILED;
    }
}

static bool is_name_character(char c)
{
    return ascii_is_alnum(c) || c == '_' || c == '.' || c == '-' || c == '$' || c == '[' ||
           c == ']' || (c & 0x80);
}

static bool check_header(const struct decoding *decoding, uint64_t line, struct failure *failure)
{
    /* Any prose is a CSV file of one column, and a report on it would mislead. */
    const struct csv_row *header = &((const struct csv_header *)decoding->header)->row;
    struct span first = span_trim(csv_cell(header, 0));
    if (csv_count(header) == 1 && span_run(first, is_name_character) < first.length)
        return failure_input(
            failure, "'%s' starts no JSON, shell output, BSON, archive or CSV with a header",
            utf8_excerpt(first).text);

    bool has_id = false;
    bool has_lookalike = false;
    for (size_t i = 0; i < csv_count(header); i++) {
        struct span name = span_trim(csv_cell(header, i));
        has_id |= names_id(name);
        has_lookalike |= span_is_any_case(name, "id");
        if (csv_is_id_column(name) && !span_is(name, "_id"))
            note(decoding, line,
                 "a column is _id but for letter case, and stands for it if there is no other");
    }
    if (has_lookalike && !has_id)
        note(decoding, line,
             "the column 'id' is an ordinary field; to make it the key, name it _id");
    return true;
}

static bool read_header(struct decoding *decoding, struct input *input, struct failure *failure)
{
    struct csv_header *header = decoding->header = xcalloc(1, sizeof *header);
    struct csv_candidate found = {.dialect = {.separator = ','}};
    bool has_title = false;
    if (!find_header(input, &found, &has_title, &header->row, failure) ||
        !check_kind(input, failure))
        return false;
    input_consume(input, found.offset);
    decoding->bookmark.newlines = found.lines_before;
    header->dialect = found.dialect;

    uint64_t line = 0;
    enum step step = read_row(decoding, input, &header->row, &line, failure);
    if (step != STEP_OK)
        return step == STEP_END;
    if (has_title)
        note(decoding, line, "this is the header, and the text above it is skipped");
    if (check_header(decoding, line, failure) &&
        csv_set_header(&header->columns, &header->row, failure))
        return true;
    fail_in_row(decoding, line, failure);
    return false;
}

static void free_header(void *state)
{
    struct csv_header *header = state;
    csv_row_free(&header->row);
    csv_columns_free(&header->columns);
    free(header);
}

/* ---- The rows */

static enum step read_document(struct decoding *decoding, struct failure *failure)
{
    const struct csv_header *header = decoding->header;
    struct csv_row *row = &decoding->tools->row;
    uint64_t line = 0;
    enum step step = take_row(decoding, row, &line, failure);
    if (step != STEP_OK)
        return step;

    bool is_header = span_equal(buffer_span(&row->text), buffer_span(&header->row.text));
    bool has_first_number =
        decoding->bookmark.state == NOTHING_NOTED && csv_has_row_number(&header->columns, row);
    if (decoding->is_trial && (is_header || has_first_number))
        return STEP_FAILED; /* a note cannot be taken back */
    if (is_header) {
        note(decoding, line, "the header comes again, and is skipped");
        return STEP_OK;
    }
    if (has_first_number) {
        note(decoding, line, "the unnamed first column holds row numbers, and is passed over");
        decoding->bookmark.state = ROW_NUMBERS_NOTED;
    }

    struct buffer *out = &decoding->batch->bytes;
    size_t start = out->length;
    if (!csv_append_document(&header->columns, out, row, &decoding->tools->parser, failure)) {
        out->length = start;
        return fail_in_row(decoding, line, failure);
    }
    batch_note(decoding->batch, start, PLACE_LINE, line);
    return STEP_OK;
}

static enum decoded decode(struct decoding *decoding, struct failure *failure)
{
    while (decoding->batch->bytes.length < FORMAT_FULL_BATCH) {
        enum step step = read_document(decoding, failure);
        if (step != STEP_OK)
            return step == STEP_END ? DECODED_ALL : DECODED_BADLY;
    }
    return DECODED_SOME;
}

static const char *guess_start(struct span text)
{
    while (text.length > 0 && !span_ends_with(text, "\n"))
        text.length--;
    return text.length > 0 ? span_end(text) : NULL;
}

const struct format format_csv = {read_header, free_header, guess_start, decode};
