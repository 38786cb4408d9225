#include "search.h"

#include "id_object.h"

#define IDS_PER_BATCH 256

/* Views a str as UTF-8, or anything else as its bytes. The caller releases the view. */
static bool view_text(Py_buffer *view, PyObject *text)
{
    if (!PyUnicode_Check(text)) {
        if (PyObject_CheckBuffer(text))
            return PyObject_GetBuffer(text, view, PyBUF_SIMPLE) == 0;
        PyErr_Format(PyExc_TypeError, "the text must be a str or bytes, not %R", Py_TYPE(text));
        return false;
    }
    /* A log that was read with errors="surrogateescape" has lone surrogates. */
    PyObject *utf8 = PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass");
    if (!utf8)
        return false;
    int result = PyObject_GetBuffer(utf8, view, PyBUF_SIMPLE);
    Py_DECREF(utf8);
    return result == 0;
}

static PyObject *extract(PyObject *Py_UNUSED(module), PyObject *text)
{
    Py_buffer view;
    if (!view_text(&view, text))
        return NULL;
    objectid_t id;
    objectid_status_t status = objectid_extract(&id, view.buf, (size_t)view.len);
    PyBuffer_Release(&view);
    if (status == OBJECTID_OK)
        return id_object_new(&id);
    errors_refuse(text, ": %s", objectid_status_message(status));
    return NULL;
}

static bool append_id(PyObject *list, const objectid_t *id)
{
    PyObject *object = id_object_new(id);
    if (!object)
        return false;
    int result = PyList_Append(list, object);
    Py_DECREF(object);
    return result == 0;
}

static bool append_found(PyObject *list, objectid_scanner_t *scanner)
{
    objectid_t ids[IDS_PER_BATCH];
    size_t count;
    while ((count = objectid_scanner_next(scanner, ids, NULL, IDS_PER_BATCH)) > 0)
        for (size_t i = 0; i < count; i++)
            if (!append_id(list, &ids[i]))
                return false;
    return true;
}

static bool append_all(PyObject *list, const Py_buffer *text)
{
    objectid_scanner_t scanner = OBJECTID_SCANNER_INIT;
    objectid_scanner_feed(&scanner, text->buf, (size_t)text->len);
    if (!append_found(list, &scanner))
        return false;
    objectid_scanner_finish(&scanner);
    return append_found(list, &scanner);
}

static PyObject *scan(PyObject *Py_UNUSED(module), PyObject *text)
{
    Py_buffer view;
    if (!view_text(&view, text))
        return NULL;
    PyObject *list = PyList_New(0);
    if (list && !append_all(list, &view))
        Py_CLEAR(list);
    PyBuffer_Release(&view);
    return list;
}

static PyMethodDef functions[] = {
    {"extract", extract, METH_O,
     "extract(text, /)\n--\n\n"
     "The one id in a text, in any spelling. Raises InvalidId for none, or for different ones."},
    {"scan", scan, METH_O,
     "scan(text, /)\n--\n\n"
     "A list of every id in a text, in order and with repeats."},
    {0},
};

int search_add_to(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
