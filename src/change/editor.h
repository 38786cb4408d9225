/* What an edit says about one document, and the scan that asks it. A document stays as it is unless
 * the edit calls one of the functions here. */
#ifndef CHANGE_EDITOR_H
#define CHANGE_EDITOR_H

#include "change/plan.h"
#include "database/live.h"
#include "document/splice.h"
#include "graph/check.h"

enum edit_action {
    EDIT_KEEP,
    EDIT_REPLACE,
    EDIT_DELETE,
    EDIT_MOVE_OUT /* it goes, as it is, to NAME.set_aside */
};

/* One value that changes. A key is given as a string, and what is removed is missing afterwards. */
struct value_change {
    uint32_t path; /* its number in the plan, or NO_PATH */
    uint32_t node;
    bool is_key;
    struct value before;
    struct value after;
};

/* In place, the document changes only while this holds of another. */
struct edit_guard {
    size_t collection;
    size_t id_offset; /* of the guard's document, in the editor's `guard_ids` */
    enum guard_kind kind;
    uint64_t hash;
};

/* Each worker has one. */
struct editor {
    struct change_plan *plan; /* which others are reading too */
    struct task *task;        /* its outline is labelled by the plan's tree */
    size_t collection;
    void *scratch;            /* the edit's own, which starts as zeros */
    struct link_reader links; /* filled by editor_read_links */

    /* The outcome, which lasts until the next document. */
    enum edit_action action;
    struct span result; /* the document itself, unless it is replaced */
    bool has_new_keys;
    bool is_stale;
    uint32_t depth;
    uint32_t blamed_path; /* or NO_PATH */
    struct value group_id;
    size_t group_size;
    ARRAY(struct edit_guard) guards;
    struct buffer guard_ids;

    /* These are private. */
    const struct edit_scan *scan;
    struct change_counts *counts; /* for each path, in a check */
    struct buffer out;
    struct splice splice;
};

/* Call it at most once for a document. */
static inline bool editor_read_links(struct editor *editor, struct failure *failure)
{
    return link_reader_read(&editor->links, &editor->plan->links, editor->task, failure);
}

/* ---- Values, which must come in the order that splice.h asks for */

/* Gives the outline a node for every field. Call it before the first change, since that renumbers
 * the nodes. */
bool editor_outline_all(struct editor *editor, struct failure *failure);

/* Validators, indexes and views are judged by the plan's paths. So to remove a whole element, give
 * the path of the reference within it. */
void editor_change(struct editor *editor, const struct value_change *change);

/* Counts a value that the edit concerns, and leaves as it is. */
static inline void editor_leave(struct editor *editor, uint32_t path)
{
    if (editor->counts && path != NO_PATH)
        editor->counts[path].left++;
}

/* The same, for one that a later run may change. */
static inline void editor_defer(struct editor *editor, uint32_t path)
{
    if (editor->counts)
        editor->counts[path].deferred++;
}

/* ---- The whole document */

/* The action is EDIT_DELETE or EDIT_MOVE_OUT, and no value may have changed. In place, documents go
 * after all replacements, and the deepest first. So a referrer needs a greater depth than its
 * target. */
void editor_drop(struct editor *editor, enum edit_action action, uint32_t depth);

/* After that: names the path whose value is the reason. */
void editor_blame(struct editor *editor, uint32_t path);

/* In place, the `size` documents of the collection that name this _id change together or not at
 * all. Just one of them must stay, and it must have that _id afterwards. The _id must last until
 * the next document. */
void editor_join(struct editor *editor, struct value id, size_t size);

/* Adds a guard to a document that joins no others. */
void editor_guard(struct editor *editor, size_t collection, struct value id, bool must_exist);

/* The same, for a key that no document may have in any of its usual forms. A key that no filter can
 * seek gets no guard. */
void editor_guard_absent_key(struct editor *editor, size_t collection, const char *path,
                             struct value key);

/* The same, for a document that must still have the bytes of which this is the atomic_hash. */
void editor_guard_unchanged(struct editor *editor, size_t collection, struct value id,
                            uint64_t hash);

/* The document is no longer as the edit prepared for it. In place it is left to a later round, and
 * a new dump fails. */
void editor_give_up(struct editor *editor);

/* As change_refuse, but it counts only in a check. */
void editor_refuse(const struct editor *editor, struct refusal refusal, struct value example);

/* ---- Scanning */

typedef bool edit_handler(void *context, void *state, struct editor *editor,
                          struct failure *failure);

/* The members that a scan_spec has too mean the same. */
struct edit_scan {
    const bool *wanted;
    bool is_one_series;
    bool takes_raw;
    bool skims; /* if the edit does */
    /* Unless it is NULL, the plan's paths get their counts, and the edit may refuse. */
    struct graph_check *check;
    void (*on_value)(void *context, const struct editor *editor, const struct value_change *change);
    edit_handler *on_document; /* after the edit */
    edit_handler *on_batch;
    size_t state_size;
    void (*finish)(void *context, void *state);
    void *context;
};

/* Runs the plan's edit over the documents of the job, which reads the plan's `readable`. */
bool edit_documents(struct change_plan *plan, const struct job *job, const struct edit_scan *scan,
                    struct failure *failure);

/* The _id that the document has afterwards, or MISSING_VALUE. */
struct value editor_new_id(const struct editor *editor);

#endif
