/* The cells of an Arrow array, read in place through Arrow's C data interface. */
#ifndef PYTHON_COLUMN_ARROW_H
#define PYTHON_COLUMN_ARROW_H

#include <Python.h>

#include "column_block.h"

typedef enum {
    LAYOUT_NULL,
    LAYOUT_FIXED,
    LAYOUT_OFFSETS,
    LAYOUT_LARGE_OFFSETS,
    LAYOUT_VIEWS
} arrow_layout_t;

typedef struct {
    size_t count;
    const struct arrow_array *values;
    arrow_layout_t layout;
    cell_kind_t kind;
    size_t width; /* of LAYOUT_FIXED, in bytes */
    size_t character_size;
    const struct arrow_array *indices; /* NULL unless `values` is a dictionary */
    char index_format;
} column_arrow_t;

/* `capsules` is what __arrow_c_array__ returned, and must outlive `column`. A `character_size` of 1
 * or 4 says that fixed-size values are NumPy's text, padded with zeros; otherwise it is 0. Fails
 * with an exception set. */
bool column_arrow_open(column_arrow_t *column, PyObject *capsules, size_t character_size);

/* Fills the block's `count` cells, from row `first` on. It does not need the GIL. */
void column_arrow_read(const column_arrow_t *column, size_t first, column_block_t *block);

#endif
