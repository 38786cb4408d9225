/* The option --select COLLECTION=WHICH. */
#ifndef CLI_DOCUMENTS_CHANGE_SELECT_H
#define CLI_DOCUMENTS_CHANGE_SELECT_H

#include "change/choice.h"
#include "cli/command.h"

/* Reads each --select of the call. It exits if one is wrong, or if `is_required` and there is none.
 * The caller frees the result with choice_array_free. */
choice_array select_options(const struct call *call, bool allows_shares, bool is_required);

#endif
