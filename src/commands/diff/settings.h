/* Compares indexes, options and views, without what a faithful restore may change. */
#ifndef COMMANDS_DIFF_SETTINGS_H
#define COMMANDS_DIFF_SETTINGS_H

#include "commands/diff/result.h"

void diff_compare_settings(struct diff *diff, const struct diff_row *row);

#endif
