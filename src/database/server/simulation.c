#include "database/server/simulation.h"

#include "document/key.h"
#include "document/path.h"

static struct span key_of(struct simulation *simulation, struct span document)
{
    simulation->key.length = 0;
    key_append(&simulation->key, simulation_id_of(document));
    return buffer_span(&simulation->key);
}

/* NULL if it is not watched. */
static struct simulation_id *find_id(struct simulation *simulation, size_t collection,
                                     struct span document)
{
    size_t number = names_find(&simulation->keys, collection, key_of(simulation, document));
    return number == NO_NAME ? NULL : &simulation->ids.items[number];
}

void simulation_watch(struct simulation *simulation, size_t collection, struct span document)
{
    if (document.length == 0)
        return;
    size_t number = names_add(&simulation->keys, collection, key_of(simulation, document));
    if (number == simulation->ids.count)
        array_push(&simulation->ids,
                   (struct simulation_id){collection, simulation_id_of(document), SIMULATION_NONE});
}

/* Returns its number, or SIMULATION_NONE if its _id is not watched. */
static size_t add_document(struct simulation *simulation, size_t collection, struct span bytes,
                           bool was_there)
{
    struct simulation_id *id = find_id(simulation, collection, bytes);
    if (!id)
        return SIMULATION_NONE;
    array_push(&simulation->documents,
               (struct simulation_document){bytes, id->first, was_there, true});
    id->first = simulation->documents.count - 1;
    return id->first;
}

/* A collation also finds _ids that were not asked for. Those are left out. */
void simulation_enter(struct simulation *simulation, size_t collection, struct span document)
{
    add_document(simulation, collection, document, true);
}

static size_t skip_absent(const struct simulation *simulation, size_t number)
{
    while (number != SIMULATION_NONE && !simulation_document_at(simulation, number)->is_there)
        number = simulation_document_at(simulation, number)->next;
    return number;
}

/* These two go through the documents that now have the _id of `like`. */
static size_t first_with_id(struct simulation *simulation, size_t collection, struct span like)
{
    const struct simulation_id *id = find_id(simulation, collection, like);
    return id ? skip_absent(simulation, id->first) : SIMULATION_NONE;
}

static size_t next_with_id(const struct simulation *simulation, size_t number)
{
    return skip_absent(simulation, simulation_document_at(simulation, number)->next);
}

static size_t find_same(struct simulation *simulation, size_t collection, struct span document)
{
    size_t number = first_with_id(simulation, collection, document);
    while (number != SIMULATION_NONE &&
           !span_equal(simulation_document_at(simulation, number)->bytes, document))
        number = next_with_id(simulation, number);
    return number;
}

static bool simulation_holds(struct simulation *simulation, size_t collection, struct span document)
{
    return find_same(simulation, collection, document) != SIMULATION_NONE;
}

bool simulation_shares_shard(struct span shard_key, struct span first, struct span second)
{
    if (shard_key.length == 0)
        return true;
    struct cursor field;
    for (cursor_start(&field, shard_key); cursor_next(&field);) {
        if (!value_identical(path_get(first, field.name), path_get(second, field.name)))
            return false;
    }
    return true;
}

/* The document that is where `like` would be, or SIMULATION_NONE. */
static size_t find_rival(struct simulation *simulation, struct simulation_target target,
                         struct span like)
{
    size_t number = first_with_id(simulation, target.collection, like);
    while (number != SIMULATION_NONE &&
           !simulation_shares_shard(target.shard_key,
                                    simulation_document_at(simulation, number)->bytes, like))
        number = next_with_id(simulation, number);
    return number;
}

/* A new _id must be free on every shard. But a document that only comes back, or stays, may have a
 * twin on another shard, as it had before. */
static bool is_blocked(struct simulation *simulation, const struct document_change *change,
                       struct simulation_target target)
{
    if (change->before.length == 0)
        return find_rival(simulation, target, change->after) != SIMULATION_NONE;
    if (value_identical(simulation_id_of(change->before), simulation_id_of(change->after)))
        return false;
    return first_with_id(simulation, target.collection, change->after) != SIMULATION_NONE;
}

