/* The file from which a change in place is carried out, resumed and undone. It holds rounds of
 * atomic groups, each whole before its first group is applied. The first round is the plan, and a
 * later one has what other writers left. docs/stored-formats.md gives the format, which is stored
 * data.
 *
 *     to write one    journal_open, journal_begin, journal_add_*, journal_end_round
 *     to add a round  journal_begin_round, journal_add_group, journal_end_round
 *     to follow one   journal_open, journal_enter, then journal_read_batch and journal_mark_done
 *     in any case     journal_close
 */
#ifndef CHANGE_JOURNAL_H
#define CHANGE_JOURNAL_H

#include "change/journal_codec.h"

enum journal_stage { JOURNAL_PLANNING = 'P', JOURNAL_APPLYING = 'A', JOURNAL_UNDOING = 'U' };

struct journal_batch {
    uint64_t offset;
    uint64_t documents; /* those that it changes or removes */
    size_t round;
    bool is_done;
    bool has_skips;
    size_t outcomes; /* if it has skips: where its bytes start in the journal's `outcomes` */
};

/* Callers only read it, but for the outcomes in `read`. */
struct journal {
    const char *path;
    int descriptor; /* -1 while there is no file */
    enum journal_stage stage;
    bool has_plan;    /* `plan` is filled in */
    bool is_whole;    /* and all of its first round is there; if not, nothing has changed */
    bool has_entered; /* this run may have changed documents */
    struct journal_plan plan;
    size_t round_count;
    struct buffer new_collections; /* the names of all rounds */
    ARRAY(struct journal_batch) batches;
    struct journal_groups read; /* the batch that was read last */

    /* These are private. */
    ARRAY(uint64_t) link_offsets;
    uint64_t end;          /* of the last sound record */
    size_t started_rounds; /* after the first, as the head gave them */
    bool is_in_round;      /* the last round lacks its end */
    struct buffer outcomes;
    struct buffer plan_bytes;
    struct buffer record; /* the one that was read last, or is being filled */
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

/* `group` is as journal_append_group writes it, and `documents` as journal_count_documents gives
 * them. All groups come before any link, which is as struct referrer has it. */
bool journal_add_group(struct journal *journal, struct span group, uint64_t documents,
                       struct failure *failure);
bool journal_add_link(struct journal *journal, struct span link, struct failure *failure);

/* Makes the round whole, and durable. */
bool journal_end_round(struct journal *journal, struct failure *failure);

/* Removes a file that was begun, and could not be made whole. */
void journal_discard(struct journal *journal);

/* Call it before the first change of each run and each round. It is durable when it returns. */
bool journal_enter(struct journal *journal, enum journal_stage stage, struct failure *failure);

/* Fills `read`, until the next call on the journal. If the batch has skips, its groups have their
 * outcomes, and otherwise they are pending. ATOMIC_WAS_DONE is for a document that another writer
 * has deleted. */
bool journal_read_batch(struct journal *journal, size_t number, struct failure *failure);

/* Records the outcomes of the batch that was read last. A mark is not synced, since a batch without
 * one is just settled again. */
bool journal_mark_done(struct journal *journal, size_t number, struct failure *failure);

typedef bool journal_link_visitor(void *context, struct span link, struct failure *failure);
bool journal_visit_links(struct journal *journal, journal_link_visitor *visit, void *context,
                         struct failure *failure);

#endif
