#include "column_block.h"

#include <string.h>

#define UUID_DIGITS 32

static void add_gap(column_block_t *block, size_t row, gap_cause_t cause)
{
    block->ids[row] = (objectid_t){{0}};
    block->gaps[block->gap_count++] = (gap_t){row, cause};
}

static bool holds(const cell_t *cell, cell_kind_t kind, size_t length)
{
    return cell->kind == kind && cell->length == length;
}

/* objectid_parse_many cannot see where a row ends. So it is given only a run: rows of exactly 24
 * bytes, each of which starts where the last one ends. Returns the row after the run. */
static size_t decode_run(column_block_t *block, size_t row)
{
    const cell_t *cells = block->cells;
    size_t end = row + 1;
    while (end < block->count && holds(&cells[end], CELL_TEXT, OBJECTID_HEX_LENGTH) &&
           cells[end].data == cells[end - 1].data + OBJECTID_HEX_LENGTH)
        end++;

    while (row < end) {
        row +=
            objectid_parse_many(&block->ids[row], end - row, cells[row].data, OBJECTID_HEX_LENGTH);
        if (row < end)
            add_gap(block, row++, GAP_MALFORMED);
    }
    return end;
}

void column_block_decode_ids(column_block_t *block)
{
    block->gap_count = 0;
    for (size_t row = 0; row < block->count;) {
        const cell_t *cell = &block->cells[row];
        if (holds(cell, CELL_TEXT, OBJECTID_HEX_LENGTH))
            row = decode_run(block, row);
        else if (holds(cell, CELL_BYTES, OBJECTID_SIZE))
            memcpy(&block->ids[row++], cell->data, OBJECTID_SIZE);
        else
            add_gap(block, row++, cell->kind == CELL_NULL ? GAP_NULL : GAP_MALFORMED);
    }
}

/* The core reads 24 digits at a time: here the first 24, and then the last 24. */
static bool read_uuid_digits(uint8_t uuid[OBJECTID_UUID_SIZE], const char digits[UUID_DIGITS])
{
    const char *last_digits = digits + UUID_DIGITS - OBJECTID_HEX_LENGTH;
    objectid_t first, last;
    if (objectid_parse(&first, digits, OBJECTID_HEX_LENGTH, NULL) != OBJECTID_OK ||
        objectid_parse(&last, last_digits, OBJECTID_HEX_LENGTH, NULL) != OBJECTID_OK)
        return false;
    memcpy(uuid, &first, OBJECTID_SIZE);
    memcpy(uuid + OBJECTID_UUID_SIZE - OBJECTID_SIZE, &last, OBJECTID_SIZE);
    return true;
}

static bool drop_hyphens(char digits[UUID_DIGITS], const char text[UUID_TEXT_LENGTH])
{
    memcpy(digits, text, 8);
    memcpy(digits + 8, text + 9, 4);
    memcpy(digits + 12, text + 14, 4);
    memcpy(digits + 16, text + 19, 4);
    memcpy(digits + 20, text + 24, 12);
    return text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-';
}

static bool read_uuid(uint8_t uuid[OBJECTID_UUID_SIZE], const cell_t *cell)
{
    if (holds(cell, CELL_BYTES, OBJECTID_UUID_SIZE)) {
        memcpy(uuid, cell->data, OBJECTID_UUID_SIZE);
        return true;
    }
    if (holds(cell, CELL_TEXT, UUID_TEXT_LENGTH)) {
        char digits[UUID_DIGITS];
        return drop_hyphens(digits, cell->data) && read_uuid_digits(uuid, digits);
    }
    return holds(cell, CELL_TEXT, UUID_DIGITS) && read_uuid_digits(uuid, cell->data);
}

void column_block_decode_uuids(column_block_t *block, objectid_uuid_mapping_t mapping)
{
    block->gap_count = 0;
    for (size_t row = 0; row < block->count; row++) {
        uint8_t uuid[OBJECTID_UUID_SIZE];
        if (block->cells[row].kind == CELL_NULL)
            add_gap(block, row, GAP_NULL);
        else if (!read_uuid(uuid, &block->cells[row]))
            add_gap(block, row, GAP_MALFORMED);
        else if (objectid_from_uuid(&block->ids[row], uuid, mapping) != OBJECTID_OK)
            add_gap(block, row, GAP_UNMAPPED);
    }
}
