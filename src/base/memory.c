#include "base/memory.h"

#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static void (*on_exhaustion)(void) = abort;

void memory_set_handler(void (*handler)(void))
{
    on_exhaustion = handler;
}

void memory_exhausted(void)
{
    on_exhaustion();
    abort();
}

void memory_keep_blocks(size_t size)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, (int)size);
    mallopt(M_TRIM_THRESHOLD, 4 * (int)size);
#else
    (void)size;
#endif
}

static void *checked(void *memory)
{
    if (!memory)
        memory_exhausted();
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *memory, size_t size)
{
    return checked(realloc(memory, size ? size : 1));
}

#ifndef _WIN32
void *xaligned_alloc(size_t alignment, size_t size)
{
    size_t blocks = size > 0 ? (size - 1) / alignment + 1 : 1;
    return checked(aligned_alloc(alignment, blocks * alignment));
}
#endif

char *xstrdup(const char *string)
{
    return xmemdup(string, strlen(string));
}

void *xmemdup(const void *bytes, size_t length)
{
    char *copy = xmalloc(length + 1);
    copy[length] = '\0';
    return length > 0 ? memcpy(copy, bytes, length) : copy;
}
