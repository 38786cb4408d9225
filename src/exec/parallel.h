/* A loop whose rounds run on several threads. */
#ifndef EXEC_PARALLEL_H
#define EXEC_PARALLEL_H

#include "base/failure.h"

#include <stddef.h>

/* `worker` is below the count of threads, and no two calls under way have the same one. */
typedef bool parallel_body(void *context, size_t worker, size_t index, struct failure *failure);

/* A zeroed array with a struct for each thread, whose size is a multiple of WORKERS_APART. */
void *parallel_states(size_t threads, size_t size);

/* Calls `body` for each index below `count`, in about their order, until one call fails. */
bool parallel_for(size_t threads, size_t count, parallel_body *body, void *context,
                  struct failure *failure);

#endif
