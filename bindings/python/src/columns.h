/* The private functions behind objectid.columns. They write into buffers that it has made. */
#ifndef PYTHON_COLUMNS_H
#define PYTHON_COLUMNS_H

#include <Python.h>

int columns_add_to(PyObject *module);

#endif
