/* Inserts the documents of a source into a store file or a server, in their order. One that has no
 * _id gets a new ObjectId. It all happens on the caller's thread. */
#ifndef COMMANDS_COLLECTION_IMPORT_H
#define COMMANDS_COLLECTION_IMPORT_H

#include "commands/collection/target.h"
#include "exec/scan.h"

/* None may be NULL. */
struct import_hooks {
    /* Each document's outcome is told once it is certain, in order. */
    void (*on_inserted)(void *context, struct value id);
    void (*on_refused)(void *context, uint64_t index, int code, const char *message);
    /* Is told once if documents with their own _ids went where two shards can hold one _id. */
    void (*on_loose_shard_key)(void *context, struct span key);
    /* These surround each read, which may wait for long. In between, the counts are exact, and the
     * job leaves them and the target alone. */
    void (*before_read)(void);
    void (*after_read)(void);
    void *context;
};

struct import {
    const struct collection_target *target; /* opened with SOURCE_TO_CHANGE */
    bool ordered;                           /* stop at the first refusal */
    struct import_hooks hooks;
};

/* Start it as all zeros. */
struct import_counts {
    uint64_t inserted;
    uint64_t refused;
    uint64_t uncertain; /* after a failure: how many that follow the inserted ones may be in too */
};

/* Reads what is selected in the job's catalog, which has one source. A refusal is no failure. What
 * comes before a fault in the source goes in, so that the counts say where to resume. */
bool import_run(const struct job *job, const struct import *import, struct import_counts *counts,
                struct failure *failure);

/* Reads the same documents and inserts none, so that a fault can be found beforehand. */
bool import_dry_run(const struct catalog *catalog, struct failure *failure);

#endif
