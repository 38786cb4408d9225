#include "change/referrers.h"

#include "change/journal_codec.h"
#include "exec/record_codec.h"
#include "graph/graph.h"

/* No form of an id is shorter as text than base64. */
#define SHORTEST_ID_TEXT 16

struct referrer_search {
    const struct referrers *referrers;
    const struct catalog *catalog;
    referrer_visitor *visit;
    void *context;
};

struct referrer_scratch {
    struct buffer link;
    struct buffer key;
    struct buffer block;
};

void referrers_start(struct referrers *referrers, enum id_shape shape, size_t memory)
{
    *referrers = (struct referrers){
        .shape = shape,
        .documents = table_new(memory / 5 * 2),
        .ids = table_new(memory / 5 * 2),
        .contents = sorter_new(memory / 5),
    };
}

void referrers_free(struct referrers *referrers)
{
    table_free(referrers->documents);
    table_free(referrers->ids);
    sorter_free(referrers->contents);
    buffer_free(&referrers->key);
}

/* ---- Adding */

void referrers_append_document(struct buffer *out, struct collection_name name, struct value id)
{
    journal_append_name(out, name);
    record_add_value(out, id);
}

static uint32_t bit_of(bson_type_t type)
{
    return UINT32_C(1) << (type & 31);
}

/* A field's name is a value of no type. */
static void set_id_key(struct buffer *key, enum undo_action action, struct value id)
{
    key->length = 0;
    buffer_add_byte(key, (int)action);
    record_add_value(key, id);
    if (id.type == TYPE_MISSING)
        buffer_add_byte(key, '\0');
}

bool referrers_add_document(struct referrers *referrers, struct collection_name name,
                            struct value id, enum undo_action action, struct failure *failure)
{
    struct buffer *key = &referrers->key;
    key->length = 0;
    referrers_append_document(key, name, id);
    buffer_add_byte(key, (int)action);
    return table_add(referrers->documents, buffer_span(key), buffer_since(key, key->length - 1),
                     failure);
}

bool referrers_add_content(struct referrers *referrers, struct collection_name name,
                           struct span document, struct failure *failure)
{
    struct buffer *record = &referrers->key;
    record->length = 0;
    journal_append_name(record, name);
    buffer_add_span(record, document);
    buffer_add_zeros(record, OUTLINE_PADDING);
    return sorter_add(referrers->contents, SPAN(""), buffer_span(record), failure);
}

static bool add_value(struct referrers *referrers, struct value id, enum undo_action action,
                      struct failure *failure)
{
    referrers->id_types |= bit_of(id.type);
    set_id_key(&referrers->key, action, id);
    return table_add(referrers->ids, buffer_span(&referrers->key), SPAN(""), failure);
}

bool referrers_add_id(struct referrers *referrers, struct value id, enum undo_action action,
                      struct failure *failure)
{
    if (!add_value(referrers, id, action, failure))
        return false;
    /* A map's key in hex digits matches its target in the old form too. */
    objectid_t plain;
    if (!id_shape_read_foreign(&plain, id, referrers->shape))
        return true;
    struct shaped_id room;
    struct value name = {TYPE_MISSING, id_shape_text(&room, plain, referrers->shape)};
    return add_value(referrers, name, action, failure);
}

/* ---- Finding */

/* STEP_OK means that the document's other values are still wanted. */
static enum step look_up(const struct referrer_search *search, struct referrer_scratch *scratch,
                         struct referrer *referrer, struct value value, struct failure *failure)
{
    if (!(search->referrers->id_types & bit_of(value.type)))
        return STEP_OK;
    set_id_key(&scratch->key, referrer->action == UNDO_STAYS ? UNDO_GOES_BACK : UNDO_STAYS, value);
    struct span found;
    enum step step = table_find(search->referrers->ids, buffer_span(&scratch->key), &scratch->block,
                                &found, failure);
    if (step != STEP_OK)
        return step == STEP_END ? STEP_OK : STEP_FAILED;

