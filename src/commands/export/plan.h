/* The tables that a database becomes. Each step of an export fills in more of them. */
#ifndef COMMANDS_EXPORT_PLAN_H
#define COMMANDS_EXPORT_PLAN_H

#include "commands/export/cell.h"
#include "exec/sorter.h"
#include "exec/spool.h"
#include "graph/graph.h"

#include <pthread.h>
#include <stdatomic.h>

/* Rows are held under the number of their SQL table, in this many bytes. A collection's table has
 * the collection's number, and those of references follow. */
#define EXPORT_NUMBER_SIZE 4

struct held_rows {
    struct spool_room room;
    size_t length;
};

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

/* What the survey finds in the values of a key. */
struct key_facts {
    atomic_uint fitting_types; /* those that can hold every value */
    atomic_bool has_zero_id;
};

struct path_facts {
    bool is_key;             /* other than an _id */
    atomic_bool is_repeated; /* it holds an array, or a document has it twice */
    struct key_facts keys;
    size_t reference; /* its number plus one, or 0 */
};

/* Why a reference has no foreign key. */
enum foreign_key_gap {
    KEY_GAP_NONE,
    KEY_GAP_TARGETS, /* it has several, or none that is exported */
    KEY_GAP_RULE,
    KEY_GAP_ARRAY,
    KEY_GAP_REPEATS,
    KEY_GAP_FORM,
    KEY_GAP_OTHERS
};

/* There is one for each entry of the catalog. Only the first entry of a name is used. */
struct export_table {
    bool is_exported;
    struct span name; /* in SQL, as are all names here */
    struct span key_name;
    enum cell_type type;
    struct {
        struct export_reference *items;
        size_t count;
    } references; /* a stretch of the plan's */
    size_t first_unique;
    size_t end_unique;
    bool has_metadata;
    struct export_refusal refusals[OBSTACLE_COUNT];
    struct key_facts ids;
};

/* A reference, as a column or a table; or the column of a key that references point at; or both. */
struct export_reference {
    const struct ref_row *row; /* NULL if it is only a key */
    size_t collection;
    const char *text; /* of its path */
    uint32_t path;    /* in the plan's tree */
    bool is_table;
    bool is_key;
    atomic_bool has_repeats; /* as a key */
    struct span name;
    struct span key_name; /* these two are for a table */
    struct span owner_constraint_name;
    struct span index_name;
    struct span constraint_name;
    enum cell_type type;
    enum foreign_key_gap gap;
    size_t target;                                /* the table of its foreign key */
    const struct export_reference *target_column; /* NULL for the _id */
    bool counts_zero_id;
    _Atomic uint64_t misfits;  /* values that the column cannot hold */
    _Atomic uint64_t dangling; /* values that break the foreign key */
};

/* Why an index is not carried over. Its definition shows the first four, and the data the rest. */
enum unique_gap {
    GAP_COLLATION,
    GAP_KIND,
    GAP_FIELD_NAME,
    GAP_FILTER,
    GAP_ARRAY,
    GAP_VALUE,
    GAP_JSONB,
    GAP_LONG_KEY,
    GAP_DUPLICATE
};

#define GAPS_OF_DEFINITION ((1U << GAP_ARRAY) - 1)

struct unique_field {
    struct span path;
    const struct export_reference *column; /* or NULL, if only the document has the field */
};

enum unique_test { TEST_EXISTS, TEST_IS_STRING, TEST_IS_OBJECTID, TEST_EQUALS };

struct unique_condition {
    struct span path;
    enum unique_test test;
    struct value operand; /* for TEST_EQUALS: null, a boolean, an integer or a plain string */
};

/* Its paths and operands point into the metadata, and hold nothing that JSON escapes. */
struct export_unique_index {
    size_t collection;
    struct span name;
    struct span sql_name;
    ARRAY(struct unique_field) fields;
    ARRAY(struct unique_condition) conditions; /* they must all hold */
    bool is_sparse;
    atomic_uint gaps; /* a set of enum unique_gap */
};

static inline void unique_add_gap(struct export_unique_index *index, enum unique_gap gap)
{
    if (!(index->gaps & 1U << gap))
        index->gaps |= 1U << gap;
}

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
    ARRAY(struct export_table) tables;
    ARRAY(struct export_reference) references;
    ARRAY(struct export_unique_index) uniques;
    ARRAY(struct export_renaming) renamings;
    bool is_refused;

    struct path_tree paths; /* those of the references and their keys */
    ARRAY(struct path_facts) path_facts;
    struct names names;
    pthread_mutex_t refusal_lock;
    struct spool texts;  /* of the rows */
    struct sorter *rows; /* a struct held_rows for each batch, by table and then in order */
};

/* Whether the entry's documents would become rows. MongoDB's own collections, and twins that were
 * set aside, do only if they are asked for by name. */
bool export_takes(const struct catalog *catalog, size_t entry);

/* Counts an obstacle. Of the examples, the one that ranks first is kept. Threads may call this at
 * once. */
void export_refuse(struct export_plan *plan, size_t collection, enum export_obstacle obstacle,
                   struct span rank, const char *example);

/* The same, with an _id as the example. */
void export_refuse_id(struct export_plan *plan, size_t collection, enum export_obstacle obstacle,
                      struct value id);

static inline bool export_has_row(const struct export_plan *plan, const struct ref_row *row)
{
    return row->kind == REF_REFERENCE && plan->tables.items[row->collection].is_exported;
}

/* NULL if the path has none. */
static inline struct export_reference *export_reference_at(const struct export_plan *plan,
                                                           uint32_t path)
{
    size_t number = path == NO_PATH ? 0 : plan->path_facts.items[path].reference;
    return number > 0 ? &plan->references.items[number - 1] : NULL;
}

static inline bool export_is_for_postgresql(const struct export_plan *plan)
{
    return plan->options->style.dialect == DIALECT_POSTGRESQL;
}

static inline size_t export_max_columns(enum dialect dialect)
{
    return dialect == DIALECT_POSTGRESQL ? 1600 : 2000;
}

#endif
