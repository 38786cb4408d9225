/* Finds the documents that would come to share a key of a unique index. Each key that a document
 * would have makes a record, with its origin: the key that it stems from. Keys with one origin
 * stand side by side today, so they differ in a way that index_keys.h cannot see, and go on to. */
#include "commands/mend/index_keys.h"
#include "commands/mend/mender.h"
#include "commands/mend/metadata.h"
#include "exec/grouping.h"
#include "exec/record_codec.h"

#define EXAMPLES 3
#define NO_ORIGIN 0

struct traced_key {
    struct index_key key;
    uint64_t origin;
};

/* One worker's part in one index. */
struct tally {
    struct index_keys keys;
    uint64_t collisions;
    struct examples examples;
};

struct worker {
    WORKER_STATE struct outline outline;
    struct mender mender;
    struct tally *tallies;
    struct buffer before; /* of struct index_key, as the next is */
    struct buffer after;
    struct buffer entries;
    struct buffer record;
};

struct run {
    const struct job *job;
    struct mend_plan *plan;
    const struct unique_index *indexes;
    size_t index_count;
    struct worker *workers;
    struct grouping *grouping;
};

/* ---- Records */

static int compare_entries(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct traced_key));
}

static bool list_entries(const struct run *run, struct worker *worker, size_t index,
                         struct failure *failure)
{
    struct index_keys *keys = &worker->tallies[index].keys;
    if (!index_keys_list(keys, worker->mender.result, &worker->after, failure))
        return false;
    const struct buffer *origins = &worker->after;
    if (worker->mender.fate == FATE_CHANGED) {
        if (!index_keys_list(keys, worker->outline.document, &worker->before, failure))
            return false;
        bool may_enter = keys->has_loose_filter && run->indexes[index].is_filter_touched;
        origins =
            may_enter || worker->before.length != worker->after.length ? NULL : &worker->before;
    }
    worker->entries.length = 0;
    for (size_t i = 0; i < BUFFER_COUNT(worker->after, struct index_key); i++) {
        struct traced_key entry = {BUFFER_ITEMS(worker->after, struct index_key)[i],
                                   origins ? BUFFER_ITEMS(*origins, struct index_key)[i].words[0]
                                           : NO_ORIGIN};
        buffer_add(&worker->entries, &entry, sizeof entry);
    }
    return buffer_check(&worker->entries, failure);
}

/* A document does not collide with itself, so each of its keys counts once. */
static bool add_records(const struct run *run, size_t worker_number, size_t index,
                        struct failure *failure)
{
    struct worker *worker = &run->workers[worker_number];
    if (!list_entries(run, worker, index, failure))
        return false;
    struct traced_key *entries = BUFFER_ITEMS(worker->entries, struct traced_key);
    size_t count = BUFFER_COUNT(worker->entries, struct traced_key);
    if (count > 1)
        qsort(entries, count, sizeof *entries, compare_entries);
    struct buffer *record = &worker->record;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && memcmp(&entries[i - 1].key, &entries[i].key, sizeof entries->key) == 0)
            continue;
        record->length = 0;
        record_add_number(record, index, sizeof(uint32_t));
        buffer_add(record, &entries[i].key, sizeof entries->key);
        size_t key_length = record->length;
        buffer_add_byte(record, GROUP_BUILD_SIDE + 1);
        record_add_number(record, entries[i].origin, sizeof entries->origin);
        record_add_value(record, worker->outline.id);
        if (!buffer_check(record, failure) ||
            !grouping_add(run->grouping, worker_number, (struct span){record->data, key_length},
                          buffer_since(record, key_length), failure))
            return false;
    }
    return true;
}

static bool take_batch(void *context, struct task *task, struct failure *failure)
{
    const struct run *run = context;
    struct worker *worker = &run->workers[task->worker];
    size_t collection = catalog_at(run->plan->catalog, task->collection)->namesake;
    size_t first = 0;
    while (first < run->index_count && run->indexes[first].collection != collection)
        first++;
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &worker->outline, failure)) == STEP_OK) {
        if (!mender_apply(&worker->mender, run->plan, task->collection, &document, &worker->outline,
                          failure))
            return false;
        if (worker->mender.fate > FATE_CHANGED)
            continue;
        for (size_t i = first; i < run->index_count && run->indexes[i].collection == collection;
             i++) {
            if (!add_records(run, task->worker, i, failure))
                return false;
        }
    }
    return step == STEP_END;
}

/* ---- Groups */

static void offer_once(struct examples *list, struct span id)
{
    for (size_t i = 0; i < examples_count(list); i++) {
        if (span_equal(examples_at(list, i), id))
            return;
    }
    if (*id.data != TYPE_MISSING && examples_wants(list, EXAMPLES, id))
        examples_add(list, EXAMPLES, id, id);
}

