#include "jobs/mend/in_place.h"
#include "jobs/mend/journal_codec.h"
#include "jobs/mend/mender.h"

bool apply_check_transactions(const struct job *job, struct mend_plan *plan,
                              struct failure *failure)
{
    bool has_transactions;
    if (!source_has_transactions(in_place_source(job), &has_transactions, failure))
        return false;
    for (size_t i = 0; !has_transactions && i < catalog_count(job->catalog); i++) {
        const struct mend_collection *collection = &plan->collections[i];
        uint64_t count = collection->new_ids + collection->merged + collection->set_aside;
        struct mend_refusal *refusal =
            count > 0 ? mend_plan_refuse(plan, REFUSAL_NO_TRANSACTIONS, i) : NULL;
        if (refusal)
            refusal->count = count;
    }
    return buffer_check(&plan->refusals, failure);
}

/* ---- The replay */

/* A batch that skips something gets no mark, so the next run tries it again and tells of it. */
static bool apply_batch(const struct job *job, struct journal *journal, size_t number,
                        uint64_t *mended, struct remarks *remarks, struct failure *failure)
{
    struct exchange *exchanges;
    size_t count;
    if (!journal_read_batch(journal, number, &exchanges, &count, failure) ||
        !source_exchange(in_place_source(job), exchanges, count, failure))
        return false;
    bool has_skips = false;
    for (const struct exchange *exchange = exchanges; exchange < exchanges + count; exchange++) {
        if (exchange->outcome == SWAP_DONE || exchange->outcome == SWAP_WAS_DONE) {
            *mended += journal_count_documents(exchange);
            continue;
        }
        has_skips = true;
        if (!remarks_add_skipped(remarks, exchange, failure))
            return false;
    }
    return has_skips || journal_mark_done(journal, number, failure);
}

bool apply_run(const struct job *job, struct journal *journal, uint64_t *mended,
               struct remarks *remarks, struct failure *failure)
{
    *mended = 0;
    if (!journal_enter(journal, JOURNAL_APPLYING, failure))
        return false;
    size_t count = journal_batch_count(journal);
    for (size_t i = 0; i < count; i++) {
        if (journal_batch_at(journal, i)->is_done)
            *mended += journal_batch_at(journal, i)->documents;
        else if (!apply_batch(job, journal, i, mended, remarks, failure))
            return false;
        if (job->on_progress.call)
            job->on_progress.call(job->on_progress.context, *mended,
                                  (double)(i + 1) / (double)count);
    }
    return true;
}

/* ---- The last scan */

struct checker {
    PASS_STATE struct outline outline;
    struct mender mender;
};

struct check {
    const struct mend_plan *plan;
    struct remarks *remarks;
    struct checker *checkers;
};

static bool check_batch(void *context, const struct task *task, struct failure *failure)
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
    struct check check = {plan, remarks, pass_states(job, sizeof(struct checker), failure)};
    if (!check.checkers)
        return false;
    bool is_done = pass_run(job, &(struct pass){.work = check_batch, .context = &check}, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        outline_free(&check.checkers[i].outline);
        mender_free(&check.checkers[i].mender);
    }
    free(check.checkers);
    return is_done;
}

bool apply_list_left(const struct job *job, const struct journal *journal,
                     struct mend_options *options, struct remarks *remarks, struct failure *failure)
{
    for (struct span rest = journal->plan.references; rest.length > 0;) {
        struct span declaration = span_of(rest.data);
        rest = span_after(rest, declaration.length + 1);
        /* One whose collection has been dropped since is of no more concern. */
        if (!refs_declare(&options->refs, job->catalog, declaration, failure) &&
            failure_is_environmental(failure))
            return false;
    }
    struct mend_plan plan;
    bool is_done = mend_plan_make(job, options, &plan, failure);
    if (is_done && mend_plan_has_changes(&plan))
        is_done = list_changes(job, &plan, remarks, failure);
    mend_plan_free(&plan);
    return is_done;
}
