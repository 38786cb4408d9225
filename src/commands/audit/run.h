/* What the steps of an audit share:
 *
 *     reading.c     chooses the collections, and runs the passes over them
 *     collation.c   asks a server which _ids its collations hold equal
 *     documents.c   counts what one document shows, and makes a record of its _id
 *     groups.c      finds duplicates and twins among the records with one key
 *     fields.c      finds the paths that hold ids in more than one form
 *     offers.c      makes the examples for those three
 *     list.c        sorts every finding, if all are asked for
 *     audit.c       runs those in turn, and merges what the workers found
 */
#ifndef COMMANDS_AUDIT_RUN_H
#define COMMANDS_AUDIT_RUN_H

#include "commands/audit/audit.h"
#include "document/id_key.h"
#include "exec/grouping.h"
#include "exec/sorter.h"

#define NO_ROW UINT32_MAX

/* Of XXH3-128. Copies that differ pass for equal once in 2^96. */
#define DOCUMENT_HASH_SIZE 12

/* A document's _id, as a leader in the grouping. Its record holds, in this order: its row's first
 * collection, the spelling, with as_one its own collection, the position, the hash, the value
 * unless the key tells it, and the shard key's values if there are any. So the copies of an _id
 * come together, in the order of their places. */
struct holder {
    uint32_t row;
    struct span spelling;
    size_t collection;
    uint64_t position; /* twice the line plus one, or twice the byte */
    struct span hash;
    struct value value;    /* missing if the key tells it */
    struct span shard_key; /* a document, or no bytes */
};

/* The holders of one _id in one row. */
struct copies {
    uint64_t count;
    bool differ;
    struct buffer records; /* of the first few, each after its length */
};

/* The ids that one worker has seen at one path. */
struct path_counts {
    uint64_t objectids;
    struct finding strings;
    struct finding objects;
};

struct audit_worker {
    /* What it has found in the documents of one row, since it came to that. */
    WORKER_STATE struct findings pending;
    uint32_t pending_row;
    struct buffer path_counts;  /* a pointer for each path, or NULL where it has seen nothing */
    struct findings **findings; /* in the groups: for each row, or NULL in the same way */
    struct outline outline;
    struct id_key id_key;
    struct copies first_copies; /* of the key in hand: those with its first spelling */
    struct copies copies;
    struct buffer record;
    struct buffer rank;
    struct buffer places;
    struct buffer example;
    struct buffer list_key;
};

/* _ids that a collation holds equal. Each stands for the first of its group. */
struct equated_ids {
    struct names keys;     /* scoped by collection */
    struct buffer leaders; /* for each key, the offset of a value in `values` */
    struct buffer values;
};

struct audit_run {
    const struct job *job;
    const struct audit_options *options;
    struct audit *audit;
    uint32_t *rows; /* for each entry of the catalog, or NO_ROW */
    int64_t now;
    struct equated_ids equated;
    struct path_tree paths; /* its collections are the catalog's, or with as_one the first */
    struct grouping *grouping;
    struct graph_reading *search; /* NULL without references */
    struct sorter *list;          /* NULL unless every finding is asked for */
    struct audit_worker *workers;
    pthread_mutex_t rows_lock; /* guards their findings while documents are read */
};

static inline struct audit_row *audit_row_at(const struct audit_run *run, size_t row)
{
    return &BUFFER_ITEMS(run->audit->rows, struct audit_row)[row];
}

static inline size_t audit_first_entry(const struct audit_run *run, size_t row)
{
    return *BUFFER_ITEMS(audit_row_at(run, row)->entries, size_t);
}

/* Whether the row's documents are known by their shard keys, and not by file and line. */
static inline bool audit_row_is_live(const struct audit_run *run, size_t row)
{
    return !run->options->as_one &&
           source_is_live(catalog_at(run->job->catalog, audit_first_entry(run, row))->source);
}

static inline size_t audit_duplicate_limit(const struct audit_run *run, size_t row)
{
    return audit_row_is_live(run, row) ? MANY_EXAMPLES : FEW_EXAMPLES;
}

/* Moves the worker's pending findings into their row. False if memory ran out. */
bool audit_hand_in(struct audit_run *run, struct audit_worker *worker);

/* The worker's findings in the row's groups, or NULL if memory ran out. */
struct findings *audit_findings_for(const struct audit_run *run, struct audit_worker *worker,
                                    uint32_t row);

/* Appends the holder's place to the worker's `places`. */
void audit_add_place(const struct audit_run *run, struct audit_worker *worker,
                     const struct holder *holder);

/* Offers an example with the worker's `rank` and `places`, and empties the latter. */
void audit_offer(struct audit_worker *worker, struct examples *list, size_t limit, struct value id,
                 struct span field);

/* Sets `has_any` if the collection has such _ids. Without as_one they are kept in `equated`. */
bool audit_equate_ids(struct audit_run *run, size_t collection, bool *has_any,
                      struct failure *failure);

/* Replaces the _id by the one that it stands for, if any. */
bool audit_find_equated(const struct audit_run *run, struct audit_worker *worker, size_t collection,
                        struct value *id, struct failure *failure);

/* Makes the rows, and reads all that is wanted. It drops the search if that must be given up. */
bool audit_read(struct audit_run *run, struct failure *failure);

/* The batch is of a collection that has a row. */
bool audit_take_batch(struct audit_run *run, struct task *task, struct failure *failure);
group_visitor audit_take_group;

/* Adds up the workers' counts by path, in the rows. False if memory ran out. */
bool audit_report_fields(struct audit_run *run);
void audit_free_path_counts(struct audit_worker *worker);

/* The next three are for a run with a list. They add to it with the worker's `rank` and `places`,
 * and empty the latter. The finding's own `places` is not read. */
bool audit_list(const struct audit_run *run, struct audit_worker *worker,
                const struct listed_finding *finding, struct failure *failure);

/* Whether a holder is a twin shows only later in its group. So each that may be one is added, and
 * it counts if a partner is added with the same rank, before or after. */
bool audit_list_if_twin(const struct audit_run *run, struct audit_worker *worker,
                        const struct holder *holder, struct value id, struct failure *failure);
bool audit_list_partner(const struct audit_run *run, struct audit_worker *worker, uint32_t row,
                        struct failure *failure);

/* Adds the rows' mixed fields, and gives the whole list to on_finding. */
bool audit_report_list(const struct audit_run *run, struct failure *failure);

#endif
