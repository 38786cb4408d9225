#include "commands/mend/twins.h"

#include "database/live.h"
#include "exec/grouping.h"
#include "exec/record_codec.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Of one _id. A real database has two or three. */
#define MAX_TWINS 10000

#define HASH_SIZE sizeof(XXH128_hash_t)

/* A document, as its record has it. The key is its collection and the _id that it would have. */
struct twin {
    size_t entry;
    uint64_t position;
    bool keeps_id;
    struct span spelling;
    struct span bytes_hash;
    struct span content_hash; /* with all its ids in the new form */
    struct value id;
    struct value new_id;
};

typedef ARRAY(struct twin) twin_array;

enum twin_finding { FOUND_SETTLED = 1, FOUND_MOVED = 2, FOUND_REFUSED = 4 };

struct twin_search {
    struct change_plan *plan;
    struct grouping *grouping;
    struct table *settled;
    atomic_uint *findings; /* for each collection */
};

struct twin_scratch {
    struct id_key id_key;
    struct splice splice;
    struct buffer uniform;
    struct buffer record;
};

static void append_hash(struct buffer *out, struct span bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.length);
    buffer_add(out, &hash, sizeof hash);
}

/* A live source's documents have no lasting position. */
static uint64_t position_of(const struct editor *editor)
{
    struct place place = editor->task->document.place;
    if (source_is_live(catalog_at(editor->plan->catalog, editor->task->collection)->source))
        return 0;
    return place.position << 1 | (place.unit == PLACE_LINE);
}

/* A key of the table of settled twins. */
static void append_key(struct buffer *out, size_t entry, uint64_t position, struct value id)
{
    record_add_number(out, entry, RECORD_COLLECTION_SIZE);
    record_add_number(out, position, RECORD_POSITION_SIZE);
    record_add_value(out, id);
}

/* ---- Records */

/* The document with every id in the new form, which is the same for twins that differ only
 * in that. */
static struct span make_uniform(struct twin_scratch *scratch, const struct outline *outline,
                                enum id_shape shape)
{
    struct splice *splice = &scratch->splice;
    scratch->uniform.length = 0;
    splice_start(splice, outline, &scratch->uniform);
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        objectid_t id;
        struct shaped_id room;
        if (node->has_id_key && shape != SHAPE_OBJECTID &&
            id_form_is_key(&id, outline_name(outline, node)))
            splice_name(splice, i, id_shape_text(&room, id, shape));
        if (node->form && id_form_of(&id, outline_value(outline, node)))
            splice_value(splice, i, id_shape_value(&room, id, shape));
    }
    return splice_finish(splice);
}

static bool add_record(void *context, void *state, struct editor *editor, struct failure *failure)
{
    const struct twin_search *search = context;
    struct twin_scratch *scratch = state;
    const struct task *task = editor->task;
    enum id_shape shape = search->plan->options->shape;
    if (!task->outline.id.type)
        return true;
    struct value new_id = editor_new_id(editor);
    struct buffer *record = &scratch->record;
    record->length = 0;
    record_add_number(record, editor->collection, RECORD_COLLECTION_SIZE);
    key_append(record, new_id);
    size_t key_length = record->length;

    buffer_add_byte(record, GROUP_BUILD_SIDE + 1);
    append_key(record, task->collection, position_of(editor), task->outline.id);
    record_add_value(record, new_id);
    mend_set_key(&scratch->id_key, task->outline.id, shape);
    record_add_spelling(record, scratch->id_key.spelling);
    append_hash(record, task->document.bson);
    append_hash(record, make_uniform(scratch, &task->outline, shape));
    return grouping_add(search->grouping, task->worker, (struct span){record->data, key_length},
                        buffer_since(record, key_length), failure);
}

