/* What a comparison is asked, and what it finds. */
#ifndef COMMANDS_DIFF_RESULT_H
#define COMMANDS_DIFF_RESULT_H

#include "database/catalog.h"
#include "document/compare.h"

enum { DIFF_A, DIFF_B, DIFF_SIDES };

enum diff_status { DIFF_SAME, DIFF_CHANGED, DIFF_ONLY_IN_A, DIFF_ONLY_IN_B, DIFF_STATUSES };

#define DIFF_NO_ROW SIZE_MAX
#define DIFF_EVERY_DOCUMENT SIZE_MAX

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
    ARRAY(const char *) names; /* of the collections to compare; with none, all are */
    /* Is told of documents that are not the same, in the order of rows and _ids, once all input is
     * known to be sound. A side that lacks the document has no bytes. It may be NULL. */
    void (*on_document)(void *context, const struct diff_row *row, enum diff_status status,
                        const struct span documents[DIFF_SIDES]);
    size_t least_shown; /* of each row and status, it is told of at least the first so many */
    void *context;
};

/* Start it as all zeros. */
struct diff {
    ARRAY(struct diff_row) rows; /* by name; no view has one */
    ARRAY(struct diff_setting) settings;
    skip_array skips; /* what was asked for and not compared */
    bool is_complete; /* all that was skipped is excluded, or holds no documents */
    bool has_compared_metadata;
    /* The least that must also be ignored for all documents to be the same, or 0 if nothing would
     * do. */
    unsigned cure;

    size_t *entry_rows;      /* for each entry of the catalog, its row or DIFF_NO_ROW */
    struct names shard_keys; /* copies of those that were found among a dump's documents */
};

static inline size_t diff_side_of(const struct catalog *catalog, size_t entry)
{
    return catalog_at(catalog, entry)->source == catalog_source(catalog, DIFF_A) ? DIFF_A : DIFF_B;
}

/* Two moments are not the same one, so a side that has one counts as changing too. */
static inline bool diff_may_be_changing(const struct catalog *catalog)
{
    struct failure ignored;
    return catalog_source(catalog, DIFF_A)->moment || catalog_source(catalog, DIFF_B)->moment ||
           !catalog_require_one_moment(catalog, NULL, &ignored);
}

static inline bool diff_row_is_one_sided(const struct diff_row *row)
{
    return !row->collections[DIFF_A] || !row->collections[DIFF_B];
}

#endif
