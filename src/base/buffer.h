/* Bytes that grow. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/array.h"
#include "base/failure.h"
#include "base/span.h"

/* Start it as all zeros. */
struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

/* Most appends have a small, known length, and become a store or two. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

void buffer_free(struct buffer *buffer);
PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);

/* Lengthens the buffer and returns the new bytes. Earlier pointers into it are void. */
ALWAYS_INLINE void *buffer_extend(struct buffer *buffer, size_t length)
{
    if (__builtin_expect(length >= buffer->capacity - buffer->length, 0))
        buffer->data = array_grow(buffer->data, &buffer->capacity, buffer->length + length, 1);
    buffer->length += length;
    return buffer->data + buffer->length - length;
}

ALWAYS_INLINE void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    char *room = buffer_extend(buffer, length);
    if (length > 0)
        memcpy(room, bytes, length);
}

static inline void buffer_add_zeros(struct buffer *buffer, size_t length)
{
    memset(buffer_extend(buffer, length), 0, length);
}

ALWAYS_INLINE void buffer_add_byte(struct buffer *buffer, int byte)
{
    buffer_add(buffer, &(char){(char)byte}, 1);
}

ALWAYS_INLINE void buffer_add_span(struct buffer *buffer, struct span span)
{
    buffer_add(buffer, span.data, span.length);
}

ALWAYS_INLINE void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add_span(buffer, span_of(string));
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data ? buffer->data : "", buffer->length};
}

static inline struct span buffer_since(const struct buffer *buffer, size_t start)
{
    return span_after(buffer_span(buffer), start);
}

#endif
