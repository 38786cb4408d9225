/* Prints a table for people, with each column as wide as its widest cell. */
#ifndef CLI_DOCUMENTS_TEXT_TABLE_H
#define CLI_DOCUMENTS_TEXT_TABLE_H

#include "base/array.h"
#include "cli/output.h"

struct text_cell {
    char *text;
    enum colour colour;
};

/* Set the alignments, and leave the rest as zeros. Users' names belong in the last column, where
 * neither a long name nor a wide character upsets the others. */
struct text_table {
    const char *alignments; /* an l or an r for each column */
    ARRAY(struct text_cell) cells;
};

/* Each adds the next cell, row after row. The headings are the first row. */
void text_table_heading(struct text_table *table, const char *heading);
void text_table_number(struct text_table *table, enum colour colour, uint64_t number);
void text_table_text(struct text_table *table, enum colour colour, struct span text);

/* Prints the table with an indent, and frees it. Control characters are escaped. */
void text_table_output(struct text_table *table);

#endif
