/* The documents that a mend in place, or its undoing, must tell the user of. There may be any
 * number, and they come back by kind, collection and _id. */
#ifndef COMMANDS_MEND_REMARKS_H
#define COMMANDS_MEND_REMARKS_H

#include "database/live.h"
#include "database/source.h"
#include "exec/sorter.h"

enum remark_kind {
    REMARK_CHANGED, /* it was skipped, since it or its twin has changed or gone */
    REMARK_BLOCKED, /* it was skipped, since another has its _id or a unique value */
    REMARK_LEFT,    /* a fresh plan would change it */
    REMARK_BREAKS,  /* an undo would break a reference that it holds */
    REMARK_KINDS
};

struct remark {
    enum remark_kind kind;
    struct collection_name name;
    struct value id;
};

struct remarks {
    struct sorter *sorter;
    _Atomic uint64_t counts[REMARK_KINDS];
};

/* The caller frees them, also after a failure. */
bool remarks_start(struct remarks *remarks, size_t memory, struct failure *failure);
void remarks_free(struct remarks *remarks);

/* Several threads may call this at once. */
bool remarks_add(struct remarks *remarks, struct remark remark, struct failure *failure);

/* Remarks on each document that a skipped exchange would have changed. */
bool remarks_add_skipped(struct remarks *remarks, const struct exchange *exchange,
                         struct failure *failure);

/* The remark lasts until the next call. None may be added after the first. */
enum step remarks_next(struct remarks *remarks, struct remark *remark, struct failure *failure);

static inline uint64_t remarks_total(const struct remarks *remarks)
{
    uint64_t total = 0;
    for (size_t kind = 0; kind < REMARK_KINDS; kind++)
        total += remarks->counts[kind];
    return total;
}

#endif
