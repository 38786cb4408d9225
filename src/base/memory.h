/* Allocation for the programs. Running out of memory ends the program, so no caller checks. The
 * library and the extensions return an error instead, and do not use this. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdlib.h>

/* The handler cleans up, says what happened, and exits. It may be called on any thread. */
void memory_set_handler(void (*handler)(void));

/* For an allocation that failed elsewhere, such as in a library. */
__attribute__((cold)) _Noreturn void memory_exhausted(void);

/* Lets malloc keep a few freed blocks of up to this size, and not ask the system for each anew. */
void memory_keep_blocks(size_t size);

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* A size of 0 is allowed. */
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t size);
NEVER_NULL char *xstrdup(const char *string);

#ifndef _WIN32
/* The alignment is a power of two. */
NEVER_NULL void *xaligned_alloc(size_t alignment, size_t size);
#endif

/* The copy has a NUL after it. */
NEVER_NULL void *xmemdup(const void *bytes, size_t length);

#endif
