#include "commands/mend/rehearsal.h"

#include "exec/record_codec.h"

bool rehearser_start(struct rehearser *worker, struct failure *failure)
{
    const struct mend_plan *plan = worker->rehearsal->plan;
    if (!worker->places)
        worker->places = calloc(mend_place_count(plan) + 1, sizeof *worker->places);
    if (!worker->collections)
        worker->collections = calloc(catalog_count(plan->catalog), sizeof *worker->collections);
    return (worker->places && worker->collections) || failure_memory(failure);
}

bool mend_offer_example(struct examples *examples, struct value value, struct buffer *scratch)
{
    scratch->length = 0;
    record_add_value(scratch, value);
    struct span example = buffer_span(scratch);
    for (size_t i = 0; i < examples_count(examples); i++) {
        if (span_equal(examples_at(examples, i), example))
            return true;
    }
    if (value.type && examples_wants(examples, MEND_EXAMPLES, example))
        examples_add(examples, MEND_EXAMPLES, example, example);
    return !scratch->failed;
}

bool rehearser_object(struct rehearser *worker, enum refusal_kind kind, uint32_t place,
                      struct value value, struct failure *failure)
{
    struct place_outcome *outcome = &worker->places[place];
    if (!outcome->objections)
        outcome->objections = calloc(REFUSAL_KINDS, sizeof *outcome->objections);
    if (!outcome->objections)
        return failure_memory(failure);
    struct objection *objection = &outcome->objections[kind];
    objection->count++;
    return mend_offer_example(&objection->examples, value, &worker->record) ||
           failure_memory(failure);
}

static size_t worker_count(const struct rehearsal *rehearsal)
{
    return rehearsal->job->workspace.threads;
}

static void merge_collection(const struct rehearsal *rehearsal, size_t number)
{
    struct mend_collection *total = &rehearsal->plan->collections[number];
    for (size_t i = 0; i < worker_count(rehearsal); i++) {
        if (!rehearsal->workers[i].collections)
            continue;
        const struct mend_collection *own = &rehearsal->workers[i].collections[number];
        total->documents += own->documents;
        total->changed += own->changed;
        total->new_ids += own->new_ids;
        total->merged += own->merged;
        total->set_aside += own->set_aside;
        total->bytes_before += own->bytes_before;
        total->bytes_after += own->bytes_after;
    }
}

static bool merge_objections(const struct rehearsal *rehearsal, uint32_t place,
                             enum refusal_kind kind)
{
    struct mend_plan *plan = rehearsal->plan;
    struct mend_refusal *refusal = NULL;
    for (size_t i = 0; i < worker_count(rehearsal); i++) {
        const struct place_outcome *outcomes = rehearsal->workers[i].places;
        struct objection *own = outcomes ? outcomes[place].objections : NULL;
        if (!own || own[kind].count == 0)
            continue;
        if (!refusal &&
            !(refusal = mend_plan_refuse(plan, kind, mend_place_at(plan, place)->collection)))
            return false;
        refusal->place = mend_place_at(plan, place);
        refusal->count += own[kind].count;
        examples_merge(&refusal->examples, MEND_EXAMPLES, &own[kind].examples);
    }
    return !refusal || true;
}

static bool merge_place(const struct rehearsal *rehearsal, uint32_t number)
{
    struct mend_place *place = mend_place_at(rehearsal->plan, number);
    bool has_objections = false;
    for (size_t i = 0; i < worker_count(rehearsal); i++) {
        if (!rehearsal->workers[i].places)
            continue;
        const struct place_outcome *own = &rehearsal->workers[i].places[number];
        place->counts.changes += own->counts.changes;
        place->counts.types |= own->counts.types;
        place->counts.stays += own->counts.stays;
        place->counts.matched_after += own->counts.matched_after;
        has_objections |= own->objections != NULL;
    }
    if (place_is_reference(place))
        place->counts.matched_after += place->row->matched_keys;
    for (enum refusal_kind kind = 0; has_objections && kind < REFUSAL_KINDS; kind++) {
        if (!merge_objections(rehearsal, number, kind))
            return false;
    }
    return true;
}

/* Hands the losers over to the plan, which then needs another rehearsal. */
static bool keep_losers(struct rehearsal *rehearsal, struct failure *failure)
{
    struct mend_plan *plan = rehearsal->plan;
    for (size_t i = 0; i < worker_count(rehearsal); i++) {
        const struct mend_collection *own = rehearsal->workers[i].collections;
        for (size_t c = 0; own && c < catalog_count(plan->catalog); c++)
            plan->rules->collections[c].has_losers |= own[c].merged > 0;
    }
    plan->rules->losers = rehearsal->losers;
    rehearsal->losers = NULL;
    return table_finish(plan->rules->losers, failure);
}

static bool rehearse(struct rehearsal *rehearsal, struct failure *failure)
{
    const struct job *job = rehearsal->job;
    struct mend_plan *plan = rehearsal->plan;
    for (size_t i = 0; i < worker_count(rehearsal); i++) {
        rehearsal->workers[i].rehearsal = rehearsal;
        rehearsal->workers[i].number = i;
    }
    if (!plan->rules->losers && !(rehearsal->losers = table_new(job->workspace.memory / 4)))
        return false;
    rehearsal->grouping =
        grouping_new((struct workspace){job->workspace.threads, mend_plan_spare_memory(job)});
    struct scan_spec pass = {.on_batch = records_take_batch, .context = rehearsal};
    if (!rehearsal->grouping || !scan_documents(job, &pass, failure) ||
        !grouping_visit(rehearsal->grouping, outcome_take_group, rehearsal, failure))
        return false;
    if (rehearsal->has_losers)
        return keep_losers(rehearsal, failure);

    for (size_t i = 0; i < catalog_count(plan->catalog); i++)
        merge_collection(rehearsal, i);
    for (uint32_t i = 0; i < mend_place_count(plan); i++) {
        if (!merge_place(rehearsal, i))
            return failure_memory(failure);
    }
    return true;
}

static void free_worker(struct rehearser *worker, size_t place_count)
{
    for (size_t i = 0; worker->places && i < place_count; i++) {
        for (size_t kind = 0; worker->places[i].objections && kind < REFUSAL_KINDS; kind++)
            examples_free(&worker->places[i].objections[kind].examples);
        free(worker->places[i].objections);
    }
    free(worker->places);
    free(worker->collections);
    buffer_free(&worker->record);
    outline_free(&worker->outline);
    mender_free(&worker->mender);
    id_key_free(&worker->before);
    id_key_free(&worker->after);
    buffer_free(&worker->uniform);
    buffer_free(&worker->holder_bytes);
    buffer_free(&worker->holders);
}

bool rehearsal_run(const struct job *job, struct mend_plan *plan, struct failure *failure)
{
    struct rehearsal rehearsal = {
        .job = job,
        .plan = plan,
        .has_several_databases = names_count(&plan->catalog->databases) > 1,
        .workers = worker_states(job, sizeof(struct rehearser)),
    };
    if (!rehearsal.workers)
        return false;
    bool is_done = rehearse(&rehearsal, failure);
    for (size_t i = 0; i < worker_count(&rehearsal); i++)
        free_worker(&rehearsal.workers[i], mend_place_count(plan));
    free(rehearsal.workers);
    if (rehearsal.grouping)
        grouping_free(rehearsal.grouping);
    table_free(rehearsal.losers);
    return is_done;
}
