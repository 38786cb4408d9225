/* The ids that fit are kept in a set, and a place that holds one goes straight to the sorter. Any
 * further ids lead groups, which all the other places join; those of a group with a leader then go
 * to the sorter too. Each id also has a record there that sorts after its places, and so shows when
 * it has none. */
#include "commands/where.h"

#include "base/id_set.h"
#include "document/key.h"
#include "document/path.h"
#include "exec/grouping.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"

#define MEMORY_SHARES 3     /* the set, the grouping and the sorter */
#define SET_BYTES_PER_ID 48 /* while it grows, with both its tables */

/* A place's record is this byte, its role, form and collection, its document's _id and its path. */
#define PLACE_RECORD (GROUP_BUILD_SIDE + 1)

struct worker {
    WORKER_STATE struct outline outline;
    struct buffer record;
    struct buffer key;
};

struct where {
    const struct job *job;
    struct worker *workers;
    struct id_set ids;
    struct grouping *further_ids; /* NULL while all fit in the set */
    struct sorter *places;

    bool has_latest;
    objectid_t latest; /* the id that where_next gave last */
};

static size_t memory_share(const struct job *job)
{
    return job->workspace.memory / MEMORY_SHARES;
}

static struct span bytes_of(const objectid_t *id)
{
    return (struct span){(const char *)id, sizeof *id};
}

struct where *where_new(const struct job *job, struct failure *failure)
{
    struct where *where = calloc(1, sizeof *where);
    if (!where) {
        (void)failure_memory(failure);
        return NULL;
    }
    where->job = job;
    where->workers = worker_states(job, sizeof *where->workers);
    where->places = where->workers ? sorter_new(memory_share(job)) : NULL;
    if (where->places)
        return where;
    where_free(where);
    return NULL;
}

void where_free(struct where *where)
{
    if (!where)
        return;
    for (size_t i = 0; where->workers && i < where->job->workspace.threads; i++) {
        outline_free(&where->workers[i].outline);
        buffer_free(&where->workers[i].record);
        buffer_free(&where->workers[i].key);
    }
    free(where->workers);
    id_set_free(&where->ids);
    if (where->further_ids)
        grouping_free(where->further_ids);
    if (where->places)
        sorter_free(where->places);
    free(where);
}

/* ---- The ids */

static bool add_further_id(struct where *where, const objectid_t *id, struct failure *failure)
{
    if (!where->further_ids) {
        struct workspace share = {where->job->workspace.threads, memory_share(where->job)};
        where->further_ids = grouping_new(share);
    }
    if (!where->further_ids)
        return false;
    const char leader = GROUP_BUILD_SIDE;
    return grouping_add(where->further_ids, 0, bytes_of(id), (struct span){&leader, 1}, failure);
}

bool where_add_id(struct where *where, const objectid_t *id, struct failure *failure)
{
    if (id_set_has(&where->ids, id))
        return true;
    if (where->ids.count >= memory_share(where->job) / SET_BYTES_PER_ID) {
        if (!add_further_id(where, id, failure))
            return false;
    } else {
        id_set_add(&where->ids, id);
    }
    char key[OBJECTID_SIZE + 1] = {[OBJECTID_SIZE] = WHERE_NOWHERE};
    memcpy(key, id, OBJECTID_SIZE);
    return sorter_add(where->places, (struct span){key, sizeof key}, SPAN(""), failure);
}

/* ---- The places */

static void read_record(struct where_place *place, struct span record)
{
    record = span_after(record, 1);
    place->role = (enum where_role)record_take_number(&record, 1);
    place->form = (enum where_form)record_take_number(&record, 1);
    place->collection = (size_t)record_take_number(&record, RECORD_COLLECTION_SIZE);
    place->document_id = record_take_value(&record);
    place->path = record;
}

/* Collections sort by name, since each kind of source lists them in an order of its own. */
static bool keep_place(struct where *where, struct worker *worker, struct span id,
                       struct span record, struct failure *failure)
{
    struct where_place place;
    read_record(&place, record);
    struct collection_name name =
        catalog_at(where->job->catalog, place.collection)->collection->name;
    struct buffer *key = &worker->key;
    key->length = 0;
    buffer_add_span(key, id);
    buffer_add_byte(key, (int)place.role);
    buffer_add(key, name.database, strlen(name.database) + 1);
    buffer_add(key, name.name, strlen(name.name) + 1);
    key_append(key, place.document_id);
    buffer_add_span(key, place.path);
    return buffer_check(key, failure) &&
           sorter_add(where->places, buffer_span(key), record, failure);
}

