#include "base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

bool buffer_grow(struct buffer *buffer, size_t more)
{
    /* Half as much again, which wastes less than doubling where a buffer is most of the memory. */
    size_t needed = buffer->length + more;
    size_t capacity = needed + needed / 2 + 64;
    char *data = buffer->failed || needed < more || needed > SIZE_MAX / 2
                     ? NULL
                     : realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *room = buffer_extend(buffer, size);
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, size, format, arguments);
    va_end(arguments);
    buffer->length--; /* the terminator stays, just past the end */
}
