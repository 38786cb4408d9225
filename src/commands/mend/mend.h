/* The edit that gives ids and their references one form, which is the change's `shape`. Only the
 * catalog's selected collections change.
 *
 *     paths.c      says for each path whether its ids change
 *     values.c     gives each id of a document its new form
 *     twins.c      settles the documents that would get one _id
 *     held.c       finds ids that change and are also held where they stay
 *     text_ids.c   finds those that are held within text
 */
#ifndef COMMANDS_MEND_MEND_H
#define COMMANDS_MEND_MEND_H

#include "commands/mend/paths.h"

/* Its options are a struct mend_options. */
extern const struct edit mend_edit;

/* What a plan of that edit knows of its paths. */
const struct mend_paths *mend_paths_of(const struct change_plan *plan);

#endif
