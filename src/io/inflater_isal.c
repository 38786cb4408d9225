#include "io/inflater.h"

#include "base/memory.h"

#include <isa-l/igzip_lib.h>

#define FLAGS_OFFSET 3
#define RESERVED_FLAGS 0xe0

struct inflater {
    struct inflate_state state;
    /* isal_inflate can read a header too, but forgets its flags if it comes in pieces. */
    struct isal_gzip_header header;
    size_t header_done;
    bool is_past_header;
};

static void start_member(struct inflater *inflater)
{
    isal_inflate_init(&inflater->state);
    isal_gzip_header_init(&inflater->header);
    inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    inflater->header_done = 0;
    inflater->is_past_header = false;
}

struct inflater *inflater_create(void)
{
    struct inflater *inflater = xmalloc(sizeof *inflater);
    start_member(inflater);
    return inflater;
}

static int read_header(struct inflater *inflater)
{
    /* ISA-L ignores the reserved flags, which might announce a field that it would misread. */
    struct inflate_state *state = &inflater->state;
    size_t done = inflater->header_done;
    inflater->header_done += state->avail_in;
    if (done <= FLAGS_OFFSET && inflater->header_done > FLAGS_OFFSET &&
        (state->next_in[FLAGS_OFFSET - done] & RESERVED_FLAGS))
        return ISAL_INVALID_WRAPPER;
    return isal_read_gzip_header(state, &inflater->header);
}

static int advance(struct inflater *inflater)
{
    if (!inflater->is_past_header) {
        int status = read_header(inflater);
        if (status != ISAL_DECOMP_OK)
            return status == ISAL_END_INPUT ? ISAL_DECOMP_OK : status;
        inflater->is_past_header = true;
    }
    return isal_inflate(&inflater->state);
}

static const char *describe(int status)
{
    switch (status) {
    case ISAL_INVALID_WRAPPER:
        return "incorrect header check";
    case ISAL_UNSUPPORTED_METHOD:
        return "unknown compression method";
    case ISAL_INCORRECT_CHECKSUM:
        return "incorrect data check";
    case ISAL_INVALID_LOOKBACK:
        return "invalid distance";
    case ISAL_INVALID_SYMBOL:
        return "invalid code";
    default:
        return "invalid block";
    }
}

enum step inflater_run(struct inflater *inflater, struct span *packed, char *out, size_t size,
                       size_t *count, struct failure *failure)
{
    struct inflate_state *state = &inflater->state;
    state->next_in = (uint8_t *)packed->data; /* it is only read */
    state->avail_in = (uint32_t)packed->length;
    state->next_out = (uint8_t *)out;
    state->avail_out = (uint32_t)size;
    int status = advance(inflater);
    if (status != ISAL_DECOMP_OK) {
        /* Its fast loop stops with avail_in and avail_out too low, and perhaps wrapped. */
        failure_set(failure, FAILURE_INPUT, INFLATER_DAMAGE "%s", describe(status));
        return STEP_FAILED;
    }

    *packed = span_after(*packed, packed->length - state->avail_in);
    *count = size - state->avail_out;
    if (state->block_state != ISAL_BLOCK_FINISH)
        return STEP_OK;
    start_member(inflater);
    return STEP_END;
}

void inflater_free(struct inflater *inflater)
{
    free(inflater);
}
