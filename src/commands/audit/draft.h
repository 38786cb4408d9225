/* A finding while it is put together. Set its rank and add its places, and then make it an example
 * or add it to the list. Either empties the places. */
#ifndef COMMANDS_AUDIT_DRAFT_H
#define COMMANDS_AUDIT_DRAFT_H

#include "commands/audit/scope.h"

/* A worker's own. Start it as all zeros. */
struct finding_draft {
    struct buffer rank;
    struct buffer places; /* a run of documents, each a PLACE of findings.h */
    struct buffer key;    /* these two are scratch */
    struct buffer bytes;
};

void finding_draft_add_place(struct finding_draft *draft, const struct audit_scope *scope,
                             const struct audit_place *place);
void finding_draft_as_example(struct finding_draft *draft, struct examples *examples, size_t limit,
                              struct value id, struct span field);
void finding_draft_free(struct finding_draft *draft);

#endif
