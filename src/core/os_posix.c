#ifndef _WIN32

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* getentropy and madvise under -std=c11 */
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

/* The page is cut from static memory, which the loader maps anonymously and unmaps with the code.
 * A mapping of our own would leak each time a plugin is unloaded, and a destructor could not free
 * it, since destructors also run at exit, while other threads may be making ids. */
void *objectid_os_page_wiped_on_fork(void)
{
    enum { LARGEST_PAGE = 65536 };
    static char room[2 * LARGEST_PAGE]; /* only the page itself is ever touched */

    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    if (size > LARGEST_PAGE)
        return NULL;
    char *page = room + (size - (uintptr_t)room % size);
    return wipe_on_fork(page, size) ? page : NULL;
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