static struct twin take_twin(struct span *record)
{
    struct twin twin = {.entry = record_take_number(record, RECORD_COLLECTION_SIZE)};
    twin.position = record_take_number(record, RECORD_POSITION_SIZE);
    twin.id = record_take_value(record);
    twin.new_id = record_take_value(record);
    twin.keeps_id = value_identical(twin.id, twin.new_id);
    twin.spelling = id_key_take_spelling(record);
    twin.bytes_hash = record_take_bytes(record, HASH_SIZE);
    twin.content_hash = record_take_bytes(record, HASH_SIZE);
    return twin;
}

static void free_scratch(void *context, void *state)
{
    (void)context;
    struct twin_scratch *scratch = state;
    id_key_free(&scratch->id_key);
    buffer_free(&scratch->uniform);
    buffer_free(&scratch->record);
}

/* ---- Choosing the survivor */

/* The one that needs no new _id is best, since it need not move. */
static int compare_twins(const void *left, const void *right)
{
    const struct twin *a = left;
    const struct twin *b = right;
    int order = COMPARE(b->keeps_id, a->keeps_id);
    order = order ? order : span_compare(a->spelling, b->spelling);
    order = order ? order : COMPARE(a->entry, b->entry);
    return order ? order : COMPARE(a->position, b->position);
}

static bool fits_policy(const struct twin *twin, enum twin_policy policy)
{
    bool is_objectid = *twin->spelling.data == SPELLING_PLAIN;
    return policy == TWINS_REFUSE || is_objectid == (policy == TWINS_KEEP_OBJECTID);
}

/* The best of those that fit the policy, or NULL unless they all say the same. */
static const struct twin *single_out(const twin_array *twins, enum twin_policy policy)
{
    const struct twin *best = NULL;
    FOR_EACH (twin, twins) {
        if (!fits_policy(twin, policy))
            continue;
        if (best && !span_equal(best->content_hash, twin->content_hash))
            return NULL;
        best = best ? best : twin;
    }
    return best;
}

static const struct twin *choose_survivor(const twin_array *twins, enum twin_policy policy)
{
    /* Copies on two shards cannot be told apart. */
    for (size_t i = 1; i < twins->count; i++) {
        if (compare_twins(&twins->items[i - 1], &twins->items[i]) == 0)
            return NULL;
    }
    const struct twin *survivor = single_out(twins, TWINS_REFUSE);
    return survivor ? survivor : single_out(twins, policy);
}

/* A value of the table has the twin's action, the count of twins, its hash and their new _id. */
static bool settle(const struct twin_search *search, size_t collection, const twin_array *twins,
                   struct failure *failure)
{
    const struct mend_options *options = search->plan->options->edit_options;
    const struct twin *survivor = choose_survivor(twins, options->twins);
    search->findings[collection] |= survivor ? FOUND_SETTLED : FOUND_REFUSED;
    if (!survivor) {
        change_refuse(search->plan,
                      (struct refusal){REFUSAL_TWINS, collection, .text = "_id", .count = 1},
                      twins->items->id);
        return true;
    }
    struct buffer record = {0};
    bool is_added = true;
    for (const struct twin *twin = twins->items; is_added && twin <= array_last(twins); twin++) {
        enum edit_action action = EDIT_KEEP;
        if (twin != survivor)
            action = span_equal(twin->content_hash, survivor->content_hash) ? EDIT_DELETE
                                                                            : EDIT_MOVE_OUT;
        search->findings[collection] |= action == EDIT_MOVE_OUT ? FOUND_MOVED : 0;
        record.length = 0;
        append_key(&record, twin->entry, twin->position, twin->id);
        size_t key_length = record.length;
        buffer_add_byte(&record, (int)action);
        record_add_number(&record, twins->count, sizeof(uint32_t));
        buffer_add_span(&record, twin->bytes_hash);
        record_add_value(&record, survivor->new_id);
        is_added = table_add(search->settled, (struct span){record.data, key_length},
                             buffer_since(&record, key_length), failure);
    }
    buffer_free(&record);
    return is_added;
}

