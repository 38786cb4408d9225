/* One scan finds the parties' documents. A second is needed only where a key may be held twice: if
 * it is no _id, or if a reference has several targets. */
#include "commands/merge/successors.h"

#include "document/codes.h"
#include "exec/record_codec.h"
#include "graph/rule_names.h"

#define BYTES_PER_PAIR 900 /* for each collection, with all that the tables add */

struct merge_search {
    struct change_plan *plan;
    struct merge_state *state;
    size_t *member_of; /* for each entry: the collection whose targets it has, or NO_NAME */
    pthread_mutex_t lock;
};

struct merge_seeker {
    struct link_reader reader;
    struct buffer scratch;
};

static struct span bytes_of(const struct join_key *key)
{
    return (struct span){(const char *)key, sizeof *key};
}

static struct value keep(struct merge_state *state, struct value value)
{
    size_t number = names_add(&state->copies, 0, value.bytes);
    return (struct value){value.type, names_at(&state->copies, number)->text};
}

static void refuse(struct change_plan *plan, unsigned kind, size_t collection, struct value key)
{
    change_refuse(plan, (struct refusal){kind, collection, .text = "_id", .count = 1}, key);
}

bool merge_find_collection(const struct catalog *catalog, const char *name, size_t *collection,
                           struct failure *failure)
{
    struct span rest = span_of(name);
    bool is_found = catalog_take_name(catalog, &rest, collection, failure);
    if (is_found && rest.length == 0)
        return true;
    if (!is_found && failure->code != CODE_NAMESPACE_NOT_FOUND)
        return false;
    failure_set(failure, FAILURE_REQUEST, "there is no collection '%s'", name);
    rule_suggest_collection(catalog, span_of(name), failure);
    return false;
}

/* ---- The pairs */

size_t merge_party_of(const struct merge_state *state, struct value id, struct buffer *scratch)
{
    if (!id.type)
        return NO_NAME;
    struct join_key key = fingerprint_of(id, scratch).key;
    return names_find(&state->party_numbers, 0, bytes_of(&key));
}

static size_t add_party(struct merge_state *state, struct value given, struct buffer *scratch)
{
    struct join_key key = fingerprint_of(given, scratch).key;
    size_t number = names_add(&state->party_numbers, 0, bytes_of(&key));
    if (number == state->parties.count)
        array_push(&state->parties, (struct merge_party){given, key, .into = NO_NAME});
    return number;
}

static void add_pairs(struct change_plan *plan, struct merge_state *state, struct span pairs)
{
    struct buffer scratch = {0};
    while (pairs.length > 0) {
        size_t old = add_party(state, record_take_value(&pairs), &scratch);
        size_t into = add_party(state, record_take_value(&pairs), &scratch);
        struct merge_party *party = &state->parties.items[old];
        state->parties.items[into].is_new = true;
        if (party->into == NO_NAME) {
            party->into = into;
        } else if (party->into != into && !party->is_void) {
            party->is_void = true;
            refuse(plan, REFUSAL_OLD_TWICE, state->collection, party->given);
        }
    }
    buffer_free(&scratch);
}

static bool is_header(const struct change_plan *plan, const struct merge_state *state)
{
    const struct merge_options *options = plan->options->edit_options;
    const struct merge_target *targets = state->targets[state->collection];
    if (!options->may_have_header || state->parties.count < 3 || state->parties.items[0].into != 1)
        return false;
    for (size_t i = 0; i < 2; i++) {
        if (targets[i].id.type || state->parties.items[i].given.type != BSON_TYPE_UTF8)
            return false;
    }
    return true;
}

static void judge_pairs(struct change_plan *plan, struct merge_state *state)
{
    const struct merge_target *targets = state->targets[state->collection];
    state->has_header = is_header(plan, state);
    state->parties.items[0].is_void |= state->has_header;
    for (size_t i = state->has_header ? 2 : 0; i < state->parties.count; i++) {
        struct merge_party *party = &state->parties.items[i];
        bool is_old = party->into != NO_NAME;
        bool is_there = targets[i].id.type && (is_old || !targets[i].is_aside);
        if (is_old && party->is_new)
            refuse(plan, REFUSAL_CHAIN, state->collection, party->given);
        else if (!is_there)
            refuse(plan, is_old ? REFUSAL_NO_OLD : REFUSAL_NO_NEW, state->collection, party->given);
        for (size_t c = 0; c < state->collection_count; c++) {
            if (state->targets[c] && state->targets[c][i].has_twin)
                refuse(plan, REFUSAL_PAIR_TWINS, c, party->given);
        }
        if (!is_old)
            continue;
        const struct merge_target *into = &targets[party->into];
        party->is_void |= party->is_new || !is_there || !into->id.type || into->is_aside ||
                          state->parties.items[party->into].into != NO_NAME;
        state->pairs += !party->is_void;
    }
}

