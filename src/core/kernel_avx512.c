/* The kernel for x86-64 CPUs with AVX-512 VBMI, whose permutes move any byte anywhere and whose
 * masks leave the bytes between texts alone. It takes a file of lines five ids at a time: 60 bytes,
 * whose texts fill two vectors. For all else it is the AVX2 kernel, which is as fast. */
#include "kernel.h"

#ifdef KERNELS_X86

#include "kernel_x86.h"

#define VBMI_FEATURES "avx512f,avx512bw,avx512vbmi"
#define VBMI __attribute__((target(VBMI_FEATURES)))
#define VBMI_INLINE __attribute__((target(VBMI_FEATURES), always_inline)) static inline

#define LINE (OBJECTID_HEX_LENGTH + 1)
#define ROUND 5
#define LOOK_AHEAD 20 /* ids */
#define ROUND_BYTES ((UINT64_C(1) << ROUND * OBJECTID_SIZE) - 1)

/* A table with an entry for each byte of a vector. */
#define TABLE_4(entry, n) entry(n), entry((n) + 1), entry((n) + 2), entry((n) + 3)
#define TABLE_16(entry, n)                                                                         \
    TABLE_4(entry, n), TABLE_4(entry, (n) + 4), TABLE_4(entry, (n) + 8), TABLE_4(entry, (n) + 12)
#define TABLE_64(entry, n)                                                                         \
    {                                                                                              \
        TABLE_16(entry, n), TABLE_16(entry, (n) + 16), TABLE_16(entry, (n) + 32),                  \
            TABLE_16(entry, (n) + 48)                                                              \
    }

VBMI_INLINE __m512i load64(const uint8_t table[64])
{
    return _mm512_loadu_si512(table);
}

/* ---- Formatting. Each byte of the five lines comes from one half of one byte of the ids. */

#define SOURCE_OF(at) ((at) / LINE * OBJECTID_SIZE + (at) % LINE / 2)
#define SHIFT_OF(at) ((at) % 8 * 8 + ((at) % LINE % 2 ? 0 : 4))
#define DIGIT_OF(nibble) ((nibble) % 16 < 10 ? '0' + (nibble) % 16 : 'a' - 10 + (nibble) % 16)

#define DIGITS_OF_A_LINE UINT64_C(0xffffff)
#define DIGITS_IN_FRONT (DIGITS_OF_A_LINE | DIGITS_OF_A_LINE << LINE | DIGITS_OF_A_LINE << 2 * LINE)
#define DIGITS_IN_BACK                                                                             \
    (DIGITS_OF_A_LINE >> (64 - 2 * LINE) | DIGITS_OF_A_LINE << (3 * LINE - 64) |                   \
     DIGITS_OF_A_LINE << (4 * LINE - 64))

VBMI static void avx512_format_many(const objectid_t *ids, size_t count, char *text, size_t stride)
{
    static const uint8_t sources[2][64] = {TABLE_64(SOURCE_OF, 0), TABLE_64(SOURCE_OF, 64)};
    static const uint8_t shifts[2][64] = {TABLE_64(SHIFT_OF, 0), TABLE_64(SHIFT_OF, 64)};
    static const uint8_t digits[64] = TABLE_64(DIGIT_OF, 0);
    static const uint64_t masks[2] = {DIGITS_IN_FRONT, DIGITS_IN_BACK};

    size_t done = 0;
    for (; stride == LINE && count - done >= ROUND; done += ROUND) {
        /* A masked store must first fetch its cache lines, and the processor does not
         * foresee it. */
        const char *ahead =
            text + (count - done > LOOK_AHEAD + ROUND ? done + LOOK_AHEAD : 0) * LINE;
        __m512i bytes = _mm512_maskz_loadu_epi8(ROUND_BYTES, &ids[done]);
        for (size_t half = 0; half < 2; half++) {
            __builtin_prefetch(ahead + 64 * half, 1);
            __m512i spread = _mm512_permutexvar_epi8(load64(sources[half]), bytes);
            __m512i nibbles = _mm512_multishift_epi64_epi8(load64(shifts[half]), spread);
            _mm512_mask_storeu_epi8(text + done * LINE + 64 * half, masks[half],
                                    _mm512_permutexvar_epi8(nibbles, load64(digits)));
        }
    }
    if (done < count)
        objectid_avx2_format_many(ids + done, count - done, text + done * stride, stride);
}

