#include "commands/merge/merge.h"

#include "change/editor.h"
#include "change/journal_codec.h"
#include "document/builder.h"
#include "document/key.h"
#include "document/key_forms.h"

#include <inttypes.h>

/* A value that leads to an OLD. */
struct merge_hit {
    uint32_t path;
    uint32_t field;
    bool is_name;
    uint32_t text_start;
    bool is_text; /* it must stay a text */
    struct value target_before;
    struct value target_after;
};

struct merge_scratch {
    ARRAY(struct merge_hit) hits;
    struct names elements; /* the values of arrays, each within its array's node */
    size_array origins;    /* for each of those: the element that it stems from */
    struct buffer name;
    struct buffer text;
    struct buffer value;
    struct buffer key;
};

/* ---- Spelling the new key as the old one was */

static bool append_as_text(struct buffer *out, struct value key)
{
    struct key_forms forms;
    key_forms_find(&forms, key);
    struct value text = key.type == BSON_TYPE_UTF8 ? key : forms.text;
    if (text.type)
        buffer_add_span(out, value_text(text));
    return text.type != TYPE_MISSING;
}

/* A number keeps its type where that holds the new one. */
static struct value as_number_like(struct buffer *room, struct value key, bson_type_t type)
{
    int64_t number = value_integer(key);
    bool is_small = number == (int32_t)number;
    uint64_t bits = (uint64_t)number;
    if (type == BSON_TYPE_DOUBLE && is_small)
        memcpy(&bits, &(double){(double)number}, sizeof bits);
    else if (type != BSON_TYPE_INT64 && (type != BSON_TYPE_INT32 || !is_small))
        return key;
    bits = BSON_UINT64_TO_LE(bits);
    buffer_add(room, &bits, type == BSON_TYPE_INT32 ? sizeof(int32_t) : sizeof bits);
    return (struct value){type, buffer_span(room)};
}

/* It lasts until the next call, and is missing if the new key cannot be written in this place. */
static struct value respell(struct merge_scratch *scratch, const struct merge_hit *hit,
                            struct value before)
{
    struct value key = hit->target_after;
    scratch->value.length = scratch->text.length = 0;
    if (before.type != BSON_TYPE_UTF8)
        return value_is_integer(key) ? as_number_like(&scratch->value, key, before.type) : key;
    if (!hit->is_text && hit->target_before.type == BSON_TYPE_UTF8)
        return key;
    buffer_add(&scratch->text, value_text(before).data, hit->text_start);
    if (!append_as_text(&scratch->text, key))
        return hit->is_text ? MISSING_VALUE : key;
    if (hit->is_name && span_has(buffer_span(&scratch->text), '\0'))
        return MISSING_VALUE;
    build_string(&scratch->value, buffer_span(&scratch->text));
    return (struct value){BSON_TYPE_UTF8, buffer_span(&scratch->value)};
}

/* ---- Repeats in arrays */

static size_t add_element(struct merge_scratch *scratch, uint32_t array, struct value value)
{
    scratch->key.length = 0;
    key_append(&scratch->key, value);
    size_t number = names_add(&scratch->elements, array, buffer_span(&scratch->key));
    if (number == scratch->origins.count)
        array_push(&scratch->origins, NO_NAME);
    return number;
}

/* Values that were repeats before the merge stay so. */
static bool makes_repeat(struct merge_scratch *scratch, const struct outline *outline,
                         const struct value_change *change)
{
    uint32_t array = outline_at(outline, change->node)->parent;
    if (names_find(&scratch->elements, array, SPAN("")) == NO_NAME) {
        names_add(&scratch->elements, array, SPAN(""));
        array_push(&scratch->origins, NO_NAME);
        struct cursor item;
        cursor_start(&item, outline_value(outline, outline_at(outline, array)).bytes);
        while (cursor_next(&item)) {
            size_t own = add_element(scratch, array, item.value);
            scratch->origins.items[own] = own;
        }
    }
    size_t origin = add_element(scratch, array, change->before);
    size_t result = add_element(scratch, array, change->after);
    if (scratch->origins.items[result] == NO_NAME)
        scratch->origins.items[result] = origin;
    return scratch->origins.items[result] != origin;
}

/* ---- One document */

static bool is_in_shard_key(const struct change_plan *plan, const struct change_path *path)
{
    const struct catalog_entry *entry = catalog_at(plan->catalog, path->collection);
    if (!change_is_on_server(plan, entry) || entry->collection->shard_key.length == 0)
        return false;
    struct cursor field;
    for (cursor_start(&field, entry->collection->shard_key); cursor_next(&field);) {
        if (path_lies_within(span_of(path->text), field.name))
            return true;
    }
    return false;
}

/* Refuses if it may not. With NO_PATH it asks whether the document may go. */
static bool may_change(struct editor *editor, uint32_t number)
{
    const struct change_plan *plan = editor->plan;
    const struct change_path *path = number == NO_PATH ? NULL : &plan->paths.items[number];
    if (change_may_write(plan, editor->collection) && !(path && is_in_shard_key(plan, path)))
        return true;
    editor_refuse(editor,
                  (struct refusal){REFUSAL_CANNOT_CHANGE, editor->collection, path,
                                   path ? path->text : NULL, .count = 1},
                  editor->task->outline.id);
    return false;
}