/* ---- The collections that take part */

static bool has_member_key(const struct merge_state *state, const struct ref_row *row, bool is_id)
{
    FOR_EACH (key, &row->keys) {
        if (state->targets[key->collection] && (!is_id || strcmp(key->path, "_id") == 0))
            return row->kind == REF_REFERENCE;
    }
    return false;
}

static bool add_member(struct change_plan *plan, struct merge_state *state, size_t collection)
{
    const struct change_collection *own = &plan->collections[collection];
    if (state->targets[collection] || own->is_internal || own->first_path == own->end_path)
        return false;
    state->targets[collection] = xcalloc(state->parties.count, sizeof(struct merge_target));
    return true;
}

/* Only an _id that always means one collection's document is shared with it. */
static bool shares_ids(const struct merge_state *state, const struct ref_row *row)
{
    FOR_EACH (rule, &row->rules) {
        if ((*rule)->prefix || (*rule)->when.length > 0)
            return false;
    }
    return strcmp(row->path, "_id") == 0 && row->keys.count == 1 &&
           has_member_key(state, row, true);
}

static size_t add_members(struct change_plan *plan, struct merge_state *state)
{
    size_t count = 0;
    for (size_t added = add_member(plan, state, state->collection); added > 0;) {
        count += added;
        added = 0;
        FOR_EACH (row, &plan->graph.rows)
            added += shares_ids(state, row) && add_member(plan, state, row->collection);
        for (size_t i = 0; i < state->collection_count; i++) {
            size_t owner = plan->graph.collections[i].owner;
            added += owner != NO_NAME && state->targets[owner] && add_member(plan, state, i);
        }
    }
    return count;
}

static size_t member_of(const struct change_plan *plan, const struct merge_state *state,
                        size_t number)
{
    const struct catalog_entry *entry = catalog_at(plan->catalog, number);
    size_t base = catalog_find_fellow(plan->catalog, entry, SET_ASIDE_SUFFIX, "");
    if (base == NO_NAME)
        base = entry->namesake;
    return state->targets[base] ? base : NO_NAME;
}

/* ---- The first scan */

static void free_seeker(void *context, void *own)
{
    (void)context;
    struct merge_seeker *seeker = own;
    link_reader_free(&seeker->reader);
    buffer_free(&seeker->scratch);
}

static struct value value_at(struct span document, uint32_t field)
{
    struct cursor cursor = {.next = document.data + field};
    return cursor_next(&cursor) ? cursor.value : MISSING_VALUE;
}

static bool is_in_array(struct span container, const char *field)
{
    struct cursor item;
    for (cursor_start(&item, container); cursor_next(&item);) {
        if (field >= item.value.bytes.data && field < span_end(item.value.bytes))
            return item.value.type == BSON_TYPE_ARRAY || is_in_array(item.value.bytes, field);
    }
    return false;
}

static bool take_target(void *context, struct task *task, struct failure *failure)
{
    struct merge_search *search = context;
    struct merge_state *state = search->state;
    struct merge_seeker *seeker = task->state;
    size_t party = merge_party_of(state, task->outline.id, &seeker->scratch);
    if (party == NO_NAME)
        return true;
    size_t member = search->member_of[task->collection];
    bool is_aside = catalog_at(search->plan->catalog, task->collection)->namesake != member;
    /* A document that is set aside is read as it was in its collection. */
    struct task as_member = *task;
    as_member.collection = member;
    if (!link_reader_read(&seeker->reader, state->links, &as_member, failure))
        return false;

    pthread_mutex_lock(&search->lock);
    struct merge_target *target = &state->targets[member][party];
    target->has_twin |= target->id.type && !target->is_aside && !is_aside;
    if (!target->id.type || (target->is_aside && !is_aside)) {
        target->id = keep(state, task->outline.id);
        target->is_aside = is_aside;
        target->keys.count = 0;
        FOR_EACH (key, &seeker->reader.keys) {
            struct span document = task->document.bson;
            array_push(&target->keys,
                       (struct merge_key){key->path, key->print,
                                          keep(state, value_at(document, key->field)),
                                          is_in_array(document, document.data + key->field)});
        }
    }
    pthread_mutex_unlock(&search->lock);
    return true;
}

