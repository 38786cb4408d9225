/* The BSON reader. A first document makes sure that it is the one chosen. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_refills(product_read_documents, BYTES("\5\0\0\0\0"), (struct bytes){data, size}, NULL);
    return 0;
}
