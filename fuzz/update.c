/* The updates of the embedded store. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    product_update((struct bytes){data, size});
    return 0;
}