static bool search_in(struct merge_search *search, const bool *wanted, scan_handler *on_document,
                      struct failure *failure)
{
    struct scan_spec spec = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .on_document = on_document,
        .state_size = sizeof(struct merge_seeker),
        .finish = free_seeker,
        .context = search,
    };
    return scan_documents(&search->plan->job, &spec, failure);
}

/* ---- Successors */

static void add_successor(struct merge_state *state, uint32_t path, const struct join_key *key,
                          struct merge_successor successor)
{
    size_t number = names_add(&state->successor_numbers, path, bytes_of(key));
    bloom_add(&state->old_keys, &(struct join_record){*key, 0}, 1);
    if (number == state->successors.count)
        array_push(&state->successors, successor);
    else if (!value_identical(state->successors.items[number].after, successor.after))
        state->successors.items[number].after = MISSING_VALUE;
}

/* Where NEW has no document, the first OLD that has one is its survivor. Tells whether any is
 * left to be set aside. */
static bool choose_survivors(const struct merge_state *state, struct merge_target *targets)
{
    bool has_others = false;
    for (size_t i = 0; i < state->parties.count; i++) {
        if (!merge_is_old(state, i) || !targets[i].id.type || targets[i].is_aside)
            continue;
        struct merge_target *into = &targets[state->parties.items[i].into];
        targets[i].takes_new_id = (!into->id.type || into->is_aside) && into->survivor == 0;
        if (targets[i].takes_new_id)
            into->survivor = i + 1;
        else
            has_others = true;
    }
    return has_others;
}

static struct value key_of(const struct merge_target *target, uint32_t path)
{
    FOR_EACH (key, &target->keys) {
        if (key->path == path && !key->is_in_array)
            return key->value;
    }
    return MISSING_VALUE;
}

static void add_successors(struct merge_state *state, const struct target_key *referred,
                           uint32_t path)
{
    const struct merge_target *targets = state->targets[referred->collection];
    const struct merge_target *merged = state->targets[state->collection];
    bool is_id = strcmp(referred->path, "_id") == 0;
    for (size_t i = 0; i < state->parties.count; i++) {
        if (!merge_is_old(state, i))
            continue;
        const struct merge_party *party = &state->parties.items[i];
        const struct merge_target *into = &targets[party->into];
        const struct merge_target *survivor = into->survivor ? &targets[into->survivor - 1] : into;
        struct merge_successor successor = {.collection = referred->collection,
                                            .survivor = survivor->id};
        if (is_id) {
            bool has_both = targets[i].id.type && into->id.type;
            successor.before = has_both ? targets[i].id : merged[i].id;
            successor.after = has_both ? into->id : merged[party->into].id;
            add_successor(state, path, &party->key, successor);
            continue;
        }
        FOR_EACH (key, &targets[i].keys) {
            successor.before = key->value;
            bool has_successor = !survivor->is_aside && !key->is_in_array;
            successor.after = has_successor ? key_of(survivor, path) : MISSING_VALUE;
            if (key->path == path && survivor != &targets[i])
                add_successor(state, path, &key->print.key, successor);
        }
    }
}

/* Flags the collections in which a document that stays may have a key of an OLD too. */
static void list_successors(struct merge_state *state, bool *may_hold)
{
    struct names seen = {0};
    const struct links *links = state->links;
    FOR_EACH (rule, &links->rules.list) {
        size_t row = links->rows.items[rule - links->rules.list.items];
        if (!has_member_key(state, &links->graph->rows.items[row], false))
            continue;
        FOR_EACH (key, &rule->keys) {
            uint32_t path = links_key_path(links, rule, (size_t)(key - rule->keys.items));
            size_t known = names_count(&seen);
            may_hold[key->collection] |=
                !state->targets[key->collection] || strcmp(key->path, "_id") != 0;
            if (state->targets[key->collection] && names_add(&seen, path, SPAN("")) == known)
                add_successors(state, key, path);
        }
    }
    names_free(&seen);
}

static bool take_held_keys(void *context, struct task *task, struct failure *failure)
{
    struct merge_search *search = context;
    struct merge_state *state = search->state;
    struct merge_seeker *seeker = task->state;
    size_t member = search->member_of[task->collection];
    if (member != NO_NAME) {
        size_t party = merge_party_of(state, task->outline.id, &seeker->scratch);
        if (merge_is_old(state, party))
            return true;
    }
    if (!link_reader_read(&seeker->reader, state->links, task, failure))
        return false;
    FOR_EACH (key, &seeker->reader.keys) {
        pthread_mutex_lock(&search->lock);
        if (bloom_may_have(&state->old_keys, &key->print.key)) {
            size_t number =
                names_add(&state->successor_numbers, key->path, bytes_of(&key->print.key));
            array_pad(&state->successors, number + 1);
            state->successors.items[number].is_held = true;
        }
        pthread_mutex_unlock(&search->lock);
    }
    return true;
}

