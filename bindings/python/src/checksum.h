/* objectid._core._crc64, the checksum in a mongodump archive. Python's library has none. */
#ifndef PYTHON_CHECKSUM_H
#define PYTHON_CHECKSUM_H

#include <Python.h>

int checksum_add_to(PyObject *module);

#endif
