/* The records of one document: a use for each id value, and a holder for its _id. */
#include "document/path.h"
#include "exec/record_codec.h"
#include "graph/state.h"

struct visit {
    struct refs_search *search;
    struct refs_worker *worker;
    size_t worker_number;
    const struct outline *outline;
};

/* The record of most uses, written in place: an id in a usual form, in a document with an ObjectId.
 */
ALWAYS_INLINE bool add_usual_use(const struct visit *visit, uint32_t site, int flags)
{
    const struct id_key *key = &visit->worker->id_key;
    struct value id = visit->outline->id;
    if (id.type != BSON_TYPE_OID || !id_key_tells_value(key->key, key->spelling))
        return false;
    const char after_site[] = {(char)flags, *key->spelling.data, BSON_TYPE_OID};
    char *at = grouping_claim(visit->search->grouping, visit->worker_number, key->key,
                              1 + sizeof site + sizeof after_site + OBJECTID_SIZE);
    if (!at)
        return false;
    *at++ = USE_RECORD;
    memcpy(at, &site, sizeof site);
    memcpy(at + sizeof site, after_site, sizeof after_site);
    memcpy(at + sizeof site + sizeof after_site, id.bytes.data, OBJECTID_SIZE);
    return true;
}

ALWAYS_INLINE bool add_use(const struct visit *visit, uint32_t site, struct value value, int flags,
                           uint32_t pin, struct failure *failure)
{
    struct id_key *key = &visit->worker->id_key;
    id_key_set(key, value);
    flags |= value.type == BSON_TYPE_OID ? 0 : USE_IS_TEXT;
    if (pin == PIN_NONE && add_usual_use(visit, site, flags))
        return true;
    struct buffer *record = &visit->worker->record;
    record->length = 0;
    buffer_add_byte(record, USE_RECORD);
    buffer_add(record, &site, sizeof site);
    buffer_add_byte(record, flags | (pin == PIN_NONE ? 0 : USE_IS_PINNED));
    if (pin != PIN_NONE)
        buffer_add(record, &pin, sizeof pin);
    record_add_spelling(record, key->spelling);
    if (!id_key_tells_value(key->key, key->spelling))
        record_add_value(record, value);
    record_add_value(record, visit->outline->id);
    return buffer_check(record, failure) &&
           grouping_add(visit->search->grouping, visit->worker_number, key->key,
                        buffer_span(record), failure);
}

/* False if the DBRef points into a database that is not read. */
static bool find_pin(const struct visit *visit, struct span dbref, uint32_t *pin)
{
    const struct refs_search *search = visit->search;
    size_t target = catalog_follow_dbref(search->job->catalog, visit->worker->collection, dbref);
    visit->worker->unchecked += target == DBREF_ELSEWHERE;
    if (target == DBREF_NONE || target == DBREF_ELSEWHERE)
        return target == DBREF_NONE;
    *pin = target == DBREF_ABSENT ? PIN_ABSENT : search->members[target].collection;
    visit->worker->unchecked +=
        *pin == NO_COLLECTION && !catalog_at(search->job->catalog, target)->is_excluded;
    return *pin != NO_COLLECTION;
}

ALWAYS_INLINE bool is_own_id(const struct outline *outline, const struct node *node)
{
    struct span name = outline_name(outline, node);
    return node->parent != OUTLINE_TOP && (span_is(name, "_id") || span_is(name, "id"));
}

static bool take_value(const struct visit *visit, const struct node *node, uint32_t path,
                       struct failure *failure)
{
    const struct outline *outline = visit->outline;
    struct span name = outline_name(outline, node);
    bool is_nested = node->parent != OUTLINE_TOP;
    uint32_t pin = PIN_NONE;
    if (is_nested && span_is(name, "$id") &&
        !find_pin(visit, outline_value(outline, outline_at(outline, node->parent)).bytes, &pin))
        return true;
    return add_use(visit, path, outline_value(outline, node),
                   is_own_id(outline, node) ? USE_IS_OWN_ID : 0, pin, failure);
}

/* ---- Declared paths, which may hold any kind of key */

