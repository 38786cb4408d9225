#include "change/editor.h"

#include "document/builder.h"
#include "document/key_forms.h"

bool editor_outline_all(struct editor *editor, struct failure *failure)
{
    struct task *task = editor->task;
    if (task->outline.has_all_fields)
        return true;
    task->outline.has_all_fields = true;
    bool is_drawn = scan_outline(task, failure);
    task->outline.has_all_fields = false;
    return is_drawn;
}

void editor_change(struct editor *editor, const struct value_change *change)
{
    struct splice *splice = &editor->splice;
    if (editor->action == EDIT_KEEP) {
        editor->action = EDIT_REPLACE;
        editor->out.length = 0;
        splice_start(splice, &editor->task->outline, &editor->out);
    }
    if (!change->after.type)
        splice_remove(splice, change->node);
    else if (change->is_key)
        splice_name(splice, change->node, value_text(change->after));
    else
        splice_value(splice, change->node, change->after);
    editor->has_new_keys |= change->is_key && change->after.type;

    if (editor->counts && change->path != NO_PATH) {
        struct change_counts *counts = &editor->counts[change->path];
        counts->changes++;
        counts->types |= change_type_bit(change->before.type) | change_type_bit(change->after.type);
    }
    if (editor->scan->on_value)
        editor->scan->on_value(editor->scan->context, editor, change);
}

void editor_drop(struct editor *editor, enum edit_action action, uint32_t depth)
{
    editor->action = action;
    editor->depth = depth;
}

void editor_blame(struct editor *editor, uint32_t path)
{
    editor->blamed_path = path;
    if (editor->counts)
        editor->counts[path].deletes++;
}

void editor_join(struct editor *editor, struct value id, size_t size)
{
    editor->group_id = id;
    editor->group_size = size;
}

static void add_guard(struct editor *editor, struct edit_guard guard, const char *path,
                      struct value key)
{
    struct buffer *ids = &editor->guard_ids;
    guard.id_offset = build_begin(ids);
    build_field(ids, span_of(path), key);
    build_end_document(ids, guard.id_offset);
    array_push(&editor->guards, guard);
}

void editor_guard(struct editor *editor, size_t collection, struct value id, bool must_exist)
{
    add_guard(
        editor,
        (struct edit_guard){collection, .kind = must_exist ? GUARD_IS_THERE : GUARD_IS_ABSENT},
        "_id", id);
}

void editor_guard_absent_key(struct editor *editor, size_t collection, const char *path,
                             struct value key)
{
    if (!filter_can_name(path) || !filter_can_seek(key))
        return;
    struct edit_guard guard = {collection, .kind = strcmp(path, "_id") == 0 ? GUARD_IS_ABSENT
                                                                            : GUARD_KEY_IS_ABSENT};
    struct key_forms forms;
    key_forms_find(&forms, key);
    if (!value_identical(key, forms.native) && !value_identical(key, forms.text))
        add_guard(editor, guard, path, key);
    if (forms.native.type) {
        add_guard(editor, guard, path, forms.native);
        add_guard(editor, guard, path, forms.text);
    }
}

void editor_guard_unchanged(struct editor *editor, size_t collection, struct value id,
                            uint64_t hash)
{
    add_guard(editor, (struct edit_guard){collection, .kind = GUARD_IS_UNCHANGED, .hash = hash},
              "_id", id);
}

void editor_give_up(struct editor *editor)
{
    editor->is_stale = true;
}

void editor_refuse(const struct editor *editor, struct refusal refusal, struct value example)
{
    if (editor->scan->check)
        change_refuse(editor->plan, refusal, example);
}

struct value editor_new_id(const struct editor *editor)
{
    return editor->action == EDIT_REPLACE ? document_get(editor->result, SPAN("_id"))
                                          : editor->task->outline.id;
}

/* ---- Scanning. A worker's state is an editor, the edit's scratch, and the caller's state. */

