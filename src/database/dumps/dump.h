/* What the three forms of a dump share as they are read. */
#ifndef DATABASE_DUMPS_DUMP_H
#define DATABASE_DUMPS_DUMP_H

#include "database/back_end.h"
#include "io/input.h"
#include "io/temporary.h"

#include <pthread.h>

/* Even gzip of nothing has a header. */
#define NO_GZIP GZIP_CUT_OFF ": the file is empty"

struct dump {
    struct source source;
    int patience_ms;
    struct temporary copy; /* what was left of its pipe, unpacked, if that has been copied */
    uint64_t copy_offset;  /* how much came before that */
};

/* Allocates `size` bytes of zeros that start with a struct dump. */
void *dump_create(size_t size, const struct source_methods *methods,
                  const struct source_options *options);

/* Reads the rest of the dump's pipe into `copy`, which the dump must close. The dump is then no
 * pipe, and has one reader at a time. */
bool dump_copy_pipe(struct dump *dump, struct failure *failure);

/* Lists a file, or a part of one, that is no collection. */
bool dump_skip(struct dump *dump, const char *file, const char *reason, struct failure *failure);

/* For one database's folder, or a file of it: lists as skipped the oplog of the dump around it. */
bool dump_skip_outer_oplog(struct dump *dump, const struct file_tree *files, struct span folder,
                           struct failure *failure);

/* Lists the oplog, which oplog_replay then takes out of the listing. */
bool dump_add_oplog(struct dump *dump, const char *file, struct failure *failure);

static inline void dump_mark_buckets(struct collection *collection)
{
    collection->kind = COLLECTION_SKIPPED;
    collection->reason = "a time series is dumped as buckets, which are not documents";
    collection->is_buckets = true;
}

/* Lists as skipped the metadata whose reading has just failed, unless the machine is at fault. */
bool dump_skip_metadata(struct dump *dump, const char *file, struct failure *failure);

/* Whether a file of this size gives enough batches for several threads. */
static inline bool dump_is_shareable(uint64_t size)
{
    const unsigned usual_packing = 4;
    return size == 0 || size > BATCH_BYTES / usual_packing;
}

/* A reader of one file. Threads take turns to fill their batches from it. */
struct dump_reader {
    struct reader reader;
    /* Is called under the lock. STEP_END may leave the last documents in the batch. */
    enum step (*fill)(struct dump_reader *reader, struct batch *batch, struct failure *failure);
    struct input input;
    size_t collection; /* of the batch that has just been filled */

    /* Private. */
    pthread_mutex_t lock;
    uint64_t sequence;
    uint64_t input_done;
    bool is_over;
    bool has_paused; /* and has read nothing since */
    int patience_ms;
    int64_t paused_at_ms;
};

/* Allocates `size` bytes of zeros that start with a struct dump_reader, whose input is the dump's
 * pipe, or else the file from its start. The caller sets `fill` and `close`. */
void *dump_reader_create(size_t size, struct dump *dump, const char *file, struct failure *failure);

/* Call it before each read. True means that the read would wait, so the batch has been marked as
 * paused, and must be given first. */
bool dump_reader_pauses(struct dump_reader *reader, struct batch *batch);

void dump_reader_close(struct reader *base);

#endif
