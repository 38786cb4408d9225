/* The CSV reader and its search for a header. No other format starts with a letter. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_source(SPAN("\n\n\n\nx"), data, size);
}
