#ifndef CLI_DOCUMENTS_CHANGE_IN_PLACE_RUN_H
#define CLI_DOCUMENTS_CHANGE_IN_PLACE_RUN_H

#include "cli/documents/change/change_call.h"

/* --apply or --undo, and its report. */
enum exit_status in_place_run(struct change_call *change);

#endif
