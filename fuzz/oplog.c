/* A dump's oplog, with its transactions, updates and commands. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    product_oplog((struct bytes){data, size});
    return 0;
}
