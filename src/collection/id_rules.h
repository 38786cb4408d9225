/* MongoDB's rules for _id. */
#ifndef COLLECTION_ID_RULES_H
#define COLLECTION_ID_RULES_H

#include "documents/source.h"
#include "support/buffer.h"

#define IMMUTABLE_ID_ADVICE                                                                        \
    "_id is immutable; to change it, delete the document and then insert it under the new "        \
    "_id, in one transaction"

/* Refuses a document whose _id MongoDB would refuse. One with none passes. */
bool check_id(struct span document, struct failure *failure);

/* Appends the document with this _id first, in place of any that it has. */
void put_with_id(struct buffer *out, struct span document, struct value id);

/* Appends MongoDB's message, and a NUL. */
void put_duplicate_message(struct buffer *out, struct collection_name name, struct value id);

/* Appends the filter with ObjectIds and their digits as strings swapped in its condition on _id.
 * False if there are none. */
bool put_swapped_filter(struct buffer *out, struct span filter);

#endif
