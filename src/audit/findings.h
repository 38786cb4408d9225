/* What an audit finds in one collection. */
#ifndef AUDIT_FINDINGS_H
#define AUDIT_FINDINGS_H

#include "documents/value.h"
#include "support/buffer.h"
#include "support/timeline.h"

/* Examples are BSON documents, one after another: {_id: VALUE, places: [PLACE, ...]}. A PLACE is
 * {file, line}, {file, byte}, or whatever the caller of a sorted audit gave. */
struct finding {
    uint64_t count;
    struct buffer examples;
    size_t example_count;
};

enum finding_kind {
    DUPLICATES,             /* _id values held more than once */
    CONFLICTING_DUPLICATES, /* those whose documents differ */
    HEX_STRINGS,            /* string _ids of 24 hex digits */
    STRING_TWINS,           /* those that spell an ObjectId _id */
    IMPLAUSIBLE_TIMES,      /* ObjectId _ids from before 2009, or over a day ahead */
    FINDING_KINDS
};

/* A path that holds ObjectIds in some places, and their digits as strings in others. */
struct mixed_field {
    char *path;
    uint64_t objectids;
    struct finding strings; /* its one example has the string as its _id */
};

struct findings {
    uint64_t documents;
    uint64_t id_types[256]; /* by BSON type */
    struct finding found[FINDING_KINDS];
    struct buffer mixed_fields;
    bool fields_unchecked; /* there were too many distinct paths to follow them all */

    /* Of the ObjectId _ids, if there are any. */
    int64_t oldest;
    int64_t newest;
    struct chart chart;
};

/* Whether there is nothing to mend. */
bool findings_are_clean(const struct findings *findings);
void findings_free(struct findings *findings);

/* Adds an example. `places` is a run of BSON documents. */
void add_example(struct finding *finding, struct value id, struct span places);

#endif
