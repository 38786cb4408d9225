/* An update as a server records it in its oplog: {$v: 2, diff: ...}, or before 5.0 $set and $unset.
 * A diff may meet a later form of its document than it was made for, and then does as a server that
 * replays it does, so that the diffs after it still lead to the right result. */
#ifndef DOCUMENT_DELTA_H
#define DOCUMENT_DELTA_H

#include "base/buffer.h"
#include "document/value.h"

/* Sets `out` to the document as the update leaves it. */
bool delta_apply(struct buffer *out, struct span update, struct span document,
                 struct failure *failure);

#endif
