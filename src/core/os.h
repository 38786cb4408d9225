/* All that the library asks of the operating system. */
#ifndef OBJECTID_OS_H
#define OBJECTID_OS_H

#include "hidden.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unix seconds, from the cheapest clock. */
HIDDEN int64_t objectid_os_now(void);

HIDDEN bool objectid_os_random(uint64_t *bits);

/* No system has smaller pages. */
#define OS_PAGE_MIN 4096

/* One zeroed page, the same on every call, that every kind of forked child finds zeroed again, or
 * NULL if there is none. It lasts exactly as long as the library's code, and so is never freed. */
HIDDEN void *objectid_os_page_wiped_on_fork(void);

/* Two weaker signs of a fork, each of which sees cases that the other misses. */
HIDDEN uint32_t objectid_os_process_id(void);
HIDDEN void objectid_os_call_in_child(void (*handler)(void));

#endif
