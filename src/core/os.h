/* All that the library asks of the operating system. */
#ifndef OBJECTID_OS_H
#define OBJECTID_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unix seconds, from the cheapest clock. */
int64_t objectid_os_now(void);

bool objectid_os_random(uint64_t *bits);

/* Zeroed memory that every kind of forked child finds zeroed again, or NULL if there is none. */
void *objectid_os_map_wiped_on_fork(size_t size);
void objectid_os_unmap(void *memory, size_t size);

/* Two weaker signs of a fork, each of which sees cases that the other misses. */
uint32_t objectid_os_process_id(void);
void objectid_os_call_in_child(void (*handler)(void));

#endif
