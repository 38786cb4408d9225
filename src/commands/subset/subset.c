#include "commands/subset/subset.h"

#include "base/utf8.h"
#include "change/editor.h"
#include "commands/subset/reach.h"
#include "database/live.h"
#include "exec/big_array.h"

/* A document of the subset goes by the hash of its bytes. */
struct subset_member {
    uint64_t hash;
    uint32_t collection; /* plus one, so that an empty slot is all zeros */
    uint32_t blamed;     /* the path that led beyond the selection to it, or NO_PATH */
};

struct subset {
    struct change_plan *plan;
    struct subset_path *paths;
    bool *is_exact; /* for each collection: it is selected by _id or filter */
    bool *has_omissions;
    struct big_array members; /* as they are found, and then as a hash table */
    struct bloom keys;        /* it spares most others a look there */
    size_t slot_mask;
};

static const struct subset_options *options_of(const struct change_plan *plan)
{
    return plan->options->edit_options;
}

const struct subset_path *subset_path_of(const struct change_plan *plan,
                                         const struct change_path *path)
{
    return &((const struct subset *)plan->state)->paths[path - plan->paths.items];
}

/* ---- Paths */

/* Gives NULL on failure. */
static const struct change_path *find_path(const struct change_plan *plan, const char *text,
                                           struct failure *failure)
{
    struct span rest = span_of(text);
    size_t collection;
    if (!catalog_take_name(plan->catalog, &rest, &collection, failure))
        return NULL;
    FOR_EACH (path, &plan->paths) {
        if (path->collection == collection && span_is(rest, path->text))
            return path;
    }
    failure_set(failure, FAILURE_REQUEST, "there is no reference at '%s'",
                utf8_excerpt(span_of(text)).text);
    return NULL;
}

static void stop_at(struct subset *subset, const struct change_path *stop, bool also_within)
{
    FOR_EACH (path, &subset->plan->paths) {
        bool is_there = also_within ? path_lies_within(span_of(path->text), span_of(stop->text))
                                    : strcmp(path->text, stop->text) == 0;
        if (path->collection == stop->collection && is_there)
            subset->paths[path - subset->plan->paths.items].is_stopped = path->may_break = true;
    }
}

static bool read_paths(struct subset *subset, struct failure *failure)
{
    const struct change_plan *plan = subset->plan;
    FOR_EACH (text, &options_of(plan)->stops) {
        const struct change_path *path = find_path(plan, *text, failure);
        if (!path)
            return false;
        if (path->row && !change_is_reference(path))
            return failure_request(failure, "there is no reference at '%s'",
                                   utf8_excerpt(span_of(*text)).text);
        stop_at(subset, path, false);
    }
    FOR_EACH (text, &options_of(plan)->omissions) {
        const struct change_path *path = find_path(plan, *text, failure);
        if (!path)
            return false;
        if (path_lies_within(span_of(path->text), SPAN("_id")) ||
            span_ends_with(span_of(path->text), PATH_KEY))
            return failure_request(failure,
                                   "'%s' cannot be left out, since it names its document or entry",
                                   utf8_excerpt(span_of(*text)).text);
        stop_at(subset, path, true);
        subset->paths[path - plan->paths.items].is_omitted =
            subset->has_omissions[path->collection] = true;
    }
    return true;
}

/* ---- Collections */

/* A dump holds a time series as buckets, which cannot be cut. */
static void settle_collections(struct subset *subset, const struct chooser *chooser,
                               struct reach_collection *collections)
{
    struct change_plan *plan = subset->plan;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        struct change_collection *own = &plan->collections[i];
        struct span name = span_of(entry->collection->name.name);
        bool is_private = own->is_internal || span_starts_with(name, "$admin.");
        own->is_left_out = is_private && !span_is(name, "system.js");
        own->is_emptied =
            entry->collection->is_buckets || entry->collection->kind == COLLECTION_TIME_SERIES;
        own->is_kept = own->is_emptied;
        collections[i].is_closed =
            is_private || own->is_emptied ||
            (entry->is_excluded && catalog_at(&plan->readable, i)->is_selected);
        collections[i].stops_at_id =
            own->first_path < own->end_path && subset->paths[own->first_path].is_stopped;
    }
    for (size_t i = 0; i < chooser->choices->count; i++) {
        collections[chooser->collections[i]].has_choice = true;
        subset->is_exact[chooser->collections[i]] |=
            chooser->choices->items[i].kind != CHOICE_SHARE;
    }
}

/* What the user has excluded is missed on purpose. */
static void settle_rows(struct subset *subset, bool *followed)
{
    struct change_plan *plan = subset->plan;
    FOR_EACH (path, &plan->paths) {
        if (!path->row)
            continue;
        size_t row = (size_t)(path->row - plan->graph.rows.items);
        followed[row] = !subset_path_of(plan, path)->is_stopped;
        FOR_EACH (target, &path->row->targets)
            path->may_break |= catalog_at(plan->catalog, *target)->is_excluded;
    }
}

/* ---- Members */

static bool add_member(void *context, const struct edge_document *document, uint32_t reason,
                       struct failure *failure)
{
    struct subset *subset = context;
    bool is_of_row = reason >= REASON_FIRST_ROW;
    bool is_up = is_of_row ? (reason - REASON_FIRST_ROW) % 2 == 1 : reason == REASON_OWNS_ID;
    uint32_t path = is_of_row ? subset->plan->path_of_row.items[(reason - REASON_FIRST_ROW) / 2]
                              : subset->plan->collections[document->collection].first_path;
    if (reason == REASON_SELECTED)
        subset->paths[path].selected++;
    else if (is_up)
        subset->paths[path].up++;
    else
        subset->paths[path].down++;
    bool is_beyond =
        is_up && subset->is_exact[document->collection] && !options_of(subset->plan)->is_forced;
    struct subset_member member = {document->hash, document->collection + 1,
                                   is_beyond ? path : NO_PATH};
    return big_array_add(&subset->members, &member, sizeof member, failure);
}

