/* One run of oid mend --apply or --undo, and its report. */
#ifndef CLI_DOCUMENTS_MEND_IN_PLACE_H
#define CLI_DOCUMENTS_MEND_IN_PLACE_H

#include "cli/documents/mend/mend.h"
#include "jobs/mend/in_place.h"

struct in_place {
    struct mend_call *mend;
    const char *path; /* of the journal */
    struct journal journal;
    struct buffer identity;
    struct buffer options;

    bool has_printed_plan;
    bool is_refused;
    uint64_t mended;
    struct undo_counts undone;
    struct remarks remarks;
};

/* Prints what the run did, after the plan if that was printed. It uses up the remarks. */
bool in_place_output(struct in_place *run, struct failure *failure);

#endif
