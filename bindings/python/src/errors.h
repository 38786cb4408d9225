/* The core's failures as Python's exceptions. */
#ifndef PYTHON_ERRORS_H
#define PYTHON_ERRORS_H

#include <Python.h>

#include "objectid.h"

/* The class objectid.InvalidId. Raise it with PyErr_Format. */
extern PyObject *errors_invalid_id;

/* Raises the core's message: as OSError if the system is at fault, as ValueError for a time or a
 * mapping, and otherwise as InvalidId. Returns NULL. */
PyObject *errors_raise(objectid_status_t status);

/* Raises InvalidId with the repr of `value`, cut short if it is long, and then the
 * format's text. */
void errors_refuse(PyObject *value, const char *format, ...);

/* Like every function that adds to the module, it returns 0, or -1 with an exception set. */
int errors_add_to(PyObject *module);

#endif
