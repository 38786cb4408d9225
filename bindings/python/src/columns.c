#include "columns.h"

#include <string.h>

#include "column_arrow.h"
#include "column_objects.h"
#include "errors.h"

typedef struct job job_t;

typedef struct {
    const char *name;
    bool reads_uuids;
    size_t row_size;
    void (*write)(const job_t *job, const column_block_t *block, char *values);
} conversion_t;

/* One chunk's share in the conversion of a column. The buffers are the whole column's. */
struct job {
    const conversion_t *conversion;
    objectid_uuid_mapping_t mapping;
    Py_buffer values;
    /* Bitmaps that start as all ones. A null row clears its bit in the first, and a bad row in the
     * second, which may be the same. If that is empty, a bad row stops the job instead. */
    Py_buffer not_null, not_bad;
    size_t start; /* the chunk's first row in the column */

    bool stopped;
    gap_t stopped_at; /* its row counts from the start of the chunk */
};

/* ---- The conversions ------------------------------------------------------------------------- */

static void write_ids(const job_t *Py_UNUSED(job), const column_block_t *block, char *values)
{
    memcpy(values, block->ids, block->count * OBJECTID_SIZE);
}

static void write_hex(const job_t *Py_UNUSED(job), const column_block_t *block, char *values)
{
    objectid_format_many(block->ids, block->count, values, OBJECTID_HEX_LENGTH);
}

static void write_times(const job_t *Py_UNUSED(job), const column_block_t *block, char *values)
{
    for (size_t i = 0; i < block->count; i++) {
        int64_t seconds = objectid_timestamp(&block->ids[i]);
        memcpy(values + i * sizeof seconds, &seconds, sizeof seconds);
    }
}

static void write_uuids(const job_t *job, const column_block_t *block, char *values)
{
    for (size_t i = 0; i < block->count; i++)
        objectid_to_uuid((uint8_t *)values + i * OBJECTID_UUID_SIZE, &block->ids[i], job->mapping);
}

static const conversion_t conversions[] = {
    {"parse", false, OBJECTID_SIZE, write_ids},
    {"to_hex", false, OBJECTID_HEX_LENGTH, write_hex},
    {"is_valid", false, 0, NULL},
    {"times", false, sizeof(int64_t), write_times},
    {"to_uuid", false, OBJECTID_UUID_SIZE, write_uuids},
    {"from_uuid", true, OBJECTID_SIZE, write_ids},
};

/* ---- Running a job --------------------------------------------------------------------------- */

static void mark_gaps(job_t *job, const column_block_t *block, size_t first)
{
    for (const gap_t *gap = block->gaps; gap < block->gaps + block->gap_count; gap++) {
        const Py_buffer *bitmap = gap->cause == GAP_NULL ? &job->not_null : &job->not_bad;
        if (bitmap->len == 0) {
            job->stopped = true;
            job->stopped_at = (gap_t){first + gap->row, gap->cause};
            return;
        }
        size_t row = job->start + first + gap->row;
        ((uint8_t *)bitmap->buf)[row / 8] &= (uint8_t) ~(1U << row % 8);
    }
}

/* `first` is the block's first row in the chunk. */
static void convert_block(job_t *job, column_block_t *block, size_t first)
{
    const conversion_t *conversion = job->conversion;
    if (conversion->reads_uuids)
        column_block_decode_uuids(block, job->mapping);
    else
        column_block_decode_ids(block);
    mark_gaps(job, block, first);
    if (conversion->write)
        conversion->write(job, block,
                          (char *)job->values.buf + (job->start + first) * conversion->row_size);
}

static bool check_room(const job_t *job, size_t count)
{
    size_t rows = job->start + count;
    size_t bitmap_size = (rows + 7) / 8;
    if (job->start <= PY_SSIZE_T_MAX && (size_t)job->not_null.len >= bitmap_size &&
        (job->not_bad.len == 0 || (size_t)job->not_bad.len >= bitmap_size) &&
        (size_t)job->values.len >= rows * job->conversion->row_size)
        return true;
    PyErr_SetString(PyExc_RuntimeError, "the column grew while it was converted");
    return false;
}

static bool convert_arrow(job_t *job, column_block_t *block, PyObject *capsules,
                          size_t character_size)
{
    column_arrow_t column;
    if (!column_arrow_open(&column, capsules, character_size) || !check_room(job, column.count))
        return false;
    PyThreadState *thread = PyEval_SaveThread();
    for (size_t first = 0; first < column.count && !job->stopped; first += BLOCK_ROWS) {
        block->count = Py_MIN(column.count - first, BLOCK_ROWS);
        column_arrow_read(&column, first, block);
        convert_block(job, block, first);
    }
    PyEval_RestoreThread(thread);
    return true;
}

