/* One id in 128-bit vectors. The SSSE3 and AVX2 kernels inline this, each in its own encoding. */
#ifndef OBJECTID_KERNEL_X86_H
#define OBJECTID_KERNEL_X86_H

#include "kernel.h"

#include <immintrin.h>
#include <string.h>

#define SSSE3 __attribute__((target("ssse3")))
#define SSSE3_INLINE __attribute__((target("ssse3"), always_inline)) static inline

/* Tables for the byte shuffle. */
#define HEX_DIGITS '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'
#define SWAP_WORDS 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12
/* A byte is a hex digit if the entries for its two nibbles add up to 128 or more. A byte above 127
 * gets 0 from both. */
#define HEX_BY_LOW_NIBBLE 32, 64, 64, 64, 64, 64, 64, 32, 32, 32, 0, 0, 0, 0, 0, 0
#define HEX_BY_HIGH_NIBBLE 0, 0, 0, 96, 64, 0, 64, 0, 0, 0, 0, 0, 0, 0, 0, 0
/* What to add to a hex digit to get its value. */
#define VALUE_BY_HIGH_NIBBLE 0, 0, 0, -'0', 10 - 'A', 0, 10 - 'a', 0, 0, 0, 0, 0, 0, 0, 0, 0

/* The AVX2 kernel's functions, which the AVX-512 kernel shares. */
HIDDEN objectid_status_t objectid_avx2_parse(objectid_t *id, const char *text, size_t *error_at);
HIDDEN void objectid_avx2_format(const objectid_t *id, char *text);
HIDDEN size_t objectid_avx2_parse_many(objectid_t *ids, size_t count, const char *text,
                                       size_t stride);
HIDDEN void objectid_avx2_format_many(const objectid_t *ids, size_t count, char *text,
                                      size_t stride);
HIDDEN void objectid_avx2_fill(objectid_t *ids, size_t count, uint32_t seconds, uint64_t tail);
HIDDEN void objectid_avx2_mark_run_ends(uint64_t *ends, const char *text, size_t blocks);

SSSE3_INLINE __m128i load16(const void *bytes)
{
    return _mm_loadu_si128(bytes);
}

SSSE3_INLINE __m128i high_nibbles16(__m128i bytes)
{
    return _mm_and_si128(_mm_srli_epi16(bytes, 4), _mm_set1_epi8(0x0f));
}

/* Sets the top bit of each hex digit. */
SSSE3_INLINE __m128i flag_hex16(__m128i text)
{
    return _mm_add_epi8(_mm_shuffle_epi8(_mm_setr_epi8(HEX_BY_LOW_NIBBLE), text),
                        _mm_shuffle_epi8(_mm_setr_epi8(HEX_BY_HIGH_NIBBLE), high_nibbles16(text)));
}

/* Turns each pair of hex digits into a 16-bit word that holds its byte. */
SSSE3_INLINE __m128i decode_pairs16(__m128i text)
{
    __m128i shift = _mm_shuffle_epi8(_mm_setr_epi8(VALUE_BY_HIGH_NIBBLE), high_nibbles16(text));
    return _mm_maddubs_epi16(_mm_add_epi8(text, shift), _mm_set1_epi16(0x0110));
}

SSSE3_INLINE bool x86_decode(objectid_t *id, const char *text)
{
    /* The loads overlap, so that neither passes the end. */
    __m128i front = load16(text);
    __m128i back = load16(text + 8);
    if (_mm_movemask_epi8(_mm_and_si128(flag_hex16(front), flag_hex16(back))) != 0xffff)
        return false;

    __m128i bytes = _mm_packus_epi16(decode_pairs16(front), decode_pairs16(back));
    int32_t last = _mm_cvtsi128_si32(_mm_srli_si128(bytes, 12));
    _mm_storel_epi64((void *)id->bytes, bytes);
    memcpy(id->bytes + 8, &last, sizeof last);
    return true;
}

SSSE3_INLINE void x86_encode(const objectid_t *id, char *text)
{
    /* Loaded as 4 and 8 bytes, as the generator stores them, so a fresh id is forwarded. */
    int32_t seconds;
    memcpy(&seconds, id->bytes, sizeof seconds);
    __m128i bytes = _mm_unpacklo_epi64(_mm_loadl_epi64((const void *)(id->bytes + 4)),
                                       _mm_cvtsi32_si128(seconds));

    const __m128i digits = _mm_setr_epi8(HEX_DIGITS);
    const __m128i nibbles = _mm_setr_epi32(0x0f0f0f0f, 0x0f0f0f0f, 0x0f0f0f0f, 0);
    __m128i high = _mm_shuffle_epi8(digits, _mm_and_si128(_mm_srli_epi16(bytes, 4), nibbles));
    __m128i low = _mm_shuffle_epi8(digits, _mm_and_si128(bytes, nibbles));
    _mm_storel_epi64((void *)text, _mm_unpackhi_epi8(high, low));
    _mm_storeu_si128((void *)(text + 8), _mm_unpacklo_epi8(high, low));
}

#endif
