#include "cli/documents/text_table.h"

void text_table_text(struct text_table *table, enum colour colour, struct span text)
{
    array_push(&table->cells, (struct text_cell){xmemdup(text.data, text.length), colour});
}

void text_table_heading(struct text_table *table, const char *heading)
{
    text_table_text(table, BOLD, span_of(heading));
}

void text_table_number(struct text_table *table, enum colour colour, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%llu", (unsigned long long)number);
    text_table_text(table, colour, span_of(digits));
}

void text_table_output(struct text_table *table)
{
    size_t columns = strlen(table->alignments);
    size_t *widths = xcalloc(columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = strlen(table->cells.items[i].text);
        if (width > widths[i % columns])
            widths[i % columns] = width;
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        struct text_cell cell = table->cells.items[i];
        bool is_right = table->alignments[i % columns] == 'r';
        bool is_last = i % columns == columns - 1;
        int padding = (int)(widths[i % columns] - strlen(cell.text));
        output_format("  %*s%s", is_right ? padding : 0, "",
                      cell.colour == PLAIN ? "" : colour(cell.colour));
        output_printable(span_of(cell.text));
        output_format("%s%*s%s", cell.colour == PLAIN ? "" : colour(PLAIN),
                      is_right || is_last ? 0 : padding, "", is_last ? "\n" : "");
        free(cell.text);
    }
    free(widths);
    array_free(&table->cells);
}
