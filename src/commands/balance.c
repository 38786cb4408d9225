#include "commands/balance.h"

#include "exec/sorter.h"

#include <stdlib.h>

/* All that one worker touches. */
struct gatherer {
    WORKER_STATE struct outline outline;
    uint64_t documents;
    uint64_t other_ids;
};

struct gathering {
    const struct balance *balance;
    struct sorter *sorter;
    struct gatherer *gatherers;
};

static bool is_in_period(const struct balance *balance, struct span bytes)
{
    objectid_t id;
    memcpy(&id, bytes.data, sizeof id);
    int64_t seconds = objectid_timestamp(&id);
    return seconds >= balance->start && seconds < balance->end;
}

static bool gather_batch(void *context, struct task *task, struct failure *failure)
{
    const struct gathering *gathering = context;
    struct gatherer *gatherer = &gathering->gatherers[task->worker];
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &gatherer->outline, failure)) == STEP_OK) {
        struct value id = gatherer->outline.id;
        if (id.type != BSON_TYPE_OID) {
            gatherer->other_ids++;
        } else if (is_in_period(gathering->balance, id.bytes)) {
            gatherer->documents++;
            if (!sorter_add(gathering->sorter, id.bytes, SPAN(""), failure))
                return false;
        }
    }
    return step == STEP_END;
}

static bool gather(const struct job *job, const struct balance *balance, struct sorter *sorter,
                   struct balance_result *result, struct failure *failure)
{
    struct gatherer *gatherers = worker_states(job, sizeof *gatherers);
    if (!gatherers)
        return false;
    struct gathering gathering = {balance, sorter, gatherers};
    bool ok = scan_documents(
        job, &(struct scan_spec){.on_batch = gather_batch, .context = &gathering}, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        result->documents += gatherers[i].documents;
        result->other_ids += gatherers[i].other_ids;
        outline_free(&gatherers[i].outline);
    }
    free(gatherers);
    return ok;
}

/* A walk through the sorted ids. */
struct walk {
    struct sorter *sorter;
    uint64_t taken;
    objectid_t id;  /* the last that was taken */
    uint64_t below; /* how many are less than that one */
};

static bool walk_to(struct walk *walk, uint64_t rank, struct failure *failure)
{
    for (; walk->taken <= rank; walk->taken++) {
        struct span key;
        struct span value;
        enum step step = sorter_next(walk->sorter, &key, &value, failure);
        if (step == STEP_END)
            failure_set(failure, FAILURE_SYSTEM, "a temporary file has lost some ids");
        if (step != STEP_OK)
            return false;
        if (memcmp(&walk->id, key.data, sizeof walk->id) != 0) {
            memcpy(&walk->id, key.data, sizeof walk->id);
            walk->below = walk->taken;
        }
    }
    return true;
}

static void note_range(struct balance_result *result, uint64_t documents)
{
    if (documents < result->fewest)
        result->fewest = documents;
    if (documents > result->most)
        result->most = documents;
}

static bool cut(const struct balance *balance, struct sorter *sorter, struct balance_result *result,
                struct failure *failure)
{
    /* With no ids at all, every cut is at the start. */
    struct walk walk = {.sorter = sorter};
    if (objectid_first_at(&walk.id, balance->start) != OBJECTID_OK)
        return failure_request(failure, "no ObjectId has the time at which the period starts");

    uint64_t share = result->documents / balance->parts;
    uint64_t rest = result->documents % balance->parts;
    for (uint64_t i = 1; i < balance->parts; i++) {
        uint64_t earlier = walk.below;
        if (result->documents > 0 &&
            !walk_to(&walk, share * i + rest * i / balance->parts, failure))
            return false;
        note_range(result, walk.below - earlier);
        balance->on_cut(balance->context, &walk.id);
    }
    note_range(result, result->documents - walk.below);
    return true;
}

bool balance_run(const struct job *job, const struct balance *balance,
                 struct balance_result *result, struct failure *failure)
{
    *result = (struct balance_result){.fewest = UINT64_MAX};
    struct sorter *sorter = sorter_new(job->workspace.memory);
    if (!sorter)
        return false;
    bool ok = gather(job, balance, sorter, result, failure);
    if (ok)
        ok = cut(balance, sorter, result, failure);
    sorter_free(sorter);
    return ok;
}
