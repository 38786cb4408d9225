/* objectid_extract, and the scanner fed in two pieces against the scanner fed in one. */
#include "fuzz.h"

#include <objectid.h>

/* A digest of the ids found and their offsets. */
static uint64_t scan(const char *text, size_t size, size_t cut, objectid_t *last)
{
    objectid_scanner_t scanner = OBJECTID_SCANNER_INIT;
    uint64_t digest = 0;
    for (int piece = 0; piece < 3; piece++) {
        if (piece == 2)
            objectid_scanner_finish(&scanner);
        else
            objectid_scanner_feed(&scanner, piece ? text + cut : text, piece ? size - cut : cut);

        uint64_t offset;
        while (objectid_scanner_next(&scanner, last, &offset, 1)) {
            objectid_t there;
            if (objectid_parse(&there, text + offset, OBJECTID_HEX_LENGTH, NULL) != OBJECTID_OK ||
                !objectid_equal(&there, last))
                abort();
            digest = objectid_hash(last, digest + offset) | 1;
        }
    }
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    objectid_t scanned;
    objectid_t extracted;
    uint64_t digest = scan(text, size, size, &scanned);
    if (size > 0 && scan(text, size, data[size - 1] % size, &scanned) != digest)
        abort();

    objectid_status_t status = objectid_extract(&extracted, text, size);
    if (digest && (status == OBJECTID_ERROR_NOT_FOUND ||
                   (status == OBJECTID_OK && !objectid_equal(&extracted, &scanned))))
        abort();
    return 0;
}
