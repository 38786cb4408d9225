#include "change/in_place.h"

#include "change/check.h"
#include "change/draft.h"
#include "change/editor.h"

#include <errno.h>
#include <unistd.h>

/* For each run. What is left after these is being written as fast as it is changed. */
#define MAX_LATER_ROUNDS 3

static struct source *source_of(const struct job *job)
{
    return catalog_source(job->catalog, 0);
}

/* ---- What a journal must agree in */

static bool blame_journal(const struct in_place *run, struct failure *failure)
{
    return failure_locate(failure, ((struct place){run->journal_path, PLACE_FILE, 0}));
}

static bool check_agrees(const struct in_place *run, const char *what, struct span journals,
                         struct span ours, struct failure *failure)
{
    if (!run->journal.has_plan || span_equal(journals, ours))
        return true;
    failure_set(failure, FAILURE_REQUEST, "this journal was written %s %.*s, not %s %.*s", what,
                (int)journals.length, journals.data, what, (int)ours.length, ours.data);
    return blame_journal(run, failure);
}

static bool check_identity(const struct in_place *run, struct span ours, struct failure *failure)
{
    struct span journals = run->journal.plan.source;
    if (!run->journal.has_plan || source_identities_agree(journals, ours))
        return true;
    if (source_of(run->job)->kind != SOURCE_SERVER)
        return check_agrees(run, "for", journals, ours, failure);
    failure_set(failure, FAILURE_REQUEST,
                "this journal was written for %.*s; this URI leads to other collections, if "
                "perhaps of the same names",
                (int)journals.length, journals.data);
    return blame_journal(run, failure);
}

/* SQLite takes a file so named beside a store file for its own, and removes it. */
static bool is_sqlite_name(const char *path)
{
    struct span stem = span_of(path);
    if (!span_drop_suffix(&stem, "-journal") && !span_drop_suffix(&stem, "-wal"))
        return false;
    char *store = xmemdup(stem.data, stem.length);
    bool is_taken = access(store, F_OK) == 0;
    free(store);
    return is_taken;
}

static bool open_journal(struct in_place *run, struct buffer *identity, struct failure *failure)
{
    struct source *source = source_of(run->job);
    run->journal.descriptor = -1;
    run->notices.sorter = sorter_new(run->job->workspace.memory / 8);
    if (source->kind == SOURCE_STORE && is_sqlite_name(run->journal_path))
        return failure_request(failure,
                               "SQLite would take '%s' for a file of its own; use another name",
                               run->journal_path);
    return source_append_identity(source, identity, failure) &&
           journal_open(&run->journal, run->journal_path, failure) &&
           check_identity(run, buffer_span(identity), failure) &&
           check_agrees(run, "by", run->journal.plan.command, span_of(run->options->edit->command),
                        failure) &&
           source_await_writes(source, failure);
}

/* Whether it says no more than the rules of journals of version 1 could. */
static bool is_plain(const struct rule *rule)
{
    bool has_clause = rule->when.length > 0 || rule_admits_some(rule) || rule->prefix ||
                      rule->allowed.length > 0 || rule->is_required || rule->is_as_text ||
                      rule->on_delete != ON_DELETE_UNSET;
    return !has_clause && (rule->keys.count == 0 || strcmp(rule->keys.items->path, "_id") == 0);
}

/* Journals store this text, so its form must not change. */
static bool describe_options(struct buffer *out, const struct in_place *run,
                             struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    const struct change_options *options = run->options;
    if (options->edit->describe && !options->edit->describe(out, options, catalog, failure))
        return false;
    for (size_t i = 0; catalog->has_selection && i < catalog_count(catalog); i++) {
        if (catalog_at(catalog, i)->is_selected)
            journal_append_option(out, catalog, " --collection ", i, SPAN(""));
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (catalog_at(catalog, i)->is_excluded)
            journal_append_option(out, catalog, " --exclude ", i, SPAN(""));
    }
    FOR_EACH (rule, &options->graph.rules.list) {
        if (!is_plain(rule)) {
            buffer_add_string(out, " --ref ");
            rule_append(out, catalog, rule);
            continue;
        }
        journal_append_option(out, catalog, " --ref ", rule->collection, span_of(rule->path));
        buffer_add_string(out, rule->targets.count > 0 ? "" : "=none");
        for (size_t i = 0; i < rule->targets.count; i++)
            journal_append_option(out, catalog, i ? "," : "=", rule->targets.items[i], SPAN(""));
    }
    return true;
}

/* ---- The replay */

