#include "commands/balance.h"

#include "exec/sorter.h"

struct balance_scan {
    const struct balance *balance;
    struct sorter *sorter;
    struct balance_result *result;
};

static bool is_in_period(const struct balance *balance, struct span bytes)
{
    objectid_t id;
    memcpy(&id, bytes.data, sizeof id);
    int64_t seconds = objectid_timestamp(&id);
    return seconds >= balance->start && seconds < balance->end;
}

/* A worker's state is a balance_result, of which it fills the two totals. */
static bool add_id(void *context, struct task *task, struct failure *failure)
{
    const struct balance_scan *scan = context;
    struct balance_result *counts = task->state;
    struct value id = task->outline.id;
    if (id.type != BSON_TYPE_OID) {
        counts->other_ids++;
        return true;
    }
    if (!is_in_period(scan->balance, id.bytes))
        return true;
    counts->documents++;
    return sorter_add(scan->sorter, id.bytes, SPAN(""), failure);
}

static void add_counts(void *context, void *state)
{
    const struct balance_scan *scan = context;
    const struct balance_result *counts = state;
    scan->result->documents += counts->documents;
    scan->result->other_ids += counts->other_ids;
}

/* A walk through the sorted ids. */
struct balance_walk {
    struct sorter *sorter;
    uint64_t taken;
    objectid_t id;  /* the last that was taken */
    uint64_t below; /* how many are less than that one */
};

static bool walk_to(struct balance_walk *walk, uint64_t rank, struct failure *failure)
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
    struct balance_walk walk = {.sorter = sorter};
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
    struct balance_scan scan = {balance, sorter_new(job->workspace.memory), result};
    struct scan_spec spec = {.on_document = add_id,
                             .state_size = sizeof(struct balance_result),
                             .finish = add_counts,
                             .context = &scan};
    bool ok = scan_documents(job, &spec, failure) && cut(balance, scan.sorter, result, failure);
    sorter_free(scan.sorter);
    return ok;
}
