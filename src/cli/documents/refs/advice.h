/* The end of a report on references: what to run next. */
#ifndef CLI_DOCUMENTS_REFS_ADVICE_H
#define CLI_DOCUMENTS_REFS_ADVICE_H

#include "cli/command.h"
#include "graph/graph.h"

/* `broken` has at least one row, and the worst comes first. The commands take the call's sources,
 * and its choice of collections and rules. */
void refs_advise_on_faults(const struct catalog *catalog, const struct call *call,
                           const struct ref_row *const *broken, size_t count);

void refs_advise_on_no_reference(const struct catalog *catalog);

#endif
