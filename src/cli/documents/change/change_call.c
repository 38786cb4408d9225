#include "cli/documents/change/change_call.h"

#include "cli/documents/job_options.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/options.h"

const char *change_call_option(const struct call *call, const char *name)
{
    for (size_t i = 0; i < MAX_OPTIONS; i++) {
        if (call->options[i] && strcmp(call->command->options[i].name, name) == 0)
            return call->options[i];
    }
    return NULL;
}

bool change_call_list(const struct change_call *change, struct catalog *catalog,
                      struct failure *failure)
{
    const struct call *call = change->call;
    /* An undo must see the source as it is at each reading. */
    if (change_call_option(call, "undo"))
        return job_open_sources(catalog, call, call->arguments, call->argument_count, failure);
    return job_open_sources_to_reread(catalog, call, call->arguments, call->argument_count,
                                      failure);
}

/* A rule gives each a path in the plan, by which validators and indexes are judged. */
static bool declare_plain_paths(struct change_call *change, struct failure *failure)
{
    struct change_options *options = &change->options;
    struct buffer rule = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < options->plain_path_count; i++) {
        rule.length = 0;
        buffer_format(&rule, "%s=none", options->plain_paths[i]);
        ok = rules_require(&options->graph.rules, &change->catalog, buffer_span(&rule), failure);
        if (!ok)
            failure_within(failure, "%s", options->plain_paths[i]);
    }
    buffer_free(&rule);
    return ok;
}

bool change_call_open(struct change_call *change, struct failure *failure)
{
    return change_call_list(change, &change->catalog, failure) &&
           refs_options_from_call(&change->options.graph, change->call, &change->catalog,
                                  failure) &&
           declare_plain_paths(change, failure);
}

void change_call_output_plan(const struct change_call *change, const struct change_plan *plan)
{
    progress_end();
    if (change->words->complain_of_plan)
        change->words->complain_of_plan(plan);
    if (change->is_json) {
        json_open_object(NULL);
        plan_json(change->words, plan);
    } else {
        plan_output_text(change->words, plan);
    }
}