static bool find_declaration(const struct visit *visit, path_test *test,
                             const struct outline *outline, const struct node *node,
                             uint32_t *index)
{
    const struct buffer *own = &visit->worker->declarations;
    for (size_t i = 0; i < BUFFER_COUNT(*own, uint32_t); i++) {
        *index = BUFFER_ITEMS(*own, uint32_t)[i];
        if (test(span_of(refs_declaration_at(visit->search->options, *index)->path), outline, node))
            return true;
    }
    return false;
}

static bool means_none(struct value value)
{
    return value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED ||
           (value.type == BSON_TYPE_UTF8 && value_text(value).length == 0);
}

static bool take_declared(const struct visit *visit, uint32_t index, struct value value, int flags,
                          struct failure *failure)
{
    const struct ref_declaration *declared = refs_declaration_at(visit->search->options, index);
    visit->worker->has_fitted.data[index] = true;
    if (value.type == BSON_TYPE_ARRAY)
        return true;
    if (declared->targets.length > 0 || declared->absent.length > 0)
        return means_none(value) ||
               add_use(visit, SITE_DECLARED | index, value, flags, PIN_NONE, failure);
    objectid_t id;
    if (id_form_of(&id, value) && !objectid_equal(&id, &(objectid_t){{0}}))
        BUFFER_ITEMS(visit->worker->undeclared, uint64_t)[index]++;
    return true;
}

/* A path with a `*` may have fitted before a mend gave the map's keys their new form. */
static void excuse_map_paths(const struct visit *visit)
{
    const struct buffer *own = &visit->worker->declarations;
    for (size_t i = 0; i < BUFFER_COUNT(*own, uint32_t); i++) {
        uint32_t index = BUFFER_ITEMS(*own, uint32_t)[i];
        const char *path = refs_declaration_at(visit->search->options, index)->path;
        if (strstr(path, PATH_ANY_ID) || strstr(path, PATH_KEY))
            visit->worker->has_fitted.data[index] = true;
    }
}

static bool take_declared_paths(const struct visit *visit, struct failure *failure)
{
    struct outline *outline = &visit->worker->all_fields;
    outline->has_all_fields = true;
    if (!outline_draw(outline, visit->outline->document, failure))
        return false;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        struct shaped_id room;
        uint32_t index;
        if (id_shape_is_foreign_key(outline_name(outline, node),
                                    visit->search->options->mended_shape))
            excuse_map_paths(visit);
        if (node->has_id_key &&
            find_declaration(visit, path_has_key_exactly, outline, node, &index) &&
            !take_declared(visit, index, id_shape_string(&room, outline_name(outline, node)),
                           USE_IS_KEY, failure))
            return false;
        if (find_declaration(visit, path_has_value_exactly, outline, node, &index) &&
            !take_declared(visit, index, outline_value(outline, node), 0, failure))
            return false;
    }
    return true;
}

/* ---- A document */

/* Notes that the path has a value, and returns whether that needs a record. The rules ask which
 * values are subdocuments' ids, whatever is selected. */
ALWAYS_INLINE bool is_to_record(const struct visit *visit, uint32_t path, path_test *test,
                                const struct node *node)
{
    struct buffer *has_values = &visit->worker->has_values;
    if (path == NO_PATH)
        return false;
    if (path >= has_values->length)
        buffer_add_zeros(has_values, path + 1 - has_values->length);
    if (!has_values->failed)
        has_values->data[path] = true;
    uint32_t index;
    return (visit->worker->is_selected || is_own_id(visit->outline, node)) &&
           (visit->worker->declarations.length == 0 ||
            !find_declaration(visit, test, visit->outline, node, &index));
}

static struct stint *last_stint(const struct refs_worker *worker)
{
    return &BUFFER_ITEMS(worker->stints,
                         struct stint)[BUFFER_COUNT(worker->stints, struct stint) - 1];
}

static void count_id(struct id_counts *counts, const struct outline *outline, enum id_shape mended)
{
    objectid_t id;
    if (outline->id.type == BSON_TYPE_OID || id_shape_read_foreign(&id, outline->id, mended))
        counts->objectids++;
    else if (outline->id_node != OUTLINE_TOP && outline_at(outline, outline->id_node)->form)
        counts->strings++;
    else
        counts->others++;
}

