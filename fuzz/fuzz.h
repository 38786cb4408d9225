/* What the fuzzers check, beyond the sanitizers. */
#ifndef FUZZ_ROUND_TRIP_H
#define FUZZ_ROUND_TRIP_H

#include "documents/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads `prefix` and then `data` as a source. Each document must be valid, survive an audit and a
 * rewrite, and print as text that reads back and prints the same. */
int fuzz_source(struct span prefix, const uint8_t *data, size_t size);

#endif
