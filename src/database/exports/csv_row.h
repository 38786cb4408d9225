/* Splits one row of a CSV file into cells (RFC 4180, with any of the three line endings). */
#ifndef DATABASE_EXPORTS_CSV_ROW_H
#define DATABASE_EXPORTS_CSV_ROW_H

#include "base/buffer.h"

#define CSV_MAX_COLUMNS 100000

struct csv_dialect {
    char separator;
    bool padded; /* blanks around cells are layout */
};

/* Start it as all zeros. */
struct csv_row {
    struct buffer text; /* the cells without their quoting, each followed by a NUL */
    size_array ends;    /* the offset of each NUL */
    size_t length;      /* of the row in the input, with its line ending */
    size_t lines;       /* how many line endings that holds */
    bool is_blank;
};

enum csv_result { CSV_ROW, CSV_INCOMPLETE, CSV_BAD };

/* A NUL must follow `text`. `is_all` says that the input ends there. */
enum csv_result csv_split(struct csv_row *row, struct span text, bool is_all,
                          struct csv_dialect dialect, struct failure *failure);
void csv_row_free(struct csv_row *row);

static inline size_t csv_count(const struct csv_row *row)
{
    return row->ends.count;
}

/* The text parser can read a cell in place. */
static inline struct span csv_cell(const struct csv_row *row, size_t index)
{
    const size_t *ends = row->ends.items;
    return span_between(row->text.data + (index ? ends[index - 1] + 1 : 0),
                        row->text.data + ends[index]);
}

#endif
