/* Audits one collection whose documents come in _id order, in memory that grows only with the
 * odd ones among them. */
#ifndef JOBS_AUDIT_SORTED_H
#define JOBS_AUDIT_SORTED_H

#include "jobs/audit/twin_search.h"

struct sorted_audit;

/* The place of an example is {shard_key: {...}} with the fields that `shard_key` names, or {} if it
 * is EMPTY_DOCUMENT. It must outlive the audit. With no `look_up`, the _ids need not be unique:
 * they may come in any order, and are not compared. NULL if memory ran out. */
struct sorted_audit *sorted_audit_new(struct span shard_key, id_lookup *look_up, void *context);
void sorted_audit_free(struct sorted_audit *audit);

/* Makes the _ids in this array count as one, as they do under a collation. They must then come next
 * to each other. Call it before the first document is added. */
bool sorted_audit_equate(struct sorted_audit *audit, struct span ids, struct failure *failure);

bool sorted_audit_add(struct sorted_audit *audit, struct span document, struct failure *failure);

/* The caller frees the findings, also after a failure. */
bool sorted_audit_finish(struct sorted_audit *audit, struct findings *findings,
                         struct failure *failure);

#endif
