/* UUIDs as text. */
#ifndef BASE_UUID_TEXT_H
#define BASE_UUID_TEXT_H

#include "base/span.h"

#include <objectid.h>

#define UUID_TEXT_LENGTH 36

/* Writes 8-4-4-4-12 lower-case digits, and no terminator. */
void uuid_format(char text[UUID_TEXT_LENGTH], const uint8_t uuid[OBJECTID_UUID_SIZE]);

/* Reads 32 hex digits, with all four hyphens or none. */
bool uuid_parse(uint8_t uuid[OBJECTID_UUID_SIZE], struct span text);

#endif
