/* Audits one collection whose documents come from files, in any order. It keeps 28 bytes for each
 * ObjectId _id, and the value and its key for any other. */
#ifndef JOBS_AUDIT_AUDIT_H
#define JOBS_AUDIT_AUDIT_H

#include "database/source.h"
#include "jobs/audit/findings.h"

struct audit;

/* NULL if memory ran out. */
struct audit *audit_new(void);
void audit_free(struct audit *audit);

bool audit_add(struct audit *audit, const struct document *document, struct failure *failure);

/* The caller frees the findings, also after a failure. */
bool audit_finish(struct audit *audit, struct findings *findings, struct failure *failure);

#endif
