/* objectid.extract and objectid.scan. */
#ifndef PYTHON_SEARCH_H
#define PYTHON_SEARCH_H

#include <Python.h>

int search_add_to(PyObject *module);

#endif
