#ifndef _WIN32

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* getentropy, madvise and MAP_ANONYMOUS under -std=c11 */
#endif

#include "os.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#if defined(__linux__) || defined(__APPLE__)
#include <sys/random.h>
#endif

int64_t objectid_os_now(void)
{
    return (int64_t)time(NULL);
}

bool objectid_os_random(uint64_t *bits)
{
#ifdef __linux__
    /* It can wait, and so be interrupted, only early in a boot. */
    ssize_t count;
    do
        count = getrandom(bits, sizeof *bits, 0);
    while (count < 0 && errno == EINTR);
    return count == (ssize_t)sizeof *bits;
#else
    return getentropy(bits, sizeof *bits) == 0;
#endif
}

static bool wipe_on_fork(void *memory, size_t size)
{
#if defined(MADV_WIPEONFORK)
    /* qemu-user accepts all advice and follows none. A real kernel refuses nonsense. */
    return madvise(memory, size, -1) != 0 && madvise(memory, size, MADV_WIPEONFORK) == 0;
#elif defined(MAP_INHERIT_ZERO) /* OpenBSD, NetBSD */
    return minherit(memory, size, MAP_INHERIT_ZERO) == 0;
#elif defined(INHERIT_ZERO)     /* FreeBSD */
    return minherit(memory, size, INHERIT_ZERO) == 0;
#else                           /* macOS */
    (void)memory;
    (void)size;
    return false;
#endif
}

void *objectid_os_map_wiped_on_fork(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (!wipe_on_fork(memory, size)) {
        objectid_os_unmap(memory, size);
        return NULL;
    }
    return memory;
}

void objectid_os_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

uint32_t objectid_os_process_id(void)
{
    return (uint32_t)getpid();
}

void objectid_os_call_in_child(void (*handler)(void))
{
    /* If this fails for lack of memory, the process id still tells. */
    (void)pthread_atfork(NULL, NULL, handler);
}

#endif
