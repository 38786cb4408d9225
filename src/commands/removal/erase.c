#include "commands/removal/erase.h"

static bool describe(struct buffer *out, const struct change_options *options,
                     const struct catalog *catalog, struct failure *failure)
{
    (void)catalog, (void)failure;
    FOR_EACH (choice, (const choice_array *)options->edit_options)
        buffer_format(out, "%s--select %s", out->length > 0 ? " " : "", choice->text);
    return true;
}

static bool check_writable(const struct change_plan *plan, const struct chooser *chooser,
                           struct failure *failure)
{
    for (size_t i = 0; i < chooser->choices->count; i++) {
        size_t collection = chooser->collections[i];
        if (!change_may_write(plan, collection))
            return failure_request(
                failure,
                "nothing can be erased from %s: a time series never changes, and "
                "a server's capped collection only with --out",
                catalog_at(plan->catalog, collection)->collection->name.name);
    }
    return true;
}

/* The values of a reference have their action, or are refused for the lack of one. */
static void refuse_for_leftovers(struct change_plan *plan, const struct leftovers *leftovers)
{
    FOR_EACH (leftover, &leftovers->paths) {
        if (!leftover->is_explained)
            change_refuse(plan,
                          (struct refusal){REFUSAL_KEY_STILL_HELD, leftover->collection,
                                           .text = leftover->text, .count = leftover->count},
                          MISSING_VALUE);
    }
}

static bool prepare(struct change_plan *plan, struct failure *failure)
{
    struct erase_state *state = plan->state = xcalloc(1, sizeof *state);
    state->removal.cascade = (struct cascade){plan, &state->chooser, .lists_all = true};
    if (!chooser_start(&state->chooser, plan->options->edit_options, plan->catalog,
                       plan->job.workspace.threads, failure) ||
        !check_writable(plan, &state->chooser, failure) || !removal_start(&state->removal, failure))
        return false;
    if (!plan->options->is_later_round && !chooser_require_matches(&state->chooser, failure))
        return false;
    if (!leftovers_find(&state->leftovers, &state->removal.cascade, failure))
        return false;
    refuse_for_leftovers(plan, &state->leftovers);
    return true;
}

static void free_state(void *own)
{
    struct erase_state *state = own;
    removal_free(&state->removal);
    chooser_free(&state->chooser);
    leftovers_free(&state->leftovers);
    free(state);
}

const struct edit erase_edit = {
    .command = "erase",
    .deletes_targets = true,
    .skims = true,
    .describe = describe,
    .prepare = prepare,
    .free_state = free_state,
    .on_document = removal_edit,
    .scratch_size = sizeof(struct removal_scratch),
    .free_scratch = removal_free_scratch,
};
