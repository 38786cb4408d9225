/* The archive reader. The seeds are archives without their magic. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_refills(product_read_documents, BYTES("\x6d\xe2\x99\x81"), (struct bytes){data, size},
                 NULL);
    return 0;
}
