#include "exec/pages.h"

#include "base/memory.h"

#include <sys/mman.h>

struct pages pages_map(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        memory_exhausted();
#ifdef MADV_HUGEPAGE
    madvise(start, size, MADV_HUGEPAGE);
#endif
    return (struct pages){start, size};
}

void pages_unmap(struct pages pages)
{
    if (pages.start)
        munmap(pages.start, pages.size);
}
