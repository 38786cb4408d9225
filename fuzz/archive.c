/* The archive reader. The seeds are archives without their magic. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_source(SPAN("\x6d\xe2\x99\x81"), data, size);
}
