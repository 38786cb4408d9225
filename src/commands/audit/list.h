/* Sorts every finding, for a scope that has a list. */
#ifndef COMMANDS_AUDIT_LIST_H
#define COMMANDS_AUDIT_LIST_H

#include "commands/audit/draft.h"

/* For each finding that a row counts, there is one of these. */
struct listed_finding {
    const struct audit_row *row;
    enum finding_kind kind;
    struct value id;    /* missing if its document has none, and for a mixed field */
    struct span path;   /* of an id as an object, bad text or a mixed field */
    uint64_t copies;    /* of a duplicate; otherwise 0 */
    struct span places; /* a run of documents, each a PLACE of findings.h */
};

typedef void finding_handler(const struct listed_finding *finding);

/* The rank and the places are the draft's, here and in the next two. */
bool audit_list(const struct audit_scope *scope, struct finding_draft *draft,
                const struct listed_finding *finding, struct failure *failure);

/* Whether an _id is a twin shows only later in its group. So each that may be one is added, and it
 * counts if a partner is added with the same rank, before or after. */
bool audit_list_if_twin(const struct audit_scope *scope, struct finding_draft *draft,
                        const struct audit_place *place, struct value id, struct failure *failure);
bool audit_list_partner(const struct audit_scope *scope, struct finding_draft *draft, uint32_t row,
                        struct failure *failure);

/* Adds the rows' mixed fields, and hands the whole list over. */
bool audit_report_list(const struct audit_scope *scope, finding_handler *on_finding,
                       struct failure *failure);

#endif
