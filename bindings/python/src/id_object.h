/* objectid.ObjectId. "Either class" means it or pymongo's bson.ObjectId, or a subclass of one.
 * Every function needs the GIL. */
#ifndef PYTHON_ID_OBJECT_H
#define PYTHON_ID_OBJECT_H

#include <Python.h>

#include "errors.h"
#include "objectid.h"

/* Returns a new reference, or NULL with an exception set. */
PyObject *id_object_new(const objectid_t *id);

/* Returns 1 and the id if `object` is of either class, 0 if it is not, or -1 with an exception set:
 * InvalidId for one of pymongo's that does not hold 12 bytes. */
int id_object_unwrap(objectid_t *id, PyObject *object);

/* Reads a str of 24 hex digits, 12 bytes, or either class. Otherwise it returns false, with
 * InvalidId set, or TypeError for any other type. */
bool id_object_read(objectid_t *id, PyObject *value);

int id_object_add_to(PyObject *module);

#endif
