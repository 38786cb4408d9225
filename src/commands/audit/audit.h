/* Checks the _ids of each selected collection, the ids in its other fields, and its references. */
#ifndef COMMANDS_AUDIT_AUDIT_H
#define COMMANDS_AUDIT_AUDIT_H

#include "commands/audit/list.h"
#include "graph/graph.h"

struct audit_options {
    bool as_one; /* all the selected collections count as one, as the dumps of shards do */
    const struct graph_options *refs; /* NULL to leave references out, as as_one must */
    /* Unless it is NULL, this is told of every finding, on one thread, by row and then by kind.
     * That is after all has been read, and after the faults of the references. */
    finding_handler *on_finding;
};

/* It refers to the catalog, which must outlive it. */
struct audit {
    audit_row_array rows;
    skip_array skips;
    struct graph refs; /* without skips of its own; it has no rows if references are left out */
    bool is_complete;
};

/* The caller frees the audit, also after a failure. */
bool audit_run(const struct job *job, const struct audit_options *options, struct audit *audit,
               struct failure *failure);
void audit_free(struct audit *audit);

#endif
