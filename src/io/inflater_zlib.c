/* zlib's gzread would be shorter, but it waits for a full buffer and so cannot follow a pipe. */
#include "io/inflater.h"

#include "base/memory.h"

#define ZLIB_CONST
#include <zlib.h>

struct inflater {
    z_stream stream;
};

struct inflater *inflater_create(void)
{
    const int gzip_only = 16;
    struct inflater *inflater = xcalloc(1, sizeof *inflater);
    if (inflateInit2(&inflater->stream, gzip_only + MAX_WBITS) != Z_OK)
        memory_exhausted();
    return inflater;
}

enum step inflater_run(struct inflater *inflater, struct span *packed, char *out, size_t size,
                       size_t *count, struct failure *failure)
{
    z_stream *stream = &inflater->stream;
    stream->next_in = (const Bytef *)packed->data;
    stream->avail_in = (uInt)packed->length;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)size;
    int status = inflate(stream, Z_NO_FLUSH);
    *packed = span_after(*packed, packed->length - stream->avail_in);
    *count = size - stream->avail_out;

    if (status == Z_OK || status == Z_BUF_ERROR)
        return STEP_OK;
    if (status == Z_STREAM_END) {
        inflateReset(stream);
        return STEP_END;
    }
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    failure_set(failure, FAILURE_INPUT, INFLATER_DAMAGE "%s",
                stream->msg ? stream->msg : zError(status));
    return STEP_FAILED;
}

void inflater_free(struct inflater *inflater)
{
    inflateEnd(&inflater->stream);
    free(inflater);
}