/* ---- Parsing. Each half of a round has 60 digits, and two newlines among them. */

#define HALF_DIGITS 60
#define HALF_LENGTH (HALF_DIGITS + 2)
#define PLACE_IN_ROUND(digit) ((digit) / OBJECTID_HEX_LENGTH * LINE + (digit) % OBJECTID_HEX_LENGTH)
#define PLACE_IN_FRONT(at) PLACE_IN_ROUND((at) % HALF_DIGITS)
#define PLACE_IN_BACK(at) (PLACE_IN_ROUND(HALF_DIGITS + (at) % HALF_DIGITS) - HALF_LENGTH)

/* A byte's low six bits choose an entry. The two, XORed, give a digit's value, and for any other
 * byte 16 or more. */
#define KEY_OF(low)                                                                                \
    ((low) >= '0' && (low) <= '9'         ? '0'                                                    \
     : (low) % 32 >= 1 && (low) % 32 <= 6 ? ((low) | 0x40) ^ ((low) % 32 + 9)                      \
                                          : (low) ^ 0x10)

/* The front's bytes lie at even places, and the back's at odd ones. */
#define PLACE_OF_BYTE(at) ((at) % (HALF_DIGITS / 2) * 2 + ((at) >= HALF_DIGITS / 2))

VBMI_INLINE __m512i values_of(const char *text, uint64_t digits, const uint8_t places[64])
{
    static const uint8_t keys[64] = TABLE_64(KEY_OF, 0);
    __m512i packed = _mm512_permutexvar_epi8(load64(places), _mm512_maskz_loadu_epi8(digits, text));
    return _mm512_xor_si512(packed, _mm512_permutexvar_epi8(packed, load64(keys)));
}

/* Decodes five lines, or none if any is bad. */
VBMI_INLINE bool decode_round(objectid_t *ids, const char *text)
{
    static const uint8_t places[2][64] = {TABLE_64(PLACE_IN_FRONT, 0), TABLE_64(PLACE_IN_BACK, 0)};
    static const uint8_t order[64] = TABLE_64(PLACE_OF_BYTE, 0);
    __m512i front = values_of(text, DIGITS_IN_FRONT, places[0]);
    __m512i back = values_of(text + HALF_LENGTH, DIGITS_IN_BACK << 2 | 3, places[1]);
    if (_mm512_test_epi8_mask(_mm512_or_si512(front, back), _mm512_set1_epi8(-16)))
        return false;

    const __m512i weights = _mm512_set1_epi16(0x0110);
    __m512i bytes = _mm512_or_si512(_mm512_maddubs_epi16(front, weights),
                                    _mm512_slli_epi16(_mm512_maddubs_epi16(back, weights), 8));
    _mm512_mask_storeu_epi8(ids, ROUND_BYTES, _mm512_permutexvar_epi8(load64(order), bytes));
    return true;
}

VBMI static size_t avx512_parse_many(objectid_t *ids, size_t count, const char *text, size_t stride)
{
    size_t done = 0;
    while (stride == LINE && count - done >= ROUND && decode_round(&ids[done], text + done * LINE))
        done += ROUND;
    if (done == count)
        return done;
    return done + objectid_avx2_parse_many(ids + done, count - done, text + done * stride, stride);
}

const struct kernel objectid_kernel_avx512 = {
    .name = "avx512",
    .parse = objectid_avx2_parse,
    .format = objectid_avx2_format,
    .parse_many = avx512_parse_many,
    .format_many = avx512_format_many,
    .fill = objectid_avx2_fill,
    .mark_run_ends = objectid_avx2_mark_run_ends,
};

#endif
