/* A command that is only an edit and a line of options, to test the engine apart from any real one.
 * It removes each value "x". A document goes if it has `drop` or `move`, at that depth. With
 * `needs` or `shuns`, it changes only while the collection flags has that _id, or lacks it. */
#include "change/editor.h"
#include "cli/documents/change/driver.h"

static void add_guard(struct editor *editor, const char *name, bool must_exist)
{
    const struct catalog *catalog = editor->plan->catalog;
    struct value id = document_get(editor->task->document.bson, span_of(name));
    size_t database = catalog_at(catalog, editor->collection)->database;
    if (id.type)
        editor_guard(editor, catalog_find(catalog, database, SPAN("flags")), id, must_exist);
}

static void remove_values(struct editor *editor)
{
    const struct outline *outline = &editor->task->outline;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        struct value value = outline_value(outline, node);
        if (value.type == BSON_TYPE_UTF8 && span_is(value_text(value), "x"))
            editor_change(editor,
                          &(struct value_change){change_path_at(editor->plan, node->path), i,
                                                 .before = value, .after = MISSING_VALUE});
    }
}

static bool sweep_document(struct editor *editor, struct failure *failure)
{
    (void)failure;
    struct value drop = document_get(editor->task->document.bson, SPAN("drop"));
    struct value move = document_get(editor->task->document.bson, SPAN("move"));
    if (drop.type)
        editor_drop(editor, EDIT_DELETE, (uint32_t)value_integer(drop));
    else if (move.type)
        editor_drop(editor, EDIT_MOVE_OUT, (uint32_t)value_integer(move));
    else
        remove_values(editor);
    add_guard(editor, "needs", true);
    add_guard(editor, "shuns", false);
    return true;
}

static bool prepare(struct change_plan *plan, struct failure *failure)
{
    (void)failure;
    plan->has_all_fields = true;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const char *name = catalog_at(plan->catalog, i)->collection->name.name;
        plan->collections[i].may_move_out = strcmp(name, "users") == 0;
    }
    return true;
}

static enum exit_status run(const struct call *call)
{
    static const struct edit edit = {.command = "sweep",
                                     .deletes_targets = true,
                                     .prepare = prepare,
                                     .on_document = sweep_document};
    static const struct change_words words = {.done = "swept", .done_title = "Swept"};
    return change_run(call, (struct change_options){.edit = &edit}, &words);
}

int main(int argc, char **argv)
{
    static const struct command sweep = {.name = "sweep",
                                         .usage = "SOURCE...",
                                         .least_arguments = 1,
                                         .most_arguments = ANY_NUMBER,
                                         .options = {CHANGE_IN_PLACE_OPTIONS, CHANGE_OPTIONS},
                                         .run = run};
    enum exit_status status = run_command(&sweep, argc, argv);
    output_flush();
    return (int)status;
}