static void change_values(struct editor *editor, struct merge_scratch *scratch)
{
    const struct outline *outline = &editor->task->outline;
    uint32_t first_free = 0;
    names_free(&scratch->elements);
    scratch->elements = (struct names){0};
    scratch->origins.count = 0;
    FOR_EACH (hit, &scratch->hits) {
        if (!may_change(editor, hit->path))
            continue;
        struct value_change change = {hit->path, outline_find(outline, hit->field),
                                      .is_key = hit->is_name};
        const struct node *node = outline_at(outline, change.node);
        if (change.node < first_free)
            continue;
        change.before = outline_value(outline, node);
        if (hit->is_name) {
            scratch->name.length = 0;
            build_string(&scratch->name, outline_name(outline, node));
            change.before = (struct value){BSON_TYPE_UTF8, buffer_span(&scratch->name)};
        }
        change.after = respell(scratch, hit, change.before);
        if (!change.after.type || value_identical(change.before, change.after))
            continue;
        if (node->is_element && makes_repeat(scratch, outline, &change))
            change.after = MISSING_VALUE;
        editor_change(editor, &change);
        first_free = hit->is_name ? change.node : node->after;
    }
}

static int compare_hits(const void *left, const void *right)
{
    const struct merge_hit *a = left;
    const struct merge_hit *b = right;
    return a->field != b->field ? COMPARE(a->field, b->field) : COMPARE(b->is_name, a->is_name);
}

static uint32_t field_of_id(const struct outline *outline)
{
    return (uint32_t)(outline->id.bytes.data - outline->document.data) - (uint32_t)sizeof "_id" - 1;
}

static void find_hits(struct editor *editor, struct merge_scratch *scratch, bool takes_new_id)
{
    const struct merge_state *state = editor->plan->state;
    const struct outline *outline = &editor->task->outline;
    FOR_EACH (link, &editor->links.values) {
        bool is_shared;
        const struct merge_successor *successor = merge_successor_of(state, link, &is_shared);
        if (!successor || (takes_new_id && link->field == field_of_id(outline)))
            continue;
        uint32_t path = editor->plan->path_of_row.items[link->row];
        if (value_identical(successor->before, successor->after) || path == NO_PATH)
            continue;
        if (is_shared || !successor->after.type) {
            editor_leave(editor, path);
            continue;
        }
        const struct change_path *own = &editor->plan->paths.items[path];
        if (successor->collection == editor->collection && !takes_new_id &&
            value_identical(successor->survivor, outline->id))
            editor_refuse(editor,
                          (struct refusal){REFUSAL_SELF_REFERENCE, editor->collection, own,
                                           own->text, .count = 1},
                          outline->id);
        bool is_text = link->is_name || link->text_start > 0 || link->rule->is_as_text;
        array_push(&scratch->hits,
                   (struct merge_hit){path, link->field, link->is_name, link->text_start, is_text,
                                      successor->before, successor->after});
    }
}

static bool merge_document(struct editor *editor, struct failure *failure)
{
    const struct merge_state *state = editor->plan->state;
    struct merge_scratch *scratch = editor->scratch;
    const struct outline *outline = &editor->task->outline;
    const struct merge_target *targets = state->targets[editor->collection];
    size_t party = targets ? merge_party_of(state, outline->id, &scratch->key) : NO_NAME;
    bool is_old = merge_is_old(state, party);
    scratch->hits.count = 0;
    if (is_old) {
        const struct merge_target *merged = state->targets[state->collection];
        struct value new_id = merged[state->parties.items[party].into].id;
        if (!targets[party].id.type || targets[party].is_aside) {
            editor_give_up(editor);
            return true;
        }
        if (!targets[party].takes_new_id) {
            if (!may_change(editor, NO_PATH))
                return true;
            editor_drop(editor, EDIT_MOVE_OUT, editor->collection != state->collection);
            editor_guard(editor, state->collection, new_id, true);
            return true;
        }
        array_push(&scratch->hits,
                   (struct merge_hit){editor->plan->collections[editor->collection].first_path,
                                      field_of_id(outline), .target_before = merged[party].id,
                                      .target_after = new_id});
    }
    if (!editor_read_links(editor, failure))
        return false;
    find_hits(editor, scratch, is_old);
    if (scratch->hits.count == 0)
        return true;
    if (!editor_outline_all(editor, failure))
        return false;
    array_sort(&scratch->hits, compare_hits);
    change_values(editor, scratch);
    return true;
}

static void free_scratch(void *own)
{
    struct merge_scratch *scratch = own;
    array_free(&scratch->hits);
    names_free(&scratch->elements);
    array_free(&scratch->origins);
    buffer_free(&scratch->name);
    buffer_free(&scratch->text);
    buffer_free(&scratch->value);
    buffer_free(&scratch->key);
}

/* The pairs may be many, and so a digest stands for them. */
static bool describe(struct buffer *out, const struct change_options *options,
                     const struct catalog *catalog, struct failure *failure)
{
    const struct merge_options *own = options->edit_options;
    size_t collection;
    if (!merge_find_collection(catalog, own->collection, &collection, failure))
        return false;
    journal_append_option(out, catalog, "--in ", collection, SPAN(""));
    buffer_format(out, " --pairs (%016" PRIx64 ")", atomic_hash(buffer_span(&own->pairs)));
    return true;
}

const struct edit merge_edit = {
    .command = "merge",
    .deletes_targets = true,
    .skims = true,
    .describe = describe,
    .prepare = merge_prepare,
    .free_state = merge_free_state,
    .on_document = merge_document,
    .scratch_size = sizeof(struct merge_scratch),
    .free_scratch = free_scratch,
};
