/* The kernel for x86-64 CPUs with AVX2. The bulk loops take four ids at a time: 48 bytes, whose 96
 * digits fill three vectors. */
#include "kernel.h"

#ifdef KERNELS_X86

#include "kernel_x86.h"

#define AVX2 __attribute__((target("avx2")))
#define AVX2_INLINE __attribute__((target("avx2"), always_inline)) static inline
#define IN_BOTH_LANES(table) _mm256_setr_epi8(table, table)

AVX2_INLINE __m256i load32(const void *bytes)
{
    return _mm256_loadu_si256(bytes);
}

AVX2_INLINE __m256i high_nibbles32(__m256i bytes)
{
    return _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(0x0f));
}

AVX2_INLINE __m256i flag_hex32(__m256i text)
{
    return _mm256_add_epi8(
        _mm256_shuffle_epi8(IN_BOTH_LANES(HEX_BY_LOW_NIBBLE), text),
        _mm256_shuffle_epi8(IN_BOTH_LANES(HEX_BY_HIGH_NIBBLE), high_nibbles32(text)));
}

AVX2_INLINE __m256i decode_pairs32(__m256i text)
{
    __m256i shift = _mm256_shuffle_epi8(IN_BOTH_LANES(VALUE_BY_HIGH_NIBBLE), high_nibbles32(text));
    return _mm256_maddubs_epi16(_mm256_add_epi8(text, shift), _mm256_set1_epi16(0x0110));
}

AVX2 objectid_status_t objectid_avx2_parse(objectid_t *id, const char *text, size_t *error_at)
{
    return x86_decode(id, text) ? OBJECTID_OK : objectid_refuse_digit(text, error_at);
}

AVX2 void objectid_avx2_format(const objectid_t *id, char *text)
{
    x86_encode(id, text);
    text[OBJECTID_HEX_LENGTH] = '\0';
}

/* The last 8 digits of one text, and the first 8 of the next. */
AVX2_INLINE __m128i load_seam(const char *text, size_t stride)
{
    return _mm_unpacklo_epi64(_mm_loadl_epi64((const void *)(text + 16)),
                              _mm_loadl_epi64((const void *)(text + stride)));
}

/* Decodes four texts, or none if any is bad. */
AVX2_INLINE bool decode_four(objectid_t *ids, const char *text, size_t stride)
{
    __m256i a;
    __m256i b;
    __m256i c;
    if (stride == OBJECTID_HEX_LENGTH) {
        a = load32(text);
        b = load32(text + 32);
        c = load32(text + 64);
    } else {
        const char *third = text + 2 * stride;
        a = _mm256_setr_m128i(load16(text), load_seam(text, stride));
        b = _mm256_setr_m128i(load16(text + stride + 8), load16(third));
        c = _mm256_setr_m128i(load_seam(third, stride), load16(third + stride + 8));
    }
    __m256i hex = _mm256_and_si256(_mm256_and_si256(flag_hex32(a), flag_hex32(b)), flag_hex32(c));
    if (_mm256_movemask_epi8(hex) != -1)
        return false;

    /* Packing works lane by lane, so the 8-byte groups need putting back in order. */
    __m256i front = _mm256_packus_epi16(decode_pairs32(a), decode_pairs32(b));
    __m256i back = decode_pairs32(c);
    _mm256_storeu_si256((void *)ids, _mm256_permute4x64_epi64(front, _MM_SHUFFLE(3, 1, 2, 0)));
    _mm_storeu_si128(
        (void *)((char *)ids + 32),
        _mm_packus_epi16(_mm256_castsi256_si128(back), _mm256_extracti128_si256(back, 1)));
    return true;
}

AVX2 size_t objectid_avx2_parse_many(objectid_t *ids, size_t count, const char *text, size_t stride)
{
    size_t done = 0;
    while (count - done >= 4 && decode_four(&ids[done], text + done * stride, stride))
        done += 4;
    while (done < count && x86_decode(&ids[done], text + done * stride))
        done++;
    return done;
}

