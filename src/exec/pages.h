/* Zeroed memory straight from the system, in huge pages where it is large. malloc may keep what is
 * freed, and the next step's budget would then come on top of this one's. */
#ifndef EXEC_PAGES_H
#define EXEC_PAGES_H

#include <stddef.h>

struct pages {
    void *start;
    size_t size;
};

struct pages pages_map(size_t size);
void pages_unmap(struct pages pages);

#endif
