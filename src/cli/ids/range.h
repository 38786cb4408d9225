/* What `oid range` shares with its --balance, which reads documents and so runs
 * in oid-documents. */
#ifndef CLI_IDS_RANGE_H
#define CLI_IDS_RANGE_H

#include "cli/ids/forms.h"
#include "cli/time_option.h"

enum range_option {
    RANGE_FROM,
    RANGE_TO,
    RANGE_SPLIT,
    RANGE_FORMAT,
    RANGE_ZONE,
    RANGE_BALANCE,
    RANGE_COLLECTION,
    RANGE_THREADS,
    RANGE_MEMORY
};

/* The ranges that a call asks for. Each starts where the one before it ended. */
struct ranges {
    struct period period;
    uint32_t parts;
    bool is_endless;
    const struct range_syntax *syntax;
    struct hex_text next_start;
};

/* Tells whether the words after "range", which end with NULL, may ask for --balance. */
bool range_may_balance(char *const *words);

/* Exits if the call is wrong. */
struct ranges range_options(const struct call *call);

/* Prints the next range, which is not the last. */
void range_print_until(struct ranges *ranges, struct hex_text end);
void range_print_last(struct ranges *ranges);

#endif
