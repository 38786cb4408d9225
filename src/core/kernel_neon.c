/* The kernel for 64-bit Arm, which always has NEON. */
#include "kernel.h"

#ifdef KERNELS_NEON

#include <arm_neon.h>
#include <string.h>

/* Each hex digit's value, and more than 15 for any other byte. */
static inline uint8x16_t neon_values(uint8x16_t text)
{
    /* Moved so that '9' is 0xff, only the digits survive the trip down to 0 to 9. */
    uint8x16_t topmost = vqsubq_u8(vaddq_u8(text, vdupq_n_u8(0xff - '9')), vdupq_n_u8(6));
    uint8x16_t digit = vsubq_u8(topmost, vdupq_n_u8(0xf0));
    uint8x16_t from_a = vsubq_u8(vorrq_u8(text, vdupq_n_u8(0x20)), vdupq_n_u8('a'));
    return vminq_u8(digit, vqaddq_u8(from_a, vdupq_n_u8(10)));
}

static inline bool neon_decode(objectid_t *id, const char *text)
{
    /* The loads overlap, so that neither passes the end. */
    uint8x16_t front = neon_values(vld1q_u8((const uint8_t *)text));
    uint8x16_t back = neon_values(vld1q_u8((const uint8_t *)text + 8));
    if (vmaxvq_u8(vorrq_u8(front, back)) > 15)
        return false;

    uint8x16_t bytes = vsliq_n_u8(vuzp2q_u8(front, back), vuzp1q_u8(front, back), 4);
    uint32_t last = vgetq_lane_u32(vreinterpretq_u32_u8(bytes), 3);
    vst1_u8(id->bytes, vget_low_u8(bytes));
    memcpy(id->bytes + 8, &last, sizeof last);
    return true;
}

static inline void neon_encode(const objectid_t *id, char *text)
{
    uint32_t seconds;
    memcpy(&seconds, id->bytes, sizeof seconds);
    uint8x16_t bytes = vcombine_u8(vld1_u8(id->bytes + 4), vcreate_u8(seconds));

    const uint8x16_t digits = vld1q_u8((const uint8_t *)"0123456789abcdef");
    uint8x16_t high = vqtbl1q_u8(digits, vshrq_n_u8(bytes, 4));
    uint8x16_t low = vqtbl1q_u8(digits, vandq_u8(bytes, vdupq_n_u8(0x0f)));
    vst1_u8((uint8_t *)text, vget_low_u8(vzip2q_u8(high, low)));
    vst1q_u8((uint8_t *)text + 8, vzip1q_u8(high, low));
}

static objectid_status_t neon_parse(objectid_t *id, const char *text, size_t *error_at)
{
    return neon_decode(id, text) ? OBJECTID_OK : objectid_refuse_digit(text, error_at);
}

static void neon_format(const objectid_t *id, char *text)
{
    neon_encode(id, text);
    text[OBJECTID_HEX_LENGTH] = '\0';
}

static size_t neon_parse_many(objectid_t *ids, size_t count, const char *text, size_t stride)
{
    size_t done = 0;
    while (done < count && neon_decode(&ids[done], text + done * stride))
        done++;
    return done;
}

static void neon_format_many(const objectid_t *ids, size_t count, char *text, size_t stride)
{
    for (size_t i = 0; i < count; i++)
        neon_encode(&ids[i], text + i * stride);
}

/* An id is three big-endian words, and four ids fill three vectors. */
static void neon_fill(objectid_t *ids, size_t count, uint32_t seconds, uint64_t tail)
{
    const uint32_t a = seconds;
    const uint32_t b = (uint32_t)(tail >> 32);
    const uint32_t c = (uint32_t)tail;
    uint32x4_t words[3] = {{a, b, c, a}, {b, c + 1, a, b}, {c + 2, a, b, c + 3}};
    const uint32x4_t steps[3] = {{0, 0, 4, 0}, {0, 4, 0, 0}, {4, 0, 0, 4}};
    size_t done = 0;
    for (; count - done >= 4; done += 4) {
        for (size_t i = 0; i < 3; i++) {
            vst1q_u8((uint8_t *)&ids[done] + 16 * i, vrev32q_u8(vreinterpretq_u8_u32(words[i])));
            words[i] = vaddq_u32(words[i], steps[i]);
        }
    }
    objectid_kernel_portable.fill(ids + done, count - done, seconds, tail + done);
}

/* NEON cannot gather top bits. Each hex digit gets its bit's weight, and neighbours are added. */
static inline uint64_t neon_hex_bits(const char *block)
{
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits[4];
    for (size_t i = 0; i < 4; i++) {
        uint8x16_t values = neon_values(vld1q_u8((const uint8_t *)block + 16 * i));
        bits[i] = vandq_u8(vcltq_u8(values, vdupq_n_u8(16)), weights);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static void neon_mark_run_ends(uint64_t *ends, const char *text, size_t blocks)
{
    uint64_t hex[STRIP_BLOCKS + 1];
    for (size_t i = 0; i <= blocks; i++)
        hex[i] = neon_hex_bits(text - BLOCK_SIZE + i * BLOCK_SIZE);
    run_ends_from_hex(ends, hex, blocks);
}

const struct kernel objectid_kernel_neon = {
    .name = "neon",
    .parse = neon_parse,
    .format = neon_format,
    .parse_many = neon_parse_many,
    .format_many = neon_format_many,
    .fill = neon_fill,
    .mark_run_ends = neon_mark_run_ends,
};

#endif
