#include "exec/record.h"

/* Makes the window hold the next `wanted` bytes, or all that are left. */
static bool refill(struct record_stream *stream, size_t wanted, struct failure *failure)
{
    if (!stream->window || wanted > stream->window_size) {
        if (wanted > stream->window_size)
            stream->window_size = wanted;
        stream->window = xrealloc(stream->window, stream->window_size);
    }
    size_t kept = stream->end - stream->start;
    size_t room = stream->window_size - kept;
    size_t length = stream->unread < room ? (size_t)stream->unread : room;
    memmove(stream->window, stream->window + stream->start, kept);
    stream->start = 0;
    stream->end = kept + length;
    stream->unread -= length;
    return stream->read(stream->context, stream->window + kept, length, failure);
}

enum step record_stream_refill(struct record_stream *stream, struct failure *failure)
{
    bool lacks_header = stream->end - stream->start < RECORD_MAX_HEADER && stream->unread > 0;
    if (lacks_header && !refill(stream, RECORD_MAX_HEADER, failure))
        return STEP_FAILED;
    if (stream->start == stream->end)
        return STEP_END;

    struct record lengths = {0};
    const char *start = stream->window + stream->start;
    const char *key =
        record_get_length(record_get_length(start, &lengths.key.length), &lengths.value.length);
    size_t size = (size_t)(key - start) + lengths.key.length + lengths.value.length;
    if (size > stream->end - stream->start && !refill(stream, size, failure))
        return STEP_FAILED;
    return STEP_OK;
}

void record_stream_free(struct record_stream *stream)
{
    free(stream->window);
    stream->window = NULL;
}
