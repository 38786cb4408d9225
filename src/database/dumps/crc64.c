#include "database/dumps/crc64.h"

#include "document/value.h"

#define REFLECTED_POLYNOMIAL UINT64_C(0xc96c5795d7870f42)

/* by_distance[n][b] is the effect of the byte b with n more after it, so eight go in one step. */
void crc64_prepare(struct crc64_tables *tables)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t crc = byte;
        for (size_t distance = 0; distance < 8; distance++) {
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? REFLECTED_POLYNOMIAL : 0);
            tables->by_distance[distance][byte] = crc;
        }
    }
}

uint64_t crc64_extend(const struct crc64_tables *tables, uint64_t crc, struct span bytes)
{
    crc = ~crc;
    for (; bytes.length >= 8; bytes = span_after(bytes, 8)) {
        uint64_t word = crc ^ value_load64(bytes.data);
        crc = 0;
        for (size_t i = 0; i < 8; i++)
            crc ^= tables->by_distance[7 - i][word >> 8 * i & 0xff];
    }
    for (size_t i = 0; i < bytes.length; i++)
        crc = crc >> 8 ^ tables->by_distance[0][(crc ^ (uint8_t)bytes.data[i]) & 0xff];
    return ~crc;
}
