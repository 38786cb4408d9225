#include "os.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <bcrypt.h>

int64_t objectid_os_now(void)
{
    const uint64_t ticks_per_second = 10000000;
    const int64_t seconds_from_1601_to_1970 = INT64_C(11644473600);
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    uint64_t ticks = (uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime;
    return (int64_t)(ticks / ticks_per_second) - seconds_from_1601_to_1970;
}

bool objectid_os_random(uint64_t *bits)
{
    return BCRYPT_SUCCESS(
        BCryptGenRandom(NULL, (PUCHAR)bits, sizeof *bits, BCRYPT_USE_SYSTEM_PREFERRED_RNG));
}

/* Windows has no fork, so any memory keeps the promise. */
void *objectid_os_page_wiped_on_fork(void)
{
    static _Alignas(OS_PAGE_MIN) char page[OS_PAGE_MIN];
    return page;
}

uint32_t objectid_os_process_id(void)
{
    return GetCurrentProcessId();
}

void objectid_os_call_in_child(void (*handler)(void))
{
    (void)handler;
}

#endif
