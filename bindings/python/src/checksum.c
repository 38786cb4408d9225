#include "checksum.h"

#include <stdint.h>

#define POLYNOMIAL UINT64_C(0xc96c5795d7870f42) /* of CRC-64/XZ, reflected */

/* A call covers a whole batch of documents, so it can afford to make its own table. */
static uint64_t extend(uint64_t crc, const uint8_t *bytes, size_t length)
{
    uint64_t table[256];
    for (size_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? POLYNOMIAL : 0);
    }
    crc = ~crc;
    for (size_t i = 0; i < length; i++)
        crc = crc >> 8 ^ table[(uint8_t)crc ^ bytes[i]];
    return ~crc;
}

static PyObject *crc64(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Py_buffer view;
    long long crc;
    if (!PyArg_ParseTuple(arguments, "y*L", &view, &crc))
        return NULL;
    crc = (long long)extend((uint64_t)crc, view.buf, (size_t)view.len);
    PyBuffer_Release(&view);
    return PyLong_FromLongLong(crc);
}

static PyMethodDef functions[] = {
    {"_crc64", crc64, METH_VARARGS,
     "_crc64(data, crc, /)\n--\n\n"
     "Extends a checksum, which starts as 0 and is signed, as BSON's integers are."},
    {0},
};

int checksum_add_to(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
