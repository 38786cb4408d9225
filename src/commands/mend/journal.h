/* The file from which a mend in place is carried out, resumed and undone. It holds rounds of
 * exchanges, each whole before its first exchange happens. The first round is the plan, and a later
 * one has what other writers left to mend. docs/journal.md gives the format, which is stored data.
 *
 *     to write one    journal_open, journal_begin, journal_add_*, journal_end_round
 *     to add a round  journal_begin_round, journal_add_exchange, journal_end_round
 *     to follow one   journal_open, journal_enter, then journal_read_batch and journal_mark_done
 *     in any case     journal_close
 */
#ifndef COMMANDS_MEND_JOURNAL_H
#define COMMANDS_MEND_JOURNAL_H

#include "database/live.h"
#include "database/source.h"
#include "document/id_shape.h"

enum journal_stage { JOURNAL_PLANNING = 'P', JOURNAL_APPLYING = 'A', JOURNAL_UNDOING = 'U' };

struct journal_plan {
    struct span source;  /* its identity */
    struct span options; /* any text that is the same for the same options */
    enum id_shape to;
    uint64_t matched_before;
    uint64_t matched_after;
    struct span references;      /* declarations, each with a NUL after it */
    struct span new_collections; /* names, as journal_append_name writes them */
    uint64_t mismatches;         /* as apply_count_mismatches gives them; UINT64_MAX if not known */
};

struct journal_batch {
    uint64_t offset;
    uint64_t documents; /* those that it changes or removes */
    size_t round;
    bool is_done;
    bool has_skips;
    size_t outcomes; /* if it has skips: where its bytes start in the journal's `outcomes` */
};

/* Callers only read it. */
struct journal {
    const char *path;
    int descriptor; /* -1 while there is no file */
    enum journal_stage stage;
    bool has_plan;    /* `plan` is filled in */
    bool is_whole;    /* and all its exchanges are there; if not, nothing has changed */
    bool has_entered; /* this run may have changed documents */
    struct journal_plan plan;
    size_t round_count;
    struct buffer new_collections; /* the names of all rounds */
    struct buffer batches;         /* of struct journal_batch */
    struct buffer holders;         /* of uint64_t: the offsets of the records that list them */

    uint64_t end;          /* of the last sound record */
    size_t started_rounds; /* after the first, as the head gave them */
    bool is_in_round;      /* the last round lacks its end */
    struct buffer outcomes;
    struct buffer plan_bytes;
    struct buffer record;    /* the one that was read last, or is being filled */
    struct buffer exchanges; /* of struct exchange, which point into it */
    uint64_t pending_documents;
};

/* Locks the file against other runs, and checks all of it. It changes nothing, and the file need
 * not exist. The caller closes the journal, also after a failure. */
bool journal_open(struct journal *journal, const char *path, struct failure *failure);
void journal_close(struct journal *journal);

/* Makes the file, or starts anew in one that is not whole. */
bool journal_begin(struct journal *journal, const struct journal_plan *plan,
                   struct failure *failure);

/* Call it once every batch is done. The names are as in struct journal_plan. */
bool journal_begin_round(struct journal *journal, struct span new_collections,
                         struct failure *failure);

/* `exchange` is as journal_append_exchange writes it. All exchanges come before any holder. */
bool journal_add_exchange(struct journal *journal, struct span exchange, struct failure *failure);
bool journal_add_holder(struct journal *journal, struct span holder, struct failure *failure);

/* Makes the round whole, and durable. */
bool journal_end_round(struct journal *journal, struct failure *failure);

/* Removes a file that was begun, and could not be made whole. */
void journal_discard(struct journal *journal);

/* Call it before the first change of each run and each round. It is durable when it returns. */
bool journal_enter(struct journal *journal, enum journal_stage stage, struct failure *failure);

/* The exchanges last until the next read, and the caller may change them. Those that a mark
 * gives as skipped have that outcome, and the others are pending. */
bool journal_read_batch(struct journal *journal, size_t number, struct exchange **exchanges,
                        size_t *count, struct failure *failure);

/* Records the outcomes of the batch that was read last. A mark is not synced, since a batch
 * without one is just settled again. */
bool journal_mark_done(struct journal *journal, size_t number, struct failure *failure);

typedef bool journal_holder_visitor(void *context, struct span holder, struct failure *failure);
bool journal_visit_holders(struct journal *journal, journal_holder_visitor *visit, void *context,
                           struct failure *failure);

static inline size_t journal_batch_count(const struct journal *journal)
{
    return BUFFER_COUNT(journal->batches, struct journal_batch);
}

static inline struct journal_batch *journal_batch_at(const struct journal *journal, size_t number)
{
    return &BUFFER_ITEMS(journal->batches, struct journal_batch)[number];
}

#endif
