#include "commands/mend/metadata.h"
#include "commands/mend/rules.h"
#include "database/live.h"
#include "document/codes.h"
#include "exec/record_codec.h"

struct mend_refusal *mend_plan_refuse(struct mend_plan *plan, enum refusal_kind kind,
                                      size_t collection)
{
    struct mend_refusal *refusal = buffer_extend(&plan->refusals, sizeof *refusal);
    if (refusal)
        *refusal = (struct mend_refusal){.kind = kind, .collection = collection};
    return refusal;
}

struct value mend_example(const struct mend_refusal *refusal, size_t index)
{
    struct span example = examples_at(&refusal->examples, index);
    return record_take_value(&example);
}

size_t mend_plan_spare_memory(const struct job *job)
{
    return job->workspace.memory / 8 * 5;
}

static bool changes_any(const struct mend_collection *collection)
{
    return collection->changed + collection->merged + collection->set_aside > 0;
}

bool mend_plan_has_changes(const struct mend_plan *plan)
{
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        if (changes_any(&plan->collections[i]))
            return true;
    }
    return false;
}

static bool read_through(void *context, struct task *task, struct failure *failure)
{
    (void)context;
    struct outline outline = {0};
    struct document document;
    enum step step;
    do
        step = batch_next(task->batch, &document, &outline, failure);
    while (step == STEP_OK);
    outline_free(&outline);
    return step == STEP_END;
}

/* Gives STEP_END if the collection is damaged, or the user may not read it. */
static enum step try_reading(const struct job *job, size_t number, struct failure *failure)
{
    bool *wanted = calloc(catalog_count(job->catalog), sizeof *wanted);
    if (!wanted) {
        (void)failure_memory(failure);
        return STEP_FAILED;
    }
    wanted[number] = true;
    struct scan_spec pass = {
        .wanted = wanted, .skips_unwanted_sources = true, .on_batch = read_through};
    bool is_read = scan_documents(job, &pass, failure);
    free(wanted);
    if (is_read)
        return STEP_OK;
    bool may_pass = failure->kind == FAILURE_MEMORY ||
                    (failure->kind == FAILURE_SERVER && failure->code != CODE_UNAUTHORIZED);
    return may_pass ? STEP_FAILED : STEP_END;
}

/* One file of several with one name must stay unread, or its documents could win as twins. */
static bool is_wholly_excluded(const struct catalog *catalog, size_t number)
{
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        if (entry->namesake == catalog_at(catalog, number)->namesake && !entry->is_excluded)
            return false;
    }
    return true;
}

/* What is left out of the mend may still refer to what changes, so all that can be is searched. */
static bool select_all(const struct job *job, struct mend_plan *plan, struct failure *failure)
{
    struct catalog *all = &plan->rules->all;
    *all = *plan->catalog;
    memset(&all->entries, 0, sizeof all->entries);
    all->has_selection = false;
    FOR_EACH (entry, &plan->catalog->entries)
        array_push(&all->entries, *entry);
    for (size_t i = 0; i < catalog_count(all); i++) {
        struct catalog_entry *entry = &all->entries.items[i];
        if (entry->is_excluded && collection_has_documents(entry->collection) &&
            is_wholly_excluded(plan->catalog, i)) {
            enum step step = try_reading(job, i, failure);
            if (step == STEP_FAILED)
                return false;
            entry->is_excluded = step == STEP_END;
        }
        entry->is_selected = !entry->is_excluded;
    }
    return true;
}

/* A time series that is kept is copied as it is, so nothing of it is lost. */
static bool is_gap(const struct mend_plan *plan, size_t number)
{
    const struct catalog_entry *entry = catalog_at(plan->catalog, number);
    return collection_is_unread(entry->collection) && !entry->is_excluded && !entry->is_harmless &&
           !(entry->collection->is_buckets && plan->collections[number].stay == STAY_KEPT);
}

static void refuse_for_gaps(struct mend_plan *plan)
{
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        bool is_oplog = catalog_at(plan->catalog, i)->collection->is_oplog;
        if (is_gap(plan, i))
            mend_plan_refuse(plan, is_oplog ? REFUSAL_OPLOG : REFUSAL_UNREAD, i);
    }
    for (size_t i = 0; i < plan->refs.cut_short.count; i++) {
        size_t collection = plan->refs.cut_short.items[i];
        if (mend_collection_of(plan, collection)->stay != STAY_KEPT &&
            !catalog_at(plan->catalog, collection)->is_excluded)
            mend_plan_refuse(plan, REFUSAL_TOO_MANY_PATHS, collection);
    }
}

bool mend_plan_is_complete(const struct mend_plan *plan)
{
    for (size_t i = 0; i < BUFFER_COUNT(plan->refusals, struct mend_refusal); i++) {
        enum refusal_kind kind = BUFFER_ITEMS(plan->refusals, struct mend_refusal)[i].kind;
        if (kind == REFUSAL_UNREAD || kind == REFUSAL_OPLOG || kind == REFUSAL_TOO_MANY_PATHS)
            return false;
    }
    return true;
}

static bool moves_ids(const struct mend_plan *plan, size_t number)
{
    const struct mend_collection *collection = mend_collection_of(plan, number);
    return collection->new_ids + collection->merged + collection->set_aside > 0;
}

/* NAME.chunks refers to NAME.files, as GridFS has it. */
static bool is_chunks_of(struct collection_name chunks, struct collection_name files)
{
    struct span bucket = span_of(chunks.name);
    struct span other = span_of(files.name);
    return strcmp(chunks.database, files.database) == 0 && span_drop_suffix(&bucket, ".chunks") &&
           span_drop_suffix(&other, ".files") && span_equal(bucket, other);
}