static void append_path(struct buffer *out, const struct outline *outline, const struct node *node,
                        bool is_key)
{
    if (node->parent != OUTLINE_TOP) {
        append_path(out, outline, outline_at(outline, node->parent), false);
        if (node->is_element && !is_key)
            return;
        buffer_add_byte(out, '.');
    }
    if (is_key)
        buffer_add_string(out, PATH_KEY);
    else if (node->has_id_key)
        buffer_add_string(out, PATH_ANY_ID);
    else
        path_append_name(out, outline_name(outline, node));
}

static bool take_place(struct where *where, const struct task *task, uint32_t number,
                       const objectid_t *id, enum where_form form, struct failure *failure)
{
    bool is_in_set = id_set_has(&where->ids, id);
    if (!is_in_set && !where->further_ids)
        return true;

    struct worker *worker = &where->workers[task->worker];
    const struct outline *outline = &worker->outline;
    struct buffer *record = &worker->record;
    record->length = 0;
    buffer_add_byte(record, PLACE_RECORD);
    buffer_add_byte(record, number == outline->id_node ? WHERE_DOCUMENT : WHERE_REFERRER);
    buffer_add_byte(record, (int)form);
    record_add_number(record, task->collection, RECORD_COLLECTION_SIZE);
    record_add_value(record, outline->id);
    append_path(record, outline, outline_at(outline, number), form == WHERE_AS_KEY);
    if (record->failed)
        return failure_memory(failure);
    if (is_in_set)
        return keep_place(where, worker, bytes_of(id), buffer_span(record), failure);
    return grouping_add(where->further_ids, task->worker, bytes_of(id), buffer_span(record),
                        failure);
}

static bool take_document(struct where *where, const struct task *task, struct failure *failure)
{
    static const enum where_form forms[] = {
        [ID_OBJECTID] = WHERE_AS_OBJECTID,
        [ID_STRING] = WHERE_AS_STRING,
        [ID_OBJECT] = WHERE_AS_OBJECT,
    };
    const struct outline *outline = &where->workers[task->worker].outline;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        objectid_t id;
        if (node->has_id_key && id_form_is_key(&id, outline_name(outline, node)) &&
            !take_place(where, task, i, &id, WHERE_AS_KEY, failure))
            return false;
        if (node->form && id_form_of(&id, outline_value(outline, node)) &&
            !take_place(where, task, i, &id, forms[node->form], failure))
            return false;
    }
    return true;
}

static bool take_batch(void *context, struct task *task, struct failure *failure)
{
    struct where *where = context;
    struct outline *outline = &where->workers[task->worker].outline;
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, outline, failure)) == STEP_OK) {
        if (!take_document(where, task, failure))
            return false;
    }
    return step == STEP_END;
}

static bool take_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    struct where *where = context;
    bool is_sought = false;
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        if (*record.data == GROUP_BUILD_SIDE)
            is_sought = true;
        else if (!is_sought)
            return true;
        else if (!keep_place(where, &where->workers[worker], group->key, record, failure))
            return false;
    }
    return step == STEP_END;
}

bool where_search(struct where *where, struct failure *failure)
{
    struct scan_spec pass = {.needs_documents = true, .on_batch = take_batch, .context = where};
    if (!catalog_check(where->job->catalog, failure) || !scan_documents(where->job, &pass, failure))
        return false;
    return !where->further_ids || grouping_visit(where->further_ids, take_group, where, failure);
}

enum step where_next(struct where *where, struct where_place *place, struct failure *failure)
{
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(where->places, &key, &record, failure)) == STEP_OK) {
        *place = (struct where_place){.role = WHERE_NOWHERE};
        memcpy(&place->id, key.data, OBJECTID_SIZE);
        place->is_first = !where->has_latest || !objectid_equal(&place->id, &where->latest);
        where->has_latest = true;
        where->latest = place->id;
        if (record.length > 0)
            read_record(place, record);
        if (record.length > 0 || place->is_first)
            break;
    }
    return step;
}
