#include "commands/export/references.h"

static bool is_id(const struct target_key *key)
{
    return strcmp(key->path, "_id") == 0;
}

/* To give a path again only finds it. */
static uint32_t give_path(struct export_plan *plan, size_t collection, const char *text)
{
    uint32_t path = path_tree_give(&plan->paths, collection, span_of(text));
    path_tree_widen(&plan->paths, path);
    array_pad(&plan->path_facts, path_tree_count(&plan->paths));
    return path;
}

static struct path_facts *facts_of(struct export_plan *plan, size_t collection, const char *text)
{
    uint32_t path = give_path(plan, collection, text);
    return &plan->path_facts.items[path];
}

void references_give_paths(struct export_plan *plan)
{
    array_pad(&plan->path_facts, path_tree_count(&plan->paths));
    FOR_EACH (row, &plan->refs.rows) {
        if (!export_has_row(plan, row))
            continue;
        give_path(plan, row->collection, row->path);
        FOR_EACH (key, &row->keys) {
            if (!is_id(key))
                facts_of(plan, key->collection, key->path)->is_key = true;
        }
    }
}

/* Whether a document may have several values there. */
static bool is_repeated(const struct export_plan *plan, uint32_t path)
{
    for (; path != NO_PATH; path = path_tree_at(&plan->paths, path)->parent) {
        if (path_tree_at(&plan->paths, path)->part != PART_NAME ||
            plan->path_facts.items[path].is_repeated)
            return true;
    }
    return false;
}

/* ---- The list */

static enum foreign_key_gap find_gap(struct export_plan *plan, const struct ref_row *row)
{
    if (row->keys.count != 1 || !plan->tables.items[row->keys.items->collection].is_exported)
        return KEY_GAP_TARGETS;
    FOR_EACH (rule, &row->rules) {
        if ((*rule)->absent.count > 0)
            return KEY_GAP_TARGETS;
        if ((*rule)->when.length > 0 || (*rule)->prefix || (*rule)->on_delete == ON_DELETE_KEEP)
            return KEY_GAP_RULE;
    }
    const struct target_key *key = row->keys.items;
    return !is_id(key) && is_repeated(plan, give_path(plan, key->collection, key->path))
               ? KEY_GAP_ARRAY
               : KEY_GAP_NONE;
}

static struct export_reference reference_of(struct export_plan *plan, const struct ref_row *row)
{
    struct export_reference reference = {
        .row = row,
        .collection = row->collection,
        .text = row->path,
        .path = give_path(plan, row->collection, row->path),
        .gap = find_gap(plan, row),
    };
    reference.is_table = is_repeated(plan, reference.path);
    unsigned types = CELL_ALL_TYPES;
    FOR_EACH (key, &row->keys) {
        const struct key_facts *facts = is_id(key)
                                            ? &plan->tables.items[key->collection].ids
                                            : &facts_of(plan, key->collection, key->path)->keys;
        types &= facts->fitting_types;
        reference.counts_zero_id |= facts->has_zero_id;
    }
    reference.type = cell_narrowest(types);
    FOR_EACH (rule, &row->rules)
        reference.type = (*rule)->prefix ? CELL_STRING : reference.type;
    return reference;
}

static void add_reference(struct export_plan *plan, struct export_reference reference)
{
    array_push(&plan->references, reference);
    plan->path_facts.items[reference.path].reference = plan->references.count;
}

/* A key that is itself a reference has its column already. */
static void add_key_column(struct export_plan *plan, const struct target_key *key)
{
    uint32_t path = give_path(plan, key->collection, key->path);
    const struct path_facts *facts = &plan->path_facts.items[path];
    if (facts->reference == 0)
        add_reference(plan,
                      (struct export_reference){.collection = key->collection,
                                                .text = key->path,
                                                .path = path,
                                                .type = cell_narrowest(facts->keys.fitting_types),
                                                .gap = KEY_GAP_TARGETS,
                                                .counts_zero_id = true});
    plan->references.items[facts->reference - 1].is_key = true;
}

static int compare_references(const void *left, const void *right)
{
    const struct export_reference *a = left;
    const struct export_reference *b = right;
    return a->collection != b->collection ? COMPARE(a->collection, b->collection)
                                          : strcmp(a->text, b->text);
}

void references_list(struct export_plan *plan)
{
    FOR_EACH (row, &plan->refs.rows) {
        if (export_has_row(plan, row))
            add_reference(plan, reference_of(plan, row));
    }
    for (size_t i = 0, count = plan->references.count; i < count; i++) {
        const struct export_reference *reference = &plan->references.items[i];
        if (reference->gap == KEY_GAP_NONE && !is_id(reference->row->keys.items))
            add_key_column(plan, reference->row->keys.items);
    }
    array_sort(&plan->references, compare_references);
    FOR_EACH (reference, &plan->references) {
        struct export_table *table = &plan->tables.items[reference->collection];
        if (table->references.count++ == 0)
            table->references.items = reference;
        plan->path_facts.items[reference->path].reference =
            (size_t)(reference - plan->references.items) + 1;
    }
    FOR_EACH (reference, &plan->references) {
        if (reference->gap != KEY_GAP_NONE)
            continue;
        const struct target_key *key = reference->row->keys.items;
        reference->target = key->collection;
        if (!is_id(key))
            reference->target_column =
                export_reference_at(plan, give_path(plan, key->collection, key->path));
        if (reference->target_column && reference->target_column->type != reference->type)
            reference->gap = KEY_GAP_FORM;
    }
}

void references_settle(struct export_plan *plan)
{
    FOR_EACH (reference, &plan->references) {
        if (reference->gap != KEY_GAP_NONE)
            continue;
        const uint64_t *counts = reference->row->counts;
        uint64_t unmatched = counts[REF_WRONG_TYPE] + counts[REF_DANGLING] + counts[REF_MALFORMED] +
                             counts[REF_OTHER];
        if (reference->target_column && reference->target_column->has_repeats)
            reference->gap = KEY_GAP_REPEATS;
        else if (counts[REF_MATCHED] > 0 &&
                 reference->dangling + reference->misfits >= unmatched + counts[REF_MATCHED])
            reference->gap = KEY_GAP_FORM; /* as with Parse's Class$id */
        else if (reference->dangling > unmatched - counts[REF_OTHER])
            reference->gap = KEY_GAP_OTHERS;
    }
}
