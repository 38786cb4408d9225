#include "id_object.h"

#include <string.h>

#include "datetimes.h"
#include "imports.h"

/* The BSON type of an ObjectId. pymongo stores as one whatever has this `_type_marker`. */
#define TYPE_MARKER 7

typedef struct {
    PyObject base;
    objectid_t id;
} id_object_t;

static PyTypeObject *our_class;
static PyTypeObject *pymongo_class; /* NULL where pymongo is not installed */
static PyObject *binary_name;

static objectid_t *id_of(PyObject *self)
{
    return &((id_object_t *)self)->id;
}

static PyObject *bytes_of(const objectid_t *id)
{
    return PyBytes_FromStringAndSize((const char *)id->bytes, OBJECTID_SIZE);
}

static PyObject *wrap(PyTypeObject *type, const objectid_t *id)
{
    /* A subclass may have a __dict__, and the garbage collector's header. */
    PyObject *self =
        type == our_class ? PyObject_New(PyObject, type) : PyType_GenericAlloc(type, 0);
    if (self)
        *id_of(self) = *id;
    return self;
}

PyObject *id_object_new(const objectid_t *id)
{
    return wrap(our_class, id);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static bool read_bytes(objectid_t *id, PyObject *bytes)
{
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(bytes, &data, &size) < 0)
        return false;
    if (size != OBJECTID_SIZE) {
        errors_refuse(bytes, " is not a valid ObjectId: it has %zd bytes, not 12", size);
        return false;
    }
    memcpy(id->bytes, data, OBJECTID_SIZE);
    return true;
}

/* Raises nothing, so that is_valid pays for no message. */
static bool parse_text(objectid_t *id, PyObject *text)
{
    if (PyUnicode_GetLength(text) != OBJECTID_HEX_LENGTH)
        return false;
    Py_ssize_t size;
    const char *utf8 = PyUnicode_AsUTF8AndSize(text, &size);
    if (!utf8) {
        PyErr_Clear(); /* a lone surrogate */
        return false;
    }
    return objectid_parse(id, utf8, (size_t)size, NULL) == OBJECTID_OK;
}

static bool read_text(objectid_t *id, PyObject *text)
{
    if (parse_text(id, text))
        return true;

    Py_ssize_t length = PyUnicode_GetLength(text);
    if (length != OBJECTID_HEX_LENGTH) {
        errors_refuse(text, " is not a valid ObjectId: it has %zd characters, not 24", length);
        return false;
    }
    /* With a byte for each character, the core's offset is an index into the str. */
    PyObject *ascii = PyUnicode_AsEncodedString(text, "ascii", "replace");
    if (!ascii)
        return false;
    size_t at;
    objectid_status_t status =
        objectid_parse(id, PyBytes_AsString(ascii), OBJECTID_HEX_LENGTH, &at);
    Py_DECREF(ascii);
    if (status != OBJECTID_OK)
        errors_refuse(
            text, " is not a valid ObjectId: the character at index %zu is not a hex digit", at);
    return status == OBJECTID_OK;
}

int id_object_unwrap(objectid_t *id, PyObject *object)
{
    if (PyObject_TypeCheck(object, our_class)) {
        *id = *id_of(object);
        return 1;
    }
    if (!pymongo_class || !PyObject_TypeCheck(object, pymongo_class))
        return 0;

    /* pymongo skips spaces among the 24 characters of a text, and so may hold too few bytes. */
    PyObject *binary = PyObject_GetAttr(object, binary_name);
    if (!binary)
        return -1;
    bool whole = read_bytes(id, binary);
    Py_DECREF(binary);
    return whole ? 1 : -1;
}

bool id_object_read(objectid_t *id, PyObject *value)
{
    if (PyUnicode_CheckExact(value) || PyUnicode_Check(value))
        return read_text(id, value);
    if (PyBytes_Check(value))
        return read_bytes(id, value);

    int found = id_object_unwrap(id, value);
    if (found == 0)
        PyErr_Format(PyExc_TypeError, "an id must be a str, bytes or an ObjectId, not %R",
                     Py_TYPE(value));
    return found == 1;
}

