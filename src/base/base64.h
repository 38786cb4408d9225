/* Base64 (RFC 4648). */
#ifndef BASE_BASE64_H
#define BASE_BASE64_H

#include "base/span.h"

#include <stdint.h>

#define BASE64_LENGTH(size) (((size_t)(size) + 2) / 3 * 4)

enum base64_alphabet { BASE64_STANDARD, BASE64_URL_SAFE };

/* Writes BASE64_LENGTH(size) characters, padding included. */
void base64_encode(char *text, const uint8_t *bytes, size_t size, enum base64_alphabet alphabet);

/* Reads either alphabet. `bytes` needs room for three quarters of the text, and may be the text. */
bool base64_decode(uint8_t *bytes, size_t *size, struct span text);

#endif
