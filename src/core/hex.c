/* The strict reader and the printer. The kernels do the work. */
#include "ascii.h"
#include "kernel.h"

objectid_status_t objectid_refuse_digit(const char *text, size_t *error_at)
{
    size_t at = 0;
    while (at < OBJECTID_HEX_LENGTH && ascii_is_hex(text[at]))
        at++;
    if (error_at)
        *error_at = at;
    return OBJECTID_ERROR_DIGIT;
}

objectid_status_t objectid_parse(objectid_t *id, const char *text, size_t length, size_t *error_at)
{
    if (__builtin_expect(length == OBJECTID_HEX_LENGTH, 1))
        return active_kernel()->parse(id, text, error_at);
    if (error_at)
        *error_at = length < OBJECTID_HEX_LENGTH ? length : OBJECTID_HEX_LENGTH;
    return OBJECTID_ERROR_LENGTH;
}

void objectid_format(const objectid_t *id, char text[OBJECTID_HEX_LENGTH + 1])
{
    active_kernel()->format(id, text);
}

size_t objectid_parse_many(objectid_t *ids, size_t count, const char *text, size_t stride)
{
    return active_kernel()->parse_many(ids, count, text, stride);
}

void objectid_format_many(const objectid_t *ids, size_t count, char *text, size_t stride)
{
    active_kernel()->format_many(ids, count, text, stride);
}
