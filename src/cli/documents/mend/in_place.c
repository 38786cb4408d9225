/* oid mend --apply and --undo. */
#include "cli/documents/mend/in_place.h"
#include "cli/documents/document_io.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"
#include "database/live.h"

#include <errno.h>
#include <unistd.h>

/* For each run. What is left after these is being written as fast as it is mended. */
#define MAX_LATER_ROUNDS 3

/* SQLite takes a file so named beside a store file for its own, and removes it. */
static bool is_sqlite_name(const char *path)
{
    return span_ends_with(span_of(path), "-journal") || span_ends_with(span_of(path), "-wal");
}

static bool check_source(const struct in_place *run, const char *option, struct failure *failure)
{
    const struct catalog *catalog = &run->mend->catalog;
    const struct source *source = catalog_source(catalog, 0);
    if (catalog_source_count(catalog) > 1 || !source_is_live(source))
        return failure_request(failure,
                               "%s takes one store file or one server; to mend anything else, "
                               "write a new dump with --out",
                               option);
    if (source->kind != SOURCE_STORE || !is_sqlite_name(run->path))
        return true;
    char *stem = strndup(run->path, (size_t)(strrchr(run->path, '-') - run->path));
    if (!stem)
        return failure_memory(failure);
    bool is_taken = access(stem, F_OK) == 0;
    free(stem);
    return !is_taken ||
           failure_request(failure,
                           "SQLite would take '%s' for a file of its own; use another name",
                           run->path);
}

/* ---- What a journal must agree in */

static void append_place(struct buffer *out, const struct catalog *catalog, const char *lead,
                         struct mend_spot spot)
{
    struct collection_name name = in_place_name(catalog, spot.collection);
    buffer_format(out, "%s%s%s%s%s", lead, name.database, *name.database ? "." : "", name.name,
                  spot.path.length > 0 ? "." : "");
    buffer_add_span(out, spot.path);
}

static void append_spots(struct buffer *out, const struct catalog *catalog, const char *lead,
                         const struct buffer *spots)
{
    for (size_t i = 0; i < BUFFER_COUNT(*spots, struct mend_spot); i++)
        append_place(out, catalog, lead, BUFFER_ITEMS(*spots, struct mend_spot)[i]);
}

static void append_declaration(struct buffer *out, const struct catalog *catalog,
                               const struct rule *declaration)
{
    append_place(out, catalog, " --ref ",
                 (struct mend_spot){declaration->collection, span_of(declaration->path)});
    buffer_add_string(out, declaration->targets.count > 0 ? "" : "=none");
    for (size_t i = 0; i < declaration->targets.count; i++)
        append_place(out, catalog, i ? "," : "=",
                     (struct mend_spot){declaration->targets.items[i], SPAN("")});
}

/* Journals store this text, so its form must not change. */
static void append_options(struct buffer *out, const struct mend_call *mend)
{
    const struct catalog *catalog = &mend->catalog;
    const struct mend_options *options = &mend->options;
    buffer_format(out, "--to %s", id_shapes[options->to]);
    if (options->twins != TWINS_REFUSE)
        buffer_format(out, " --twins %s", mend->call->options[MEND_TWINS]);
    buffer_add_string(out, options->bypasses_validation ? " --bypass-validation" : "");
    buffer_add_string(out, options->bypasses_filters ? " --bypass-filters" : "");
    append_spots(out, catalog, " --field ", &options->fields);
    append_spots(out, catalog, " --keep ", &options->keeps);
    for (size_t i = 0; catalog->has_selection && i < catalog_count(catalog); i++) {
        if (catalog_at(catalog, i)->is_selected)
            append_place(out, catalog, " --collection ", (struct mend_spot){i, SPAN("")});
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (catalog_at(catalog, i)->is_excluded)
            append_place(out, catalog, " --exclude ", (struct mend_spot){i, SPAN("")});
    }
    const struct rules *declarations = &options->refs.rules;
    for (size_t i = 0; i < declarations->list.count; i++)
        append_declaration(out, catalog, &declarations->list.items[i]);
}

static bool check_agrees(const struct in_place *run, const char *what, struct span journals,
                         const struct buffer *ours, struct failure *failure)
{
    if (!run->journal.has_plan || span_equal(journals, buffer_span(ours)))
        return true;
    failure_set(failure, FAILURE_REQUEST, "this journal was written %s %.*s, not %s %.*s", what,
                (int)journals.length, journals.data, what, (int)ours->length, ours->data);
    return failure_locate(failure, ((struct place){run->path, PLACE_FILE, 0}));
}

static bool check_identity(const struct in_place *run, struct failure *failure)
{
    struct span journals = run->journal.plan.source;
    struct span ours = buffer_span(&run->identity);
    if (!run->journal.has_plan || source_identities_agree(journals, ours))
        return true;
    if (in_place_source(&run->mend->job)->kind != SOURCE_SERVER)
        return check_agrees(run, "for", journals, &run->identity, failure);
    failure_set(failure, FAILURE_REQUEST,
                "this journal was written for %.*s; this URI leads to other collections, if "
                "perhaps of the same names",
                (int)journals.length, journals.data);
    return failure_locate(failure, ((struct place){run->path, PLACE_FILE, 0}));
}

static bool open_journal(struct in_place *run, const char *option, struct failure *failure)
{
    if (!check_source(run, option, failure))
        return false;
    struct source *source = in_place_source(&run->mend->job);
    if (!source_append_identity(source, &run->identity, failure))
        return false;
    return buffer_check(&run->identity, failure) &&
           remarks_start(&run->remarks, run->mend->job.workspace.memory / 8, failure) &&
           journal_open(&run->journal, run->path, failure) && check_identity(run, failure) &&
           source_await_exchanges(source, failure);
}

