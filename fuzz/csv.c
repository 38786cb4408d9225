/* The CSV reader and its search for a header. No other format starts with a letter. */
#include "fuzz.h"

#include <string.h>

/* Text is not waited for, so whether a magic number further in is seen depends on the reads. Such a
 * file is refused either way, but in other words. Blank lines fill the place where one could be. */
#define BLANK_LINES 512

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t prefix[BLANK_LINES + 1];
    memset(prefix, '\n', BLANK_LINES);
    prefix[BLANK_LINES] = 'x';
    fuzz_refills(product_read_documents, (struct bytes){prefix, sizeof prefix},
                 (struct bytes){data, size}, NULL);
    return 0;
}