static enum atomic_outcome play_change(struct simulation *simulation,
                                       const struct document_change *change,
                                       struct simulation_target target)
{
    if (change->before.length > 0) {
        size_t old = find_same(simulation, target.collection, change->before);
        if (old == SIMULATION_NONE)
            return ATOMIC_STALE;
        simulation_document_at(simulation, old)->is_there = false;
        array_push(&simulation->trail, old);
    }
    if (change->after.length == 0)
        return ATOMIC_DONE;
    if (is_blocked(simulation, change, target))
        return ATOMIC_BLOCKED;
    size_t added = add_document(simulation, target.collection, change->after, false);
    array_push(&simulation->trail, added);
    return ATOMIC_DONE;
}

static bool is_written_by(const struct atomic_group *group, const struct simulation_target *targets,
                          size_t collection, struct span document)
{
    for (size_t i = 0; i < group->change_count; i++) {
        if (targets[i].collection == collection && span_equal(group->changes[i].after, document))
            return true;
    }
    return false;
}

static bool is_as_after(struct simulation *simulation, const struct atomic_group *group,
                        const struct simulation_target *targets)
{
    for (size_t i = 0; i < group->change_count; i++) {
        const struct document_change *change = &group->changes[i];
        size_t collection = targets[i].collection;
        if (change->after.length > 0 && !simulation_holds(simulation, collection, change->after))
            return false;
        if (change->before.length == 0)
            continue;
        const struct simulation_document *rival =
            simulation_document_at(simulation, find_rival(simulation, targets[i], change->before));
        if (rival && !is_written_by(group, targets, collection, rival->bytes))
            return false;
    }
    return true;
}

static bool guard_holds(struct simulation *simulation, size_t collection,
                        const struct atomic_guard *guard)
{
    if (guard->kind == GUARD_KEY_IS_ABSENT)
        return !guard->is_found;
    size_t number = first_with_id(simulation, collection, guard->document);
    while (guard->kind == GUARD_IS_UNCHANGED && number != SIMULATION_NONE &&
           atomic_hash(simulation_document_at(simulation, number)->bytes) != guard->hash)
        number = next_with_id(simulation, number);
    return (number == SIMULATION_NONE) == (guard->kind == GUARD_IS_ABSENT);
}

enum atomic_outcome simulation_play(struct simulation *simulation, const struct atomic_group *group,
                                    const struct simulation_target *targets)
{
    if (is_as_after(simulation, group, targets))
        return ATOMIC_WAS_DONE;
    for (size_t i = 0; i < group->guard_count; i++) {
        if (!guard_holds(simulation, targets[group->change_count + i].collection,
                         &group->guards[i]))
            return ATOMIC_STALE;
    }
    simulation->trail.count = 0;
    enum atomic_outcome outcome = ATOMIC_DONE;
    for (size_t i = 0; outcome == ATOMIC_DONE && i < group->change_count; i++)
        outcome = play_change(simulation, &group->changes[i], targets[i]);
    for (size_t i = 0; outcome != ATOMIC_DONE && i < simulation->trail.count; i++) {
        struct simulation_document *document =
            &simulation->documents.items[simulation->trail.items[i]];
        document->is_there = !document->is_there;
    }
    return outcome;
}

bool simulation_agrees(struct simulation *simulation, size_t collection, struct span documents)
{
    size_t unseen = 0;
    for (size_t i = 0; i < simulation->ids.count; i++) {
        const struct simulation_id *id = &simulation->ids.items[i];
        if (id->collection != collection)
            continue;
        for (size_t n = skip_absent(simulation, id->first); n != SIMULATION_NONE;
             n = next_with_id(simulation, n))
            unseen++;
    }
    while (documents.length > 0) {
        struct span document = document_take(&documents);
        if (!find_id(simulation, collection, document))
            continue;
        if (unseen == 0 || !simulation_holds(simulation, collection, document))
            return false;
        unseen--;
    }
    return unseen == 0;
}

void simulation_free(struct simulation *simulation)
{
    names_free(&simulation->keys);
    array_free(&simulation->ids);
    array_free(&simulation->documents);
    array_free(&simulation->trail);
    buffer_free(&simulation->key);
}
