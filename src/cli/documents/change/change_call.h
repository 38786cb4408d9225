/* One call of a command that changes data, and the ways to carry it out. */
#ifndef CLI_DOCUMENTS_CHANGE_CHANGE_CALL_H
#define CLI_DOCUMENTS_CHANGE_CHANGE_CALL_H

#include "cli/command.h"
#include "cli/documents/change/plan_report.h"

struct change_call {
    const struct call *call;
    const struct change_words *words;
    bool is_json;
    struct change_options options;
    struct catalog catalog;
    struct job job;
};

/* The last value of the option so called, "" for a flag, or NULL if it is not given. */
const char *change_call_option(const struct call *call, const char *name);

/* Opens the call's sources into this catalog. */
bool change_call_list(const struct change_call *change, struct catalog *catalog,
                      struct failure *failure);

/* Opens them into its own, and reads the rules. */
bool change_call_open(struct change_call *change, struct failure *failure);

/* Ends the progress bar, and prints the plan. In JSON it leaves the object open. */
void change_call_output_plan(const struct change_call *change, const struct change_plan *plan);

#endif
