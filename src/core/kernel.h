/* A kernel is the inner loops for one instruction set. kernel_portable.c defines what they do. */
#ifndef OBJECTID_KERNEL_H
#define OBJECTID_KERNEL_H

#include "hidden.h"

#include <objectid.h>

#include <stdatomic.h>

#if defined(__x86_64__)
#define KERNELS_X86
#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define KERNELS_NEON
#endif

/* The scanner reads text in blocks, with a bit for each byte, and a strip of blocks at a time. */
#define BLOCK_SIZE 64
#define STRIP_BLOCKS 64

struct kernel {
    const char *name;

    /* As objectid_parse with a length of 24. It reports through objectid_refuse_digit. */
    objectid_status_t (*parse)(objectid_t *id, const char *text, size_t *error_at);
    /* As the public functions of these names. */
    void (*format)(const objectid_t *id, char *text);
    size_t (*parse_many)(objectid_t *ids, size_t count, const char *text, size_t stride);
    void (*format_many)(const objectid_t *ids, size_t count, char *text, size_t stride);

    /* Gives ids[i] the tail `tail + i`. The counter must not wrap on the way. */
    void (*fill)(objectid_t *ids, size_t count, uint32_t seconds, uint64_t tail);

    /* Sets the bit of each byte that is the first after a run of 24 to 28 hex digits: an id, with
     * perhaps an escape before it. Reads up to STRIP_BLOCKS blocks, and the one before `text`. */
    void (*mark_run_ends)(uint64_t *ends, const char *text, size_t blocks);
};

HIDDEN const struct kernel objectid_kernel_portable;
HIDDEN const struct kernel objectid_kernel_ssse3;
HIDDEN const struct kernel objectid_kernel_avx2;
HIDDEN const struct kernel objectid_kernel_avx512;
HIDDEN const struct kernel objectid_kernel_neon;

HIDDEN const struct kernel *_Atomic objectid_chosen_kernel;

HIDDEN __attribute__((cold)) const struct kernel *objectid_choose_kernel(void);
HIDDEN __attribute__((cold)) objectid_status_t objectid_refuse_digit(const char *text,
                                                                     size_t *error_at);

static inline const struct kernel *active_kernel(void)
{
    const struct kernel *kernel =
        atomic_load_explicit(&objectid_chosen_kernel, memory_order_relaxed);
    return __builtin_expect(kernel != NULL, 1) ? kernel : objectid_choose_kernel();
}

/* Where runs of 24 to 28 set bits end. Only the upper half has enough bits below it to be right. */
static inline uint64_t run_ends_in_window(uint64_t hex)
{
    uint64_t run2 = hex & hex << 1;
    uint64_t run4 = run2 & run2 << 2;
    uint64_t run8 = run4 & run4 << 4;
    uint64_t run24 = run8 & run8 << 8 & run8 << 16;
    uint64_t run29 = run24 & run24 << 5;
    return ~hex & (run24 ^ run29) << 1;
}

/* The second half of mark_run_ends. hex[i + 1] marks the hex digits of block i. No word waits for
 * another, so the compiler vectorises this for the kernel into which it is inlined. */
__attribute__((always_inline)) static inline void
run_ends_from_hex(uint64_t *restrict ends, const uint64_t *restrict hex, size_t blocks)
{
    for (size_t i = 0; i < blocks; i++) {
        uint64_t lower = run_ends_in_window(hex[i] >> 32 | hex[i + 1] << 32);
        uint64_t upper = run_ends_in_window(hex[i + 1]);
        ends[i] = lower >> 32 | (upper & UINT64_C(0xffffffff00000000));
    }
}

#endif
