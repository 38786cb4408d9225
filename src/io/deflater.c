#include "io/deflater.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#define OUTPUT_STEP (64U * 1024)

struct deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
};

struct deflater *deflater_create(void)
{
    return xcalloc(1, sizeof(struct deflater));
}

bool deflater_pack(struct deflater *deflater, struct buffer *out, struct span bytes,
                   struct failure *failure)
{
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_init(stream);
    stream->level = 2;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = true;
    stream->next_in = (uint8_t *)bytes.data; /* it is only read */
    stream->avail_in = (uint32_t)bytes.length;
    while (stream->internal_state.state != ZSTATE_END) {
        stream->next_out = buffer_extend(out, OUTPUT_STEP);
        stream->avail_out = OUTPUT_STEP;
        int status = isal_deflate(stream);
        if (status != COMP_OK)
            return failure_system(failure, "ISA-L cannot deflate: error %d", status);
        out->length -= stream->avail_out;
    }
    return true;
}

void deflater_free(struct deflater *deflater)
{
    free(deflater);
}
