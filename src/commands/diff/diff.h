/* Compares the two sources of a catalog: collections by name, documents by _id, and metadata. */
#ifndef COMMANDS_DIFF_DIFF_H
#define COMMANDS_DIFF_DIFF_H

#include "document/compare.h"
#include "exec/scan.h"

enum { DIFF_A, DIFF_B, DIFF_SIDES };

enum diff_status { DIFF_SAME, DIFF_CHANGED, DIFF_ONLY_IN_A, DIFF_ONLY_IN_B, DIFF_STATUSES };

/* The collections or views of one name. */
struct diff_row {
    struct collection_name name; /* as side A has it, if it does */
    /* The one that stands for each side, or NULL if it has none. */
    const struct collection *collections[DIFF_SIDES];
    uint64_t counts[DIFF_STATUSES];
};

enum diff_subject { DIFF_INDEX, DIFF_OPTION, DIFF_VIEW, DIFF_SHARD_KEY };

/* A difference in metadata. It points into the catalog or the diff. */
struct diff_setting {
    struct collection_name collection;
    enum diff_subject subject;
    struct span name;                /* of the index, the option or the view; "" for a shard key */
    struct value values[DIFF_SIDES]; /* one may be MISSING_VALUE */
};

struct diff_options {
    unsigned ignored; /* a set of enum compare_ignored */
    bool ignores_metadata;
    bool seeks_cure;
    const char *const *names; /* of the collections to compare; with none, all are */
    size_t name_count;
    /* Is told of each document that is not the same, in the order of rows and _ids, once all input
     * is known to be sound. A side that lacks the document has no bytes. It may be NULL. */
    bool (*on_document)(void *context, const struct diff_row *row, enum diff_status status,
                        const struct span documents[DIFF_SIDES], struct failure *failure);
    void *context;
};

/* Start it as all zeros. */
struct diff {
    struct buffer rows;                /* of struct diff_row, by name; no view has one */
    struct buffer settings;            /* of struct diff_setting */
    skip_array skips;                  /* what was asked for and not compared */
    struct buffer layouts[DIFF_SIDES]; /* the documents of a dump's config.collections */
    bool is_complete;                  /* all that was skipped is excluded, or holds no documents */
    bool has_compared_metadata;
    /* The least that must also be ignored for all documents to be the same, or 0 if nothing would
     * do. */
    unsigned cure;
};

bool diff_run(const struct job *job, const struct diff_options *options, struct diff *diff,
              struct failure *failure);
void diff_free(struct diff *diff);

static inline size_t diff_count(const struct diff *diff)
{
    return BUFFER_COUNT(diff->rows, struct diff_row);
}

static inline struct diff_row *diff_at(const struct diff *diff, size_t number)
{
    return &BUFFER_ITEMS(diff->rows, struct diff_row)[number];
}

#endif
