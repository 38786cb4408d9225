/* Writes the changes of a checked plan to a journal, as one round. The source does not change. */
#ifndef CHANGE_DRAFT_H
#define CHANGE_DRAFT_H

#include "change/journal.h"
#include "change/plan.h"

/* Makes the journal whole, or on failure removes it. `source` and `options` are as in struct
 * journal_plan. */
bool draft_first_round(struct change_plan *plan, struct span source, struct span options,
                       struct journal *journal, struct failure *failure);

/* The journal's batches must all be done. */
bool draft_later_round(struct change_plan *plan, struct journal *journal, struct failure *failure);

#endif
