/* Checks the _ids of each selected collection, the ids in its other fields, and its references. */
#ifndef COMMANDS_AUDIT_AUDIT_H
#define COMMANDS_AUDIT_AUDIT_H

#include "commands/audit/findings.h"
#include "graph/graph.h"

struct audit_row {
    struct collection_name name;
    struct buffer entries; /* of size_t: its collections in the catalog, several with as_one */
    const char *caveat;    /* a sentence on what the audit could not tell, or NULL */
    struct findings findings;
    size_t broken_references; /* how many of its paths have a value that no join finds */
};

/* One of all the findings. For each that a row counts, there is one of these. */
struct listed_finding {
    const struct audit_row *row;
    enum finding_kind kind;
    struct value id;    /* missing if its document has none, and for a mixed field */
    struct span path;   /* of an id as an object, bad text or a mixed field */
    uint64_t copies;    /* of a duplicate; otherwise 0 */
    struct span places; /* a run of documents, each a PLACE of findings.h */
};

struct audit_options {
    bool as_one; /* all the selected collections count as one, as the dumps of shards do */
    const struct graph_options *refs; /* NULL to leave references out, as as_one must */
    /* Unless it is NULL, this is told of every finding, on one thread, by row and then by kind.
     * That is after all has been read, and after the faults of the references. */
    void (*on_finding)(const struct listed_finding *finding);
};

/* It refers to the catalog, which must outlive it. */
struct audit {
    struct buffer rows;
    skip_array skips;
    struct graph refs; /* without skips of its own; it has no rows if references are left out */
    bool is_complete;
};

/* The caller frees the audit, also after a failure. */
bool audit_run(const struct job *job, const struct audit_options *options, struct audit *audit,
               struct failure *failure);
void audit_free(struct audit *audit);

static inline size_t audit_count(const struct audit *audit)
{
    return BUFFER_COUNT(audit->rows, struct audit_row);
}

static inline const struct audit_row *audit_at(const struct audit *audit, size_t index)
{
    return &BUFFER_ITEMS(audit->rows, struct audit_row)[index];
}

#endif
