/* MongoDB's rules for _id. */
#ifndef DOCUMENT_ID_RULES_H
#define DOCUMENT_ID_RULES_H

#include "base/buffer.h"
#include "document/value.h"

#define ID_RULES_IMMUTABLE                                                                         \
    "_id is immutable; to change it, delete the document and then insert it under the new "        \
    "_id, in one transaction"

/* Refuses a document whose _id MongoDB would refuse. One with none passes. */
bool id_rules_check(struct span document, struct failure *failure);

/* Appends the document with this _id first, in place of any that it has. */
void id_rules_build_with_id(struct buffer *out, struct span document, struct value id);

/* Appends the filter with ObjectIds and their digits as strings swapped in its condition on _id.
 * False if there are none. */
bool id_rules_swap_filter(struct buffer *out, struct span filter);

#endif
