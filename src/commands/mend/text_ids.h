#ifndef COMMANDS_MEND_TEXT_IDS_H
#define COMMANDS_MEND_TEXT_IDS_H

#include "commands/mend/values.h"

/* Refuses for the ids within longer text, as in "user:ID" or a URL, whose digits would no longer
 * spell the id after a mend to UUIDs or base64. The refusals' paths lie in `text_paths`. */
bool text_ids_check(struct change_plan *plan, const struct mend_forms *forms,
                    struct names *text_paths, struct failure *failure);

#endif
