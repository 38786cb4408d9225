/* CRC-64/XZ, the checksum of mongodump's archives. */
#ifndef DATABASE_DUMPS_CRC64_H
#define DATABASE_DUMPS_CRC64_H

#include "base/span.h"

#include <stdint.h>

struct crc64_tables {
    uint64_t by_distance[8][256];
};

void crc64_prepare(struct crc64_tables *tables);

/* The checksum of what `crc` covers and then `bytes`. That of nothing is 0. */
uint64_t crc64_extend(const struct crc64_tables *tables, uint64_t crc, struct span bytes);

#endif
