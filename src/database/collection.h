/* What a source says of a collection before any of its documents is read. */
#ifndef DATABASE_COLLECTION_H
#define DATABASE_COLLECTION_H

#include "base/span.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A document that a change moves out goes to a collection with this after its name. */
#define SET_ASIDE_SUFFIX ".set_aside"

struct collection_name {
    const char *database; /* "" if the source does not say */
    const char *name;
};

enum collection_kind {
    COLLECTION_PLAIN,
    COLLECTION_TIME_SERIES, /* it can be read, but its _ids need not be unique */
    COLLECTION_VIEW,        /* it has metadata, and no documents of its own */
    COLLECTION_SKIPPED,     /* it is not read, and every job says so */
    COLLECTION_LOST,        /* its data is missing or damaged, so to ask for it is a failure */
    COLLECTION_HIDDEN       /* it stands for whatever the user may not list */
};

/* The last three kinds may be no collection at all, such as a stray file. Their name is then "". */
struct collection {
    struct collection_name name;
    enum collection_kind kind;
    const char *file;   /* the one that holds it, or "" on a server or in a store file */
    const char *reason; /* for the last three kinds: part of a sentence, as "the file is empty" */
    /* A BSON document in the form of mongodump's NAME.metadata.json, with `options` and `indexes`.
     * It has no bytes if the source has no metadata. */
    struct span metadata;
    /* The shard key, if there is one that lets two shards hold one _id. Otherwise no bytes. */
    struct span loose_shard_key;
    struct span shard_key; /* any that it has, as far as we may know */
    bool hides_shard_key;  /* it is in a cluster whose layout the user may not read */
    bool is_oplog;         /* only until source_open has applied it */
    bool is_buckets;       /* a dump's time series, which is skipped unless it is read by meta */
    bool is_bad_metadata;  /* it is skipped, and is the indexes and options of some collection */
    bool is_empty_export;  /* it is skipped, since the export may have failed */
    bool is_csv;
    bool has_collation;    /* other than the simple one, or it may have for all that we may know */
    bool may_give_orphans; /* a reader may also give the copies that a moved chunk left behind */
    /* NULL unless it is read by meta, as in time_series.h. Any thread may set the flag. */
    atomic_bool *has_unread_ids;
};

/* Its documents have no _id, and lack the fields of the measurements. */
static inline bool collection_is_read_by_meta(const struct collection *collection)
{
    return collection->has_unread_ids != NULL;
}

static inline bool collection_has_documents(const struct collection *collection)
{
    return collection->kind == COLLECTION_PLAIN || collection->kind == COLLECTION_TIME_SERIES;
}

static inline bool collection_is_unread(const struct collection *collection)
{
    return !collection_has_documents(collection) && collection->kind != COLLECTION_VIEW;
}

static inline bool collection_lacks_ids(const struct collection *collection)
{
    return collection_is_unread(collection) || collection_is_read_by_meta(collection);
}

/* It is skipped, but a reader can give its records, so that they may be copied to another dump. */
static inline bool collection_is_raw(const struct collection *collection)
{
    return collection->is_oplog || collection->is_buckets;
}

/* Whether the path is that by which a chunk of GridFS names its file. */
static inline bool collection_is_chunks_path(struct collection_name collection, const char *path)
{
    return span_is(span_of(path), "files_id") &&
           span_ends_with(span_of(collection.name), ".chunks");
}

/* Whether `wanted` is the collection's NAME or DATABASE.NAME. */
static inline bool collection_is_called(struct collection_name collection, struct span wanted)
{
    if (span_is(wanted, collection.name))
        return true;
    return span_drop_prefix(&wanted, collection.database) && span_drop_prefix(&wanted, ".") &&
           span_is(wanted, collection.name);
}

#endif
