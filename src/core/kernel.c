/* Chooses the kernel, once. Threads that race reach the same answer. */
#include "kernel.h"

#include <stdlib.h>
#include <string.h>

const struct kernel *_Atomic objectid_chosen_kernel;

#define MAX_KERNELS 4

/* Lists the kernels that this machine can run, fastest first. */
static size_t list_kernels(const struct kernel *kernels[MAX_KERNELS])
{
    size_t count = 0;
#if defined(KERNELS_X86)
    /* The builtins also ask whether the system saves the wide registers. */
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512bw"))
        kernels[count++] = &objectid_kernel_avx512;
    if (__builtin_cpu_supports("avx2"))
        kernels[count++] = &objectid_kernel_avx2;
    if (__builtin_cpu_supports("ssse3"))
        kernels[count++] = &objectid_kernel_ssse3;
#elif defined(KERNELS_NEON)
    kernels[count++] = &objectid_kernel_neon;
#endif
    kernels[count++] = &objectid_kernel_portable;
    return count;
}

const struct kernel *objectid_choose_kernel(void)
{
    const struct kernel *kernels[MAX_KERNELS];
    size_t count = list_kernels(kernels);
    const struct kernel *chosen = kernels[0];

    const char *wanted = getenv("OBJECTID_KERNEL");
    for (size_t i = 0; wanted && i < count; i++) {
        if (strcmp(kernels[i]->name, wanted) == 0)
            chosen = kernels[i];
    }
    atomic_store_explicit(&objectid_chosen_kernel, chosen, memory_order_relaxed);
    return chosen;
}

const char *objectid_kernel_name(void)
{
    return active_kernel()->name;
}
