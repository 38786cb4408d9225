/* Changes a database by an edit, which says what becomes of each document. The engine knows no
 * command. It finds the references, runs the edit, and refuses a result that is not safe.
 *
 *     change_plan_start    finds the references, and lets the edit prepare
 *     change_check         edits every document, writes none, and counts or refuses (check.h)
 *     change_write         the same, and writes the result as a new dump (write.h)
 *     change_apply         changes a live source through a journal, and change_undo takes that back
 *                          (in_place.h)
 *
 * An edit works through editor.h. Collections go by their numbers in the catalog, and those of one
 * name by the first. */
#ifndef CHANGE_PLAN_H
#define CHANGE_PLAN_H

#include "exec/examples.h"
#include "graph/links.h"

struct change_options;
struct change_plan;
struct editor;
struct journal;

/* All but `command` and `on_document` may be zero. */
struct edit {
    const char *command;
    bool copies_some;     /* it drops most documents, so reports tell of those that stay */
    bool deletes_targets; /* so a reference in the wrong type must not lose its target either */
    bool seeks_dangling;  /* so the graph keeps a filter of those keys */
    bool skims; /* it needs only a document's _id and links, until it calls editor_outline_all */

    /* Appends the edit's own options, in a text that is the same whenever they are. Journals store
     * it, so its form must not change. */
    bool (*describe)(struct buffer *out, const struct change_options *options,
                     const struct catalog *catalog, struct failure *failure);

    /* Sets the plan's `state`, and the members that are marked as the edit's. It may scan. */
    bool (*prepare)(struct change_plan *plan, struct failure *failure);
    void (*free_state)(void *state);

    /* Is called on several threads at once, and in several scans, so it must only use the editor.
     * It never meets a document of an internal collection. */
    bool (*on_document)(struct editor *editor, struct failure *failure);
    size_t scratch_size;
    void (*free_scratch)(void *scratch);

    /* Adds the refusals that follow from the counts of a check. */
    void (*conclude)(struct change_plan *plan);
};

struct change_options {
    const struct edit *edit;
    const void *edit_options;
    struct graph_options graph;
    /* Each is a COLLECTION.PATH that the edit changes, and that is no reference whatever
     * it holds. */
    const char *const *plain_paths;
    size_t plain_path_count;
    bool changes_form; /* the edit gives ids another form, which is `shape` */
    enum id_shape shape;
    bool bypasses_validation;
    bool bypasses_filters; /* those of views and partial indexes */
    bool is_in_place;      /* the result is not a new dump, so a server's limits apply */

    /* For a plan that finds what other writers have left since a journal's first round. */
    bool is_later_round;
    struct span first_memo;
    struct journal *journal;
};

struct change_counts {
    uint64_t changes;  /* values that are replaced, renamed or removed */
    uint64_t left;     /* values that the edit concerns, and leaves as they are */
    uint64_t deferred; /* values that it leaves for a later run */
    uint64_t deletes;  /* documents that go because of a value here */
    uint32_t types;    /* change_type_bit of each value that changes, before and after */
};

static inline uint32_t change_type_bit(bson_type_t type)
{
    return type <= BSON_TYPE_DECIMAL128 ? UINT32_C(1) << type : 0;
}

/* A collection's _id, or a path that the graph knows. */
struct change_path {
    size_t collection;
    const char *text;
    const struct ref_row *row; /* NULL for the _id */
    bool may_break;            /* the edit's: the user accepts that it matches no more */

    struct change_counts counts;
    uint64_t matched_before;
    uint64_t matched_after;
};

struct change_documents {
    uint64_t read;
    uint64_t replaced;
    uint64_t new_ids; /* those of them whose _id changes */
    uint64_t deleted;
    uint64_t joined; /* those of them that must go together with other changes */
    uint64_t moved_out;
    uint64_t bytes_before;
    uint64_t bytes_after;
};

struct change_collection {
    uint32_t first_path; /* that of its _id; it has no paths if it has no documents of its own */
    uint32_t end_path;
    bool is_internal;

    /* These five are the edit's. */
    bool may_move_out;
    bool is_left_out;         /* a new dump lacks it */
    bool is_emptied;          /* a new dump has only its metadata */
    bool is_kept;             /* the user leaves it alone, so it need not be checked in full */
    bool has_open_duplicates; /* the edit has refused for them, so indexes cannot be judged */

    struct change_documents documents;
};

enum refusal_kind {
    REFUSAL_BREAKS,   /* references that match would stop matching */
    REFUSAL_EXCLUDED, /* an excluded collection is known to refer to what changes */
    REFUSAL_UNREAD,   /* it was not read, and may hold documents */
    REFUSAL_TOO_MANY_PATHS,
    REFUSAL_DUPLICATE_ID,
    REFUSAL_ASIDE_TAKEN, /* documents that are moved out would share an _id there */
    REFUSAL_TOO_LARGE,
    REFUSAL_KEYS_COLLIDE, /* two keys of one map would become the same */
    REFUSAL_UNIQUE_INDEX,
    REFUSAL_CAPPED,
    REFUSAL_VALIDATOR,
    REFUSAL_PARTIAL_INDEX,
    REFUSAL_VIEW,            /* the collection is the view, and the path is one that it reads */
    REFUSAL_NO_TRANSACTIONS, /* a document would move on a standalone server */
    REFUSAL_OF_EDIT          /* an edit numbers its own kinds from here */
};

