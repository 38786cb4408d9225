#include "commands/mend/ties.h"

#include "commands/mend/journal_codec.h"
#include "exec/record_codec.h"

/* No form of an id is shorter as text than base64. */
#define SHORTEST_ID_TEXT 16

struct seeker {
    WORKER_STATE struct outline outline;
    struct buffer holder;
    struct buffer key;
    struct buffer block;
};

struct search {
    const struct ties *ties;
    const struct catalog *catalog;
    ties_visitor *visit;
    void *context;
    struct seeker *seekers;
};

bool ties_start(struct ties *ties, enum id_shape to, size_t memory, struct failure *failure)
{
    (void)failure;
    *ties = (struct ties){.to = to, .documents = table_new(memory / 5 * 2)};
    ties->ids = ties->documents ? table_new(memory / 5 * 2) : NULL;
    ties->contents = ties->ids ? sorter_new(memory / 5) : NULL;
    return ties->contents != NULL;
}

void ties_free(struct ties *ties)
{
    table_free(ties->documents);
    table_free(ties->ids);
    sorter_free(ties->contents);
    buffer_free(&ties->key);
}

void ties_append_document(struct buffer *out, struct collection_name name, struct value id)
{
    journal_append_name(out, name);
    record_add_value(out, id);
}

static uint32_t bit_of(bson_type_t type)
{
    return UINT32_C(1) << (type & 31);
}

/* A field's name is a value of no type. */
static void set_id_key(struct buffer *key, enum course course, struct value id)
{
    key->length = 0;
    buffer_add_byte(key, (int)course);
    record_add_value(key, id);
    if (id.type == TYPE_MISSING)
        buffer_add_byte(key, '\0');
}

bool ties_add_document(struct ties *ties, struct collection_name name, struct value id,
                       enum course course, struct failure *failure)
{
    ties->key.length = 0;
    ties_append_document(&ties->key, name, id);
    buffer_add_byte(&ties->key, (int)course);
    return buffer_check(&ties->key, failure) &&
           table_add(ties->documents, buffer_span(&ties->key),
                     (struct span){&(char){(char)course}, 1}, failure);
}

bool ties_add_content(struct ties *ties, struct collection_name name, struct span document,
                      struct failure *failure)
{
    ties->key.length = 0;
    journal_append_name(&ties->key, name);
    buffer_add_span(&ties->key, document);
    buffer_add_zeros(&ties->key, OUTLINE_PADDING);
    return buffer_check(&ties->key, failure) &&
           sorter_add(ties->contents, SPAN(""), buffer_span(&ties->key), failure);
}

static bool add_value(struct ties *ties, struct value id, enum course course,
                      struct failure *failure)
{
    ties->id_types |= bit_of(id.type);
    set_id_key(&ties->key, course, id);
    return buffer_check(&ties->key, failure) &&
           table_add(ties->ids, buffer_span(&ties->key), SPAN(""), failure);
}

bool ties_add_id(struct ties *ties, struct value id, enum course course, struct failure *failure)
{
    if (!add_value(ties, id, course, failure))
        return false;
    /* A map's key in hex digits matches its target in the old form too. */
    enum id_shape to = ties->to;
    objectid_t plain;
    if (to == SHAPE_OBJECTID || to == SHAPE_HEX || id_shape_read(&plain, id, to).cause)
        return true;
    struct shaped_id room;
    return add_value(ties, (struct value){TYPE_MISSING, id_shape_text(&room, plain, to)}, course,
                     failure);
}

/* STEP_OK means that the document's other values are still wanted. */
static enum step look_up(const struct search *search, size_t worker, struct tie *tie,
                         struct value value, struct failure *failure)
{
    struct seeker *seeker = &search->seekers[worker];
    if (!(search->ties->id_types & bit_of(value.type)))
        return STEP_OK;
    set_id_key(&seeker->key, tie->course == COURSE_STAYS ? COURSE_GOES_BACK : COURSE_STAYS, value);
    if (!buffer_check(&seeker->key, failure))
        return STEP_FAILED;
    struct span found;
    enum step step =
        table_find(search->ties->ids, buffer_span(&seeker->key), &seeker->block, &found, failure);
    if (step != STEP_OK)
        return step == STEP_END ? STEP_OK : STEP_FAILED;

