/* Checks the _ids of each selected collection, and the ids in its other fields. */
#ifndef JOBS_AUDIT_AUDIT_H
#define JOBS_AUDIT_AUDIT_H

#include "jobs/audit/findings.h"
#include "jobs/refs/refs.h"

struct audit_options {
    bool as_one; /* all the selected collections count as one, as the dumps of shards do */
    const struct refs_options *refs; /* NULL to leave references out, as as_one must */
    /* Whether it is a failure if a collection that is read only for references cannot be. */
    bool is_strict;
};

struct audit_row {
    struct collection_name name;
    struct buffer entries; /* of size_t: its collections in the catalog, several with as_one */
    const char *caveat;    /* a sentence on what the audit could not tell, or NULL */
    struct findings findings;
};

/* It refers to the catalog, which must outlive it. */
struct audit {
    struct buffer rows;
    struct buffer skips; /* of struct skip */

    bool has_refs;
    struct refs refs;     /* without skips of its own */
    bool has_refs_failed; /* if so, the references are left out for this cause: */
    struct failure refs_failure;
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
