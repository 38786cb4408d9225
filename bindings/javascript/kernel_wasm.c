/* Takes the place of the core's kernel.c, since a module cannot ask what its engine supports. The
 * kernel is the portable one, but for the scanner's pass over every byte. */
#include "core/kernel.h"

#include <wasm_simd128.h>

const struct kernel *_Atomic objectid_chosen_kernel;

static v128_t in_range(v128_t bytes, int8_t first, int8_t count)
{
    return wasm_u8x16_lt(wasm_i8x16_sub(bytes, wasm_i8x16_splat(first)), wasm_i8x16_splat(count));
}

static uint64_t hex_bits(const char *text)
{
    v128_t bytes = wasm_v128_load(text);
    v128_t lowered = wasm_v128_or(bytes, wasm_i8x16_splat(0x20));
    v128_t hex = wasm_v128_or(in_range(bytes, '0', 10), in_range(lowered, 'a', 6));
    return (uint16_t)wasm_i8x16_bitmask(hex);
}

static void simd128_mark_run_ends(uint64_t *ends, const char *text, size_t blocks)
{
    uint64_t hex[STRIP_BLOCKS + 1];
    for (size_t i = 0; i <= blocks; i++) {
        const char *block = text - BLOCK_SIZE + i * BLOCK_SIZE;
        hex[i] = hex_bits(block) | hex_bits(block + 16) << 16 | hex_bits(block + 32) << 32 |
                 hex_bits(block + 48) << 48;
    }
    run_ends_from_hex(ends, hex, blocks);
}

const struct kernel *objectid_choose_kernel(void)
{
    static struct kernel kernel;
    kernel = objectid_kernel_portable;
    kernel.name = "simd128";
    kernel.mark_run_ends = simd128_mark_run_ends;
    objectid_chosen_kernel = &kernel;
    return &kernel;
}
