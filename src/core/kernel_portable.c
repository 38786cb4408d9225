/* The kernel in plain C. It defines the behaviour, and the others are tested against it. */
#include "ascii.h"
#include "kernel.h"
#include "layout.h"

/* A digit's value with the HEX bit set, or 0 for any other byte. A table, since tests for digit or
 * letter would be branches that no CPU can predict. */
#define HEX 0x10
static const uint8_t hex_table[256] = {
    ['0'] = HEX | 0,  ['1'] = HEX | 1,  ['2'] = HEX | 2,  ['3'] = HEX | 3,  ['4'] = HEX | 4,
    ['5'] = HEX | 5,  ['6'] = HEX | 6,  ['7'] = HEX | 7,  ['8'] = HEX | 8,  ['9'] = HEX | 9,
    ['a'] = HEX | 10, ['b'] = HEX | 11, ['c'] = HEX | 12, ['d'] = HEX | 13, ['e'] = HEX | 14,
    ['f'] = HEX | 15, ['A'] = HEX | 10, ['B'] = HEX | 11, ['C'] = HEX | 12, ['D'] = HEX | 13,
    ['E'] = HEX | 14, ['F'] = HEX | 15,
};

static bool portable_decode(objectid_t *id, const char *text)
{
    objectid_t decoded;
    unsigned all_hex = HEX;
    for (size_t i = 0; i < OBJECTID_SIZE; i++) {
        unsigned high = hex_table[(uint8_t)text[2 * i]];
        unsigned low = hex_table[(uint8_t)text[2 * i + 1]];
        all_hex &= high & low;
        decoded.bytes[i] = (uint8_t)(high << 4 | (low & 0x0f));
    }
    if (all_hex)
        *id = decoded;
    return all_hex;
}

static void portable_encode(objectid_t id, char *text)
{
    for (size_t i = 0; i < OBJECTID_SIZE; i++) {
        text[2 * i] = ascii_hex_digit(id.bytes[i] >> 4);
        text[2 * i + 1] = ascii_hex_digit(id.bytes[i]);
    }
}

static objectid_status_t portable_parse(objectid_t *id, const char *text, size_t *error_at)
{
    return portable_decode(id, text) ? OBJECTID_OK : objectid_refuse_digit(text, error_at);
}

static void portable_format(const objectid_t *id, char *text)
{
    portable_encode(*id, text);
    text[OBJECTID_HEX_LENGTH] = '\0';
}

static size_t portable_parse_many(objectid_t *ids, size_t count, const char *text, size_t stride)
{
    size_t done = 0;
    while (done < count && portable_decode(&ids[done], text + done * stride))
        done++;
    return done;
}

static void portable_format_many(const objectid_t *ids, size_t count, char *text, size_t stride)
{
    for (size_t i = 0; i < count; i++)
        portable_encode(ids[i], text + i * stride);
}

static void portable_fill(objectid_t *ids, size_t count, uint32_t seconds, uint64_t tail)
{
    for (size_t i = 0; i < count; i++)
        id_set(&ids[i], seconds, tail + i);
}

static void portable_mark_run_ends(uint64_t *ends, const char *text, size_t blocks)
{
    uint64_t hex[STRIP_BLOCKS + 1];
    for (size_t i = 0; i <= blocks; i++) {
        const char *block = text - BLOCK_SIZE + i * BLOCK_SIZE;
        uint64_t bits = 0;
        for (size_t at = 0; at < BLOCK_SIZE; at++)
            bits |= (uint64_t)(hex_table[(uint8_t)block[at]] / HEX) << at;
        hex[i] = bits;
    }
    run_ends_from_hex(ends, hex, blocks);
}

const struct kernel objectid_kernel_portable = {
    .name = "portable",
    .parse = portable_parse,
    .format = portable_format,
    .parse_many = portable_parse_many,
    .format_many = portable_format_many,
    .fill = portable_fill,
    .mark_run_ends = portable_mark_run_ends,
};
