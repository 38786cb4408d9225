/* Controls over what the library sees of the system, through the linker's --wrap. */
#ifndef TESTS_FAKE_OS_H
#define TESTS_FAKE_OS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define REAL_CLOCK INT64_MIN

extern _Atomic int64_t fake_now;
extern _Atomic bool fake_no_entropy;
extern _Atomic uint64_t fake_next_random; /* given once, unless it is 0 */

/* With TEST_NO_WIPE set, memory is never wiped on fork, as on macOS. */
bool fake_lacks_wiping(void);

#endif
