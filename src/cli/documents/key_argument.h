/* A key as a user writes it on the command line. */
#ifndef CLI_DOCUMENTS_KEY_ARGUMENT_H
#define CLI_DOCUMENTS_KEY_ARGUMENT_H

#include "base/buffer.h"
#include "document/value.h"

#define KEY_HELP                                                                                   \
    "A KEY is any text that holds one ObjectId, such as a URL; a UUID; a number; a\n"              \
    "value as for 'oid find', such as \"007\" in quotes; or any other text.\n"

/* The key lies in `room`, which is emptied first. It fails for a text that looks like a damaged
 * ObjectId or value, since to take that for a text would hide the mistake. */
bool key_argument_parse(struct value *key, struct buffer *room, struct span text,
                        struct failure *failure);

#endif
