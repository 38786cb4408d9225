#include "database/exports/csv_row.h"

#include "base/utf8.h"
#include "document/text/parser.h"

static const char *skip_padding(const char *at, struct csv_dialect dialect)
{
    return dialect.padded ? at + strspn(at, " ") : at;
}

/* These two return false if a quote is left open. */
static bool take_quoted(struct csv_row *row, const char **at)
{
    for ((*at)++;; (*at)++) {
        size_t length = strcspn(*at, "\"\r\n");
        *at += length;
        if (**at == '\0')
            return false; /* A copy of what may be the whole file would double the memory. */
        buffer_add(&row->text, *at - length, length);
        if (**at == '"' && *++*at != '"')
            return true;
        row->lines += **at == '\n' || (**at == '\r' && (*at)[1] != '\n');
        buffer_add_byte(&row->text, **at);
    }
}

static bool take_cell(struct csv_row *row, const char **at, struct csv_dialect dialect)
{
    *at = skip_padding(*at, dialect);
    if (**at == '"') {
        if (!take_quoted(row, at))
            return false;
        *at = skip_padding(*at, dialect);
        return true;
    }
    const char stops[] = {dialect.separator, '\r', '\n', '\0'};
    struct span cell = {*at, strcspn(*at, stops)};
    *at += cell.length;
    buffer_add_span(&row->text, dialect.padded ? span_trim(cell) : cell);
    return true;
}

static bool finish_row(struct csv_row *row, struct failure *failure)
{
    row->is_blank = true;
    for (size_t i = 0; row->is_blank && i < row->text.length; i++)
        row->is_blank = row->text.data[i] == '\0' || ascii_is_space(row->text.data[i]);

    buffer_add_zeros(&row->text, PARSER_LOOKAHEAD);
    return utf8_is_valid(buffer_span(&row->text)) ||
           failure_input(failure,
                         "the text is not UTF-8; save it as UTF-8, or convert it with iconv");
}

enum csv_result csv_split(struct csv_row *row, struct span text, bool is_all,
                          struct csv_dialect dialect, struct failure *failure)
{
    row->text.length = row->ends.count = row->lines = 0;
    const char *at = text.data;
    bool closed;
    for (;; at++) {
        closed = take_cell(row, &at, dialect);
        array_push(&row->ends, row->text.length);
        buffer_add_byte(&row->text, 0);
        if (*at != dialect.separator || csv_count(row) > CSV_MAX_COLUMNS)
            break;
    }

    /* After a CR, the next byte says whether the ending has two. */
    if (!is_all && at + (*at == '\r') == span_end(text))
        return CSV_INCOMPLETE;
    if (csv_count(row) > CSV_MAX_COLUMNS)
        failure_set(failure, FAILURE_LIMIT, "the row has more columns than the limit of %d",
                    CSV_MAX_COLUMNS);
    else if (*at == '\0' && at < span_end(text))
        failure_set(failure, FAILURE_INPUT, NUL_ADVICE);
    else if (!closed)
        failure_set(failure, FAILURE_INPUT,
                    "a quoted cell is never closed; the file may be cut off");
    else if (*at && *at != '\r' && *at != '\n')
        failure_set(failure, FAILURE_INPUT,
                    "text follows a cell's closing quote; a quote within one is written \"\"");
    else if (finish_row(row, failure)) {
        row->lines += *at != '\0';
        row->length = (size_t)(at - text.data) + (*at != '\0') + (*at == '\r' && at[1] == '\n');
        return CSV_ROW;
    }
    return CSV_BAD;
}

void csv_row_free(struct csv_row *row)
{
    buffer_free(&row->text);
    array_free(&row->ends);
}