static bool replay_batch(struct in_place *run, const struct job *job, size_t number,
                         bool is_resumed, struct failure *failure)
{
    struct journal *journal = &run->journal;
    const struct journal_batch *batch = &journal->batches.items[number];
    if (batch->is_done && !batch->has_skips) {
        run->applied += batch->documents;
        return true;
    }
    if (!journal_read_batch(journal, number, failure))
        return false;
    struct journal_groups *read = &journal->read;
    if (!batch->is_done &&
        !source_apply(source_of(job), read->groups.items, read->groups.count, failure))
        return false;
    FOR_EACH (group, &read->groups) {
        /* An undo must not bring back what another writer has deleted. But what a resumed round
         * finds deleted may be the work of the run before. */
        if (!batch->is_done && group->outcome == ATOMIC_WAS_DONE &&
            (is_resumed || !atomic_only_deletes(group)))
            group->outcome = ATOMIC_DONE;
        run->applied += group->outcome == ATOMIC_DONE ? journal_count_documents(group) : 0;
    }
    return batch->is_done || journal_mark_done(journal, number, failure);
}

/* Settles every batch that is not done. */
static bool replay(struct in_place *run, const struct job *job, bool is_resumed,
                   struct failure *failure)
{
    run->applied = 0;
    if (!journal_enter(&run->journal, JOURNAL_APPLYING, failure))
        return false;
    size_t count = run->journal.batches.count;
    for (size_t i = 0; i < count; i++) {
        if (!replay_batch(run, job, i, is_resumed, failure))
            return false;
        if (job->on_progress.call)
            job->on_progress.call(job->on_progress.context, run->applied,
                                  (double)(i + 1) / (double)count);
    }
    return true;
}

/* ---- Later rounds */

/* The rules go by way of their text, since the collections have new numbers. They are not read from
 * the call again, since they may have come from a pipe. */
static bool carry_rules(struct in_place *run, struct failure *failure)
{
    struct buffer rules = {0};
    buffer_add_span(&rules, run->journal.plan.rules);
    FOR_EACH (text, &run->options->graph.rules.idle)
        buffer_add(&rules, *text, strlen(*text) + 1);
    FOR_EACH (rule, &run->options->graph.rules.list) {
        rule_append(&rules, run->job->catalog, rule);
        buffer_add_byte(&rules, '\0');
    }
    bool is_done = true;
    for (size_t at = 0; is_done && at < rules.length; at += strlen(rules.data + at) + 1) {
        /* One whose collection can no longer be read is of no more concern. */
        is_done = rules_add(&run->last_options.graph.rules, &run->last_catalog,
                            span_of(rules.data + at), failure) ||
                  !failure_is_environmental(failure);
    }
    buffer_free(&rules);
    return is_done;
}

static void free_last_plan(struct in_place *run)
{
    change_plan_free(&run->last_plan);
    rules_free(&run->last_options.graph.rules);
    catalog_free(&run->last_catalog);
}

static bool plan_afresh(struct in_place *run, struct failure *failure)
{
    free_last_plan(run);
    run->last_catalog = (struct catalog){0};
    run->last_job = *run->job;
    run->last_job.catalog = &run->last_catalog;
    run->last_options = *run->options;
    run->last_options.graph.rules = (struct rules){0};
    run->last_options.graph.allows_empty = true;
    run->last_options.is_later_round = true;
    run->last_options.journal = &run->journal;
    run->last_options.first_memo = run->journal.plan.memo;
    return run->reopen(run->context, &run->last_catalog, failure) &&
           source_await_writes(source_of(&run->last_job), failure) && carry_rules(run, failure) &&
           change_plan_start(&run->last_plan, &run->last_job, &run->last_options, failure) &&
           change_check(&run->last_plan, NULL, failure);
}

static bool note_if_left(void *context, void *state, struct editor *editor, struct failure *failure)
{
    (void)state;
    struct in_place *run = context;
    struct notice notice = {NOTICE_LEFT, journal_name_of(&run->last_catalog, editor->collection),
                            editor->task->outline.id};
    return (editor->action == EDIT_KEEP && !editor->is_stale) ||
           notices_add(&run->notices, notice, failure);
}

static bool note_if_skipped(struct notices *notices, const struct atomic_group *group,
                            struct failure *failure)
{
    enum notice_kind kind = group->outcome == ATOMIC_BLOCKED ? NOTICE_BLOCKED : NOTICE_CHANGED;
    for (size_t i = 0; atomic_is_skipped(group) && i < group->change_count; i++) {
        const struct document_change *change = &group->changes[i];
        struct notice notice = {kind, change->name, MISSING_VALUE};
        if (!journal_counts_change(change))
            continue;
        notice.id = journal_id_of(change->before);
        if (!notices_add(notices, notice, failure))
            return false;
    }
    return true;
}

