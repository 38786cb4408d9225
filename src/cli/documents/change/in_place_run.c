#include "cli/documents/change/in_place_run.h"

#include "change/in_place.h"
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"

#define MOST_LISTED 20

static const struct {
    const char *status;
    const char *heading;
} notice_words[NOTICE_KINDS] = {
    [NOTICE_CHANGED] = {"changed", "skipped, as changed or removed since"},
    [NOTICE_BLOCKED] = {"blocked", "skipped, as another has the same _id or unique value"},
    [NOTICE_LEFT] = {"left", "still to change, by a fresh scan"},
    [NOTICE_BREAKS] = {"breaks", "would be left with a broken reference"},
};

struct in_place_call {
    const struct change_call *change;
    const char *command;
    bool is_undo;
    bool has_printed_plan;
    struct in_place run;
};

static uint64_t count_skipped(const struct in_place *run)
{
    return run->notices.counts[NOTICE_CHANGED] + run->notices.counts[NOTICE_BLOCKED];
}

static enum step next_notice(struct in_place *run, struct notice *notice, struct failure *failure)
{
    enum step step = notices_next(&run->notices, notice, failure);
    if (step == STEP_OK && !*notice->name.database)
        notice->name.database = catalog_source(run->job->catalog, 0)->database;
    return step;
}

/* ---- JSON */

static void json_applied(const struct in_place_call *call)
{
    const struct in_place *run = &call->run;
    if (!call->has_printed_plan) {
        json_number("matched_before", run->journal.plan.matched_before);
        json_number("matched_after", run->journal.plan.matched_after);
    }
    json_number(call->change->words->done, run->applied);
    json_number("left", run->notices.counts[NOTICE_LEFT]);
    json_number("stranded", run->unfixable);
    if (run->journal.is_whole && run->is_refused) {
        json_open_object("last_plan");
        plan_json(call->change->words, &run->last_plan);
        json_close_object();
    }
}

static bool json_result(struct in_place_call *call, struct failure *failure)
{
    struct in_place *run = &call->run;
    if (!call->has_printed_plan)
        json_open_object(NULL);
    if (call->is_undo) {
        json_number("restored", run->undone.restored);
        json_number("breaks", run->notices.counts[NOTICE_BREAKS]);
    } else {
        json_applied(call);
    }
    json_number("skipped_documents", count_skipped(run));
    json_open_array("listed");
    struct notice notice;
    enum step step;
    while ((step = next_notice(run, &notice, failure)) == STEP_OK) {
        json_open_object(NULL);
        json_collection(notice.name);
        json_value("_id", notice.id);
        json_text("status", notice_words[notice.kind].status);
        json_close_object();
    }
    if (step == STEP_FAILED)
        return false;
    json_close_array();
    json_close_object();
    return true;
}

/* ---- Text */

static void output_documents(uint64_t count)
{
    output_format("%llu document%s", (unsigned long long)count, plural(count));
}

static bool output_notices(struct in_place *run, struct failure *failure)
{
    uint64_t seen[NOTICE_KINDS] = {0};
    struct notice notice;
    enum step step;
    while ((step = next_notice(run, &notice, failure)) == STEP_OK) {
        uint64_t count = run->notices.counts[notice.kind];
        uint64_t number = seen[notice.kind]++;
        if (number == 0) {
            output_string("\n");
            output_documents(count);
            output_format(" %s:\n", notice_words[notice.kind].heading);
        }
        if (number == MOST_LISTED)
            plan_output_rest(count, MOST_LISTED);
        if (number >= MOST_LISTED)
            continue;
        output_string("  ");
        output_collection_name(notice.name);
        output_string("  ");
        output_value_excerpt(notice.id);
        output_string("\n");
    }
    return step == STEP_END;
}

static void output_undo_command(const struct in_place_call *call)
{
    const struct source *source = catalog_source(&call->change->catalog, 0);
    struct shell_command command = {0};
    buffer_format(&command.text, "oid %s", call->command);
    if (source->kind == SOURCE_SERVER)
        buffer_add_string(&command.text, " \"$URI\""); /* the real one may hold a password */
    else
        shell_add_path(&command, source->location);
    buffer_add_string(&command.text, " --undo");
    shell_add_path(&command, call->run.journal_path);
    output_format("\nTo take this %s back:\n", call->command);
    shell_output(&command, "  ");
}