/* ---- Making ---------------------------------------------------------------------------------- */

/* Returns a borrowed reference. PyArg_Parse would take as long as all the rest of a call, so the
 * usual forms go round it. */
static PyObject *optional_oid(PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"oid", NULL};
    if (!keywords && Py_SIZE(arguments) <= 1)
        return Py_SIZE(arguments) == 0 ? Py_None : PyTuple_GetItem(arguments, 0);
    PyObject *oid = Py_None;
    return PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:ObjectId", names, &oid) ? oid
                                                                                        : NULL;
}

static PyObject *construct(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    PyObject *oid = optional_oid(arguments, keywords);
    if (!oid)
        return NULL;

    objectid_t id;
    if (oid != Py_None)
        return id_object_read(&id, oid) ? wrap(type, &id) : NULL;
    objectid_status_t status = objectid_new(&id);
    return status == OBJECTID_OK ? wrap(type, &id) : errors_raise(status);
}

static void destroy(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    freefunc release =
        type == our_class ? PyObject_Free : (freefunc)PyType_GetSlot(type, Py_tp_free);
    release(self);
    Py_DECREF(type);
}

static PyObject *from_datetime(PyObject *type, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"generation_time", NULL};
    PyObject *time;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:from_datetime", names, &time))
        return NULL;
    int64_t seconds;
    if (!datetimes_to_seconds(&seconds, time))
        return NULL;

    objectid_t id;
    if (objectid_first_at(&id, seconds) != OBJECTID_OK)
        return PyErr_Format(PyExc_ValueError, "%S is outside an ObjectId's range, 1970 to 2106",
                            time);
    return PyObject_CallFunction(type, "N", bytes_of(&id));
}

static PyObject *is_valid(PyObject *Py_UNUSED(type), PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"oid", NULL};
    PyObject *oid;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:is_valid", names, &oid))
        return NULL;

    objectid_t id;
    if (PyUnicode_Check(oid))
        return PyBool_FromLong(parse_text(&id, oid));
    if (PyBytes_Check(oid))
        return PyBool_FromLong(PyBytes_Size(oid) == OBJECTID_SIZE);
    int found = id_object_unwrap(&id, oid);
    if (found < 0 && !PyErr_ExceptionMatches(errors_invalid_id))
        return NULL;
    PyErr_Clear();
    return PyBool_FromLong(found == 1);
}

/* ---- An id's forms --------------------------------------------------------------------------- */

static PyObject *get_binary(PyObject *self, void *Py_UNUSED(closure))
{
    return bytes_of(id_of(self));
}

static PyObject *get_generation_time(PyObject *self, void *Py_UNUSED(closure))
{
    return datetimes_from_seconds(objectid_timestamp(id_of(self)));
}

static PyObject *to_str(PyObject *self)
{
    char text[OBJECTID_HEX_LENGTH + 1];
    objectid_format(id_of(self), text);
    return PyUnicode_DecodeASCII(text, OBJECTID_HEX_LENGTH, NULL);
}

static PyObject *to_repr(PyObject *self)
{
    char text[OBJECTID_HEX_LENGTH + 1];
    objectid_format(id_of(self), text);
    return PyUnicode_FromFormat("ObjectId('%s')", text);
}

/* The hash of the bytes, as pymongo's is, so that either class finds the other in a dict. */
static Py_hash_t hash(PyObject *self)
{
    PyObject *binary = bytes_of(id_of(self));
    if (!binary)
        return -1;
    Py_hash_t value = PyObject_Hash(binary);
    Py_DECREF(binary);
    return value;
}

