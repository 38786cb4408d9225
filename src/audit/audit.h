/* Audits one collection whose documents come from files, in any order. It keeps 28 bytes for each
 * ObjectId _id, and the value and its key for any other. */
#ifndef AUDIT_AUDIT_H
#define AUDIT_AUDIT_H

#include "audit/findings.h"
#include "documents/source.h"

struct audit;

/* NULL if memory ran out. */
struct audit *audit_new(void);
void audit_free(struct audit *audit);

bool audit_add(struct audit *audit, const struct document *document, struct failure *failure);

/* The caller frees the findings, also after a failure. */
bool audit_finish(struct audit *audit, struct findings *findings, struct failure *failure);

#endif