bool refs_search_take_document(struct refs_search *search, struct task *task,
                               const struct outline *outline, struct failure *failure)
{
    struct refs_worker *worker = &search->workers[task->worker];
    if (worker->collection == NO_COLLECTION)
        return true;
    const struct visit visit = {search, worker, task->worker, outline};
    count_id(&last_stint(worker)->ids, outline, search->options->mended_shape);

    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        uint32_t path;
        if (node->has_id_key) {
            struct shaped_id room;
            path = path_tree_label_key(&task->labeller, task->collection, outline, node);
            if (is_to_record(&visit, path, path_has_key_exactly, node) &&
                !add_use(&visit, path, id_shape_string(&room, outline_name(outline, node)),
                         USE_IS_KEY, PIN_NONE, failure))
                return false;
        }
        path = node->path;
        if (node->form && i != outline->id_node &&
            is_to_record(&visit, path, path_has_value_exactly, node) &&
            !take_value(&visit, node, path, failure))
            return false;
    }
    if (worker->is_selected && worker->declarations.length > 0 &&
        !take_declared_paths(&visit, failure))
        return false;
    return buffer_check(&worker->has_values, failure);
}

bool refs_search_start_batch(struct refs_search *search, const struct task *task,
                             struct failure *failure)
{
    struct refs_worker *worker = &search->workers[task->worker];
    const struct catalog *catalog = search->job->catalog;
    size_t declaration_count = refs_declaration_count(search->options);
    worker->collection = search->members[task->collection].collection;
    if (worker->collection != NO_COLLECTION &&
        (worker->stints.length == 0 || last_stint(worker)->collection != worker->collection))
        buffer_add(&worker->stints, &(struct stint){.collection = worker->collection},
                   sizeof(struct stint));
    if (worker->undeclared.length == 0) {
        buffer_add_zeros(&worker->undeclared, declaration_count * sizeof(uint64_t));
        buffer_add_zeros(&worker->has_fitted, declaration_count);
    }
    if (worker->stints.failed || worker->undeclared.failed || worker->has_fitted.failed)
        return failure_memory(failure);

    worker->is_selected = catalog_at(catalog, task->collection)->is_selected;
    worker->declarations.length = 0;
    for (uint32_t i = 0; i < declaration_count; i++) {
        if (refs_declaration_at(search->options, i)->collection == worker->collection)
            buffer_add(&worker->declarations, &i, sizeof i);
    }
    return buffer_check(&worker->declarations, failure);
}

static bool record_holder(struct refs_search *search, const struct task *task, struct span spelling,
                          struct failure *failure)
{
    struct refs_worker *worker = &search->workers[task->worker];
    struct buffer *record = &worker->record;
    record->length = 0;
    record_add_build_side(record, task->collection, spelling);
    return buffer_check(record, failure) &&
           grouping_add(search->grouping, task->worker, worker->id_key.key, buffer_span(record),
                        failure);
}

static bool add_holder(struct refs_search *search, const struct task *task, struct failure *failure)
{
    struct refs_worker *worker = &search->workers[task->worker];
    const struct outline *outline = &worker->outline;
    bool is_id = outline->id_node != OUTLINE_TOP && outline_at(outline, outline->id_node)->form;
    objectid_t id;
    if (!is_id && id_shape_read_foreign(&id, outline->id, search->options->mended_shape)) {
        id_key_set_id(&worker->id_key, &id);
        if (!record_holder(search, task, SPELLING_FOREIGN, failure))
            return false;
    }
    if (!is_id && !(outline->id.type && search->members[worker->collection].is_declared_target))
        return true;
    id_key_set(&worker->id_key, outline->id);
    return record_holder(search, task, worker->id_key.spelling, failure);
}

bool refs_search_take_batch(void *context, struct task *task, struct failure *failure)
{
    struct refs_search *search = context;
    struct refs_worker *worker = &search->workers[task->worker];
    if (batch_count(task->batch) == 0)
        return true;
    if (!refs_search_start_batch(search, task, failure))
        return false;

    task->labeller.tree = search->paths;
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &worker->outline, failure)) == STEP_OK) {
        path_tree_label(&task->labeller, task->collection, &worker->outline);
        if (!refs_search_take_document(search, task, &worker->outline, failure) ||
            !add_holder(search, task, failure))
            return false;
    }
    return step == STEP_END;
}
