/* The CSV reader and its search for a header. No other format starts with a letter. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_refills(product_read_documents, BYTES("\n\n\n\n\nx"), (struct bytes){data, size}, NULL);
    return 0;
}