struct refusal {
    unsigned kind;
    size_t collection;
    const struct change_path *path; /* may be NULL */
    /* The path to name. It is NULL where the refusal is of whole documents, whose _ids are then the
     * examples, and "" for top-level names. */
    const char *text;
    const char *index; /* the name of an index, or NULL */
    uint64_t count;
    struct examples examples;
};

struct change_plan {
    const struct change_options *options;
    const struct catalog *catalog; /* as the user selected it */
    struct job job;                /* over `readable`, with the memory that is spare for one scan */
    struct graph graph;            /* of all that is read, before the change */
    struct links links;
    struct change_collection *collections;
    ARRAY(struct change_path) paths;
    ARRAY(struct refusal) refusals; /* if there is any, the plan must not be carried out */

    /* These four are the edit's. */
    void *state;
    bool has_all_fields; /* outlines have a node for every field, and not only for ids */
    struct buffer memo;  /* what the plans of later rounds need to know; the journal keeps it */
    uint64_t unfixable;  /* faults where the edit may not write. A later round must find no more. */

    struct catalog readable; /* all that can be read is selected, since it may refer to the rest */
    struct path_tree tree;
    uint32_array path_of_label;
    uint32_array path_of_row; /* for each row of the graph: its number in `paths`, or NO_PATH */
    pthread_mutex_t lock;
    struct names refusal_keys;
};

/* The sources are read several times, so none may be a pipe. The job's catalog and the options must
 * outlive the plan, which must not move. The caller frees it, also after a failure. */
bool change_plan_start(struct change_plan *plan, const struct job *job,
                       const struct change_options *options, struct failure *failure);

/* The plan may be all zeros. */
void change_plan_free(struct change_plan *plan);

/* Adds the count, and the example unless it is missing, to the refusal that is the same in all
 * else. Its texts must outlive the plan. Several threads may call this at once. */
void change_refuse(struct change_plan *plan, struct refusal refusal, struct value example);

/* The same, for values that would be left pointing at nothing. No option cures that in an excluded
 * collection, so there the kind becomes REFUSAL_EXCLUDED. */
void change_refuse_referrer(struct change_plan *plan, struct refusal refusal, struct value example);

/* Puts the refusals in an order that does not vary. None may be added afterwards. */
void change_sort_refusals(struct change_plan *plan);

struct value change_example(const struct refusal *refusal, size_t index);

/* admin, config, local, system.* and *.set_aside never change. */
bool change_is_internal(struct collection_name name);

/* Why an edit must leave a collection's documents as they are. */
enum change_barrier {
    BARRIER_NONE,
    BARRIER_INTERNAL,
    BARRIER_EXCLUDED,
    BARRIER_LEFT_OUT,
    BARRIER_TIME_SERIES,
    BARRIER_CAPPED /* only in place, on a server */
};

enum change_barrier change_barrier_of(const struct change_plan *plan,
                                      const struct catalog_entry *entry);

/* Whether the collection has documents of its own, and no barrier. */
bool change_may_write(const struct change_plan *plan, size_t collection);

static inline bool change_is_on_server(const struct change_plan *plan,
                                       const struct catalog_entry *entry)
{
    return plan->options->is_in_place && entry->source->kind == SOURCE_SERVER;
}

/* The memory for each of up to three tables that an edit keeps for the life of a plan. */
size_t change_table_memory(const struct change_plan *plan);

void change_add_documents(struct change_documents *total, const struct change_documents *more);
struct change_documents change_total_documents(const struct change_plan *plan);

/* Whether any document would change, or leave its collection. */
bool change_has_changes(const struct change_plan *plan);

/* Whether all was read and checked, apart from what the user has excluded or kept. */
bool change_is_complete(const struct change_plan *plan);

static inline struct change_collection *change_collection_of(const struct change_plan *plan,
                                                             size_t entry)
{
    return &plan->collections[catalog_at(plan->catalog, entry)->namesake];
}

static inline struct change_path *change_id_path(const struct change_plan *plan, size_t collection)
{
    return &plan->paths.items[plan->collections[collection].first_path];
}

/* Appends the path of a node, which may be OUTLINE_TOP, as the graph would write it. */
void change_append_path(struct buffer *out, const struct outline *outline, uint32_t node);

/* The label of a path, which is added to the plan's tree if it is new. It is for `prepare`. */
uint32_t change_give_label(struct change_plan *plan, size_t collection, const char *text);

/* The number of the path that a label of the plan's tree stands for, or NO_PATH. */
static inline uint32_t change_path_at(const struct change_plan *plan, uint32_t label)
{
    return label == NO_PATH ? NO_PATH : plan->path_of_label.items[label];
}

static inline bool change_is_reference(const struct change_path *path)
{
    return path->row && path->row->kind == REF_REFERENCE;
}

/* How many documents would no longer be there under their _id. */
static inline uint64_t change_lost_ids(const struct change_documents *documents)
{
    return documents->new_ids + documents->deleted + documents->moved_out;
}

#endif
