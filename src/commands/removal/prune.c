#include "commands/removal/prune.h"

#include "commands/removal/actions.h"

#include <time.h>

/* Half of fewer documents is too little to show a mistake. */
#define FEWEST_FOR_HALF 100

static bool describe(struct buffer *out, const struct change_options *options,
                     const struct catalog *catalog, struct failure *failure)
{
    (void)catalog, (void)failure;
    const struct prune_options *own = options->edit_options;
    buffer_format(out, "--min-age %llds%s", (long long)own->min_age,
                  own->is_forced ? " --force" : "");
    return true;
}

static bool prepare(struct change_plan *plan, struct failure *failure)
{
    const struct prune_options *options = plan->options->edit_options;
    struct removal *removal = plan->state = xcalloc(1, sizeof *removal);
    removal->cascade = (struct cascade){
        plan, .takes_dangling = true,
        .young_from =
            options->min_age > 0 ? (int64_t)time(NULL) - options->min_age + 1 : INT64_MAX};
    return removal_start(removal, failure);
}

static void free_state(void *state)
{
    removal_free(state);
    free(state);
}

static bool has_empty_target(const struct change_plan *plan, const struct ref_row *row)
{
    bool has_any = false;
    FOR_EACH (target, &row->targets)
        has_any |= plan->graph.collections[*target].documents == 0;
    FOR_EACH (rule, &row->rules)
        has_any |= (*rule)->absent.count > 0;
    return has_any;
}

/* Both are what a wrong source or a wrong rule looks like. A later round may find a target that the
 * first has emptied. */
static void conclude(struct change_plan *plan)
{
    if (((const struct prune_options *)plan->options->edit_options)->is_forced)
        return;
    FOR_EACH (path, &plan->paths) {
        struct refusal refusal = {REFUSAL_EMPTY_TARGET, path->collection, path, path->text,
                                  .count = path->counts.changes + path->counts.deletes};
        if (refusal.count > 0 && !plan->options->is_later_round &&
            has_empty_target(plan, path->row))
            change_refuse(plan, refusal, MISSING_VALUE);
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct change_documents *documents = &plan->collections[i].documents;
        if (documents->read >= FEWEST_FOR_HALF && documents->deleted > documents->read / 2)
            change_refuse(plan, (struct refusal){REFUSAL_OVER_HALF, i, .count = documents->deleted},
                          MISSING_VALUE);
    }
}

const struct edit prune_edit = {
    .command = "prune",
    .deletes_targets = true,
    .seeks_dangling = true,
    .skims = true,
    .describe = describe,
    .prepare = prepare,
    .free_state = free_state,
    .on_document = removal_edit,
    .scratch_size = sizeof(struct removal_scratch),
    .free_scratch = removal_free_scratch,
    .conclude = conclude,
};