static PyObject *compare(PyObject *self, PyObject *other, int operation)
{
    objectid_t other_id;
    int found = id_object_unwrap(&other_id, other);
    if (found == 1) {
        int order = objectid_compare(id_of(self), &other_id);
        const bool holds[] = {
            [Py_LT] = (order < 0),  [Py_LE] = (order <= 0), [Py_EQ] = (order == 0),
            [Py_NE] = (order != 0), [Py_GT] = (order > 0),  [Py_GE] = (order >= 0)};
        return PyBool_FromLong(holds[operation]);
    }
    if (found < 0 && !PyErr_ExceptionMatches(errors_invalid_id))
        return NULL;
    PyErr_Clear();
    return Py_NewRef(Py_NotImplemented);
}

static PyObject *reduce(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    PyTypeObject *type = Py_TYPE(self);
    /* A subclass may have attributes of its own. */
    PyObject *state =
        type == our_class ? Py_NewRef(Py_None) : PyObject_CallMethod(self, "__getstate__", NULL);
    if (!state)
        return NULL;
    return Py_BuildValue("O(N)N", type, bytes_of(id_of(self)), state);
}

static PyObject *pydantic_schema(PyObject *type, PyObject *Py_UNUSED(arguments))
{
    PyObject *schema_of = import_from("objectid._pydantic", "schema_of");
    if (!schema_of)
        return NULL;
    PyObject *schema = PyObject_CallFunctionObjArgs(schema_of, type, NULL);
    Py_DECREF(schema_of);
    return schema;
}

/* ---- The class ------------------------------------------------------------------------------- */

#define WITH_KEYWORDS(function) (PyCFunction)(void (*)(void))(function)

static PyMethodDef methods[] = {
    {"from_datetime", WITH_KEYWORDS(from_datetime), METH_CLASS | METH_VARARGS | METH_KEYWORDS,
     "from_datetime($cls, /, generation_time)\n--\n\n"
     "The least id of that second, as a bound for a query. A naive time is taken as UTC."},
    {"is_valid", WITH_KEYWORDS(is_valid), METH_CLASS | METH_VARARGS | METH_KEYWORDS,
     "is_valid($cls, /, oid)\n--\n\n"
     "Whether oid is a str of 24 hex digits, 12 bytes or an ObjectId."},
    {"__reduce__", reduce, METH_NOARGS, NULL},
    {"__get_pydantic_core_schema__", pydantic_schema, METH_CLASS | METH_VARARGS,
     "__get_pydantic_core_schema__($cls, source, handler, /)\n--\n\n"
     "Makes the class a field type of pydantic 2."},
    {0},
};

static PyGetSetDef properties[] = {
    {"binary", get_binary, NULL, "The 12 bytes.", NULL},
    {"generation_time", get_generation_time, NULL, "The id's second, as a datetime in UTC.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "ObjectId(oid=None)\n--\n\n"
                "A new id, or the one given as a str of 24 hex digits, 12 bytes or an ObjectId."},
    {Py_tp_new, construct},
    {Py_tp_dealloc, destroy},
    {Py_tp_str, to_str},
    {Py_tp_repr, to_repr},
    {Py_tp_hash, hash},
    {Py_tp_richcompare, compare},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

static PyType_Spec specification = {
    .name = "objectid.ObjectId",
    .basicsize = sizeof(id_object_t),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = slots,
};

int id_object_add_to(PyObject *module)
{
    if (!datetimes_import())
        return -1;
    binary_name = PyUnicode_InternFromString("binary");
    if (!binary_name)
        return -1;
    PyObject *theirs = import_if_installed("bson.objectid", "ObjectId");
    if (PyErr_Occurred())
        return -1;
    pymongo_class = theirs && PyType_Check(theirs) ? (PyTypeObject *)theirs : NULL;

    our_class = (PyTypeObject *)PyType_FromSpec(&specification);
    if (!our_class)
        return -1;
    PyObject *marker = PyLong_FromLong(TYPE_MARKER);
    if (!marker)
        return -1;
    int result = PyObject_SetAttrString((PyObject *)our_class, "_type_marker", marker);
    Py_DECREF(marker);
    return result < 0 ? -1 : PyModule_AddType(module, our_class);
}
