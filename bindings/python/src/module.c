/* objectid._core: the extension behind the Python package.
 *
 * One build serves Python 3.11 and later. So its files use no "#" in a format, and no Py_RETURN_
 * macro: with the headers of later versions, both compile to code that is wrong for 3.11. */
#include "checksum.h"
#include "columns.h"
#include "errors.h"
#include "id_object.h"
#include "search.h"

static PyObject *reseed(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    objectid_status_t status = objectid_reseed();
    return status == OBJECTID_OK ? Py_NewRef(Py_None) : errors_raise(status);
}

static PyMethodDef functions[] = {
    {"reseed", reseed, METH_NOARGS,
     "reseed()\n--\n\n"
     "Draws a new random value. Call it after a snapshot is restored; a fork needs no call."},
    {0},
};

/* A size of -1: the classes are kept in globals, one set for the process, as the generator is. */
static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "objectid._core",
    .m_size = -1,
    .m_methods = functions,
};

static int add_version_to(PyObject *module)
{
    return PyModule_AddStringConstant(module, "__version__", objectid_version());
}

static int (*const parts[])(PyObject *module) = {
    add_version_to, errors_add_to, id_object_add_to, search_add_to, columns_add_to, checksum_add_to,
};

PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof parts / sizeof *parts; i++)
        if (parts[i](module) < 0)
            Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    /* Ids never change, the globals are set only here, and the core is safe among threads. */
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0)
        Py_CLEAR(module);
#endif
    return module;
}
