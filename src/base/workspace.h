/* What a job may use of the machine. Neither figure changes its result. */
#ifndef BASE_WORKSPACE_H
#define BASE_WORKSPACE_H

#include <stddef.h>

#define WORKSPACE_MAX_THREADS 256
#define WORKSPACE_MIN_MEMORY ((size_t)1 << 20)

struct workspace {
    size_t threads; /* at least 1 */
    size_t memory;  /* bytes of records to hold; what is beyond goes to temporary files */
};

#endif
