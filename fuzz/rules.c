/* The reader and the writer of rules. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    product_rule((struct bytes){data, size});
    return 0;
}