const struct merge_successor *merge_successor_of(const struct merge_state *state,
                                                 const struct link *link, bool *is_shared)
{
    const struct merge_successor *found = NULL;
    *is_shared = false;
    if (!link->rule || !bloom_may_have(&state->old_keys, &link->print.key))
        return NULL;
    for (size_t i = 0; i < link->rule->keys.count; i++) {
        if (link->named != DBREF_NONE && link->named != link->rule->keys.items[i].collection)
            continue;
        size_t number =
            names_find(&state->successor_numbers, links_key_path(state->links, link->rule, i),
                       bytes_of(&link->print.key));
        if (number == NO_NAME)
            continue;
        const struct merge_successor *successor = &state->successors.items[number];
        *is_shared |= successor->is_held;
        if (!found && successor->before.type)
            found = successor;
    }
    return found;
}

/* ---- The plan */

static bool search_all(struct change_plan *plan, struct merge_state *state, struct failure *failure)
{
    size_t count = state->collection_count;
    struct merge_search search = {plan, state, xcalloc(count, sizeof(size_t)),
                                  PTHREAD_MUTEX_INITIALIZER};
    bool *wanted = xcalloc(count, sizeof *wanted);
    bool *may_hold = xcalloc(count, sizeof *may_hold);
    for (size_t i = 0; i < count; i++) {
        search.member_of[i] = member_of(plan, state, i);
        wanted[i] = search.member_of[i] != NO_NAME && catalog_at(&plan->readable, i)->is_selected;
    }
    bool is_done = search_in(&search, wanted, take_target, failure);
    bool has_second_scan = false;
    if (is_done) {
        judge_pairs(plan, state);
        for (size_t i = 0; i < count; i++)
            plan->collections[i].may_move_out =
                state->targets[i] && choose_survivors(state, state->targets[i]);
        list_successors(state, may_hold);
    }
    for (size_t i = 0; i < count; i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        wanted[i] = entry->is_selected && may_hold[entry->namesake];
        has_second_scan |= wanted[i];
    }
    is_done = is_done && (!has_second_scan || search_in(&search, wanted, take_held_keys, failure));
    pthread_mutex_destroy(&search.lock);
    free(search.member_of);
    free(wanted);
    free(may_hold);
    return is_done;
}

bool merge_prepare(struct change_plan *plan, struct failure *failure)
{
    const struct merge_options *options = plan->options->edit_options;
    struct merge_state *state = plan->state = xcalloc(1, sizeof *state);
    if (!merge_find_collection(plan->catalog, options->collection, &state->collection, failure))
        return false;
    state->collection_count = catalog_count(plan->catalog);
    state->targets = xcalloc(state->collection_count, sizeof(struct merge_target *));
    add_pairs(plan, state, buffer_span(&options->pairs));

    size_t members = add_members(plan, state);
    if (members == 0 || !catalog_at(&plan->readable, state->collection)->is_selected)
        return failure_request(failure,
                               "nothing can be merged in '%s', since it is excluded, a view, or a "
                               "collection that never changes",
                               options->collection);
    size_t needed = (state->parties.count + 1) / 2 * members * BYTES_PER_PAIR;
    if (needed > 3 * change_table_memory(plan))
        return failure_limit(failure, "so many pairs need more memory; allow more, or merge them "
                                      "in several runs");
    state->links = &plan->links;
    state->old_keys =
        bloom_new(state->parties.count * (plan->links.schema.rule_keys.count + 1), needed / 16);
    return search_all(plan, state, failure);
}

void merge_free_state(void *own)
{
    struct merge_state *state = own;
    for (size_t i = 0; i < state->collection_count; i++) {
        for (size_t party = 0; state->targets[i] && party < state->parties.count; party++)
            array_free(&state->targets[i][party].keys);
        free(state->targets[i]);
    }
    array_free(&state->parties);
    array_free(&state->successors);
    names_free(&state->party_numbers);
    names_free(&state->successor_numbers);
    names_free(&state->copies);
    free(state->targets);
    bloom_free(&state->old_keys);
    free(state);
}
