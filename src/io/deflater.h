/* Packs bytes as gzip, with ISA-L. */
#ifndef IO_DEFLATER_H
#define IO_DEFLATER_H

#include "base/buffer.h"

struct deflater;

struct deflater *deflater_create(void);

/* Appends one whole gzip member. There must be fewer than 4 GiB of bytes. */
bool deflater_pack(struct deflater *deflater, struct buffer *out, struct span bytes,
                   struct failure *failure);

/* It may be NULL. */
void deflater_free(struct deflater *deflater);

#endif