/* Of one that cannot be read, only a rule or a convention can tell. */
static bool refers_to_moved_ids(const struct mend_plan *plan, const struct catalog_entry *excluded)
{
    const struct rules *rules = &plan->options->refs.rules;
    for (size_t i = 0; i < rules->list.count; i++) {
        const struct rule *rule = &rules->list.items[i];
        for (size_t t = 0; t < rule->targets.count; t++) {
            if (rule->collection == excluded->namesake && moves_ids(plan, rule->targets.items[t]))
                return true;
        }
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        if (is_chunks_of(excluded->collection->name,
                         catalog_at(plan->catalog, i)->collection->name) &&
            moves_ids(plan, i))
            return true;
    }
    return false;
}

static void refuse_for_excluded_referrers(struct mend_plan *plan)
{
    for (size_t i = 0; i < BUFFER_COUNT(plan->refusals, struct mend_refusal); i++) {
        struct mend_refusal *refusal = &BUFFER_ITEMS(plan->refusals, struct mend_refusal)[i];
        bool holds_old_ids = refusal->kind == REFUSAL_BREAKS || refusal->kind == REFUSAL_HELD ||
                             refusal->kind == REFUSAL_HELD_IN_TEXT;
        if (holds_old_ids && catalog_at(plan->catalog, refusal->collection)->is_excluded)
            refusal->kind = REFUSAL_EXCLUDED;
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(&plan->rules->all, i);
        if (entry->is_excluded && refers_to_moved_ids(plan, entry))
            mend_plan_refuse(plan, REFUSAL_EXCLUDED, i);
    }
}

/* Left alone, they would draw their references into the old form, against what was asked for. */
static void refuse_for_fixed_ids(struct mend_plan *plan)
{
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        bool is_fixed = place->stay == STAY_CAPPED || place->stay == STAY_SHARD_KEY;
        if (place->row || !is_fixed || place->counts.stays == 0)
            continue;
        struct mend_refusal *refusal = mend_plan_refuse(plan, REFUSAL_FIXED_ID, place->collection);
        if (refusal) {
            refusal->place = place;
            refusal->count = place->counts.stays;
        }
    }
}

static bool refuse_for_no_transactions(struct mend_plan *plan, struct failure *failure)
{
    struct source *source = catalog_source(plan->catalog, 0);
    if (!plan->options->is_in_place || catalog_source_count(plan->catalog) > 1 ||
        !source_is_live(source))
        return true;
    bool has_transactions;
    if (!source_has_transactions(source, &has_transactions, failure))
        return false;
    for (size_t i = 0; !has_transactions && i < catalog_count(plan->catalog); i++) {
        const struct mend_collection *collection = &plan->collections[i];
        uint64_t count = collection->new_ids + collection->merged + collection->set_aside;
        struct mend_refusal *refusal =
            count > 0 ? mend_plan_refuse(plan, REFUSAL_NO_TRANSACTIONS, i) : NULL;
        if (refusal)
            refusal->count = count;
    }
    return buffer_check(&plan->refusals, failure);
}

bool mend_plan_make(const struct job *job, const struct mend_options *options,
                    struct mend_plan *plan, struct failure *failure)
{
    *plan = (struct mend_plan){job->catalog, options, .rules = calloc(1, sizeof *plan->rules)};
    if (!plan->rules)
        return failure_memory(failure);
    const struct job whole = {&plan->rules->all, job->workspace, job->on_progress};
    /* A reference that an earlier mend did not reach still leads to its mended target. */
    struct graph_options refs_options = options->refs;
    refs_options.mended_shape = options->to;
    if (!select_all(job, plan, failure) ||
        !graph_infer(&whole, &refs_options, &plan->refs, failure) || !places_make(plan, failure) ||
        !fixed_ids_list(&whole, plan, failure) || !text_ids_check(&whole, plan, failure) ||
        !spots_check(plan, failure) || !rehearsal_run(&whole, plan, failure))
        return false;
    if (plan->rules->losers && !rehearsal_run(&whole, plan, failure))
        return false;
    plan->refs.skips.count = 0; /* they lack what is excluded and was read all the same */
    catalog_append_skips(plan->catalog, &plan->refs.skips);
    refuse_for_fixed_ids(plan);
    refuse_for_gaps(plan);
    refuse_for_excluded_referrers(plan);
    return mend_metadata_check(&whole, plan, failure) && selections_check(plan, failure) &&
           refuse_for_no_transactions(plan, failure);
}

void mend_plan_free(struct mend_plan *plan)
{
    struct mend_rules *rules = plan->rules;
    if (rules) {
        array_free(&rules->all.entries);
        names_free(&rules->tree);
        buffer_free(&rules->branches);
        free(rules->collections);
        table_free(rules->fixed_ids);
        table_free(rules->losers);
        free(rules->keeps_text_ids);
        names_free(&rules->text_paths);
        free(rules);
    }
    for (size_t i = 0; i < BUFFER_COUNT(plan->refusals, struct mend_refusal); i++)
        examples_free(&BUFFER_ITEMS(plan->refusals, struct mend_refusal)[i].examples);
    buffer_free(&plan->refusals);
    buffer_free(&plan->idle_fields);
    buffer_free(&plan->places);
    free(plan->collections);
    graph_free(&plan->refs);
    *plan = (struct mend_plan){0};
}
