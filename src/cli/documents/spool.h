/* Output that must wait for its turn: in memory at first, and then in a temporary file. */
#ifndef CLI_DOCUMENTS_SPOOL_H
#define CLI_DOCUMENTS_SPOOL_H

#include "base/buffer.h"

#include <stdint.h>

/* Start it as all zeros, and append to `text`. */
struct spool {
    struct buffer text;
    FILE *file;
    uint64_t spilled; /* bytes that are safely in the file */
    bool cannot_spill;
};

/* Moves the text to the file if it has grown large. With no room there, it stays in memory. */
void spool_trim(struct spool *spool);

static inline bool spool_is_empty(const struct spool *spool)
{
    return spool->spilled == 0 && spool->text.length == 0;
}

/* Prints it all, and frees it. False if some was lost. */
bool spool_output(struct spool *spool);

#endif
