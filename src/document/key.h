/* MongoDB's order and equality of values, as bytes that sort with memcmp, a prefix first.
 * Embedded stores hold these keys, so the encoding must never change:
 * see docs/stored-formats.md. */
#ifndef DOCUMENT_KEY_H
#define DOCUMENT_KEY_H

#include "base/buffer.h"
#include "document/value.h"

/* A key's first byte. Values of different classes are never equal. */
enum key_class {
    KEY_END = 0x00, /* of an object or an array */
    KEY_MIN = 0x08,
    KEY_UNDEFINED = 0x10,
    KEY_NULL = 0x18,
    KEY_NUMBER = 0x20,
    KEY_STRING = 0x28,
    KEY_OBJECT = 0x30,
    KEY_ARRAY = 0x38,
    KEY_BINARY = 0x40,
    KEY_OBJECTID = 0x48,
    KEY_BOOL = 0x50,
    KEY_DATE = 0x58,
    KEY_TIMESTAMP = 0x60,
    KEY_REGEX = 0x68,
    KEY_DBPOINTER = 0x70,
    KEY_CODE = 0x78,
    KEY_CODE_WITH_SCOPE = 0x80,
    KEY_MAX = 0xf0
};

/* The whole keys of two numbers, whatever their type. */
#define NAN_KEY SPAN("\x20\x00")
#define ZERO_KEY SPAN("\x20\x03")

enum key_class key_class_of(bson_type_t type);

/* Appends the value's key. A missing value counts as null. */
void key_append(struct buffer *out, struct value value);

#endif
