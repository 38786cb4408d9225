#include "errors.h"

#include <stdarg.h>

#include "imports.h"

#define LONGEST_SHOWN 60

PyObject *errors_invalid_id;

static PyObject *class_of(objectid_status_t status)
{
    switch (status) {
    case OBJECTID_ERROR_CLOCK:
    case OBJECTID_ERROR_ENTROPY:
        return PyExc_OSError;
    case OBJECTID_ERROR_TIME_RANGE:
    case OBJECTID_ERROR_MAPPING:
        return PyExc_ValueError;
    default:
        return errors_invalid_id;
    }
}

PyObject *errors_raise(objectid_status_t status)
{
    PyErr_SetString(class_of(status), objectid_status_message(status));
    return NULL;
}

void errors_refuse(PyObject *value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PyObject *cause = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    if (!cause)
        return;

    PyObject *shown = PyObject_Repr(value);
    if (shown) {
        bool is_long = PyUnicode_GetLength(shown) > LONGEST_SHOWN;
        PyErr_Format(errors_invalid_id, "%." Py_STRINGIFY(LONGEST_SHOWN) "U%s%U", shown,
                     is_long ? "..." : "", cause);
        Py_DECREF(shown);
    }
    Py_DECREF(cause);
}

int errors_add_to(PyObject *module)
{
    PyObject *theirs = import_if_installed("bson.errors", "InvalidId");
    if (PyErr_Occurred())
        return -1;
    PyObject *bases = PyTuple_Pack(theirs ? 2 : 1, PyExc_ValueError, theirs);
    Py_XDECREF(theirs);
    if (!bases)
        return -1;

    errors_invalid_id = PyErr_NewExceptionWithDoc(
        "objectid.InvalidId", "A value is not an ObjectId, or a text holds no single one.", bases,
        NULL);
    Py_DECREF(bases);
    return PyModule_AddObjectRef(module, "InvalidId", errors_invalid_id);
}
