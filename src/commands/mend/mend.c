#include "commands/mend/mend.h"

#include "change/editor.h"
#include "change/journal_codec.h"
#include "commands/mend/held.h"
#include "commands/mend/text_ids.h"
#include "commands/mend/twins.h"

struct mend_state {
    struct mend_paths paths;
    struct mend_forms forms;
    struct mend_twins twins;
    struct names text_paths; /* those that refusals name */
};

const struct mend_paths *mend_paths_of(const struct change_plan *plan)
{
    return &((const struct mend_state *)plan->state)->paths;
}

static bool describe_paths(struct buffer *out, const struct catalog *catalog, const char *lead,
                           const mend_name_array *names, struct failure *failure)
{
    FOR_EACH (name, names) {
        struct span path = span_of(*name);
        size_t collection;
        if (!catalog_take_name(catalog, &path, &collection, failure))
            return false;
        journal_append_option(out, catalog, lead, collection, path);
    }
    return true;
}

static bool describe(struct buffer *out, const struct change_options *options,
                     const struct catalog *catalog, struct failure *failure)
{
    static const char *const shapes[] = {"objectid",          "hex",   "uuid", "uuid-zeros-after",
                                         "uuid-zeros-before", "base64"};
    const struct mend_options *own = options->edit_options;
    buffer_format(out, "--to %s", shapes[options->shape]);
    if (own->twins != TWINS_REFUSE)
        buffer_format(out, " --twins keep-%s",
                      own->twins == TWINS_KEEP_STRING ? "string" : "objectid");
    buffer_add_string(out, options->bypasses_validation ? " --bypass-validation" : "");
    buffer_add_string(out, options->bypasses_filters ? " --bypass-filters" : "");
    return describe_paths(out, catalog, " --field ", &own->fields, failure) &&
           describe_paths(out, catalog, " --keep ", &own->keeps, failure);
}

static bool prepare(struct change_plan *plan, struct failure *failure)
{
    struct mend_state *state = plan->state = xcalloc(1, sizeof *state);
    return mend_paths_start(&state->paths, plan, failure) &&
           mend_forms_start(&state->forms, plan, &state->paths, failure) &&
           text_ids_check(plan, &state->forms, &state->text_paths, failure) &&
           mend_paths_check_keeps(&state->paths, failure) &&
           held_check(plan, &state->forms, failure) &&
           twins_settle(&state->twins, plan, &state->paths, failure);
}

static void free_state(void *own)
{
    struct mend_state *state = own;
    mend_paths_free(&state->paths);
    mend_forms_free(&state->forms);
    twins_free(&state->twins);
    names_free(&state->text_paths);
    free(state);
}

/* ---- A document */

/* A declared reference to a compound _id is a whole subdocument, which does not change. So such an
 * _id must not either. It is refused once, at the first of its values. */
static void check_compound_id(const struct editor *editor, uint32_t node)
{
    const struct outline *outline = &editor->task->outline;
    struct mend_scratch *scratch = editor->scratch;
    bool is_within_id = outline->id_node != OUTLINE_TOP && node > outline->id_node &&
                        node < outline_at(outline, outline->id_node)->after;
    if (!is_within_id || scratch->has_new_compound_id ||
        !mend_paths_of(editor->plan)->collections[editor->collection].is_declared_target)
        return;
    scratch->has_new_compound_id = true;
    struct refusal refusal = {REFUSAL_COMPOUND_TARGET, editor->collection, .text = "_id",
                              .count = 1};
    editor_refuse(editor, refusal, outline->id);
}

static bool edit_value(void *context, const struct mend_value *value, struct failure *failure)
{
    (void)failure;
    struct editor *editor = context;
    if (value->changes) {
        editor_change(editor, &value->change);
        check_compound_id(editor, value->change.node);
    } else if (!value->is_in_new_form) {
        editor_leave(editor, value->change.path);
    }
    return true;
}

static bool edit_document(struct editor *editor, struct failure *failure)
{
    const struct mend_state *state = editor->plan->state;
    struct mend_scratch *scratch = editor->scratch;
    scratch->has_new_compound_id = false;
    if (!twins_edit(&state->twins, editor, scratch, failure))
        return false;
    return editor->action != EDIT_KEEP || editor->is_stale ||
           mend_visit_values(&state->forms, scratch, editor->task, edit_value, editor, failure);
}

static void free_scratch(void *scratch)
{
    mend_scratch_free(scratch);
}

/* ---- The counts */

static void conclude(struct change_plan *plan)
{
    const struct mend_paths *paths = mend_paths_of(plan);
    plan->unfixable = 0;
    FOR_EACH (path, &plan->paths) {
        enum mend_skip skip = mend_skip_of(paths, path);
        /* Left alone, these would draw their references into the old form. */
        bool is_fixed_id = !path->row && (skip == SKIP_CAPPED || skip == SKIP_SHARD_KEY);
        if (is_fixed_id && path->counts.left > 0)
            change_refuse(plan,
                          (struct refusal){REFUSAL_FIXED_ID, path->collection, path, path->text,
                                           .count = path->counts.left},
                          MISSING_VALUE);
        if (!change_is_reference(path) || !mend_skip_is_imposed(skip))
            continue;
        uint64_t found = path->row->counts[REF_MATCHED] + path->row->counts[REF_WRONG_TYPE];
        plan->unfixable += found > path->matched_after ? found - path->matched_after : 0;
    }
}

const struct edit mend_edit = {
    .command = "mend",
    .describe = describe,
    .prepare = prepare,
    .free_state = free_state,
    .on_document = edit_document,
    .scratch_size = sizeof(struct mend_scratch),
    .free_scratch = free_scratch,
    .conclude = conclude,
};
