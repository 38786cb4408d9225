/* CSV: finds the header and its separator, then reads a document a row. */
#include "base/utf8.h"
#include "database/exports/csv_columns.h"
#include "database/reader.h"
#include "document/text/script.h"

/* How far down, and how far in, a header is looked for. */
#define MAX_TITLE_LINES 32
#define MAX_TITLE_SIZE 65536

struct csv_reader {
    struct csv_dialect dialect;
    struct csv_row header;
    struct csv_row row;
    struct csv_columns columns;
    uint64_t line; /* of the last row */
    uint64_t lines_done;
    bool noted_row_numbers;
};

static void note(struct reader *reader, const char *what)
{
    struct failure message;
    failure_set(&message, FAILURE_INPUT, "%s: line %llu: %s", reader->input.name,
                (unsigned long long)((struct csv_reader *)reader->state)->line, what);
    if (reader->on_note)
        reader->on_note(message.message);
}

static enum step fail_in_row(struct reader *reader, struct failure *failure)
{
    struct csv_reader *csv = reader->state;
    failure_within(failure, "%s: line %llu", reader->input.name, (unsigned long long)csv->line);
    return STEP_FAILED;
}

/* Reads the next row that is not blank. */
static enum step next_row(struct reader *reader, struct csv_row *row, struct failure *failure)
{
    struct csv_reader *csv = reader->state;
    struct input *input = &reader->input;
    while (input->window.length > 0 || !input->ended) {
        csv->line = csv->lines_done + 1;
        if (span_starts_with(input->window, UTF8_BOM)) /* where files were joined */
            input_consume(input, strlen(UTF8_BOM));
        enum csv_result result = csv_split(row, input->window, input->ended, csv->dialect, failure);
        if (result == CSV_INCOMPLETE && input->window.length > MAX_DOCUMENT_TEXT) {
            failure_set(failure, FAILURE_INPUT, TEXT_TOO_LARGE);
            result = CSV_BAD;
        }
        if (result == CSV_BAD)
            return fail_in_row(reader, failure);
        if (result == CSV_INCOMPLETE) {
            if (read_on(input, failure) == STEP_FAILED)
                return STEP_FAILED;
            continue;
        }
        input_consume(input, row->length);
        csv->lines_done += row->lines;
        if (!row->is_blank)
            return STEP_OK;
    }
    return STEP_END;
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
    return is_id_column(cell) || span_starts_with(span_trim(cell), "_id.");
}

/* What a line among the first ones looks like. */
struct candidate {
    size_t offset;
    size_t length; /* with its ending */
    uint64_t lines_before;
    struct csv_dialect dialect;
    size_t filled_cells;
    bool names_id;
};

/* Returns false if the line's end has not been read yet. */
static bool examine(struct reader *reader, struct candidate *line)
{
    struct csv_row *row = &((struct csv_reader *)reader->state)->row;
    struct span rest = span_after(reader->input.window, line->offset);
    size_t length = strcspn(rest.data, "\r\n");
    if (!reader->input.ended && length + (rest.data[length] == '\r') == rest.length)
        return false;
    line->length =
        length + (length < rest.length) + span_starts_with(span_after(rest, length), "\r\n");
    line->dialect = dialect_of((struct span){rest.data, length});

    struct failure ignored;
    bool is_row = csv_split(row, rest, reader->input.ended, line->dialect, &ignored) == CSV_ROW;
    line->filled_cells = !is_row;
    line->names_id = false;
    for (size_t i = 0; is_row && i < csv_count(row); i++) {
        line->filled_cells += span_trim(csv_cell(row, i)).length > 0;
        line->names_id |= names_id(csv_cell(row, i));
    }
    return true;
}

/* The header is the first line that is not blank, unless a wider one soon after names _id. */
static bool find_header(struct reader *reader, struct candidate *header, bool *has_title,
                        struct failure *failure)
{
    struct input *input = &reader->input;
    struct candidate line = {0};
    size_t widest = 0;
    for (size_t filled_lines = 0;
         filled_lines <= MAX_TITLE_LINES && line.offset < MAX_TITLE_SIZE;) {
        if (!examine(reader, &line)) {
            if (input->window.length > MAX_DOCUMENT_SIZE)
                break;
            if (read_on(input, failure) == STEP_FAILED)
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

static bool is_name_character(char c)
{
    return ascii_is_alnum(c) || c == '_' || c == '.' || c == '-' || c == '$' || c == '[' ||
           c == ']' || (c & 0x80);
}

static bool check_header(struct reader *reader, struct failure *failure)
{
    /* Any prose is a CSV file of one column, and a report on it would mislead. */
    const struct csv_row *header = &((struct csv_reader *)reader->state)->header;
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
        if (is_id_column(name) && !span_is(name, "_id"))
            note(reader,
                 "a column is _id but for letter case, and stands for it if there is no other");
    }
    if (has_lookalike && !has_id)
        note(reader, "the column 'id' is an ordinary field; to make it the key, name it _id");
    return true;
}

static bool start(struct reader *reader, struct failure *failure)
{
    struct csv_reader *csv = reader->state;
    struct candidate header = {.dialect = {.separator = ','}};
    bool has_title = false;
    if (!find_header(reader, &header, &has_title, failure))
        return false;
    if (script_starts(reader->input.window))
        return failure_input(failure, "%s: " SCRIPT_ADVICE, reader->input.name);
    input_consume(&reader->input, header.offset);
    csv->lines_done = header.lines_before;
    csv->dialect = header.dialect;

    enum step step = next_row(reader, &csv->header, failure);
    if (step != STEP_OK)
        return step == STEP_END;
    if (has_title)
        note(reader, "this is the header, and the text above it is skipped");
    if (check_header(reader, failure) && csv_set_header(&csv->columns, &csv->header, failure))
        return true;
    fail_in_row(reader, failure);
    return false;
}

static enum step next(struct reader *reader, struct document *document, struct failure *failure)
{
    struct csv_reader *csv = reader->state;
    enum step step;
    while ((step = next_row(reader, &csv->row, failure)) == STEP_OK &&
           span_equal(buffer_span(&csv->row.text), buffer_span(&csv->header.text)))
        note(reader, "the header comes again, and is skipped");
    if (step != STEP_OK)
        return step;

    if (!csv->noted_row_numbers && csv_has_row_number(&csv->columns, &csv->row)) {
        note(reader, "the unnamed first column holds row numbers, and is passed over");
        csv->noted_row_numbers = true;
    }
    document->place = (struct place){reader->input.name, PLACE_LINE, csv->line};
    return csv_make_document(&csv->columns, &document->bson, &csv->row, failure)
               ? STEP_OK
               : fail_in_row(reader, failure);
}

static void finish(struct reader *reader)
{
    struct csv_reader *csv = reader->state;
    csv_row_free(&csv->header);
    csv_row_free(&csv->row);
    csv_columns_free(&csv->columns);
}

const struct format csv_format = {sizeof(struct csv_reader), next, start, finish};