    scratch->link.length = 0;
    referrers_append_document(&scratch->link, referrer->name, referrer->id);
    buffer_add_span(&scratch->link, buffer_since(&scratch->key, 1));
    referrer->link = buffer_span(&scratch->link);
    referrer->block = &scratch->block;
    return search->visit(search->context, referrer, failure);
}

static bool search_values(const struct referrer_search *search, struct referrer_scratch *scratch,
                          const struct outline *outline, struct referrer *referrer,
                          struct failure *failure)
{
    enum step step = STEP_OK;
    for (uint32_t i = 0; step == STEP_OK && i < outline_count(outline); i++) {
        const struct node *node = outline_at(outline, i);
        struct value name = {TYPE_MISSING, outline_name(outline, node)};
        step = look_up(search, scratch, referrer, outline_value(outline, node), failure);
        if (step == STEP_OK && name.bytes.length >= SHORTEST_ID_TEXT)
            step = look_up(search, scratch, referrer, name, failure);
    }
    return step != STEP_FAILED;
}

static bool search_document(void *context, struct task *task, struct failure *failure)
{
    const struct referrer_search *search = context;
    struct referrer_scratch *scratch = task->state;
    const struct outline *outline = &task->outline;
    struct referrer referrer = {.name = journal_name_of(search->catalog, task->collection),
                                .id = outline->id.type ? outline->id : NULL_VALUE};
    scratch->key.length = 0;
    referrers_append_document(&scratch->key, referrer.name, referrer.id);
    struct span action;
    enum step step = table_find(search->referrers->documents, buffer_span(&scratch->key),
                                &scratch->block, &action, failure);
    if (step == STEP_FAILED)
        return false;
    referrer.action = step == STEP_OK ? (enum undo_action)action.data[0] : UNDO_STAYS;
    return referrer.action == UNDO_IS_BACK ||
           search_values(search, scratch, outline, &referrer, failure);
}

static void free_scratch(void *context, void *state)
{
    (void)context;
    struct referrer_scratch *scratch = state;
    buffer_free(&scratch->link);
    buffer_free(&scratch->key);
    buffer_free(&scratch->block);
}

static bool search_source(struct referrer_search *search, const struct job *job,
                          struct failure *failure)
{
    bool *wanted = xcalloc(catalog_count(job->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(job->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(job->catalog, i);
        wanted[i] = refs_takes_part(entry->collection) && !entry->is_excluded;
    }
    struct scan_spec scan = {
        .wanted = wanted,
        .has_all_fields = search->referrers->id_types != bit_of(BSON_TYPE_OID),
        .on_document = search_document,
        .state_size = sizeof(struct referrer_scratch),
        .finish = free_scratch,
        .context = search,
    };
    bool is_done = scan_documents(job, &scan, failure);
    free(wanted);
    return is_done;
}

static bool search_contents(const struct referrer_search *search, struct failure *failure)
{
    struct outline outline = {.has_all_fields = true};
    struct referrer_scratch scratch = {0};
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(search->referrers->contents, &key, &record, failure)) == STEP_OK) {
        struct referrer referrer = {.action = UNDO_STAYS};
        journal_take_name(&record, &referrer.name);
        if (!outline_draw(&outline, document_take(&record), failure))
            break;
        referrer.id = outline.id;
        if (!search_values(search, &scratch, &outline, &referrer, failure))
            break;
    }
    free_scratch(NULL, &scratch);
    outline_free(&outline);
    return step == STEP_END;
}

bool referrers_find(struct referrers *referrers, const struct job *job, referrer_visitor *visit,
                    void *context, struct failure *failure)
{
    if (!referrers->id_types)
        return true;
    struct referrer_search search = {referrers, job->catalog, visit, context};
    return table_finish(referrers->documents, failure) && table_finish(referrers->ids, failure) &&
           search_source(&search, job, failure) && search_contents(&search, failure);
}
