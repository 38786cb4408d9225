/* Finds where BSON documents end, by their lengths alone. */
#ifndef DATABASE_DUMPS_FRAME_H
#define DATABASE_DUMPS_FRAME_H

#include "document/value.h"

enum frame {
    FRAME_WHOLE,
    FRAME_SHORT, /* more bytes are needed */
    FRAME_BAD    /* no document has such a length */
};

/* Of the document that `bytes` starts with. */
static inline enum frame frame_of(struct span bytes)
{
    if (bytes.length < LENGTH_SIZE)
        return FRAME_SHORT;
    size_t size = value_load32(bytes.data);
    if (size < EMPTY_DOCUMENT.length || size > MAX_STORED_SIZE)
        return FRAME_BAD;
    return size <= bytes.length ? FRAME_WHOLE : FRAME_SHORT;
}

/* Sets the failure for a frame that is bad, or is short with nothing to follow. */
enum step frame_fail(struct span bytes, struct place place, struct failure *failure);

#endif
