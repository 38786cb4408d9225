#ifndef CLI_DOCUMENTS_CHANGE_OUT_RUN_H
#define CLI_DOCUMENTS_CHANGE_OUT_RUN_H

#include "cli/documents/change/change_call.h"

/* --out: writes the new dump, and prints the command that restores it. It opens the sources itself,
 * once it watches for signals and knows that the path is free. */
enum exit_status out_run(struct change_call *change, const char *path);

#endif
