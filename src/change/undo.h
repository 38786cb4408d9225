#ifndef CHANGE_UNDO_H
#define CHANGE_UNDO_H

#include "change/journal.h"
#include "change/notices.h"
#include "exec/scan.h"

struct undo_counts {
    uint64_t restored; /* documents that a last reading found as before the change */
    uint64_t written;  /* those of them that this run put back */
};

/* Takes back what a whole journal did to the job's one source. If it gives notice that a reference
 * would break, it has changed nothing. */
bool undo_journal(const struct job *job, struct journal *journal, struct undo_counts *counts,
                  struct notices *notices, struct failure *failure);

#endif
