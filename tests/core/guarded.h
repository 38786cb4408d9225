/* A page between two that may not be touched, so that a stray access is a crash. */
#ifndef TESTS_GUARDED_H
#define TESTS_GUARDED_H

#include "testing.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#define GUARDED_SIZE ((size_t)65536) /* a whole number of pages everywhere */

struct guarded {
    char *start;
    char *end;
};

static inline struct guarded guarded_new(void)
{
#ifdef _WIN32
    char *all = VirtualAlloc(NULL, 3 * GUARDED_SIZE, MEM_RESERVE, PAGE_NOACCESS);
    assert_true(all && VirtualAlloc(all + GUARDED_SIZE, GUARDED_SIZE, MEM_COMMIT, PAGE_READWRITE));
#else
    char *all = mmap(NULL, 3 * GUARDED_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(all != MAP_FAILED);
    assert_int_equal(mprotect(all + GUARDED_SIZE, GUARDED_SIZE, PROT_READ | PROT_WRITE), 0);
#endif
    return (struct guarded){all + GUARDED_SIZE, all + 2 * GUARDED_SIZE};
}

#endif
