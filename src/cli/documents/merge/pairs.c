#include "cli/documents/merge/pairs.h"

#include "base/utf8.h"
#include "cli/documents/key_argument.h"
#include "database/exports/csv_row.h"
#include "exec/record_codec.h"
#include "io/input.h"

#include <inttypes.h>

#define MAX_PAIRS_FILE ((size_t)256 << 20)
#define MAX_ROWS_ABOVE_HEADER 20

static bool add_key(struct merge_options *options, struct span text, const char *side,
                    struct failure *failure)
{
    struct buffer room = {0};
    struct value key;
    bool is_key = span_trim(text).length > 0 ? key_argument_parse(&key, &room, text, failure)
                                             : failure_input(failure, "it is empty");
    if (is_key)
        record_add_value(&options->pairs, key);
    else
        failure_within(failure, "%s", side);
    buffer_free(&room);
    return is_key;
}

/* Counts the equals signs that are not within quotes, and finds the last. */
static size_t find_equals(struct span text, const char **equals)
{
    size_t count = 0;
    char quote = 0;
    for (const char *at = text.data; at < span_end(text); at++) {
        bool may_open = at == text.data || !ascii_is_alnum(at[-1]);
        if (quote && *at == '\\')
            at++;
        else if (quote && *at == quote)
            quote = 0;
        else if (!quote && may_open && (*at == '"' || *at == '\''))
            quote = *at;
        else if (!quote && *at == '=' && ++count)
            *equals = at;
    }
    return count;
}

bool merge_add_pair(struct merge_options *options, const char *text, struct failure *failure)
{
    const char *equals = text;
    size_t count = find_equals(span_of(text), &equals);
    if (count != 1)
        failure_set(failure, FAILURE_REQUEST, "expected OLD=NEW%s",
                    count > 1 ? "; put a key that holds = in quotes" : "");
    else if (add_key(options, span_between(text, equals), "OLD", failure) &&
             add_key(options, span_of(equals + 1), "NEW", failure))
        return true;
    failure_within(failure, "--pair %s", utf8_excerpt(span_of(text)).text);
    return false;
}

/* ---- Files */

static char separator_of(struct span text)
{
    bool is_quoted = false;
    for (const char *at = text.data; at < span_end(text); at++) {
        is_quoted ^= *at == '"';
        if (!is_quoted && (*at == ',' || *at == ';' || *at == '\t'))
            return *at;
    }
    return ',';
}

static size_t count_filled_cells(const struct csv_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < csv_count(row); i++)
        count += span_trim(csv_cell(row, i)).length > 0;
    return count;
}

struct pair_columns {
    struct csv_dialect dialect;
    uint64_t header_line; /* 0 if no header names the columns */
    size_t old;
    size_t into;
};

/* The column whose heading is the word, alone or as in old_id or newId, or NO_NAME. */
static size_t find_column(const struct csv_row *row, const char *word)
{
    size_t length = strlen(word);
    size_t found = NO_NAME;
    for (size_t i = 0; i < csv_count(row); i++) {
        struct span cell = span_trim(csv_cell(row, i));
        if (cell.length < length || !span_is_any_case((struct span){cell.data, length}, word))
            continue;
        struct span rest = span_after(cell, length);
        span_drop_prefix(&rest, "_");
        span_drop_prefix(&rest, " ");
        if (found == NO_NAME && (rest.length == 0 || span_is_any_case(rest, "id")))
            found = i;
    }
    return found;
}

/* A title may stand above the header, and have another separator in it. */
static struct pair_columns find_columns(struct span text, struct csv_row *row)
{
    struct pair_columns unnamed = {{separator_of(text), .padded = true}, .old = 0, .into = 1};
    struct failure ignored;
    for (uint64_t line = 1, rows = 0; rows <= MAX_ROWS_ABOVE_HEADER && text.length > 0; rows++) {
        struct csv_dialect dialect = {separator_of(text), .padded = true};
        if (csv_split(row, text, true, dialect, &ignored) != CSV_ROW)
            break;
        struct pair_columns named = {dialect, line, find_column(row, "old"),
                                     find_column(row, "new")};
        if (named.old != NO_NAME && named.into != NO_NAME)
            return named;
        line += row->lines;
        text = span_after(text, row->length);
    }
    return unnamed;
}

static bool add_row(struct merge_options *options, const struct pair_columns *columns,
                    const struct csv_row *row, uint64_t line, struct failure *failure)
{
    size_t filled = count_filled_cells(row);
    if (filled == 0 || line == columns->header_line)
        return true;
    if (line < columns->header_line) {
        bool is_title = filled == 1 || row->text.data[0] == '#';
        return is_title || failure_input(failure,
                                         "this row is above the header in line %" PRIu64
                                         "; move it below, or remove it",
                                         columns->header_line);
    }
    size_t count = csv_count(row);
    while (!columns->header_line && count > 2 && span_trim(csv_cell(row, count - 1)).length == 0)
        count--;
    if (columns->old >= count || columns->into >= count)
        return failure_input(failure, "expected a column for OLD and one for NEW");
    if (!columns->header_line && count > 2)
        return failure_input(
            failure, "expected two columns, or a header that names 'old' and 'new' among these %zu",
            count);
    return add_key(options, csv_cell(row, columns->old), "OLD", failure) &&
           add_key(options, csv_cell(row, columns->into), "NEW", failure);
}

static bool add_rows(struct merge_options *options, const struct input *input,
                     struct failure *failure)
{
    struct span text = input->window;
    if (span_has(text, '\0')) {
        failure_set(failure, FAILURE_INPUT, "this is not text in UTF-8; save it as CSV in UTF-8");
        return failure_locate(failure, input_place(input));
    }
    struct csv_row row = {0};
    struct pair_columns columns = find_columns(text, &row);
    options->may_have_header = !columns.header_line;
    bool is_good = true;
    for (uint64_t line = 1; is_good && text.length > 0; line += row.lines) {
        is_good = csv_split(&row, text, true, columns.dialect, failure) == CSV_ROW &&
                  add_row(options, &columns, &row, line, failure);
        if (is_good)
            text = span_after(text, row.length);
        else
            failure_at(failure, (struct place){input->name, PLACE_LINE, line});
    }
    csv_row_free(&row);
    return is_good;
}

bool merge_add_pairs_file(struct merge_options *options, const char *path, struct failure *failure)
{
    struct input input;
    if (!input_open(&input, path, UNPACK_GZIP, failure))
        return false;
    enum step step = input_skip_bom(&input, failure) ? STEP_OK : STEP_FAILED;
    while (step == STEP_OK && input.window.length <= MAX_PAIRS_FILE)
        step = input_more(&input, failure);
    if (step == STEP_OK) {
        failure_set(failure, FAILURE_LIMIT, "a file of pairs may have at most 256 MiB");
        failure_at(failure, input_place(&input));
    }
    bool is_read = step == STEP_END && add_rows(options, &input, failure);
    input_close(&input);
    return is_read;
}
