/* The kernel for x86-64 CPUs with SSSE3. */
#include "kernel.h"

#ifdef KERNELS_X86

#include "kernel_x86.h"

SSSE3 static objectid_status_t ssse3_parse(objectid_t *id, const char *text, size_t *error_at)
{
    return x86_decode(id, text) ? OBJECTID_OK : objectid_refuse_digit(text, error_at);
}

SSSE3 static void ssse3_format(const objectid_t *id, char *text)
{
    x86_encode(id, text);
    text[OBJECTID_HEX_LENGTH] = '\0';
}

SSSE3 static size_t ssse3_parse_many(objectid_t *ids, size_t count, const char *text, size_t stride)
{
    size_t done = 0;
    while (done < count && x86_decode(&ids[done], text + done * stride))
        done++;
    return done;
}

SSSE3 static void ssse3_format_many(const objectid_t *ids, size_t count, char *text, size_t stride)
{
    for (size_t i = 0; i < count; i++)
        x86_encode(&ids[i], text + i * stride);
}

/* An id is three big-endian words, and four ids fill three vectors. */
SSSE3 static void ssse3_fill(objectid_t *ids, size_t count, uint32_t seconds, uint64_t tail)
{
    const int32_t a = (int32_t)seconds;
    const int32_t b = (int32_t)(tail >> 32);
    const int32_t c = (int32_t)tail;
    __m128i words[3] = {
        _mm_setr_epi32(a, b, c, a),
        _mm_add_epi32(_mm_setr_epi32(b, c, a, b), _mm_setr_epi32(0, 1, 0, 0)),
        _mm_add_epi32(_mm_setr_epi32(c, a, b, c), _mm_setr_epi32(2, 0, 0, 3)),
    };
    const __m128i steps[3] = {_mm_setr_epi32(0, 0, 4, 0), _mm_setr_epi32(0, 4, 0, 0),
                              _mm_setr_epi32(4, 0, 0, 4)};
    size_t done = 0;
    for (; count - done >= 4; done += 4) {
        for (size_t i = 0; i < 3; i++) {
            _mm_storeu_si128((void *)((char *)&ids[done] + 16 * i),
                             _mm_shuffle_epi8(words[i], _mm_setr_epi8(SWAP_WORDS)));
            words[i] = _mm_add_epi32(words[i], steps[i]);
        }
    }
    objectid_kernel_portable.fill(ids + done, count - done, seconds, tail + done);
}

SSSE3 static void ssse3_mark_run_ends(uint64_t *ends, const char *text, size_t blocks)
{
    uint64_t hex[STRIP_BLOCKS + 1];
    for (size_t i = 0; i <= blocks; i++) {
        const char *block = text - BLOCK_SIZE + i * BLOCK_SIZE;
        hex[i] = 0;
        for (size_t at = 0; at < BLOCK_SIZE; at += 16)
            hex[i] |= (uint64_t)_mm_movemask_epi8(flag_hex16(load16(block + at))) << at;
    }
    run_ends_from_hex(ends, hex, blocks);
}

const struct kernel objectid_kernel_ssse3 = {
    .name = "ssse3",
    .parse = ssse3_parse,
    .format = ssse3_format,
    .parse_many = ssse3_parse_many,
    .format_many = ssse3_format_many,
    .fill = ssse3_fill,
    .mark_run_ends = ssse3_mark_run_ends,
};

#endif
