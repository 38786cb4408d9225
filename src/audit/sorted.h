/* Audits one collection whose documents come in _id order, in memory that does not grow with it. */
#ifndef AUDIT_SORTED_H
#define AUDIT_SORTED_H

#include "audit/findings.h"

#define TWIN_BATCH 1000

/* Strings sort before ObjectIds, so twins are found by asking the collection. This sets `held[i]`
 * for each of up to TWIN_BATCH ids that is the _id of a document. */
typedef bool id_lookup(void *context, const objectid_t *ids, size_t count, bool *held,
                       struct failure *failure);

struct sorted_audit;

/* The place of an example is {shard_key: {...}} with the fields that `shard_key` names, or {} if it
 * is EMPTY_DOCUMENT. It must outlive the audit. NULL if memory ran out. */
struct sorted_audit *sorted_audit_new(struct span shard_key, id_lookup *look_up, void *context);
void sorted_audit_free(struct sorted_audit *audit);

bool sorted_audit_add(struct sorted_audit *audit, struct span document, struct failure *failure);

/* The caller frees the findings, also after a failure. */
bool sorted_audit_finish(struct sorted_audit *audit, struct findings *findings,
                         struct failure *failure);

#endif
