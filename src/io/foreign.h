/* Recognises containers, compressions and other formats that we cannot read, so that a message can
 * give the real cause. */
#ifndef IO_FOREIGN_H
#define IO_FOREIGN_H

#include "base/failure.h"
#include "base/span.h"

/* This many bytes are enough to recognise any of them. */
#define FOREIGN_HEAD_SIZE 512

struct foreign {
    const char *description; /* what the file is and what to do about it, or NULL */
    enum cure cure;
};

/* Tells what a file that starts with `head` is, if it is foreign. The first length of a BSON file
 * can spell a magic number, so a caller that reads BSON rules that out. */
struct foreign foreign_recognise(struct span head);

/* Whether it is a tar or zip file, or compressed with zstd, xz, bzip2 or lz4. */
bool foreign_is_packed(struct span head);

/* Gives only the description, and only for formats in which a search for text would miss what they
 * hold. */
const char *foreign_describe_opaque(struct span head);

#endif
