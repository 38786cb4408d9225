#include "column_objects.h"

#include <math.h>
#include <string.h>

#include "id_object.h"
#include "imports.h"

/* Objects lie anywhere in memory, so waiting for each would take most of the time. */
#define PREFETCH_ROWS 32
#define CACHE_LINE 64

static bool view_array(Py_buffer *array, PyObject *objects)
{
    if (PyObject_GetBuffer(objects, array, PyBUF_RECORDS_RO) < 0)
        return false;
    if (array->ndim == 1 && strcmp(array->format, "O") == 0)
        return true;
    PyErr_SetString(PyExc_TypeError, "the array must have one dimension, and hold objects");
    return false;
}

/* Returns a new reference. Without the GIL, another thread could free an item while it is borrowed
 * from the caller's list. */
static PyObject *list_to_read(PyObject *list)
{
#ifdef Py_GIL_DISABLED
    return PyList_GetSlice(list, 0, PY_SSIZE_T_MAX);
#else
    return Py_NewRef(list);
#endif
}

bool column_objects_open(column_objects_t *column, PyObject *objects, PyObject *nulls)
{
    *column = (column_objects_t){.nulls = nulls};
    column->uuid_class = (PyTypeObject *)import_from("uuid", "UUID");
    if (!column->uuid_class)
        return false;

    if (PyList_Check(objects)) {
        column->list = list_to_read(objects);
        if (column->list) {
            column->count = (size_t)PyList_Size(column->list);
            return true;
        }
    } else if (view_array(&column->array, objects)) {
        column->count = (size_t)column->array.shape[0];
        return true;
    }
    column_objects_close(column);
    return false;
}

void column_objects_close(column_objects_t *column)
{
    PyBuffer_Release(&column->array);
    Py_XDECREF(column->list);
    Py_DECREF((PyObject *)column->uuid_class);
}

/* Returns a borrowed reference, or NULL with an exception set if the list has shrunk. */
static PyObject *item_at(const column_objects_t *column, size_t row)
{
    if (column->list)
        return PyList_GetItem(column->list, (Py_ssize_t)row);
    const char *place = (char *)column->array.buf + (Py_ssize_t)row * column->array.strides[0];
    PyObject *item;
    memcpy(&item, place, sizeof(void *));
    return item ? item : Py_None;
}

/* Fails as item_at does. */
static bool prefetch(const column_objects_t *column, size_t row)
{
    if (row >= column->count)
        return true;
    const char *item = (const char *)item_at(column, row);
    if (!item)
        return false;
    __builtin_prefetch(item);
    __builtin_prefetch(item + CACHE_LINE);
    return true;
}

/* A later row may run Python code that frees this one, so a cell never points into an object.
 * Copies that lie end to end also make runs for the vector code. */
static cell_t copied(char *copy, cell_kind_t kind, const void *data, Py_ssize_t length)
{
    if (length == OBJECTID_HEX_LENGTH)
        memcpy(copy, data, OBJECTID_HEX_LENGTH); /* a constant size needs no call */
    else if (length <= UUID_TEXT_LENGTH)
        memcpy(copy, data, (size_t)length);
    else
        return (cell_t){.kind = CELL_OTHER};
    return (cell_t){copy, (size_t)length, kind};
}

/* Clears the exception if it is of the class that a bad value raises. */
static bool excuse(cell_t *cell, PyObject *exception_class)
{
    if (!PyErr_ExceptionMatches(exception_class))
        return false;
    PyErr_Clear();
    *cell = (cell_t){.kind = CELL_OTHER};
    return true;
}

static inline bool read_text(cell_t *cell, char *copy, PyObject *text)
{
    Py_ssize_t length;
    const char *utf8 = PyUnicode_AsUTF8AndSize(text, &length);
    if (!utf8)
        return excuse(cell, PyExc_UnicodeEncodeError);
    *cell = copied(copy, CELL_TEXT, utf8, length);
    return true;
}

static bool read_bytes(cell_t *cell, char *copy, PyObject *bytes)
{
    char *data;
    Py_ssize_t length;
    if (PyBytes_AsStringAndSize(bytes, &data, &length) < 0)
        return false;
    *cell = copied(copy, CELL_BYTES, data, length);
    return true;
}

static bool read_uuid(cell_t *cell, char *copy, PyObject *uuid)
{
    PyObject *bytes = PyObject_GetAttrString(uuid, "bytes");
    if (!bytes)
        return false;
    bool was_read = read_bytes(cell, copy, bytes);
    Py_DECREF(bytes);
    return was_read;
}

static bool is_null(const column_objects_t *column, PyObject *item)
{
    for (Py_ssize_t i = 0; i < Py_SIZE(column->nulls); i++)
        if (item == PyTuple_GetItem(column->nulls, i))
            return true;
    return item == Py_None || (PyFloat_Check(item) && isnan(PyFloat_AsDouble(item)));
}

static bool read_any(const column_objects_t *column, cell_t *cell, char *copy, PyObject *item)
{
    if (PyUnicode_Check(item))
        return read_text(cell, copy, item);
    if (PyBytes_Check(item))
        return read_bytes(cell, copy, item);

    objectid_t id;
    int found = id_object_unwrap(&id, item);
    if (found < 0)
        return excuse(cell, errors_invalid_id);
    if (found)
        *cell = copied(copy, CELL_BYTES, &id, sizeof id);
    else if (PyObject_TypeCheck(item, column->uuid_class))
        return read_uuid(cell, copy, item);
    else
        *cell = (cell_t){.kind = is_null(column, item) ? CELL_NULL : CELL_OTHER};
    return true;
}

static bool read_item(const column_objects_t *column, cell_t *cell, char *copy, PyObject *item)
{
    if (PyUnicode_CheckExact(item))
        return read_text(cell, copy, item);
    /* A property runs Python code, which may take the item out of the column. */
    Py_INCREF(item);
    bool was_read = read_any(column, cell, copy, item);
    Py_DECREF(item);
    return was_read;
}

bool column_objects_read(const column_objects_t *column, size_t first, column_block_t *block)
{
    char *spare = block->copies;
    for (size_t i = 0; i < block->count; i++) {
        if (!prefetch(column, first + i + PREFETCH_ROWS))
            return false;
        PyObject *item = item_at(column, first + i);
        if (!item || !read_item(column, &block->cells[i], spare, item))
            return false;
        spare += block->cells[i].length;
    }
    return true;
}
