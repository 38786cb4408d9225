/* What an audit finds in one collection. Each worker keeps its own, and they are merged. */
#ifndef COMMANDS_AUDIT_FINDINGS_H
#define COMMANDS_AUDIT_FINDINGS_H

#include "base/timeline.h"
#include "document/value.h"
#include "exec/examples.h"

#define FEW_EXAMPLES 3
/* Each duplicate on a live cluster must be mended by hand, so many are listed. */
#define MANY_EXAMPLES 1000

/* An example is a BSON document {_id: VALUE, field: PATH, places: [PLACE, ...]}, whose first two
 * fields may be missing. A PLACE is {file, line}, {file, byte}, {shard_key: {...}} or {}. */
struct finding {
    uint64_t count;
    struct examples examples;
};

enum finding_kind {
    DUPLICATES,             /* _id values held more than once */
    CONFLICTING_DUPLICATES, /* those whose documents differ */
    HEX_STRINGS,            /* string _ids that spell an ObjectId */
    STRING_TWINS,           /* _ids that would equal another if their ids were ObjectIds */
    IMPLAUSIBLE_TIMES,      /* ObjectId _ids from before 2009, or over a day ahead */
    IDS_AS_OBJECTS,         /* values, anywhere, that are ids stored as subdocuments */
    BAD_TEXT,               /* documents with text that is not UTF-8 */
    MISSING_CHUNKS,         /* GridFS files that lack any */
    UNIQUE_VIOLATIONS, /* documents with an earlier one's key in a unique index, named by `field` */
    FINDING_KINDS,
    MIXED_FIELD = FINDING_KINDS /* a path, which is not counted with those but is an odd_field */
};

/* The _ids of one type. The one example is the first. */
struct id_type {
    bson_type_t type;
    struct finding ids;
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

/* Start it as all zeros. */
struct findings {
    uint64_t documents;
    ARRAY(struct id_type) id_types; /* in the order of their numbers */
    struct finding found[FINDING_KINDS];
    struct timeline timeline; /* of the ObjectId _ids */

    /* These are filled in at the end. */
    struct examples first_of_types;     /* the examples of id_types, in the documents' order */
    ARRAY(struct odd_field) odd_fields; /* in the order of their paths */
    bool fields_unchecked;              /* there were too many distinct paths to follow them all */
};

/* Adds the type if it is new. The pointer lasts until the next call. */
struct finding *findings_of_type(struct findings *findings, bson_type_t type);
uint64_t findings_count_type(const struct findings *findings, bson_type_t type);

/* Each moves what a worker found over, and frees that. */
void finding_merge(struct finding *finding, struct finding *other, size_t limit);
void findings_merge(struct findings *findings, struct findings *other, size_t duplicate_limit);

/* Whether there is nothing to mend. */
bool findings_are_clean(const struct findings *findings);
void findings_free(struct findings *findings);

/* Appends an example. `places` is a run of documents. The id may be missing, and the
 * field empty. */
void findings_build_example(struct buffer *out, struct value id, struct span field,
                            struct span places);

/* The example must have a place. */
struct span findings_first_place(struct span example);

#endif
