/* Unpacking: of the input as gzip data, and of what zlib packs from it. */
#include "fuzz.h"

#define ZLIB_CONST
#include <zlib.h>

/* More than a header, a trailer and the marks between blocks take. */
#define MEMBER_OVERHEAD(size) (64 + (size) / 4)

/* Writes one gzip member, and returns its size. */
static size_t pack(uint8_t *packed, const uint8_t *data, size_t size)
{
    const int gzip_wrapper = 16;
    const int memory_level = 1;
    z_stream stream = {.next_in = data, .avail_in = (uInt)size};
    stream.next_out = packed;
    stream.avail_out = (uInt)(size + MEMBER_OVERHEAD(size));
    int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_wrapper + MAX_WBITS,
                              memory_level, Z_DEFAULT_STRATEGY);
    fuzz_require(status == Z_OK, "zlib cannot start");
    fuzz_require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib cannot pack");
    deflateEnd(&stream);
    return stream.total_out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes plain = {data, size};
    fuzz_refills(product_read_gzip, BYTES("\x1f\x8b\x08"), plain, NULL);
    /* What starts like gzip would be packed twice, which is another matter. */
    if (size == 0 || data[0] == 0x1f)
        return 0;

    uint8_t *packed = malloc(size + 2 * MEMBER_OVERHEAD(size));
    fuzz_require(packed, "out of memory");
    size_t choice = data[size - 1];
    size_t split = choice % size;
    struct bytes first = {packed, pack(packed, data, split)};
    struct bytes second = {packed + first.size,
                           pack(packed + first.size, data + split, size - split)};
    fuzz_require(fuzz_refills(product_read_gzip, first, second, &plain), "sound gzip was refused");

    second.size -= 1 + choice % (second.size - 1);
    fuzz_require(!fuzz_refills(product_read_gzip, first, second, NULL), "cut gzip was accepted");
    free(packed);
    return 0;
}
