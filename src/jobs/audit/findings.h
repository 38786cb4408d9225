/* What an audit finds in one collection. */
#ifndef JOBS_AUDIT_FINDINGS_H
#define JOBS_AUDIT_FINDINGS_H

#include "base/buffer.h"
#include "base/timeline.h"
#include "document/value.h"

/* Examples are BSON documents, one after another: {_id: VALUE, places: [PLACE, ...]}, and a
 * `field` where that matters. A PLACE is
 * {file, line}, {file, byte}, or whatever the caller of a sorted audit gave. */
struct finding {
    uint64_t count;
    struct buffer examples;
    size_t example_count;
};

enum finding_kind {
    DUPLICATES,             /* _id values held more than once */
    CONFLICTING_DUPLICATES, /* those whose documents differ */
    HEX_STRINGS,            /* string _ids that spell an ObjectId */
    STRING_TWINS,           /* _ids that would equal another if their ids were ObjectIds */
    IMPLAUSIBLE_TIMES,      /* ObjectId _ids from before 2009, or over a day ahead */
    IDS_AS_OBJECTS,         /* values, anywhere, that are ids stored as subdocuments */
    BAD_TEXT,               /* documents with text that is not UTF-8 */
    FINDING_KINDS
};

/* A path that holds ids as objects, or both as ObjectIds and as strings. */
struct odd_field {
    char *path;
    uint64_t objectids;
    uint64_t objects;
    struct finding strings; /* its one example has the string as its _id */
};

static inline bool odd_field_is_mixed(const struct odd_field *field)
{
    return field->objectids > 0 && field->strings.count > 0;
}

struct findings {
    uint64_t documents;
    uint64_t id_types[256]; /* by BSON type */
    struct finding found[FINDING_KINDS];
    struct finding first_of_type; /* an example for each type of _id */
    struct buffer odd_fields;
    bool fields_unchecked; /* there were too many distinct paths to follow them all */

    /* Of the ObjectId _ids, if there are any. */
    int64_t oldest;
    int64_t newest;
    struct chart chart;
};

/* Whether there is nothing to mend. */
bool findings_are_clean(const struct findings *findings);
void findings_free(struct findings *findings);

/* Adds an example. `places` is a run of BSON documents. The id may be missing, and the field empty.
 */
void add_example(struct finding *finding, struct value id, struct span field, struct span places);

#endif
