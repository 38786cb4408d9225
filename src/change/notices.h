/* The documents that a change in place, or its undoing, must tell the user of. There may be any
 * number, and they come back by kind, collection and _id. */
#ifndef CHANGE_NOTICES_H
#define CHANGE_NOTICES_H

#include "database/collection.h"
#include "document/value.h"
#include "exec/sorter.h"

enum notice_kind {
    NOTICE_CHANGED, /* it was skipped, since it or another of its group has changed or gone */
    NOTICE_BLOCKED, /* it was skipped, since another has its _id or a unique value */
    NOTICE_LEFT,    /* a fresh plan would change it */
    NOTICE_BREAKS,  /* an undo would break a reference that it holds */
    NOTICE_KINDS
};

struct notice {
    enum notice_kind kind;
    struct collection_name name;
    struct value id;
};

/* Start it with a sorter, which the caller frees. */
struct notices {
    struct sorter *sorter;
    _Atomic uint64_t counts[NOTICE_KINDS];
};

/* Several threads may call this at once. */
bool notices_add(struct notices *notices, struct notice notice, struct failure *failure);

/* The notice lasts until the next call. None may be added after the first. */
enum step notices_next(struct notices *notices, struct notice *notice, struct failure *failure);

static inline uint64_t notices_total(const struct notices *notices)
{
    uint64_t total = 0;
    for (size_t kind = 0; kind < NOTICE_KINDS; kind++)
        total += notices->counts[kind];
    return total;
}

#endif