AVX2_INLINE __m256i encode16(const void *bytes)
{
    /* Times 0x1001, the word 0x00HL is 0xL0HL. Shifted, it is 0x0L0H: a nibble in each byte. */
    __m256i words = _mm256_cvtepu8_epi16(load16(bytes));
    __m256i nibbles = _mm256_srli_epi16(_mm256_mullo_epi16(words, _mm256_set1_epi16(0x1001)), 4);
    return _mm256_shuffle_epi8(IN_BOTH_LANES(HEX_DIGITS), nibbles);
}

AVX2 void objectid_avx2_format_many(const objectid_t *ids, size_t count, char *text, size_t stride)
{
    size_t done = 0;
    if (stride == OBJECTID_HEX_LENGTH) {
        for (; count - done >= 4; done += 4) {
            for (size_t i = 0; i < 3; i++)
                _mm256_storeu_si256((void *)(text + done * stride + 32 * i),
                                    encode16((const char *)&ids[done] + 16 * i));
        }
    }
    /* A 16-byte load takes in part of the next id, so the last id goes another way. */
#pragma GCC unroll 4
    for (; done + 1 < count; done++) {
        __m256i digits = encode16(&ids[done]);
        _mm_storeu_si128((void *)(text + done * stride), _mm256_castsi256_si128(digits));
        _mm_storel_epi64((void *)(text + done * stride + 16), _mm256_extracti128_si256(digits, 1));
    }
    if (done < count)
        x86_encode(&ids[done], text + done * stride);
}

/* An id is three big-endian words, and eight ids fill three vectors. */
AVX2 void objectid_avx2_fill(objectid_t *ids, size_t count, uint32_t seconds, uint64_t tail)
{
    const int32_t a = (int32_t)seconds;
    const int32_t b = (int32_t)(tail >> 32);
    const int32_t c = (int32_t)tail;
    __m256i words[3] = {
        _mm256_add_epi32(_mm256_setr_epi32(a, b, c, a, b, c, a, b),
                         _mm256_setr_epi32(0, 0, 0, 0, 0, 1, 0, 0)),
        _mm256_add_epi32(_mm256_setr_epi32(c, a, b, c, a, b, c, a),
                         _mm256_setr_epi32(2, 0, 0, 3, 0, 0, 4, 0)),
        _mm256_add_epi32(_mm256_setr_epi32(b, c, a, b, c, a, b, c),
                         _mm256_setr_epi32(0, 5, 0, 0, 6, 0, 0, 7)),
    };
    const __m256i steps[3] = {_mm256_setr_epi32(0, 0, 8, 0, 0, 8, 0, 0),
                              _mm256_setr_epi32(8, 0, 0, 8, 0, 0, 8, 0),
                              _mm256_setr_epi32(0, 8, 0, 0, 8, 0, 0, 8)};
    size_t done = 0;
    for (; count - done >= 8; done += 8) {
        for (size_t i = 0; i < 3; i++) {
            _mm256_storeu_si256((void *)((char *)&ids[done] + 32 * i),
                                _mm256_shuffle_epi8(words[i], IN_BOTH_LANES(SWAP_WORDS)));
            words[i] = _mm256_add_epi32(words[i], steps[i]);
        }
    }
    objectid_kernel_portable.fill(ids + done, count - done, seconds, tail + done);
}

AVX2 void objectid_avx2_mark_run_ends(uint64_t *ends, const char *text, size_t blocks)
{
    uint64_t hex[STRIP_BLOCKS + 1];
    for (size_t i = 0; i <= blocks; i++) {
        const char *block = text - BLOCK_SIZE + i * BLOCK_SIZE;
        uint64_t lower = (uint32_t)_mm256_movemask_epi8(flag_hex32(load32(block)));
        uint64_t upper = (uint32_t)_mm256_movemask_epi8(flag_hex32(load32(block + 32)));
        hex[i] = lower | upper << 32;
    }
    run_ends_from_hex(ends, hex, blocks);
}

const struct kernel objectid_kernel_avx2 = {
    .name = "avx2",
    .parse = objectid_avx2_parse,
    .format = objectid_avx2_format,
    .parse_many = objectid_avx2_parse_many,
    .format_many = objectid_avx2_format_many,
    .fill = objectid_avx2_fill,
    .mark_run_ends = objectid_avx2_mark_run_ends,
};

#endif
