/* Unix seconds to and from datetime, whose C interface is not in the stable ABI. */
#ifndef PYTHON_DATETIMES_H
#define PYTHON_DATETIMES_H

#include <Python.h>
#include <stdbool.h>
#include <stdint.h>

/* Call it before the others. Each of them fails with an exception set. */
bool datetimes_import(void);

/* A new reference to a datetime in UTC. */
PyObject *datetimes_from_seconds(int64_t seconds);

/* Rounds down, and takes a naive datetime as UTC. */
bool datetimes_to_seconds(int64_t *seconds, PyObject *time);

#endif
