#include "fake_os.h"

#include <stdlib.h>

_Atomic int64_t fake_now = REAL_CLOCK;
_Atomic bool fake_no_entropy;
_Atomic uint64_t fake_next_random;

int64_t __real_objectid_os_now(void);
bool __real_objectid_os_random(uint64_t *bits);
void *__real_objectid_os_page_wiped_on_fork(void);

int64_t __wrap_objectid_os_now(void)
{
    int64_t now = atomic_load_explicit(&fake_now, memory_order_relaxed);
    return now == REAL_CLOCK ? __real_objectid_os_now() : now;
}

bool __wrap_objectid_os_random(uint64_t *bits)
{
    *bits = atomic_exchange(&fake_next_random, 0);
    return !fake_no_entropy && (*bits || __real_objectid_os_random(bits));
}

bool fake_lacks_wiping(void)
{
    return getenv("TEST_NO_WIPE") != NULL;
}

void *__wrap_objectid_os_page_wiped_on_fork(void)
{
    return fake_lacks_wiping() ? NULL : __real_objectid_os_page_wiped_on_fork();
}
