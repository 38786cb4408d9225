/* The cells of a list, or of a NumPy array of objects. Every function needs the GIL. */
#ifndef PYTHON_COLUMN_OBJECTS_H
#define PYTHON_COLUMN_OBJECTS_H

#include <Python.h>

#include "column_block.h"

typedef struct {
    size_t count;
    PyObject *list; /* a reference of its own, or NULL for an array */
    Py_buffer array;
    PyObject *nulls;
    PyTypeObject *uuid_class;
} column_objects_t;

/* `nulls` is a tuple of the objects that stand for null, as None and NaN always do. The objects
 * must outlive `column`. Fails with an exception set, and then there is nothing to close. */
bool column_objects_open(column_objects_t *column, PyObject *objects, PyObject *nulls);
void column_objects_close(column_objects_t *column);

/* Fills the block's `count` cells, from row `first` on. Fails with an exception set. */
bool column_objects_read(const column_objects_t *column, size_t first, column_block_t *block);

#endif