static void output_advice(const struct in_place *run, const struct change_words *words)
{
    if (run->is_refused) {
        output_string("\nThe plan for what is left:\n\n");
        plan_output_text(words, &run->last_plan);
        output_string("\nCure that, and run the same command again. If the cure is an option, name "
                      "a new\njournal too. To undo both, start with the later one.\n");
    } else if (run->notices.counts[NOTICE_LEFT] > 0) {
        output_format("\n%sStop the application's writes, and run the same command again.\n",
                      words->if_left ? words->if_left : "");
    }
    if (run->unfixable > 0)
        output_format("\n%llu reference%s %s", (unsigned long long)run->unfixable,
                      plural(run->unfixable), words->if_unfixable);
}

static bool output_applied(struct in_place_call *call, struct failure *failure)
{
    struct in_place *run = &call->run;
    if (!run->journal.is_whole) {
        output_string(run->is_refused ? "" : "Nothing was changed, and no journal was written.\n");
        return true;
    }
    output_format("%s%s ", call->has_printed_plan ? "\n" : "", call->change->words->done_title);
    output_documents(run->applied);
    output_string(in_place_is_clean(run) ? ". A fresh scan finds none left.\n" : ".\n");
    if (!output_notices(run, failure))
        return false;
    output_advice(run, call->change->words);
    output_undo_command(call);
    return true;
}

static bool output_undone(struct in_place_call *call, struct failure *failure)
{
    struct in_place *run = &call->run;
    const char *name = call->command;
    bool is_refused = run->notices.counts[NOTICE_BREAKS] > 0;
    if (!run->journal.is_whole) {
        output_format("Nothing to put back: that %s stopped before its first change.\n", name);
    } else if (is_refused) {
        output_format("Nothing was changed: to undo this %s would break references.\n", name);
    } else if (run->undone.written == 0 && count_skipped(run) == 0) {
        output_format("Nothing to put back: this %s is already undone.\n", name);
    } else {
        output_documents(run->undone.restored);
        output_format(" %s as before the %s.\n", run->undone.restored == 1 ? "is" : "are", name);
    }
    if (!output_notices(run, failure))
        return false;
    if (is_refused)
        output_format(
            "\nA document that has been changed or added since the %s keeps its ids, and "
            "the others\nwould not. Take those changes back and run this again%s.\n",
            name, call->change->words->if_undo_breaks ? call->change->words->if_undo_breaks : "");
    else if (run->undone.written > 0 && count_skipped(run) > 0)
        output_string("\nThey are left as they are. 'oid refs' checks their references.\n");
    return true;
}

/* ---- The run */

static void show_plan(void *context, const struct change_plan *plan)
{
    struct in_place_call *call = context;
    change_call_output_plan(call->change, plan);
    output_flush();
    call->has_printed_plan = true;
}

static bool reopen(void *context, struct catalog *catalog, struct failure *failure)
{
    return change_call_list(((struct in_place_call *)context)->change, catalog, failure);
}

static void print_note(void *context, const char *note)
{
    complain("%s: %s", ((struct in_place_call *)context)->run.journal_path, note);
}

static bool check_source(const struct in_place_call *call, struct failure *failure)
{
    const struct catalog *catalog = &call->change->catalog;
    return (catalog_source_count(catalog) == 1 && source_is_live(catalog_source(catalog, 0))) ||
           failure_request(failure,
                           "%s takes one store file or one server; to %s anything else, write a "
                           "new dump with --out",
                           call->is_undo ? "--undo" : "--apply", call->command);
}

static bool run_and_report(struct in_place_call *call, struct failure *failure)
{
    bool is_done = (call->is_undo ? change_undo : change_apply)(&call->run, failure);
    progress_end();
    if (!is_done)
        return false;
    if (call->change->is_json)
        return json_result(call, failure);
    return call->is_undo ? output_undone(call, failure) : output_applied(call, failure);
}

enum exit_status in_place_run(struct change_call *change)
{
    const char *undo = change_call_option(change->call, "undo");
    struct in_place_call call = {change, change->call->command->name, .is_undo = undo != NULL};
    call.run = (struct in_place){
        .job = &change->job,
        .options = &change->options,
        .journal_path = undo ? undo : change_call_option(change->call, "journal"),
        .on_plan = show_plan,
        .reopen = reopen,
        .on_note = print_note,
        .context = &call,
    };
    struct failure failure;
    if (!change_call_open(change, &failure) || !check_source(&call, &failure))
        return report_failure(&failure);

    enum exit_status status = EXIT_TROUBLE;
    if (run_and_report(&call, &failure)) {
        status = in_place_is_clean(&call.run) ? EXIT_DONE : EXIT_NO;
    } else {
        report_failure(&failure);
        if (call.run.journal.has_entered)
            complain("the work may be half done; to finish it, run the same command again");
    }
    in_place_free(&call.run);
    return status;
}
