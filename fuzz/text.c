/* The text reader. A first document makes sure that it is the one chosen. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_source(SPAN("{  }"), data, size);
}
