/* Recognises containers, compressions and other formats that we cannot read, so that a message can
 * give the real cause. */
#ifndef IO_FOREIGN_H
#define IO_FOREIGN_H

#include "base/span.h"

/* This many bytes are enough to recognise any of them. */
#define FOREIGN_HEAD_SIZE 512

/* Says what a file that starts with `head` is, and what to do about it, or returns NULL. The first
 * length of a BSON file can spell a magic number, so a caller that reads BSON rules that out. */
const char *foreign_describe(struct span head);

/* The same, but only for formats in which a search for text would miss what they hold. */
const char *foreign_describe_opaque(struct span head);

#endif
