/* Counts ObjectIds and their look-alike strings at each path of a collection's documents. */
#ifndef JOBS_AUDIT_PATHS_H
#define JOBS_AUDIT_PATHS_H

#include "base/names.h"
#include "jobs/audit/findings.h"

/* Documents that use data as field names have no end of paths. */
#define MAX_PATHS 50000
#define MAX_PATH_BYTES ((size_t)4 << 20)

/* Start it as all zeros. */
struct path_census {
    struct names paths; /* a tree of those that lead to an id of either kind */
    struct buffer tallies;
    size_t path_bytes;
    struct span document; /* the one in hand */
    struct finding objects;
    bool saw_bad_text; /* in that document */
    bool overflowed;
    bool failed;
    /* Appends a BSON document that says where the current document is. */
    void (*put_place)(struct buffer *out, void *context);
    void *context;
};

/* Returns the document's _id, since the walk passes it anyway. */
struct value census_add(struct path_census *census, struct span document);

/* Moves the mixed paths to the findings, in order of name. False if memory ran out. */
bool census_report(struct path_census *census, struct findings *findings);
void census_free(struct path_census *census);

#endif
