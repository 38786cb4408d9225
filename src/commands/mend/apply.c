#include "commands/mend/in_place.h"
#include "commands/mend/journal_codec.h"
#include "commands/mend/mender.h"
#include "database/live.h"

/* ---- The replay */

static bool apply_batch(const struct job *job, struct journal *journal, size_t number,
                        uint64_t *mended, struct failure *failure)
{
    const struct journal_batch *batch = journal_batch_at(journal, number);
    if (batch->is_done && !batch->has_skips) {
        *mended += batch->documents;
        return true;
    }
    struct exchange *exchanges;
    size_t count;
    if (!journal_read_batch(journal, number, &exchanges, &count, failure))
        return false;
    if (!batch->is_done && !source_exchange(in_place_source(job), exchanges, count, failure))
        return false;
    for (size_t i = 0; i < count; i++)
        *mended += exchange_is_skipped(&exchanges[i]) ? 0 : journal_count_documents(&exchanges[i]);
    return batch->is_done || journal_mark_done(journal, number, failure);
}

bool apply_run(const struct job *job, struct journal *journal, uint64_t *mended,
               struct failure *failure)
{
    *mended = 0;
    if (!journal_enter(journal, JOURNAL_APPLYING, failure))
        return false;
    size_t count = journal_batch_count(journal);
    for (size_t i = 0; i < count; i++) {
        if (!apply_batch(job, journal, i, mended, failure))
            return false;
        if (job->on_progress.call)
            job->on_progress.call(job->on_progress.context, *mended,
                                  (double)(i + 1) / (double)count);
    }
    return true;
}

/* ---- A fresh plan's options */

static bool carry_spots(struct buffer *fresh, const struct catalog *fresh_catalog,
                        const struct buffer *first, const struct catalog *first_catalog,
                        struct failure *failure)
{
    for (size_t i = 0; i < BUFFER_COUNT(*first, struct mend_spot); i++) {
        struct mend_spot spot = BUFFER_ITEMS(*first, struct mend_spot)[i];
        struct collection_name name = catalog_at(first_catalog, spot.collection)->collection->name;
        size_t database = names_find(&fresh_catalog->databases, 0, span_of(name.database));
        spot.collection = catalog_find(fresh_catalog, database, span_of(name.name));
        if (spot.collection != NO_NAME)
            buffer_add(fresh, &spot, sizeof spot);
    }
    return buffer_check(fresh, failure);
}

/* `declarations` each end in a NUL. */
static bool declare_all(struct graph_options *options, const struct catalog *catalog,
                        struct span declarations, struct failure *failure)
{
    while (declarations.length > 0) {
        struct span declaration = span_of(declarations.data);
        declarations = span_after(declarations, declaration.length + 1);
        /* One whose collection can no longer be read is of no more concern. */
        if (!rules_add(&options->rules, catalog, declaration, failure) &&
            failure_is_environmental(failure))
            return false;
    }
    return true;
}

/* The call's options are not read again, since its rules may have come from a pipe. */
bool apply_carry_options(struct mend_options *fresh, const struct catalog *fresh_catalog,
                         const struct mend_options *first, const struct catalog *first_catalog,
                         const struct journal *journal, struct failure *failure)
{
    *fresh = *first;
    fresh->fields = fresh->keeps = (struct buffer){0};
    fresh->refs = (struct graph_options){.allows_empty = true};
    fresh->allows_idle_keeps = true;
    struct buffer declarations = {0};
    buffer_add_span(&declarations, journal->plan.references);
    FOR_EACH (rule, &first->refs.rules.idle)
 buffer_add(&declarations, *rule, strlen(*rule) + 1);
    for (size_t i = 0; i < first->refs.rules.list.count; i++) {
        const struct rule *own = &first->refs.rules.list.items[i];
        rule_append(&declarations, first_catalog, own);
        buffer_add_byte(&declarations, '\0');
    }
    bool is_done =
        buffer_check(&declarations, failure) &&
        declare_all(&fresh->refs, fresh_catalog, buffer_span(&declarations), failure) &&
        carry_spots(&fresh->fields, fresh_catalog, &first->fields, first_catalog, failure) &&
        carry_spots(&fresh->keeps, fresh_catalog, &first->keeps, first_catalog, failure);
    buffer_free(&declarations);
    return is_done;
}

/* ---- What is left */

uint64_t apply_count_mismatches(const struct mend_plan *plan)
{
    uint64_t count = 0;
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        if (!place->row || place->row->kind != REF_REFERENCE || place->stay == STAY_NEVER ||
            place->stay == STAY_NO_REFERENCE || place->stay == STAY_KEPT ||
            place->stay == STAY_INTERNAL)
            continue;
        uint64_t found = place->row->counts[REF_MATCHED] + place->row->counts[REF_WRONG_TYPE];
        count += found > place->counts.matched_after ? found - place->counts.matched_after : 0;
    }
    return count;
}

struct checker {
    WORKER_STATE struct outline outline;
    struct mender mender;
};

struct check {
    const struct mend_plan *plan;
    struct remarks *remarks;
    struct checker *checkers;
};

static bool check_batch(void *context, struct task *task, struct failure *failure)
{
    const struct check *check = context;
    struct checker *checker = &check->checkers[task->worker];
    struct outline *outline = &checker->outline;
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, outline, failure)) == STEP_OK) {
        if (!mender_apply(&checker->mender, check->plan, task->collection, &document, outline,
                          failure))
            return false;
        if (checker->mender.fate == FATE_SAME)
            continue;
        struct remark remark = {REMARK_LEFT, in_place_name(check->plan->catalog, task->collection),
                                outline->id.type ? outline->id : NULL_VALUE};
        if (!remarks_add(check->remarks, remark, failure))
            return false;
    }
    return step == STEP_END;
}

static bool list_changes(const struct job *job, const struct mend_plan *plan,
                         struct remarks *remarks, struct failure *failure)
{
    struct check check = {plan, remarks, worker_states(job, sizeof(struct checker))};
    if (!check.checkers)
        return false;
    bool is_done = scan_documents(
        job, &(struct scan_spec){.on_batch = check_batch, .context = &check}, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        outline_free(&check.checkers[i].outline);
        mender_free(&check.checkers[i].mender);
    }
    free(check.checkers);
    return is_done;
}

static bool list_skips(struct journal *journal, struct remarks *remarks, struct failure *failure)
{
    for (size_t number = 0; number < journal_batch_count(journal); number++) {
        const struct journal_batch *batch = journal_batch_at(journal, number);
        if (!batch->has_skips || batch->round != journal->round_count - 1)
            continue;
        struct exchange *exchanges;
        size_t count;
        if (!journal_read_batch(journal, number, &exchanges, &count, failure))
            return false;
        for (size_t i = 0; i < count; i++) {
            if (exchange_is_skipped(&exchanges[i]) &&
                !remarks_add_skipped(remarks, &exchanges[i], failure))
                return false;
        }
    }
    return true;
}

bool apply_list_left(const struct job *job, const struct mend_plan *plan, struct journal *journal,
                     struct remarks *remarks, struct failure *failure)
{
    return list_changes(job, plan, remarks, failure) && list_skips(journal, remarks, failure);
}
