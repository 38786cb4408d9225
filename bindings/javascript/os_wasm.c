/* WebAssembly has no system: objectid.js lends it a clock and entropy. Nothing forks, and each
 * thread has an instance of its own. */
#include "core/os.h"

#include <objectid.h>

#define IMPORT(name) __attribute__((import_module("host"), import_name(name)))

IMPORT("now") double host_milliseconds(void);
IMPORT("random") bool host_random(void *bytes, size_t size);

int64_t objectid_os_now(void)
{
    /* A faked Date.now may give anything, and NaN must not be converted. */
    double seconds = host_milliseconds() / 1000;
    return seconds >= 0 && seconds < (double)OBJECTID_MAX_SECONDS + 1 ? (int64_t)seconds : -1;
}

bool objectid_os_random(uint64_t *bits)
{
    return host_random(bits, sizeof *bits);
}

void *objectid_os_page_wiped_on_fork(void)
{
    static _Alignas(OS_PAGE_MIN) char page[OS_PAGE_MIN];
    return page;
}

uint32_t objectid_os_process_id(void)
{
    return 1;
}

void objectid_os_call_in_child(void (*handler)(void))
{
    (void)handler;
}