/* False if memory ran out. */
static bool offer_all(struct examples *list, const struct examples *other)
{
    for (size_t i = 0; i < examples_count(other); i++)
        offer_once(list, examples_at(other, i));
    return true;
}

static bool take_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    const struct run *run = context;
    if (group->is_single)
        return true;
    struct span key = group->key;
    struct tally *tally = &run->workers[worker].tallies[record_take_number(&key, sizeof(uint32_t))];
    struct examples ids = {0};
    bool collides = false;
    size_t count = 0;
    uint64_t last_origin = NO_ORIGIN;
    struct span record;
    enum step step;
    for (; (step = group_next(group, &record, failure)) == STEP_OK; count++) {
        record = span_after(record, 1);
        uint64_t origin = record_take_number(&record, sizeof origin);
        collides |= count > 0 && (origin != last_origin || origin == NO_ORIGIN);
        last_origin = origin;
        offer_once(&ids, record);
    }
    tally->collisions += collides;
    bool is_whole = !collides || offer_all(&tally->examples, &ids);
    examples_free(&ids);
    if (step == STEP_FAILED)
        return false;
    return is_whole || failure_memory(failure);
}

static bool refuse_for(const struct run *run, size_t index)
{
    struct mend_refusal *refusal = NULL;
    for (size_t i = 0; i < run->job->workspace.threads; i++) {
        const struct tally *tally = &run->workers[i].tallies[index];
        if (tally->collisions == 0)
            continue;
        if (!refusal)
            refusal =
                mend_plan_refuse(run->plan, REFUSAL_UNIQUE_INDEX, run->indexes[index].collection);
        if (!refusal || !offer_all(&refusal->examples, &tally->examples))
            return false;
        struct value name = document_get(run->indexes[index].description, SPAN("name"));
        refusal->index = name.type == BSON_TYPE_UTF8 ? value_text(name).data : NULL;
        refusal->count += tally->collisions;
    }
    return true;
}

/* ---- The run */

static bool start_worker(const struct run *run, struct worker *worker, struct failure *failure)
{
    worker->tallies = calloc(run->index_count, sizeof *worker->tallies);
    if (!worker->tallies)
        return failure_memory(failure);
    for (size_t i = 0; i < run->index_count; i++) {
        if (!index_keys_start(&worker->tallies[i].keys, run->indexes[i].description, failure))
            return false;
    }
    return true;
}

static void free_worker(const struct run *run, struct worker *worker)
{
    for (size_t i = 0; worker->tallies && i < run->index_count; i++) {
        index_keys_free(&worker->tallies[i].keys);
        examples_free(&worker->tallies[i].examples);
    }
    free(worker->tallies);
    outline_free(&worker->outline);
    mender_free(&worker->mender);
    buffer_free(&worker->before);
    buffer_free(&worker->after);
    buffer_free(&worker->entries);
    buffer_free(&worker->record);
}

static bool read_collections(struct run *run, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    bool *wanted = calloc(catalog_count(catalog), sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    for (size_t i = 0; i < run->index_count; i++)
        wanted[run->indexes[i].collection] = true;
    for (size_t i = 0; i < catalog_count(catalog); i++)
        wanted[i] =
            wanted[catalog_at(catalog, i)->namesake] && !catalog_at(catalog, i)->is_excluded;
    struct scan_spec pass = {
        .wanted = wanted, .skips_unwanted_sources = true, .on_batch = take_batch, .context = run};
    bool is_read = scan_documents(run->job, &pass, failure);
    free(wanted);
    return is_read;
}

static bool search(struct run *run, struct failure *failure)
{
    const struct job *job = run->job;
    for (size_t i = 0; i < job->workspace.threads; i++) {
        if (!start_worker(run, &run->workers[i], failure))
            return false;
    }
    run->grouping =
        grouping_new((struct workspace){job->workspace.threads, mend_plan_spare_memory(job)});
    if (!run->grouping || !read_collections(run, failure) ||
        !grouping_visit(run->grouping, take_group, run, failure))
        return false;
    for (size_t i = 0; i < run->index_count; i++) {
        if (!refuse_for(run, i))
            return failure_memory(failure);
    }
    return true;
}

bool unique_check(const struct job *job, struct mend_plan *plan, const struct unique_index *indexes,
                  size_t count, struct failure *failure)
{
    struct run run = {job, plan, indexes, count,
                      .workers = worker_states(job, sizeof(struct worker))};
    if (!run.workers)
        return false;
    bool is_done = search(&run, failure);
    for (size_t i = 0; i < job->workspace.threads; i++)
        free_worker(&run, &run.workers[i]);
    free(run.workers);
    if (run.grouping)
        grouping_free(run.grouping);
    return is_done;
}
