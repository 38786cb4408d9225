/* Looks at text a block at a time. All that the parser knows of processors is here. */
#ifndef DOCUMENT_TEXT_BLOCKS_H
#define DOCUMENT_TEXT_BLOCKS_H

#include "document/value.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define BLOCK_SIZE 16
#define BLOCK_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

/* A byte is plain unless it is the quote, a backslash, below a space or above 127. This is 0 if all
 * eight bytes are plain. Otherwise its lowest set bit lies in the first byte that is not. */
static inline uint64_t block_word_stops(uint64_t word, char quote)
{
    /* Subtracting 1 sets the top bit of a zero byte. What it borrows disturbs only later bytes. */
    uint64_t quotes = (word ^ BLOCK_EACH_BYTE(quote)) - BLOCK_EACH_BYTE(1);
    uint64_t backslashes = (word ^ BLOCK_EACH_BYTE('\\')) - BLOCK_EACH_BYTE(1);
    return (quotes | backslashes | (word - BLOCK_EACH_BYTE(' ')) | word) & BLOCK_EACH_BYTE(0x80);
}

/* Counts the plain bytes at the start of a block, all of which must be readable. */
static inline size_t block_plain_length(const char block[BLOCK_SIZE], char quote)
{
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128((const void *)block);
    __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(quote)),
                                 _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    /* The comparison is signed, so bytes above 127 are below a space too. */
    __m128i stops = _mm_or_si128(marks, _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')));
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8(stops) | 1U << BLOCK_SIZE);
#else
    for (size_t at = 0; at < BLOCK_SIZE; at += sizeof(uint64_t)) {
        uint64_t stops = block_word_stops(value_load64(block + at), quote);
        if (stops)
            return at + (size_t)__builtin_ctzll(stops) / 8;
    }
    return BLOCK_SIZE;
#endif
}

/* Whether the first `length` bytes of two blocks are the same. All of both must be readable. */
static inline bool block_starts_alike(const char a[BLOCK_SIZE], const char b[BLOCK_SIZE],
                                      size_t length)
{
#ifdef __SSE2__
    __m128i same =
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b));
    return (unsigned)__builtin_ctz(~(unsigned)_mm_movemask_epi8(same)) >= length;
#else
    return memcmp(a, b, length) == 0;
#endif
}

/* Counts the plain bytes at the start of a text that ends with a NUL and a block of padding. */
static inline size_t block_plain_run(const char *text, char quote)
{
    for (size_t length = 0;; length += BLOCK_SIZE) {
        size_t plain = block_plain_length(text + length, quote);
        if (plain < BLOCK_SIZE)
            return length + plain;
    }
}

#endif
