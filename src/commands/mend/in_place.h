/* Carries a plan out on a store file or a server, and takes it back. The job's catalog has that one
 * source. Both are a replay of a journal's exchanges, and may be run again after any failure.
 *
 *     apply_draft.c   turns a plan into a journal
 *     apply.c         replays it, and prepares and judges the fresh plans that follow
 *     undo.c          finds what can be put back and whether that is safe, and replays backwards
 *     ties.c          finds the documents that hold a new _id
 *     remarks.c       lists the documents that the user must hear of
 */
#ifndef COMMANDS_MEND_IN_PLACE_H
#define COMMANDS_MEND_IN_PLACE_H

#include "commands/mend/journal.h"
#include "commands/mend/plan.h"
#include "commands/mend/remarks.h"

static inline struct source *in_place_source(const struct job *job)
{
    return catalog_source(job->catalog, 0);
}

/* A collection's name in a journal. A store file's database is only the name of the file. */
static inline struct collection_name in_place_name(const struct catalog *catalog, size_t collection)
{
    const struct catalog_entry *entry = catalog_at(catalog, collection);
    struct collection_name name = entry->collection->name;
    if (entry->source->kind == SOURCE_STORE)
        name.database = "";
    return name;
}

/* Makes the journal whole, or on failure removes it. The source does not change. `source` and
 * `options` are as in struct journal_plan. */
bool apply_draft(const struct job *job, const struct mend_plan *plan, struct span source,
                 struct span options, struct journal *journal, struct failure *failure);

/* Adds a fresh plan's changes as a round, to a journal whose batches are all done. */
bool apply_draft_round(const struct job *job, const struct mend_plan *plan, struct journal *journal,
                       struct failure *failure);

/* Settles every batch that is not done. `mended` counts the documents of earlier runs too. */
bool apply_run(const struct job *job, struct journal *journal, uint64_t *mended,
               struct failure *failure);

/* Fills in the options that give a fresh listing of the source the same edit: the first ones, for
 * the collections that are still there, and the journal's references. The caller frees them. */
bool apply_carry_options(struct mend_options *fresh, const struct catalog *fresh_catalog,
                         const struct mend_options *first, const struct catalog *first_catalog,
                         const struct journal *journal, struct failure *failure);

/* The references that the plan would leave in another form than their targets, at paths that it may
 * not change and that the user has not asked to keep. */
uint64_t apply_count_mismatches(const struct mend_plan *plan);

/* Remarks on each document that a fresh plan would change, and each that the last round skipped. */
bool apply_list_left(const struct job *job, const struct mend_plan *plan, struct journal *journal,
                     struct remarks *remarks, struct failure *failure);

/* If it remarks that a reference would break, it has changed nothing. `restored` counts the
 * documents that a last reading found as before the mend, and `written` those of them that this run
 * put back. */
struct undo_counts {
    uint64_t restored;
    uint64_t written;
};
bool undo_run(const struct job *job, struct journal *journal, struct undo_counts *counts,
              struct remarks *remarks, struct failure *failure);

#endif