struct edit_run {
    struct change_plan *plan;
    const struct edit_scan *scan;
    size_t scratch_offset;
    size_t state_offset;
};

static size_t aligned(size_t size)
{
    return (size + _Alignof(max_align_t) - 1) / _Alignof(max_align_t) * _Alignof(max_align_t);
}

static struct editor *editor_of(const struct edit_run *run, struct task *task)
{
    struct editor *editor = task->state;
    if (!editor->plan) {
        editor->plan = run->plan;
        editor->scan = run->scan;
        editor->scratch = (char *)editor + run->scratch_offset;
        if (run->scan->check) {
            editor->counts = xcalloc(run->plan->paths.count, sizeof *editor->counts);
            editor->links = graph_check_reader(run->scan->check, task->worker);
        }
    }
    editor->task = task;
    editor->collection = catalog_at(run->plan->catalog, task->collection)->namesake;
    return editor;
}

static bool edit_document(void *context, struct task *task, struct failure *failure)
{
    const struct edit_run *run = context;
    struct editor *editor = editor_of(run, task);
    editor->action = EDIT_KEEP;
    editor->result = task->document.bson;
    editor->blamed_path = NO_PATH;
    editor->has_new_keys = editor->is_stale = false;
    editor->group_size = editor->guards.count = editor->guard_ids.length = 0;

    const struct change_collection *collection = &run->plan->collections[editor->collection];
    bool is_editable = !collection->is_internal && collection->first_path < collection->end_path;
    if (is_editable ? !run->plan->options->edit->on_document(editor, failure)
                    : !task->outline.is_drawn && !scan_outline(task, failure))
        return false;
    if (editor->action == EDIT_REPLACE)
        editor->result = splice_finish(&editor->splice);
    return run->scan->on_document(run->scan->context, (char *)editor + run->state_offset, editor,
                                  failure);
}

static bool end_batch(void *context, struct task *task, struct failure *failure)
{
    const struct edit_run *run = context;
    struct editor *editor = editor_of(run, task);
    return !run->scan->on_batch ||
           run->scan->on_batch(run->scan->context, (char *)editor + run->state_offset, editor,
                               failure);
}

static void finish_editor(void *context, void *state)
{
    const struct edit_run *run = context;
    struct editor *editor = state;
    for (size_t i = 0; editor->counts && i < run->plan->paths.count; i++) {
        struct change_counts *total = &run->plan->paths.items[i].counts;
        total->changes += editor->counts[i].changes;
        total->deletes += editor->counts[i].deletes;
        total->deferred += editor->counts[i].deferred;
        total->left += editor->counts[i].left;
        total->types |= editor->counts[i].types;
    }
    if (run->scan->finish)
        run->scan->finish(run->scan->context, (char *)editor + run->state_offset);
    if (run->plan->options->edit->free_scratch)
        run->plan->options->edit->free_scratch((char *)editor + run->scratch_offset);
    link_reader_free(&editor->links);
    free(editor->counts);
    buffer_free(&editor->out);
    buffer_free(&editor->guard_ids);
    array_free(&editor->guards);
}

bool edit_documents(struct change_plan *plan, const struct job *job, const struct edit_scan *scan,
                    struct failure *failure)
{
    const struct edit *edit = plan->options->edit;
    size_t scratch_offset = aligned(sizeof(struct editor));
    struct edit_run run = {plan, scan, scratch_offset,
                           scratch_offset + aligned(edit->scratch_size)};
    struct scan_spec spec = {
        .wanted = scan->wanted,
        .is_one_series = scan->is_one_series,
        .skips_unwanted_sources = true,
        .takes_raw = scan->takes_raw,
        .has_all_fields = plan->has_all_fields,
        .skims = scan->skims && edit->skims,
        .paths = &plan->tree,
        .on_document = edit_document,
        .on_batch = end_batch,
        .state_size = run.state_offset + scan->state_size,
        .finish = finish_editor,
        .context = &run,
    };
    return scan_documents(job, &spec, failure);
}
