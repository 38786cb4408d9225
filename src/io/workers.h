/* Runs one function on several threads. */
#ifndef IO_WORKERS_H
#define IO_WORKERS_H

#include <stddef.h>

/* What one thread writes is kept this far from what another does, so they share no cache line. */
#define WORKERS_APART 128

/* The cores that this process may use. */
size_t workers_available(void);

/* Calls `work` with the worker numbers 0 to count - 1 at the same time, and returns when all calls
 * have. Worker 0 is the calling thread. If the system refuses a thread, that call is left out, so
 * the workers must take their tasks from a common supply. */
void workers_run(size_t count, void (*work)(void *context, size_t worker), void *context);

#endif
