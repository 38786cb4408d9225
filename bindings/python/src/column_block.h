/* A column is converted a block of rows at a time, so that the steps meet in the CPU's cache:
 * column_arrow or column_objects finds each row's bytes, column_block makes ids of them, and
 * columns writes what was asked for. Nothing here needs the GIL. */
#ifndef PYTHON_COLUMN_BLOCK_H
#define PYTHON_COLUMN_BLOCK_H

#include "objectid.h"

#define BLOCK_ROWS 256
#define UUID_TEXT_LENGTH 36

typedef enum { CELL_NULL, CELL_TEXT, CELL_BYTES, CELL_OTHER } cell_kind_t;

/* One row as it is stored. Only text and bytes have `data` and `length`. */
typedef struct {
    const char *data;
    size_t length;
    cell_kind_t kind;
} cell_t;

typedef enum { GAP_NULL, GAP_MALFORMED, GAP_UNMAPPED } gap_cause_t;

/* A row that gave no id. */
typedef struct {
    size_t row;
    gap_cause_t cause;
} gap_t;

typedef struct {
    size_t count;
    cell_t cells[BLOCK_ROWS];
    /* For cells that cannot point into the column. No value is longer than the text of a UUID. */
    char copies[BLOCK_ROWS * UUID_TEXT_LENGTH];

    objectid_t ids[BLOCK_ROWS]; /* all zeros at a gap */
    size_t gap_count;
    gap_t gaps[BLOCK_ROWS]; /* in order of row */
} column_block_t;

/* Each fills `ids` and `gaps` from `cells`. An id is 24 hex digits or 12 bytes. A UUID is 32 hex
 * digits, with all four hyphens or none, or 16 bytes. */
void column_block_decode_ids(column_block_t *block);
void column_block_decode_uuids(column_block_t *block, objectid_uuid_mapping_t mapping);

#endif
