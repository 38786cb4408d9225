#include "cli/documents/change/driver.h"

#include "change/check.h"
#include "cli/documents/change/in_place_run.h"
#include "cli/documents/change/out_run.h"
#include "cli/documents/change/suggest.h"
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"

static void forbid_both(const struct call *call, const char *one, const char *other)
{
    if (change_call_option(call, one) && change_call_option(call, other))
        die("--%s and --%s do not go together; drop one", one, other);
}

static void check_call(const struct call *call)
{
    static const char *const modes[] = {"out", "apply", "undo", "list"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        for (size_t j = i + 1; j < COUNT_OF(modes); j++)
            forbid_both(call, modes[i], modes[j]);
    }
    forbid_both(call, "list", "json");
    if (change_call_option(call, "apply") && !change_call_option(call, "journal"))
        die("--apply needs --journal FILE, from which it can go on or be undone");
    if (change_call_option(call, "journal") && !change_call_option(call, "apply"))
        die("--journal goes with --apply");
}

/* ---- The plan alone */

static struct shell_command same_plan(const struct change_call *change)
{
    static const char *const of_this_run[] = {"threads", "memory", NULL};
    const struct call *call = change->call;
    struct shell_command command = {0};
    suggest_start(&command, call->command->name, &change->catalog);
    for (const struct given_option *given = call->given; given < call->given + call->given_count;
         given++) {
        if (!suggest_is_among(call->command->options[given->option].name, of_this_run))
            suggest_add_given(&command, call, given);
    }
    for (size_t i = 0; i < MAX_OPTIONS; i++) {
        if (call->options[i] && !call->command->options[i].value)
            buffer_format(&command.text, " --%s", call->command->options[i].name);
    }
    return command;
}

static bool takes_apply(const struct command *command)
{
    for (size_t i = 0; i < MAX_OPTIONS && command->options[i].name; i++) {
        if (strcmp(command->options[i].name, "apply") == 0)
            return true;
    }
    return false;
}

static void output_next_steps(const struct change_call *change)
{
    plan_output_heading("What to run next");
    output_string("  Nothing was written. To write the result as a new dump:\n");
    struct shell_command command = same_plan(change);
    buffer_format(&command.text, " --out %s",
                  shell_fresh_name(&(unsigned){0}, change->words->done, "").text);
    shell_output(&command, "    ");
    if (!change->options.is_in_place || catalog_source_count(&change->catalog) > 1 ||
        !source_is_live(catalog_source(&change->catalog, 0)))
        return;

    output_string("  To change it in place, stop the application's writes first, and then:\n");
    command = same_plan(change);
    buffer_format(&command.text, " --apply --journal %s",
                  shell_fresh_name(&(unsigned){0}, change->call->command->name, ".journal").text);
    shell_output(&command, "    ");
}

static bool output_plan(const struct change_call *change, struct change_plan *plan,
                        struct failure *failure)
{
    if (change_call_option(change->call, "list")) {
        progress_end();
        if (plan->refusals.count > 0)
            complain("this plan is refused; to see why, leave out --list");
        return plan_output_list(plan, failure);
    }
    change_call_output_plan(change, plan);
    if (change->is_json)
        json_close_object();
    else if (plan->refusals.count == 0 && change_has_changes(plan))
        output_next_steps(change);
    return true;
}

static enum exit_status run_plan(struct change_call *change)
{
    struct change_plan plan = {0};
    struct failure failure;
    bool is_done = change_call_open(change, &failure) &&
                   change_plan_start(&plan, &change->job, &change->options, &failure) &&
                   change_check(&plan, NULL, &failure) && output_plan(change, &plan, &failure);
    enum exit_status status = plan.refusals.count > 0 ? EXIT_NO : EXIT_DONE;
    change_plan_free(&plan);
    return is_done ? status : report_failure(&failure);
}

enum exit_status change_run(const struct call *call, struct change_options options,
                            const struct change_words *words)
{
    check_call(call);
    const char *out = change_call_option(call, "out");
    options.bypasses_validation = change_call_option(call, "bypass-validation") != NULL;
    options.bypasses_filters = change_call_option(call, "bypass-filters") != NULL;
    options.is_in_place = !out && takes_apply(call->command);
    /* A reference that an earlier change did not reach still leads to its target in the
     * new form. */
    options.graph.mended_shape = options.shape;
    struct change_call change = {call, words, change_call_option(call, "json") != NULL,
                                 .options = options};
    change.job = job_from_call(call, &change.catalog, false);

    enum exit_status status;
    if (out)
        status = out_run(&change, out);
    else if (change_call_option(call, "apply") || change_call_option(call, "undo"))
        status = in_place_run(&change);
    else
        status = run_plan(&change);
    rules_free(&change.options.graph.rules);
    catalog_free(&change.catalog);
    return status;
}
