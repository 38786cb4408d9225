/* One run of oid mend --apply or --undo, and its report. */
#ifndef CLI_DOCUMENTS_MEND_IN_PLACE_H
#define CLI_DOCUMENTS_MEND_IN_PLACE_H

#include "cli/documents/mend/mend.h"
#include "commands/mend/in_place.h"

struct in_place {
    struct mend_call *mend;
    const char *path; /* of the journal */
    struct journal journal;
    struct buffer identity;
    struct buffer options;

    bool has_printed_plan;
    bool is_refused;
    uint64_t mended;

    /* The last reading of --apply: the source as it was listed anew, and what is left to mend. */
    struct mend_call fresh;
    struct mend_plan fresh_plan;
    uint64_t stranded; /* references in the old form that have come where no mend may change them */

    struct undo_counts undone;
    struct remarks remarks;
};

/* Prints what the run did, after the plan if that was printed. It uses up the remarks. */
bool in_place_output(struct in_place *run, struct failure *failure);

#endif
