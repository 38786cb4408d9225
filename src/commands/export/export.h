/* Turns one database into a script for psql or sqlite3. docs/export.md describes the tables.
 *
 *     export_prepare   reads the sources, and holds every row back, in memory or a temporary file
 *     export_write     gives the script, unless something was refused
 *     export_free
 *
 * The rows that are checked are the very ones that are written, so a source that changes meanwhile
 * cannot make a script that fails to load. */
#ifndef COMMANDS_EXPORT_EXPORT_H
#define COMMANDS_EXPORT_EXPORT_H

#include "commands/export/cell.h"
#include "commands/export/unique.h"
#include "graph/graph.h"

#include <pthread.h>
#include <stdatomic.h>

#define EXPORT_NONE SIZE_MAX

/* Why a collection would not load. */
enum export_obstacle {
    OBSTACLE_NO_ID,
    OBSTACLE_DUPLICATE,
    OBSTACLE_TWINS, /* _ids that differ, and become one key */
    OBSTACLE_LONG_KEY,
    OBSTACLE_BAD_TEXT,
    OBSTACLE_AMBIGUOUS, /* a subdocument that text cannot tell from a typed value */
    OBSTACLE_NUL,
    OBSTACLE_REPEATED_NAME,
    OBSTACLE_WIDE_ROW,
    OBSTACLE_MANY_COLUMNS,
    OBSTACLE_COUNT
};

struct export_refusal {
    uint64_t count;          /* of documents, keys or columns; 0 if there is no such obstacle */
    struct examples example; /* at most one text: an _id, or else a place */
};

/* There is one for each entry of the catalog. Only the first entry of a name is used. */
struct export_table {
    bool is_exported;
    struct span name; /* in SQL, as are all names here */
    struct span key_name;
    enum cell_type type;
    size_t first_link; /* its links lie together */
    size_t end_link;
    size_t first_unique; /* and so do its unique indexes */
    size_t end_unique;
    bool has_metadata;
    struct export_refusal refusals[OBSTACLE_COUNT];

    atomic_uint fitting_types; /* those that can hold every _id */
    atomic_bool has_zero_id;
};

/* A reference, as a column or a table. */
struct export_link {
    const struct ref_row *row;
    bool is_table;
    struct span name;
    struct span key_name; /* these two are for a table */
    struct span owner_constraint_name;
    struct span index_name;
    struct span constraint_name;
    enum cell_type type;
    size_t target; /* that of its foreign key, or EXPORT_NONE */
    bool counts_zero_id;
    _Atomic uint64_t misfits;  /* values that the column cannot hold */
    _Atomic uint64_t dangling; /* values that break the foreign key */

    size_t branch;
};

enum export_named { NAMED_TABLE, NAMED_COLUMN, NAMED_KEY };

struct export_renaming {
    enum export_named what;
    size_t collection;
    const char *path; /* NULL for the collection's own table and key */
    struct span name;
};

struct export_options {
    struct cell_style style;
    bool has_jsonb; /* only for PostgreSQL */
    struct graph_options refs;
};

/* It refers to the job's catalog and the options, which must outlive it. */
struct export_plan {
    const struct catalog *catalog;
    const struct export_options *options;
    struct graph refs;
    struct export_table *tables;
    struct export_link *links;
    size_t link_count;
    struct buffer uniques;   /* of struct unique_index */
    struct buffer renamings; /* of struct export_renaming */
    bool is_refused;

    /* These are private. */
    struct names branch_names;
    struct buffer branches;
    struct names names;
    pthread_mutex_t refusal_lock;
    struct sorter *rows;
};

/* Whether the entry's documents would become rows. MongoDB's own collections, and twins that were
 * set aside, do only if they are asked for by name. */
bool export_takes(const struct catalog *catalog, size_t entry);

/* What it takes must be of one database. The caller frees the plan, also after a failure. */
bool export_prepare(const struct job *job, const struct export_options *options,
                    struct export_plan *plan, struct failure *failure);

/* Gives the script in pieces, once. After a failure, what was given commits nothing. */
bool export_write(struct export_plan *plan, void (*write)(struct span text),
                  struct failure *failure);

void export_free(struct export_plan *plan);

static inline size_t export_unique_count(const struct export_plan *plan)
{
    return BUFFER_COUNT(plan->uniques, struct unique_index);
}

static inline struct unique_index *export_unique_at(const struct export_plan *plan, size_t number)
{
    return &BUFFER_ITEMS(plan->uniques, struct unique_index)[number];
}

static inline size_t export_max_columns(enum dialect dialect)
{
    return dialect == DIALECT_POSTGRESQL ? 1600 : 2000;
}

#endif
