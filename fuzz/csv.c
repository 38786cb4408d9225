/* The CSV reader and its search for a header. No other format starts with a letter. */
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The search judges a quoted cell of several lines by as much of it as has been read, so input
     * with quotes gets a header that ends the search. */
    struct bytes prefix = memchr(data, '"', size) ? BYTES("\n\n\n\n\nx,_id,a.b,c,d,e,f,g,h,i,j\n")
                                                  : BYTES("\n\n\n\n\nx");
    fuzz_refills(product_read_documents, prefix, (struct bytes){data, size}, NULL);
    return 0;
}
