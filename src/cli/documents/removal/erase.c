#include "commands/removal/erase.h"
#include "cli/commands.h"
#include "cli/documents/change/change_call.h"
#include "cli/documents/change/driver.h"
#include "cli/documents/change/select.h"
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/removal/words.h"

static const struct erase_state *state_of(const struct change_plan *plan)
{
    return plan->state;
}

static void output_verdict(const struct change_plan *plan)
{
    uint64_t count = state_of(plan)->removal.cascade.chosen_count;
    output_format("%s%llu document%s selected. ", colour(BOLD), (unsigned long long)count,
                  count == 1 ? " is" : "s are");
    removal_output_extent(plan);
}

static void output_details(const struct change_plan *plan)
{
    removal_output_details(plan);
    if (plan->refusals.count > 0)
        return;
    const struct leftovers *leftovers = &state_of(plan)->leftovers;
    plan_output_heading("What would still hold an erased key");
    if (leftovers->paths.count == 0)
        output_string("  No document holds an erased ObjectId, UUID or other random key.\n");
    for (size_t i = 0; i < leftovers->paths.count && i < PLAN_MAX_ROWS; i++) {
        const struct leftover *leftover = &leftovers->paths.items[i];
        output_string("  ");
        plan_output_path(plan, leftover->collection, leftover->text);
        output_format(": %llu value%s\n", (unsigned long long)leftover->count,
                      plural(leftover->count));
    }
    plan_output_rest(leftovers->paths.count, PLAN_MAX_ROWS);
    output_string("  Copies of other data, such as a name, were not sought.\n"
                  "  The journal of --apply holds the erased data until you delete it.\n");
}

static void json_plan(const struct change_plan *plan)
{
    json_number("selected", state_of(plan)->removal.cascade.chosen_count);
    json_open_array("still_held");
    FOR_EACH (leftover, &state_of(plan)->leftovers.paths) {
        json_open_object(NULL);
        json_collection(catalog_at(plan->catalog, leftover->collection)->collection->name);
        json_string("path", span_of(leftover->text));
        json_number("values", leftover->count);
        json_close_object();
    }
    json_close_array();
}

static const struct change_words words = {
    .done = "erased",
    .done_title = "Deleted or changed",
    .own_refusals = removal_refusals,
    .extend_refusal = removal_extend_refusal,
    .output_verdict = output_verdict,
    .output_details = output_details,
    .json_plan = json_plan,
    .json_path = removal_json_path,
};

static enum exit_status run(const struct call *call)
{
    choice_array choices = select_options(call, false, !change_call_option(call, "undo"));
    enum exit_status status =
        change_run(call, (struct change_options){&erase_edit, .edit_options = &choices}, &words);
    choice_array_free(&choices);
    return status;
}

const struct command command_erase = {
    .name = "erase",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Delete the selected documents, and give all that refers to them the on-delete\n"
        "action of its rule. The plan is refused until each such reference has an action,\n"
        "and each other place that holds an erased key has a rule. By itself it only\n"
        "prints the plan. WHICH is an _id or a filter.\n\n" SOURCE_HELP,
    .options =
        {
            {"select", 0, "WHAT", "COLLECTION=WHICH: the documents to erase; may be repeated"},
            CHANGE_IN_PLACE_OPTIONS,
            CHANGE_OPTIONS,
        },
    .examples = "  oid erase dump --select users=65be0ce165269e0d37062e43\n"
                "  oid erase dump --select 'users={name: \"ann\"}' --refs app.refs --out erased\n"
                "  oid erase app.db --select users=7 --refs app.refs --apply --journal j\n",
    .run = run,
};
