#include "commands/rewrite.h"

#include "document/path.h"
#include "document/splice.h"

struct held_misfit {
    struct rewrite_misfit misfit;
    size_t output_before; /* how much output comes before its document */
};

/* A worker holds a batch's results until its turn. */
struct rewrite_worker {
    const struct task *task;
    struct splice splice;
    struct buffer changed;
    struct buffer output;
    ARRAY(struct held_misfit) misfits;
    uint64_t converted;
};

static const struct rewrite_field *find_field(const struct rewrite *rewrite, path_test *test,
                                              const struct outline *outline,
                                              const struct node *node)
{
    const struct rewrite_field *found = NULL;
    for (struct rewrite_field *field = rewrite->fields;
         field < rewrite->fields + rewrite->field_count; field++) {
        if (!test(field->path, outline, node))
            continue;
        if (!field->is_seen)
            field->is_seen = true;
        found = field;
    }
    return found;
}

static bool leads_to_another(const struct rewrite *rewrite, const struct rewrite_field *field)
{
    struct span path = field->path;
    for (size_t i = 0; i < rewrite->field_count; i++) {
        struct span other = rewrite->fields[i].path;
        if (other.length > path.length && other.data[path.length] == '.' &&
            memcmp(other.data, path.data, path.length) == 0)
            return true;
    }
    return false;
}

/* A null refers to nothing, and a value of the wanted kind is done, so neither is a fault. */
static bool needs_no_change(const struct rewrite *rewrite, struct value value)
{
    objectid_t id;
    return value.type == BSON_TYPE_NULL ||
           (rewrite->to == SHAPE_OBJECTID && value.type == BSON_TYPE_OID) ||
           (rewrite->to == SHAPE_HEX && value_is_hex_string(&id, value)) ||
           (id_shape_is_uuid(rewrite->to) && rewrite->from == SHAPE_ANY && value_is_uuid(value));
}

static void hold_misfit(struct rewrite_worker *worker, struct span field, struct value value,
                        struct misfit misfit)
{
    struct held_misfit held = {{worker->task->document.place, field, value, misfit},
                               worker->output.length};
    array_push(&worker->misfits, held);
}

static void replace_value(const struct rewrite *rewrite, struct rewrite_worker *worker,
                          uint32_t number, objectid_t id)
{
    struct shaped_id room;
    splice_value(&worker->splice, number, id_shape_value(&room, id, rewrite->to));
    worker->converted++;
}

static void convert_key(const struct rewrite *rewrite, struct rewrite_worker *worker,
                        uint32_t number)
{
    const struct node *node = outline_at(&worker->task->outline, number);
    const struct rewrite_field *field =
        find_field(rewrite, path_has_key, &worker->task->outline, node);
    objectid_t id;
    struct shaped_id room;
    if (!field || rewrite->to == SHAPE_HEX ||
        !id_form_is_key(&id, outline_name(&worker->task->outline, node)))
        return;
    if (rewrite->to == SHAPE_OBJECTID) {
        hold_misfit(worker, field->path, MISSING_VALUE,
                    (struct misfit){"a key is always text", CURE_NONE});
        return;
    }
    splice_name(&worker->splice, number, id_shape_text(&room, id, rewrite->to));
    worker->converted++;
}

/* Returns whether the nodes within this one are dealt with too. */
static bool convert_value(const struct rewrite *rewrite, struct rewrite_worker *worker,
                          uint32_t number)
{
    const struct node *node = outline_at(&worker->task->outline, number);
    const struct rewrite_field *field =
        find_field(rewrite, path_has_value, &worker->task->outline, node);
    if (!field || node->type == BSON_TYPE_ARRAY)
        return false;
    if (node->type == BSON_TYPE_DOCUMENT && !node->form && leads_to_another(rewrite, field))
        return false;
    struct value value = outline_value(&worker->task->outline, node);
    if (needs_no_change(rewrite, value))
        return true;

    objectid_t id;
    struct misfit misfit = id_shape_read(&id, value, rewrite->from);
    if (misfit.cause)
        hold_misfit(worker, field->path, value, misfit);
    else
        replace_value(rewrite, worker, number, id);
    return !misfit.cause;
}

static struct span convert_document(const struct rewrite *rewrite, struct rewrite_worker *worker)
{
    const struct outline *outline = &worker->task->outline;
    worker->changed.length = 0;
    splice_start(&worker->splice, outline, &worker->changed);
    for (uint32_t number = 0; number < outline_count(outline); number++) {
        const struct node *node = outline_at(outline, number);
        if (rewrite->field_count == 0) {
            if (node->form == ID_OBJECTID)
                replace_value(rewrite, worker, number, value_id(outline_value(outline, node)));
            continue;
        }
        if (node->has_id_key)
            convert_key(rewrite, worker, number);
        if (convert_value(rewrite, worker, number))
            number = node->after - 1;
    }
    return splice_finish(&worker->splice);
}

static bool rewrite_document(const struct rewrite *rewrite, struct rewrite_worker *worker,
                             struct failure *failure)
{
    struct span result = convert_document(rewrite, worker);
    /* A server holds documents of a little more than the limit, and those may pass. */
    if (result.length > MAX_DOCUMENT_SIZE && result.length > worker->task->document.bson.length)
        return failure_limit(failure, "once converted, " TOO_LARGE);
    return style_append(&worker->output, result, worker->task->outline.has_bad_text, rewrite->style,
                        failure);
}

static void hand_over(struct rewrite *rewrite, const struct rewrite_worker *worker,
                      const struct batch *batch)
{
    struct span output = buffer_span(&worker->output);
    size_t given = 0;
    FOR_EACH (held, &worker->misfits) {
        rewrite->on_output(rewrite->context,
                           (struct span){output.data + given, held->output_before - given}, false);
        given = held->output_before;
        rewrite->misfits++;
        rewrite->on_misfit(rewrite->context, &held->misfit);
    }
    rewrite->on_output(rewrite->context, span_after(output, given), batch->is_paused);
    rewrite->documents += batch->taken;
    rewrite->converted += worker->converted;
}

/* The documents before one that fails are still handed over. */
static bool rewrite_batch(void *rewrite, struct task *task, struct failure *failure)
{
    struct rewrite_worker *worker = task->state;
    worker->task = task;
    worker->output.length = worker->misfits.count = worker->converted = 0;

    enum step step;
    while ((step = scan_next_document(task, failure)) == STEP_OK) {
        if (!rewrite_document(rewrite, worker, failure)) {
            failure_at(failure, task->document.place);
            break;
        }
    }
    if (scan_wait_turn(task))
        hand_over(rewrite, worker, task->batch);
    return step == STEP_END;
}

static void free_worker(void *unused, void *state)
{
    (void)unused;
    struct rewrite_worker *worker = state;
    buffer_free(&worker->changed);
    buffer_free(&worker->output);
    array_free(&worker->misfits);
}

bool rewrite_run(const struct job *job, struct rewrite *rewrite, struct failure *failure)
{
    struct scan_spec spec = {.is_one_series = true,
                             .has_all_fields = rewrite->field_count > 0,
                             .on_batch = rewrite_batch,
                             .state_size = sizeof(struct rewrite_worker),
                             .finish = free_worker,
                             .context = rewrite};
    return scan_documents(job, &spec, failure);
}