/* ---- --apply */

static bool plan_and_draft(struct in_place *run, struct mend_plan *plan, struct failure *failure)
{
    const struct mend_call *mend = run->mend;
    if (!mend_plan_make(&mend->job, &mend->options, plan, failure))
        return false;
    run->is_refused = plan->refusals.length > 0;
    if (!run->is_refused && mend_plan_has_changes(plan) &&
        !apply_draft(&mend->job, plan, buffer_span(&run->identity), buffer_span(&run->options),
                     &run->journal, failure))
        return false;
    mend_output_plan(mend, plan);
    output_flush();
    run->has_printed_plan = true;
    return true;
}

static void tell_of_resuming(const struct in_place *run)
{
    size_t done = 0;
    for (size_t i = 0; i < journal_batch_count(&run->journal); i++)
        done += journal_batch_at(&run->journal, i)->is_done;
    complain("%s: %s", run->path,
             done == journal_batch_count(&run->journal)
                 ? "this mend is already finished, so only what is left is sought"
                 : "going on with the plan in this journal");
}

static void free_fresh(struct in_place *run)
{
    mend_plan_free(&run->fresh_plan);
    mend_close(&run->fresh);
}

/* The source is opened anew, so that collections which have come since are listed too. */
static bool plan_afresh(struct in_place *run, struct failure *failure)
{
    const struct mend_call *first = run->mend;
    const struct call *call = first->call;
    struct mend_call *fresh = &run->fresh;
    free_fresh(run);
    *fresh = (struct mend_call){call, first->is_json, .job = first->job};
    fresh->job.catalog = &fresh->catalog;
    return job_open_sources_to_reread(&fresh->catalog, call, call->arguments, call->argument_count,
                                      failure) &&
           source_await_exchanges(in_place_source(&fresh->job), failure) &&
           apply_carry_options(&fresh->options, &fresh->catalog, &first->options, &first->catalog,
                               &run->journal, failure) &&
           mend_plan_make(&fresh->job, &fresh->options, &run->fresh_plan, failure);
}

/* Other writers may have changed documents before their turn, or added some with old ids. */
static bool mend_what_is_left(struct in_place *run, struct failure *failure)
{
    const struct job *job = &run->fresh.job;
    const struct mend_plan *plan = &run->fresh_plan;
    for (int round = 0;; round++) {
        if (!plan_afresh(run, failure))
            return false;
        run->is_refused = plan->refusals.length > 0;
        if (run->is_refused || !mend_plan_has_changes(plan) || round == MAX_LATER_ROUNDS)
            break;
        if (!apply_draft_round(job, plan, &run->journal, failure) ||
            !apply_run(job, &run->journal, &run->mended, failure))
            return false;
    }
    uint64_t mismatches = apply_count_mismatches(plan);
    if (mismatches > run->journal.plan.mismatches)
        run->stranded = mismatches - run->journal.plan.mismatches;
    return !mend_plan_has_changes(plan) ||
           apply_list_left(job, plan, &run->journal, &run->remarks, failure);
}

static bool apply(struct in_place *run, struct failure *failure)
{
    struct mend_call *mend = run->mend;
    append_options(&run->options, mend);
    if (!buffer_check(&run->options, failure) || !open_journal(run, "--apply", failure) ||
        !check_agrees(run, "with", run->journal.plan.options, &run->options, failure))
        return false;
    if (run->journal.stage == JOURNAL_UNDOING) {
        failure_set(failure, FAILURE_REQUEST,
                    "this mend has been undone, wholly or in part; see it through with --undo, "
                    "and give a new mend a new journal");
        return failure_locate(failure, ((struct place){run->path, PLACE_FILE, 0}));
    }
    if (run->journal.is_whole) {
        tell_of_resuming(run);
    } else {
        struct mend_plan plan;
        bool is_planned = plan_and_draft(run, &plan, failure);
        mend_plan_free(&plan);
        if (!is_planned || !run->journal.is_whole)
            return is_planned;
    }
    return apply_run(&mend->job, &run->journal, &run->mended, failure) &&
           mend_what_is_left(run, failure);
}

/* ---- --undo */

static bool undo(struct in_place *run, struct failure *failure)
{
    if (!open_journal(run, "--undo", failure))
        return false;
    if (run->journal.descriptor < 0) {
        errno = ENOENT;
        return failure_errno(failure, run->path);
    }
    return !run->journal.is_whole ||
           undo_run(&run->mend->job, &run->journal, &run->undone, &run->remarks, failure);
}

/* ---- Both */

static enum exit_status finish(struct in_place *run, bool is_done, struct failure *failure)
{
    progress_end();
    enum exit_status status = EXIT_DONE;
    if (!is_done || !in_place_output(run, failure)) {
        report_failure(failure);
        if (run->journal.has_entered)
            complain("the work may be half done; to finish it, run the same command again");
        status = EXIT_TROUBLE;
    } else if (run->is_refused || run->stranded > 0 || remarks_total(&run->remarks) > 0) {
        status = EXIT_NO;
    }
    free_fresh(run);
    journal_close(&run->journal);
    remarks_free(&run->remarks);
    buffer_free(&run->identity);
    buffer_free(&run->options);
    return status;
}

enum exit_status mend_run_apply(struct mend_call *mend)
{
    struct in_place run = {mend, mend->call->options[MEND_JOURNAL], .journal.descriptor = -1};
    struct failure failure;
    return finish(&run, apply(&run, &failure), &failure);
}

enum exit_status mend_run_undo(struct mend_call *mend)
{
    struct in_place run = {mend, mend->call->options[MEND_UNDO], .journal.descriptor = -1};
    struct failure failure;
    return finish(&run, undo(&run, &failure), &failure);
}
