/* Unpacks gzip members. A program links one implementation: zlib's, which is everywhere and loads
 * at once, or ISA-L's, which is much faster. */
#ifndef IO_INFLATER_H
#define IO_INFLATER_H

#include "base/failure.h"
#include "base/span.h"

#define INFLATER_DAMAGE "the gzip data is damaged: "

struct inflater;

struct inflater *inflater_create(void);

/* Unpacks from the start of `packed`, which it shortens, until that is used up, `size` bytes are
 * in `out`, or the member ends. Both sizes are below 4 GiB. STEP_END means that the member was
 * whole, and the next call starts another. A failure has no place, and `packed` and `count` then
 * mean nothing. */
enum step inflater_run(struct inflater *inflater, struct span *packed, char *out, size_t size,
                       size_t *count, struct failure *failure);

void inflater_free(struct inflater *inflater);

#endif
