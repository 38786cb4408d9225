/* The subcommands, one to a file. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/command.h"

extern const struct command command_new;
extern const struct command command_inspect;
extern const struct command command_time;
extern const struct command command_range;
extern const struct command command_convert;
extern const struct command command_check;
extern const struct command command_scan;

extern const struct command command_audit;
extern const struct command command_rewrite;
extern const struct command command_insert;
extern const struct command command_find;
extern const struct command command_update;
extern const struct command command_replace;
extern const struct command command_delete;

#endif