    seeker->holder.length = 0;
    ties_append_document(&seeker->holder, tie->name, tie->id);
    buffer_add_span(&seeker->holder, buffer_since(&seeker->key, 1));
    if (!buffer_check(&seeker->holder, failure))
        return STEP_FAILED;
    tie->holder = buffer_span(&seeker->holder);
    return search->visit(search->context, worker, tie, failure);
}

static bool search_values(const struct search *search, size_t worker, struct tie *tie,
                          struct failure *failure)
{
    const struct outline *outline = &search->seekers[worker].outline;
    enum step step = STEP_OK;
    for (uint32_t i = 0; step == STEP_OK && i < outline_count(outline); i++) {
        const struct node *node = outline_at(outline, i);
        struct value name = {TYPE_MISSING, outline_name(outline, node)};
        step = look_up(search, worker, tie, outline_value(outline, node), failure);
        if (step == STEP_OK && name.bytes.length >= SHORTEST_ID_TEXT)
            step = look_up(search, worker, tie, name, failure);
    }
    return step != STEP_FAILED;
}

static bool search_contents(const struct search *search, struct failure *failure)
{
    struct outline *outline = &search->seekers->outline;
    outline->has_all_fields = true;
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(search->ties->contents, &key, &record, failure)) == STEP_OK) {
        struct tie tie = {.course = COURSE_STAYS};
        journal_take_name(&record, &tie.name);
        if (!outline_draw(outline, document_take(&record), failure))
            return false;
        tie.id = outline->id;
        if (!search_values(search, 0, &tie, failure))
            return false;
    }
    return step == STEP_END;
}

static bool search_document(const struct search *search, const struct task *task,
                            struct failure *failure)
{
    struct seeker *seeker = &search->seekers[task->worker];
    const struct outline *outline = &seeker->outline;
    struct tie tie = {.name = in_place_name(search->catalog, task->collection),
                      .id = outline->id.type ? outline->id : NULL_VALUE};
    seeker->key.length = 0;
    ties_append_document(&seeker->key, tie.name, tie.id);
    if (!buffer_check(&seeker->key, failure))
        return false;
    struct span course;
    enum step step = table_find(search->ties->documents, buffer_span(&seeker->key), &seeker->block,
                                &course, failure);
    if (step == STEP_FAILED)
        return false;
    tie.course = step == STEP_OK ? (enum course)course.data[0] : COURSE_STAYS;
    return tie.course == COURSE_IS_BACK || search_values(search, task->worker, &tie, failure);
}

static bool search_batch(void *context, struct task *task, struct failure *failure)
{
    const struct search *search = context;
    struct outline *outline = &search->seekers[task->worker].outline;
    outline->has_all_fields = search->ties->id_types != bit_of(BSON_TYPE_OID);
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, outline, failure)) == STEP_OK) {
        if (!search_document(search, task, failure))
            return false;
    }
    return step == STEP_END;
}

static bool search_all(const struct job *job, struct search *search, struct failure *failure)
{
    bool *wanted = calloc(catalog_count(job->catalog) + 1, sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        wanted[i] = !catalog_at(job->catalog, i)->is_excluded &&
                    refs_takes_part(catalog_at(job->catalog, i)->collection);
    struct scan_spec pass = {.wanted = wanted, .on_batch = search_batch, .context = search};
    bool is_done = scan_documents(job, &pass, failure);
    free(wanted);
    return is_done;
}

bool ties_find(struct ties *ties, const struct job *job, ties_visitor *visit, void *context,
               struct failure *failure)
{
    if (!ties->id_types)
        return true;
    if (!table_finish(ties->documents, failure) || !table_finish(ties->ids, failure))
        return false;
    struct search search = {ties, job->catalog, visit, context,
                            worker_states(job, sizeof(struct seeker))};
    if (!search.seekers)
        return false;
    bool is_done = search_all(job, &search, failure) && search_contents(&search, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        outline_free(&search.seekers[i].outline);
        buffer_free(&search.seekers[i].holder);
        buffer_free(&search.seekers[i].key);
        buffer_free(&search.seekers[i].block);
    }
    free(search.seekers);
    return is_done;
}
