#include "commands/audit/repeats.h"

#include "base/hash.h"
#include "commands/audit/duplicates.h"
#include "exec/record_codec.h"

/* A key that shares its mark with one that repeats only costs a record. */
#define MARK_COUNT ((size_t)1 << 20)

struct repeats {
    const struct audit_scope *scope;
    atomic_bool *marks;       /* by the hash of a key */
    atomic_bool *has_repeats; /* for each row */
    struct grouping *records;
};

struct repeats_worker {
    struct id_key key;
    struct buffer record;
};

void repeats_encode(struct buffer *out, uint32_t row)
{
    buffer_add_byte(out, GROUP_BUILD_SIDE);
    record_add_number(out, row, RECORD_COLLECTION_SIZE);
}

static atomic_bool *mark_of(const struct repeats *repeats, struct span key)
{
    return &repeats->marks[hash_bytes(key, 0) % MARK_COUNT];
}

static bool mark_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    (void)worker;
    const struct repeats *repeats = context;
    if (group->is_single)
        return true;
    uint64_t previous = AUDIT_NO_ROW;
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        record = span_after(record, 1);
        uint64_t row = record_take_number(&record, RECORD_COLLECTION_SIZE);
        if (row == previous)
            *mark_of(repeats, group->key) = repeats->has_repeats[row] = true;
        previous = row;
    }
    return step == STEP_END;
}

static bool fetch_document(void *context, struct task *task, struct failure *failure)
{
    const struct repeats *repeats = context;
    struct repeats_worker *worker = task->state;
    if (task->outline.id.type == TYPE_MISSING)
        return true;
    id_key_set(&worker->key, task->outline.id);
    if (!*mark_of(repeats, worker->key.key))
        return true;
    struct audit_place place = {.row = repeats->scope->entry_rows[task->collection],
                                .collection = task->collection,
                                .position = audit_position_of(task->document.place)};
    worker->record.length = 0;
    duplicates_encode(&worker->record, repeats->scope, &place, &worker->key, &task->outline);
    return grouping_add(repeats->records, task->worker, worker->key.key,
                        buffer_span(&worker->record), failure);
}

static void free_worker(void *context, void *state)
{
    (void)context;
    struct repeats_worker *worker = state;
    id_key_free(&worker->key);
    buffer_free(&worker->record);
}

bool repeats_fetch(const struct audit_scope *scope, struct grouping **ids, struct failure *failure)
{
    const struct job *job = scope->job;
    struct repeats repeats = {.scope = scope,
                              .marks = xcalloc(MARK_COUNT, sizeof(atomic_bool)),
                              .has_repeats = xcalloc(scope->rows->count, sizeof(atomic_bool))};
    bool ok = grouping_visit(*ids, mark_group, &repeats, failure);
    grouping_free(*ids);
    *ids = repeats.records = grouping_new(job->workspace);

    bool *wanted = xcalloc(catalog_count(job->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        wanted[i] =
            scope->entry_rows[i] != AUDIT_NO_ROW && repeats.has_repeats[scope->entry_rows[i]];
    struct scan_spec spec = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .on_document = fetch_document,
        .state_size = sizeof(struct repeats_worker),
        .finish = free_worker,
        .context = &repeats,
    };
    ok = ok && scan_documents(job, &spec, failure);
    free(wanted);
    free((void *)repeats.marks);
    free((void *)repeats.has_repeats);
    return ok;
}
