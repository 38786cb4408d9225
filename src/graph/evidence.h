/* What is known of one path that no rule declares, and the targets that are chosen from that. */
#ifndef GRAPH_EVIDENCE_H
#define GRAPH_EVIDENCE_H

#include "graph/crowds.h"
#include "graph/judge.h"

/* What holds for all paths. */
struct inference {
    const struct collector *collector;
    const struct columns *columns;
    uint64_t *times_named; /* for each collection, by paths that hold random keys */
    struct crowds *crowds;
};

struct evidence {
    const struct inference *inference;
    uint32_t path;
    size_t collection;
    char *text;
    struct match_counts counts;
    size_array likely; /* the collections that it looks at in a crowd, in rising order */

    /* The result. */
    enum ref_basis basis;
    struct binding binding;
    bool is_unjudged;
    uint32_t suggested_key; /* one that is too doubtful to choose, or NO_PATH */
};

static inline const struct schema *evidence_schema(const struct evidence *evidence)
{
    return evidence->inference->collector->schema;
}

static inline const struct tag *evidence_tag(const struct evidence *evidence,
                                             const struct match_count *count)
{
    return collector_tag(evidence->inference->collector, count->tag);
}

/* Lists the likely collections, which the cursor below needs. */
void evidence_list_likely(struct evidence *evidence);

/* Goes through the keys of a set as key_cursor does, but in a crowd only those of the likely
 * collections. */
struct evidence_cursor {
    struct key_cursor key;
    const struct crowd *crowd;
    const size_array *likely;
    size_t listed; /* how many of that have been begun */
    size_t next;   /* in the crowd */
};

struct evidence_cursor evidence_keys(const struct evidence *evidence, uint32_t set);
bool evidence_next(struct evidence_cursor *cursor);

struct name_hints evidence_hints(const struct evidence *evidence);

/* Whether the path is a subdocument's _id or id. */
bool evidence_is_own_id(const struct evidence *evidence);

/* Whether the subdocuments that hold the path have been elements of an array. */
bool evidence_is_in_array(const struct evidence *evidence);

/* The column of a key that the path may refer to, or NULL. */
struct column *evidence_column(const struct evidence *evidence, const struct key_cursor *key);

/* Whether the collections are called alike, as user and users are. `named` may be NO_NAME. */
bool evidence_names(const struct evidence *evidence, size_t named, size_t collection);

/* Whether the path is called after the subdocuments that have these ids. */
bool evidence_names_subdocuments(const struct evidence *evidence, const struct column *column);

/* An order of columns by their names, for when nothing else tells them apart. */
int evidence_compare_columns(const struct evidence *evidence, const struct column *one,
                             const struct column *other);

bool evidence_has_key(const struct evidence *evidence, uint32_t key);
void evidence_add_key(struct evidence *evidence, uint32_t key);

#endif