static bool read_group(struct group *group, struct buffer *bytes, twin_array *twins,
                       struct failure *failure)
{
    struct span record;
    enum step step;
    for (size_t count = 0; (step = group_next(group, &record, failure)) == STEP_OK; count++) {
        if (count == MAX_TWINS)
            return failure_limit(failure, "more documents have one _id than the limit of 10,000");
        buffer_add_span(bytes, span_after(record, 1));
    }
    for (struct span rest = buffer_span(bytes); rest.length > 0;)
        array_push(twins, take_twin(&rest));
    array_sort(twins, compare_twins);
    return step == STEP_END;
}

static bool take_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    (void)worker;
    if (group->is_single)
        return true;
    struct span key = group->key;
    size_t collection = record_take_number(&key, RECORD_COLLECTION_SIZE);
    struct buffer bytes = {0};
    twin_array twins = {0};
    bool is_done = read_group(group, &bytes, &twins, failure) &&
                   (twins.count < 2 || settle(context, collection, &twins, failure));
    buffer_free(&bytes);
    array_free(&twins);
    return is_done;
}

/* ---- The search */

static bool search_twins(struct mend_twins *twins, struct change_plan *plan, const bool *wanted,
                         struct failure *failure)
{
    size_t count = catalog_count(plan->catalog);
    struct twin_search search = {plan, grouping_new(plan->job.workspace),
                                 table_new(change_table_memory(plan)),
                                 xcalloc(count, sizeof *search.findings)};
    struct edit_scan scan = {
        .wanted = wanted,
        .on_document = add_record,
        .state_size = sizeof(struct twin_scratch),
        .finish = free_scratch,
        .context = &search,
    };
    bool is_done = edit_documents(plan, &plan->job, &scan, failure) &&
                   grouping_visit(search.grouping, take_group, &search, failure) &&
                   table_finish(search.settled, failure);
    *twins = (struct mend_twins){search.settled, xcalloc(count, sizeof *twins->has_settled)};
    for (size_t i = 0; i < count; i++) {
        twins->has_settled[i] = search.findings[i] & FOUND_SETTLED;
        plan->collections[i].may_move_out = search.findings[i] & FOUND_MOVED;
        plan->collections[i].has_open_duplicates = search.findings[i] & FOUND_REFUSED;
    }
    grouping_free(search.grouping);
    free((void *)search.findings);
    return is_done;
}

bool twins_settle(struct mend_twins *twins, struct change_plan *plan,
                  const struct mend_paths *paths, struct failure *failure)
{
    bool *wanted = xcalloc(catalog_count(plan->catalog), sizeof *wanted);
    bool has_any = false;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        wanted[i] = entry->is_selected && mend_id_skip(paths, entry->namesake) == SKIP_NONE &&
                    plan->graph.collections[entry->namesake].has_twins;
        has_any |= wanted[i];
    }
    bool is_done = !has_any || search_twins(twins, plan, wanted, failure);
    free(wanted);
    return is_done;
}

bool twins_edit(const struct mend_twins *twins, struct editor *editor, struct mend_scratch *scratch,
                struct failure *failure)
{
    const struct task *task = editor->task;
    if (!twins->settled || !twins->has_settled[editor->collection] || !task->outline.id.type)
        return true;
    scratch->key.length = 0;
    append_key(&scratch->key, task->collection, position_of(editor), task->outline.id);
    struct span found;
    enum step step =
        table_find(twins->settled, buffer_span(&scratch->key), &scratch->twin, &found, failure);
    if (step != STEP_OK)
        return step == STEP_END;

    enum edit_action action = (enum edit_action)record_take_number(&found, 1);
    size_t count = record_take_number(&found, sizeof(uint32_t));
    scratch->key.length = 0;
    append_hash(&scratch->key, task->document.bson);
    if (!span_equal(record_take_bytes(&found, HASH_SIZE), buffer_span(&scratch->key))) {
        editor_give_up(editor);
        return true;
    }
    editor_join(editor, record_take_value(&found), count);
    if (action != EDIT_KEEP)
        editor_drop(editor, action, 0);
    return true;
}

void twins_free(struct mend_twins *twins)
{
    table_free(twins->settled);
    free(twins->has_settled);
}
