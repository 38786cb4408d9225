/* A record as it lies in memory or in a temporary file: the key's length, the value's length, the
 * key and the value. A length takes a byte for each seven bits, so a small record has two extra. */
#ifndef EXEC_RECORD_H
#define EXEC_RECORD_H

#include "base/buffer.h"

#define RECORD_MAX_HEADER 20

/* Nearly every key is an id's, and has just been stored. So it is read in pieces of 8, 4 and 1
 * bytes: loads that overlap would have to wait for that store to finish. */
#define RECORD_ID_KEY_LENGTH 13

struct record {
    struct span key;
    struct span value;
};

ALWAYS_INLINE char *record_put_length(char *at, size_t length)
{
    for (; length >= 0x80; length >>= 7)
        *at++ = (char)(length | 0x80);
    *at = (char)length;
    return at + 1;
}

ALWAYS_INLINE const char *record_get_length(const char *at, size_t *length)
{
    uint8_t byte = (uint8_t)*at++;
    *length = byte & 0x7f;
    for (unsigned shift = 7; byte >= 0x80; shift += 7) {
        byte = (uint8_t)*at++;
        *length |= (size_t)(byte & 0x7f) << shift;
    }
    return at;
}

/* Each `put` returns the end of what it wrote. */
ALWAYS_INLINE char *record_put_header(char *at, struct record record)
{
    return record_put_length(record_put_length(at, record.key.length), record.value.length);
}

/* Most keys and values are short enough for two moves that overlap, which cost less than a call. */
ALWAYS_INLINE char *record_put_bytes(char *at, struct span bytes)
{
    char *end = at + bytes.length;
    if (bytes.length == RECORD_ID_KEY_LENGTH) {
        memcpy(at, bytes.data, 8);
        memcpy(at + 8, bytes.data + 8, 4);
        at[12] = bytes.data[12];
    } else if (bytes.length >= 8 && bytes.length <= 16) {
        memcpy(at, bytes.data, 8);
        memcpy(end - 8, span_end(bytes) - 8, 8);
    } else if (bytes.length > 16 && bytes.length <= 32) {
        memcpy(at, bytes.data, 16);
        memcpy(end - 16, span_end(bytes) - 16, 16);
    } else if (bytes.length > 0) {
        memcpy(at, bytes.data, bytes.length);
    }
    return end;
}

ALWAYS_INLINE char *record_put(char *at, struct record record)
{
    at = record_put_header(at, record);
    return record_put_bytes(record_put_bytes(at, record.key), record.value);
}

/* The next record starts at the end of this one's value. */
ALWAYS_INLINE struct record record_at(const char *at)
{
    struct record record;
    at = record_get_length(at, &record.key.length);
    record.key.data = record_get_length(at, &record.value.length);
    record.value.data = span_end(record.key);
    return record;
}

ALWAYS_INLINE size_t record_size(struct record record)
{
    size_t size = 2 + record.key.length + record.value.length;
    for (size_t rest = record.key.length; rest >= 0x80; rest >>= 7)
        size++;
    for (size_t rest = record.value.length; rest >= 0x80; rest >>= 7)
        size++;
    return size;
}

/* Gives exactly the next `length` bytes of a series of records. */
typedef bool record_source(void *context, char *bytes, size_t length, struct failure *failure);

/* Reads records through a window, which grows only for a record that is larger. Set the first four
 * members, and leave the rest as zeros. */
struct record_stream {
    record_source *read;
    void *context;
    uint64_t unread; /* the bytes that the source has yet to give */
    size_t window_size;
    char *window;
    size_t start; /* of what is in the window and has not been given out */
    size_t end;
};

enum step record_stream_refill(struct record_stream *stream, struct failure *failure);

/* Makes sure that the window holds the next record whole. */
ALWAYS_INLINE enum step record_stream_fill(struct record_stream *stream, struct failure *failure)
{
    const size_t most_with_short_lengths = 2 + 2 * 0x7f;
    if (stream->end - stream->start >= most_with_short_lengths &&
        !((stream->window[stream->start] | stream->window[stream->start + 1]) & 0x80))
        return STEP_OK;
    return record_stream_refill(stream, failure);
}

/* After that: gives the record, which lasts until the window is filled again. */
ALWAYS_INLINE struct record record_stream_take(struct record_stream *stream)
{
    struct record record = record_at(stream->window + stream->start);
    stream->start = (size_t)(span_end(record.value) - stream->window);
    return record;
}

/* Does both. */
static inline enum step record_stream_next(struct record_stream *stream, struct record *record,
                                           struct failure *failure)
{
    enum step step = record_stream_fill(stream, failure);
    if (step == STEP_OK)
        *record = record_stream_take(stream);
    return step;
}

void record_stream_free(struct record_stream *stream);

#endif