static bool convert_objects(job_t *job, column_block_t *block, PyObject *objects, PyObject *nulls)
{
    column_objects_t column;
    if (!column_objects_open(&column, objects, nulls))
        return false;
    bool ok = check_room(job, column.count);
    for (size_t first = 0; ok && first < column.count && !job->stopped; first += BLOCK_ROWS) {
        block->count = Py_MIN(column.count - first, BLOCK_ROWS);
        ok = column_objects_read(&column, first, block);
        if (ok)
            convert_block(job, block, first);
    }
    column_objects_close(&column);
    return ok;
}

/* ---- The functions --------------------------------------------------------------------------- */

static bool choose_conversion(job_t *job, const char *name, const char *mapping)
{
    if (objectid_uuid_mapping_named(&job->mapping, mapping, strlen(mapping)) != OBJECTID_OK) {
        PyErr_Format(PyExc_ValueError, "there is no UUID mapping '%s'", mapping);
        return false;
    }
    for (size_t i = 0; i < sizeof conversions / sizeof *conversions; i++) {
        if (strcmp(conversions[i].name, name) == 0) {
            job->conversion = &conversions[i];
            return true;
        }
    }
    PyErr_Format(PyExc_ValueError, "there is no conversion '%s'", name);
    return false;
}

static PyObject *run(job_t *job, PyObject *chunk, size_t character_size, PyObject *nulls)
{
    /* Too large for the smallest stack that Python lets a thread have. */
    column_block_t *block = PyMem_Malloc(sizeof *block);
    if (!block)
        return PyErr_NoMemory();
    bool ok = PyTuple_Check(chunk) ? convert_arrow(job, block, chunk, character_size)
                                   : convert_objects(job, block, chunk, nulls);
    PyMem_Free(block);
    if (!ok)
        return NULL;
    if (!job->stopped)
        return Py_NewRef(Py_None);
    return Py_BuildValue("nN", (Py_ssize_t)job->stopped_at.row,
                         PyBool_FromLong(job->stopped_at.cause == GAP_UNMAPPED));
}

static PyObject *column_convert(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    job_t job = {0};
    const char *conversion, *mapping;
    PyObject *chunk, *nulls;
    unsigned char character_size;
    Py_ssize_t start;
    if (!PyArg_ParseTuple(arguments, "ssObO!nw*w*w*", &conversion, &mapping, &chunk,
                          &character_size, &PyTuple_Type, &nulls, &start, &job.values,
                          &job.not_null, &job.not_bad))
        return NULL;
    job.start = (size_t)start;

    PyObject *result = NULL;
    if (choose_conversion(&job, conversion, mapping))
        result = run(&job, chunk, character_size, nulls);
    PyBuffer_Release(&job.values);
    PyBuffer_Release(&job.not_null);
    PyBuffer_Release(&job.not_bad);
    return result;
}

static PyObject *column_new(PyObject *Py_UNUSED(module), PyObject *buffer)
{
    Py_buffer ids;
    if (PyObject_GetBuffer(buffer, &ids, PyBUF_WRITABLE) < 0)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    objectid_status_t status = objectid_new_many(ids.buf, (size_t)ids.len / OBJECTID_SIZE);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&ids);
    return status == OBJECTID_OK ? Py_NewRef(Py_None) : errors_raise(status);
}

static void write_hex_offsets(char *offsets, size_t size, bool large)
{
    if (large) {
        for (uint64_t at = 0, offset = 0; at + sizeof offset <= size; at += sizeof offset) {
            memcpy(offsets + at, &offset, sizeof offset);
            offset += OBJECTID_HEX_LENGTH;
        }
    } else {
        for (uint32_t at = 0, offset = 0; at + sizeof offset <= size; at += sizeof offset) {
            memcpy(offsets + at, &offset, sizeof offset);
            offset += OBJECTID_HEX_LENGTH;
        }
    }
}

static PyObject *column_hex_offsets(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Py_buffer offsets;
    int large;
    if (!PyArg_ParseTuple(arguments, "w*p", &offsets, &large))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    write_hex_offsets(offsets.buf, (size_t)offsets.len, large);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&offsets);
    return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"_column_convert", column_convert, METH_VARARGS,
     "_column_convert(conversion, mapping, chunk, character_size, nulls, start, values, not_null,"
     " not_bad, /)\n--\n\n"
     "Converts a chunk: Arrow's pair of capsules, a list, or a NumPy array of objects. If a bad\n"
     "row stops it, returns that row of the chunk, and whether it is a UUID that no id maps to."},
    {"_column_new", column_new, METH_O,
     "_column_new(ids, /)\n--\n\n"
     "Fills a buffer with new ids."},
    {"_column_hex_offsets", column_hex_offsets, METH_VARARGS,
     "_column_hex_offsets(offsets, large, /)\n--\n\n"
     "Fills a buffer with 0, 24, 48 and so on, in 64 bits if large and otherwise in 32."},
    {0},
};

int columns_add_to(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
