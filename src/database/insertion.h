/* Documents on their way into a store, and what became of each. */
#ifndef DATABASE_INSERTION_H
#define DATABASE_INSERTION_H

#include "base/buffer.h"
#include "document/value.h"

enum entry_state {
    ENTRY_PENDING,
    ENTRY_INSERTED,
    ENTRY_REFUSED,
    ENTRY_UNCERTAIN /* it was sent to a server, which did not say whether it went in */
};

struct insertion_entry {
    size_t offset; /* of its document */
    enum entry_state state;
    int code;
    size_t message; /* the offset of its C string, or NO_MESSAGE */
};

/* A duplicate _id needs none, since the message follows from it. */
#define NO_MESSAGE SIZE_MAX

/* Start it as all zeros. */
struct insertion {
    ARRAY(struct insertion_entry) entries;
    struct buffer documents; /* each with its _id first */
    struct buffer messages;
};

static inline size_t insertion_count(const struct insertion *batch)
{
    return batch->entries.count;
}

static inline struct insertion_entry *insertion_entry(const struct insertion *batch, size_t index)
{
    return &batch->entries.items[index];
}

static inline struct span insertion_document(const struct insertion *batch,
                                             const struct insertion_entry *entry)
{
    const char *start = batch->documents.data + entry->offset;
    return (struct span){start, value_load32(start)};
}

/* An empty message stands for that of a duplicate _id. */
static inline void insertion_refuse(struct insertion *batch, struct insertion_entry *entry,
                                    int code, const char *message)
{
    size_t offset = batch->messages.length;
    if (*message)
        buffer_add(&batch->messages, message, strlen(message) + 1);
    entry->state = ENTRY_REFUSED;
    entry->code = code;
    entry->message = *message ? offset : NO_MESSAGE;
}

#endif