/* The member's slot, or the empty one that it would take. */
static struct subset_member *find_slot(const struct subset *subset, struct subset_member member)
{
    struct subset_member *slots = subset->members.items;
    size_t at = member.hash & subset->slot_mask;
    while (slots[at].collection &&
           (slots[at].hash != member.hash || slots[at].collection != member.collection))
        at = (at + 1) & subset->slot_mask;
    return &slots[at];
}

static bool index_members(struct subset *subset, struct failure *failure)
{
    struct big_array found = subset->members;
    size_t count = found.length / sizeof(struct subset_member);
    while (subset->slot_mask < 2 * count)
        subset->slot_mask = 2 * subset->slot_mask + 1;
    big_array_start(&subset->members, 2 * change_table_memory(subset->plan));
    bool ok = big_array_add(&subset->members, NULL,
                            (subset->slot_mask + 1) * sizeof(struct subset_member), failure);
    const struct subset_member *members = found.items;
    for (size_t i = 0; ok && i < count; i++)
        *find_slot(subset, members[i]) = members[i];
    big_array_free(&found);
    return ok;
}

static bool find_members(struct subset *subset, const struct chooser *chooser,
                         struct failure *failure)
{
    struct change_plan *plan = subset->plan;
    struct reach_collection *collections =
        xcalloc(catalog_count(plan->catalog), sizeof *collections);
    bool *followed = xcalloc(plan->graph.rows.count, sizeof *followed);
    settle_collections(subset, chooser, collections);
    settle_rows(subset, followed);
    struct reach_spec spec = {&plan->links, followed, collections, chooser, add_member, subset};
    bool ok = reach_documents(&plan->job, &spec, &subset->keys, failure) &&
              index_members(subset, failure);
    free(followed);
    free(collections);
    return ok;
}

/* ---- The edit */

static bool prepare(struct change_plan *plan, struct failure *failure)
{
    size_t count = catalog_count(plan->catalog);
    struct subset *subset = plan->state = xmalloc(sizeof *subset);
    *subset = (struct subset){
        .plan = plan,
        .paths = xcalloc(plan->paths.count, sizeof *subset->paths),
        .is_exact = xcalloc(count, sizeof *subset->is_exact),
        .has_omissions = xcalloc(count, sizeof *subset->has_omissions),
    };
    big_array_start(&subset->members, change_table_memory(plan));
    struct chooser chooser;
    bool ok = chooser_start(&chooser, &options_of(plan)->choices, plan->catalog,
                            plan->job.workspace.threads, failure) &&
              read_paths(subset, failure) && find_members(subset, &chooser, failure);
    chooser_free(&chooser);
    return ok;
}

static void free_state(void *state)
{
    struct subset *subset = state;
    big_array_free(&subset->members);
    bloom_free(&subset->keys);
    free(subset->paths);
    free(subset->is_exact);
    free(subset->has_omissions);
    free(subset);
}

static bool omit_fields(const struct subset *subset, struct editor *editor, struct failure *failure)
{
    if (!editor_outline_all(editor, failure))
        return false;
    const struct outline *outline = &editor->task->outline;
    for (uint32_t i = 0; i < outline_count(outline);) {
        const struct node *node = outline_at(outline, i);
        uint32_t path = change_path_at(editor->plan, node->path);
        bool is_omitted = path != NO_PATH && subset->paths[path].is_omitted;
        if (is_omitted)
            editor_change(editor,
                          &(struct value_change){path, i, .before = outline_value(outline, node),
                                                 .after = MISSING_VALUE});
        i = is_omitted ? node->after : outline_next(outline, i);
    }
    return true;
}

/* NULL if the document is not in the subset. */
static const struct subset_member *find_member(const struct subset *subset,
                                               const struct editor *editor)
{
    struct value id = editor->task->outline.id;
    if (id.type == BSON_TYPE_OID &&
        subset->plan->links.schema.collections[editor->collection].takes_part) {
        struct join_key key = fingerprint_of_id(id.bytes.data, SPELLED_NATIVELY).key;
        if (!bloom_may_have(&subset->keys, &key))
            return NULL;
    }
    struct subset_member sought = {atomic_hash(editor->task->document.bson),
                                   .collection = (uint32_t)editor->collection + 1};
    const struct subset_member *member = find_slot(subset, sought);
    return member->collection ? member : NULL;
}

static bool edit_document(struct editor *editor, struct failure *failure)
{
    const struct subset *subset = editor->plan->state;
    const struct subset_member *member = find_member(subset, editor);
    if (!member) {
        editor_drop(editor, EDIT_DELETE, 0);
        return true;
    }
    if (member->blamed != NO_PATH) {
        const struct change_path *path = &editor->plan->paths.items[member->blamed];
        editor_refuse(editor,
                      (struct refusal){REFUSAL_BEYOND_SELECTION, path->collection, path, path->text,
                                       .count = 1},
                      editor->task->outline.id);
    }
    return !subset->has_omissions[editor->collection] || omit_fields(subset, editor, failure);
}

const struct edit subset_edit = {
    .command = "subset",
    .deletes_targets = true,
    .skims = true,
    .copies_some = true,
    .prepare = prepare,
    .free_state = free_state,
    .on_document = edit_document,
};