/* Gives notice of each document that the last plan would change, and each that the last round
 * skipped. */
static bool note_what_is_left(struct in_place *run, struct failure *failure)
{
    struct journal *journal = &run->journal;
    for (size_t number = 0; number < journal->batches.count; number++) {
        const struct journal_batch *batch = &journal->batches.items[number];
        if (!batch->has_skips || batch->round != journal->round_count - 1)
            continue;
        if (!journal_read_batch(journal, number, failure))
            return false;
        FOR_EACH (group, &journal->read.groups) {
            if (!note_if_skipped(&run->notices, group, failure))
                return false;
        }
    }
    struct edit_scan scan = {.on_document = note_if_left, .context = run};
    return edit_documents(&run->last_plan, &run->last_plan.job, &scan, failure);
}

/* Other writers may have changed documents before their turn, or added some that need the edit. */
static bool run_later_rounds(struct in_place *run, struct failure *failure)
{
    struct change_plan *plan = &run->last_plan;
    for (int round = 0;; round++) {
        if (!plan_afresh(run, failure))
            return false;
        run->is_refused = plan->refusals.count > 0;
        if (run->is_refused || !change_has_changes(plan) || round == MAX_LATER_ROUNDS)
            break;
        if (!draft_later_round(plan, &run->journal, failure) ||
            !replay(run, &run->last_job, false, failure))
            return false;
    }
    if (plan->unfixable > run->journal.plan.unfixable)
        run->unfixable = plan->unfixable - run->journal.plan.unfixable;
    return !change_has_changes(plan) || note_what_is_left(run, failure);
}

/* ---- Applying and undoing */

static bool write_journal(struct in_place *run, struct span identity, struct span options,
                          struct failure *failure)
{
    struct change_plan plan;
    bool is_done = change_plan_start(&plan, run->job, run->options, failure) &&
                   change_check(&plan, NULL, failure);
    run->is_refused = plan.refusals.count > 0;
    if (is_done && !run->is_refused && change_has_changes(&plan))
        is_done = draft_first_round(&plan, identity, options, &run->journal, failure);
    if (is_done)
        run->on_plan(run->context, &plan);
    change_plan_free(&plan);
    return is_done;
}

/* Leaves the journal whole, unless the plan is refused or has nothing to do. */
static bool prepare_journal(struct in_place *run, struct span identity, struct span options,
                            struct failure *failure)
{
    const struct journal *journal = &run->journal;
    if (!check_agrees(run, "with", journal->plan.options, options, failure))
        return false;
    if (journal->stage == JOURNAL_UNDOING) {
        const char *command = run->options->edit->command;
        failure_set(failure, FAILURE_REQUEST,
                    "this %s has been undone, wholly or in part; see it through with --undo, and "
                    "give a new %s a new journal",
                    command, command);
        return blame_journal(run, failure);
    }
    if (!journal->is_whole)
        return write_journal(run, identity, options, failure);
    bool is_finished = true;
    FOR_EACH (batch, &journal->batches)
        is_finished &= batch->is_done;
    run->on_note(run->context, is_finished
                                   ? "its plan is already finished, so only what is left is sought"
                                   : "going on with the plan in this journal");
    return true;
}

bool change_apply(struct in_place *run, struct failure *failure)
{
    struct buffer identity = {0};
    struct buffer options = {0};
    bool is_open = open_journal(run, &identity, failure);
    bool is_resumed = run->journal.is_whole;
    bool is_prepared = is_open && describe_options(&options, run, failure) &&
                       prepare_journal(run, buffer_span(&identity), buffer_span(&options), failure);
    buffer_free(&identity);
    buffer_free(&options);
    if (!is_prepared || !run->journal.is_whole)
        return is_prepared;
    return replay(run, run->job, is_resumed, failure) && run_later_rounds(run, failure);
}

bool change_undo(struct in_place *run, struct failure *failure)
{
    struct buffer identity = {0};
    bool is_open = open_journal(run, &identity, failure);
    buffer_free(&identity);
    if (!is_open)
        return false;
    if (run->journal.descriptor < 0) {
        errno = ENOENT;
        return failure_errno(failure, run->journal_path);
    }
    return !run->journal.is_whole ||
           undo_journal(run->job, &run->journal, &run->undone, &run->notices, failure);
}

void in_place_free(struct in_place *run)
{
    free_last_plan(run);
    journal_close(&run->journal);
    sorter_free(run->notices.sorter);
}
