/* "from module import name". */
#ifndef PYTHON_IMPORTS_H
#define PYTHON_IMPORTS_H

#include <Python.h>

/* Returns a new reference, or NULL with an exception set. */
static inline PyObject *import_from(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    if (!module)
        return NULL;
    PyObject *value = PyObject_GetAttrString(module, name);
    Py_DECREF(module);
    return value;
}

/* The same, but a module that is not installed gives NULL with no exception. */
static inline PyObject *import_if_installed(const char *module_name, const char *name)
{
    PyObject *value = import_from(module_name, name);
    if (!value && PyErr_ExceptionMatches(PyExc_ImportError))
        PyErr_Clear();
    return value;
}

#endif
