/* A reference takes the form that its target's _id will have. Where a target's _ids stay, each may
 * have a form of its own, so they are listed. */
#include "commands/mend/rules.h"
#include "exec/record_codec.h"

struct worker {
    WORKER_STATE struct outline outline;
    struct id_key id_key;
    struct buffer record;
};

struct run {
    const struct mend_plan *plan;
    struct worker *workers;
};

void fixed_ids_append_key(struct buffer *out, size_t collection, objectid_t id)
{
    record_add_number(out, collection, RECORD_COLLECTION_SIZE);
    buffer_add(out, &id, sizeof id);
}

static bool add_id(const struct run *run, struct worker *worker, size_t collection,
                   struct failure *failure)
{
    struct value value = worker->outline.id;
    objectid_t id;
    if (id_form_of(&id, value) == ID_NONE)
        return true;
    id_key_set(&worker->id_key, value);
    struct buffer *record = &worker->record;
    record->length = 0;
    fixed_ids_append_key(record, collection, id);
    buffer_add_span(record, worker->id_key.spelling);
    size_t key_length = record->length;
    record_add_value(record, value);
    return buffer_check(record, failure) &&
           table_add(run->plan->rules->fixed_ids, (struct span){record->data, key_length},
                     buffer_since(record, key_length), failure);
}

static bool take_batch(void *context, struct task *task, struct failure *failure)
{
    const struct run *run = context;
    struct worker *worker = &run->workers[task->worker];
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &worker->outline, failure)) == STEP_OK) {
        if (!add_id(run, worker, catalog_at(run->plan->catalog, task->collection)->namesake,
                    failure))
            return false;
    }
    return step == STEP_END;
}

/* Returns whether there is any. */
static bool choose_targets(const struct mend_plan *plan, bool *wanted)
{
    bool has_any = false;
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        if (!place_is_reference(place) || place->stay > STAY_NO_REFERENCE)
            continue;
        for (size_t t = 0; t < place->row->targets.count; t++) {
            size_t target = place->row->targets.items[t];
            has_any |= wanted[target] = rules_fix_ids(plan, target);
        }
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++)
        wanted[i] = wanted[catalog_at(plan->catalog, i)->namesake];
    return has_any;
}

static bool list_wanted(const struct job *job, struct mend_plan *plan, const bool *wanted,
                        struct failure *failure)
{
    plan->rules->fixed_ids = table_new(job->workspace.memory / 4);
    struct run run = {plan,
                      plan->rules->fixed_ids ? worker_states(job, sizeof(struct worker)) : NULL};
    if (!run.workers)
        return false;
    struct scan_spec pass = {
        .wanted = wanted, .skips_unwanted_sources = true, .on_batch = take_batch, .context = &run};
    bool is_read = scan_documents(job, &pass, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        outline_free(&run.workers[i].outline);
        id_key_free(&run.workers[i].id_key);
        buffer_free(&run.workers[i].record);
    }
    free(run.workers);
    return is_read && table_finish(plan->rules->fixed_ids, failure);
}

bool fixed_ids_list(const struct job *job, struct mend_plan *plan, struct failure *failure)
{
    bool *wanted = calloc(catalog_count(plan->catalog), sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    bool is_done = !choose_targets(plan, wanted) || list_wanted(job, plan, wanted, failure);
    free(wanted);
    return is_done;
}
