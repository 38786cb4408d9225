/* Collections, wherever they lie: in exports, a dump, a store file or a server. This interface
 * lists them and reads them in batches. live.h queries and changes the last two, and writer.h makes
 * a dump.
 *
 *     source = source_open(location, ...);
 *     source_list(source, ...);
 *     source_plan(source, wanted, threads, &parts, ...);
 *     for each part:
 *         reader = source_read(source, &part, ...);
 *         while (reader_next(reader, &batch, ...) == STEP_OK)
 *             use the batch;
 *         reader_close(reader);
 *     source_close(source);
 *
 * source_read and reader_next may be called on several threads at once. Every other
 * call is for one thread at a time. A function that returns a pointer returns NULL on failure. */
#ifndef DATABASE_SOURCE_H
#define DATABASE_SOURCE_H

#include "database/batch.h"
#include "database/listing.h"

#include <stdatomic.h>

enum source_kind {
    SOURCE_EXPORTS, /* a file of JSON, shell output or CSV, or a folder of those */
    SOURCE_DUMP,    /* a .bson file, or mongodump's folder or archive */
    SOURCE_STORE,
    SOURCE_SERVER
};

struct source_options {
    const char *password; /* for a URI that has a user and no password; may be NULL */
    /* Is told what was passed over or read loosely, such as a title above a CSV header. It may be
     * NULL, and may be called on any thread. */
    void (*on_note)(const char *note);
    bool takes_any_order; /* of a live collection's documents, which a server gives faster so */
    int patience_ms; /* how long documents from a pipe may wait for others to share their batch */
};

#define PART_OF_SEVERAL SIZE_MAX

/* Documents that one reader gives. */
struct part {
    size_t collection; /* or PART_OF_SEVERAL, as in an archive, whose batches each say which */
    uint64_t size; /* for showing progress, in any unit that the source keeps to; 0 if unknown */
    bool is_shareable; /* several threads that pull from its reader at once would be faster */
    size_t range;      /* the back end's own: which stretch of the collection */
};

typedef ARRAY(struct part) part_array;

/* A back end's own struct starts with this one. Callers only read it. */
struct source {
    enum source_kind kind;
    const char *location; /* as it was given, so a URI may hold a password: never print that */
    const char *database; /* the one that the location names or implies, or "" */
    bool is_loose;        /* a file of one collection, which belongs with other such files */
    bool is_missing; /* a store file that is not there yet, which is the same as an empty one */
    bool is_pipe;    /* it can be read only once */
    bool is_copy;    /* it is read from a temporary copy of a pipe, or of what was unpacked */
    /* Of the server that it is, or that it was dumped from, once it is listed; or "". Without it,
     * mongorestore refuses a dump with the users of a recent server. */
    char server_version[64];
    /* The cluster time that all readers see, as seconds << 32 | increment; or 0 if there is none.
     * It is set by the listing, and a plan may move it on. */
    uint64_t moment;
    struct listing listing;
    bool is_listed;

    /* For back ends. */
    const struct source_methods *methods;
    const struct file_tree *files;
    bool borrows_files; /* from a source that it stands in front of */
    struct input *pipe; /* the source's one file, if that cannot be opened again; otherwise NULL */
    part_array parts;   /* of all collections, unless the back end plans its own */
    const bool *wanted; /* by the latest plan */
    bool is_to_reread;
};

enum source_use {
    SOURCE_TO_READ,   /* any source, which must exist */
    SOURCE_TO_REREAD, /* the same, but a pipe or a server is read once, into a temporary file */
    SOURCE_TO_QUERY,  /* as to read, but a path where nothing is counts as an empty store file */
    SOURCE_TO_CHANGE  /* a server, or a store file, which need not exist yet */
};

/* `location` is a path, "-" for stdin, or a mongodb:// URI, and must outlive the source. A file is
 * recognised by its content. Opening creates nothing. A regular file is not held open. */
struct source *source_open(const char *location, enum source_use use,
                           const struct source_options *options, struct failure *failure);

/* One collection of JSON or shell syntax in memory. `name` stands for its file in messages. */
struct source *source_open_text(const char *name, struct span text, struct failure *failure);

void source_close(struct source *source);

/* ---- Listing */

/* Fills the source's listing, in an order that does not vary. A server or a store file whose
 * location names no database lists all of them. A second call does nothing. */
bool source_list(struct source *source, struct failure *failure);

/* Fails if the source is damaged in a way that could hide documents from a reader. It may read the
 * whole source. */
bool source_check(struct source *source, struct failure *failure);

/* ---- Reading */

/* Appends the parts that hold the documents of each collection whose flag in `wanted` is set. Those
 * all have documents or are raw, and the flags must outlive the readers. The parts of one
 * collection come together, and in their order give the same documents in the same order for any
 * `threads`. With one thread, a collection is one part. Unless the source is a pipe, it may be
 * planned again once the readers of the earlier plan are closed. */
bool source_plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure);

/* A back end's own struct starts with this one. */
struct reader {
    enum step (*next)(struct reader *reader, struct batch *batch, struct failure *failure);
    void (*close)(struct reader *reader);
    atomic_bool is_cancelled;
};

struct reader *source_read(struct source *source, const struct part *part, struct failure *failure);

/* Empties the batch and fills it with the next documents, which may be none. Before it waits for a
 * pipe, it gives a paused batch. STEP_END comes only once the part is known to be whole.
 *
 * With STEP_FAILED the batch has its sequence too, and holds the sound documents that came before
 * the fault. That is the reader's last batch: every other call then gives STEP_END.
 *
 * Only a shareable part's reader may be pulled by several threads, each with its own batch. */
enum step reader_next(struct reader *reader, struct batch *batch, struct failure *failure);

/* Makes calls that wait for a pipe give STEP_END soon. Any thread may call it. */
void reader_cancel(struct reader *reader);
void reader_close(struct reader *reader);

static inline bool source_is_live(const struct source *source)
{
    return source->kind == SOURCE_STORE || source->kind == SOURCE_SERVER;
}

#endif
