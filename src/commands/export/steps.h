/* What the steps of an export share:
 *
 *     finder.c    finds the values of a document's references
 *     survey.c    reads the sources for the types of the keys, and which links need a table
 *     unique.c    reads the definitions of the unique indexes
 *     sql_names.c gives everything a name that SQL takes
 *     render.c    reads them again, and makes the rows, and with unique_keys.c their keys
 *     keys.c      finds the keys that repeat, and the values that no key equals
 *     script.c    puts statements around the rows
 */
#ifndef COMMANDS_EXPORT_STEPS_H
#define COMMANDS_EXPORT_STEPS_H

#include "commands/export/export.h"
#include "document/id_shape.h"
#include "exec/grouping.h"

/* Rows are held under the number of their SQL table, in this many bytes. A collection's table has
 * the collection's number, and those of links follow. */
#define EXPORT_NUMBER_SIZE 4

static inline size_t export_number_of_link(const struct export_plan *plan, size_t link)
{
    return catalog_count(plan->catalog) + link;
}

static inline bool export_is_for_postgresql(const struct export_plan *plan)
{
    return plan->options->style.dialect == DIALECT_POSTGRESQL;
}

/* Counts an obstacle. Of the examples, the one that ranks first is kept. Threads may call this at
 * once. */
bool export_refuse(struct export_plan *plan, size_t collection, enum export_obstacle obstacle,
                   struct span rank, const char *example, struct failure *failure);

/* The same, with an _id as the example. */
bool export_refuse_id(struct export_plan *plan, size_t collection, enum export_obstacle obstacle,
                      struct value id, struct failure *failure);

/* ---- finder.c */

/* A part of the path of one or more links. */
struct branch {
    size_t parent;           /* or NO_NAME */
    size_t link;             /* the one whose path ends here, or EXPORT_NONE */
    atomic_bool is_repeated; /* it is an array or a map, or a document has it twice */
};

static inline struct branch *export_branch_at(const struct export_plan *plan, size_t number)
{
    return &BUFFER_ITEMS(plan->branches, struct branch)[number];
}

struct found_value {
    size_t link;
    const struct node *node;
    bool is_key;
};

/* A worker's own. Start it as all zeros. */
struct finder {
    struct outline outline;
    struct buffer found;  /* of struct found_value, in the order of the document */
    struct buffer arrays; /* of size_t: the branches at which the document has one */
    struct buffer branches;
};

bool finder_add_link(struct export_plan *plan, size_t link, struct failure *failure);

/* Takes the batch's next document, and fills in `outline` and `found`. */
enum step finder_next(struct finder *finder, const struct export_plan *plan,
                      const struct task *task, struct document *document, struct failure *failure);

struct value finder_value(const struct finder *finder, const struct found_value *found,
                          struct shaped_id *room);
void finder_free(struct finder *finder);

bool finder_is_zero_id(struct value value);
bool export_means_none(const struct export_link *link, struct value value);

/* ---- keys.c */

/* Where a worker notes keys. `record` is its scratch. */
struct key_notes {
    struct grouping *grouping;
    size_t worker;
    struct buffer record;
};

/* Cells of one type are equal in SQL exactly if their texts are. */
bool keys_note_id(struct key_notes *notes, size_t collection, struct span cell, struct value id,
                  struct failure *failure);
bool keys_note_use(struct key_notes *notes, size_t target, struct span cell, size_t link,
                   struct failure *failure);
/* The numbers of unique indexes follow those of the collections. */
bool keys_note_unique(struct key_notes *notes, size_t number, struct span key,
                      struct failure *failure);
bool keys_check(const struct job *job, struct export_plan *plan, struct grouping *grouping,
                struct failure *failure);

/* ---- unique.c and unique_keys.c */

/* A worker's own. `key` is its scratch. */
struct unique_checker {
    struct cell_writer *cells;
    struct key_notes *notes;
    struct buffer key;
};

bool unique_list(struct export_plan *plan, struct failure *failure);
bool unique_note_keys(struct unique_checker *checker, struct export_plan *plan, size_t collection,
                      struct span document, struct failure *failure);

/* ---- The other steps */

bool survey_run(const struct job *job, struct export_plan *plan, struct failure *failure);
bool sql_names_choose(struct export_plan *plan, struct failure *failure);
bool render_rows(const struct job *job, struct export_plan *plan, struct failure *failure);

#endif
