/* A sort-merge join behind a Bloom filter. Each key, and each place that passes the filter, goes to
 * one sorter, where a key comes just before its places. Places that follow no key passed
 * by chance. */
#include "commands/where.h"

#include "base/uuid_text.h"
#include "document/builder.h"
#include "document/key.h"
#include "exec/bloom.h"
#include "exec/record.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"
#include "graph/fingerprint.h"

/* A record's key starts with the kind and the fingerprint of a key. That of a sought key ends
 * there. */
#define PRINT_SIZE (1 + sizeof(struct join_key))

struct where {
    const struct job *job;
    struct sorter *sorter;
    bool seeks[KIND_NONE]; /* a key of each kind */
    struct buffer scratch;
    size_t *name_ranks;             /* for each collection */
    ARRAY(struct join_record) keys; /* they wait for the filter, which is sized by their count */
    struct bloom filter;
};

struct where_worker {
    struct buffer key;
    struct buffer record;
    struct buffer places; /* records for the sorter, which takes them a batch at a time */
    struct buffer name;
    struct buffer scratch;
};

/* ---- The keys */

/* The first call makes the filter, for so many keys. */
static void fill_filter(struct where *where, size_t count)
{
    if (!where->filter.words.start)
        where->filter = bloom_new(2 * count, where->job->workspace.memory / 4);
    bloom_add(&where->filter, where->keys.items, where->keys.count);
    array_free(&where->keys);
}

struct where *where_new(const struct job *job)
{
    struct where *where = xmalloc(sizeof *where);
    *where = (struct where){.job = job, .sorter = sorter_new(job->workspace.memory / 2)};
    return where;
}

void where_free(struct where *where)
{
    sorter_free(where->sorter);
    free(where->name_ranks);
    array_free(&where->keys);
    bloom_free(&where->filter);
    buffer_free(&where->scratch);
    free(where);
}

static void append_print(struct buffer *out, const struct fingerprint *print)
{
    buffer_add_byte(out, (int)print->kind);
    buffer_add(out, &print->key, sizeof print->key);
}

bool where_add_key(struct where *where, struct value key, struct failure *failure)
{
    struct buffer *record = &where->scratch;
    struct fingerprint print = fingerprint_of(key, record);
    where->seeks[print.kind] = true;
    /* Rounded up, the keys take a quarter of the budget, and the filter takes another. */
    array_push(&where->keys, (struct join_record){print.key, 0});
    if (where->keys.count * sizeof *where->keys.items >= where->job->workspace.memory / 8)
        fill_filter(where, where->job->workspace.memory / 8);
    record->length = 0;
    append_print(record, &print);
    record_add_value(
        record, print.kind == KIND_OBJECTID ? value_of_id((const objectid_t *)&print.key) : key);
    return sorter_add(where->sorter, (struct span){record->data, PRINT_SIZE},
                      buffer_since(record, PRINT_SIZE), failure);
}

/* ---- The places */

struct where_name {
    struct collection_name name;
    size_t collection;
};

static int compare_names(const void *left, const void *right)
{
    struct collection_name a = ((const struct where_name *)left)->name;
    struct collection_name b = ((const struct where_name *)right)->name;
    int order = strcmp(a.database, b.database);
    return order ? order : strcmp(a.name, b.name);
}

/* Collections sort by name, since each kind of source lists them in an order of its own. */
static size_t *rank_names(const struct catalog *catalog)
{
    ARRAY(struct where_name) names = {0};
    for (size_t i = 0; i < catalog_count(catalog); i++)
        array_push(&names, (struct where_name){catalog_at(catalog, i)->collection->name, i});
    array_sort(&names, compare_names);
    size_t *ranks = xcalloc(names.count, sizeof *ranks);
    size_t rank = 0;
    FOR_EACH (name, &names) {
        rank += name > names.items && compare_names(name - 1, name) != 0;
        ranks[name->collection] = rank;
    }
    array_free(&names);
    return ranks;
}

static bool sort_places(const struct where *where, struct where_worker *worker,
                        struct failure *failure)
{
    struct span places = buffer_span(&worker->places);
    worker->places.length = 0;
    return sorter_add_all(where->sorter, places, failure);
}

static bool end_batch(void *where, struct task *task, struct failure *failure)
{
    return sort_places(where, task->state, failure);
}

static bool add_place(const struct where *where, const struct task *task, const struct node *node,
                      const struct fingerprint *print, enum where_form form,
                      struct failure *failure)
{
    struct where_worker *worker = task->state;
    const struct outline *outline = &task->outline;
    struct buffer *record = &worker->record;
    record->length = 0;
    buffer_add_byte(record, (int)form);
    record_add_number(record, task->collection, RECORD_COLLECTION_SIZE);
    record_add_value(record, outline->id);
    size_t path = record->length;
    if (form == WHERE_AS_NAME)
        path_append_of_key(record, outline, node);
    else
        path_append_of_value(record, outline, node, PATH_ESCAPED);

    struct buffer *key = &worker->key;
    key->length = 0;
    append_print(key, print);
    bool is_own_id = outline->document.data + node->value == outline->id.bytes.data &&
                     form != WHERE_IN_TEXT && form != WHERE_AS_NAME;
    buffer_add_byte(key, is_own_id ? WHERE_DOCUMENT : WHERE_REFERRER);
    record_add_number(key, where->name_ranks[task->collection], RECORD_COLLECTION_SIZE);
    key_append(key, outline->id);
    buffer_add_span(key, buffer_since(record, path));
    struct record place = {buffer_span(key), buffer_span(record)};
    record_put(buffer_extend(&worker->places, record_size(place)), place);
    return worker->places.length < BATCH_BYTES || sort_places(where, worker, failure);
}

ALWAYS_INLINE bool try_place(const struct where *where, const struct task *task,
                             const struct node *node, struct fingerprint print,
                             enum where_form form, struct failure *failure)
{
    return !bloom_may_have(&where->filter, &print.key) ||
           add_place(where, task, node, &print, form, failure);
}

/* Any id covers one such block of the text, so few texts need the scanner. */
static bool has_block_of_hex(struct span text)
{
    const size_t block = OBJECTID_HEX_LENGTH / 2;
    for (size_t at = 0; at + block <= text.length; at += block) {
        if (span_run((struct span){text.data + at, block}, ascii_is_hex) == block)
            return true;
    }
    return false;
}

static bool take_ids_in(const struct where *where, const struct task *task, const struct node *node,
                        struct span text, struct failure *failure)
{
    if (text.length <= OBJECTID_HEX_LENGTH || !where->seeks[KIND_OBJECTID] ||
        !has_block_of_hex(text))
        return true;
    objectid_scanner_t scanner = OBJECTID_SCANNER_INIT;
    objectid_scanner_feed(&scanner, text.data, text.length);
    for (bool has_ended = false;;) {
        objectid_t id;
        if (objectid_scanner_next(&scanner, &id, NULL, 1) > 0) {
            if (!try_place(where, task, node, fingerprint_of_id(&id, 0), WHERE_IN_TEXT, failure))
                return false;
        } else if (has_ended) {
            return true;
        } else {
            objectid_scanner_finish(&scanner);
            has_ended = true;
        }
    }
}

static struct fingerprint print_of_text(struct where_worker *worker, struct span text)
{
    worker->name.length = 0;
    build_string(&worker->name, text);
    return fingerprint_of((struct value){BSON_TYPE_UTF8, buffer_span(&worker->name)},
                          &worker->scratch);
}

static bool take_text(const struct where *where, const struct task *task, const struct node *node,
                      struct span text, struct failure *failure)
{
    bool may_hold_uuid = where->seeks[KIND_UUID] && text.length > UUID_TEXT_LENGTH;
    for (size_t at = 0; may_hold_uuid && at + UUID_TEXT_LENGTH <= text.length; at++) {
        struct span part = {text.data + at, UUID_TEXT_LENGTH};
        uint8_t uuid[OBJECTID_UUID_SIZE];
        if (part.data[strlen("01234567")] == '-' && uuid_parse(uuid, part) &&
            !try_place(where, task, node, print_of_text(task->state, part), WHERE_IN_TEXT, failure))
            return false;
    }
    return take_ids_in(where, task, node, text, failure);
}

static bool seeks_others(const struct where *where)
{
    return where->seeks[KIND_UUID] || where->seeks[KIND_INTEGER] || where->seeks[KIND_TEXT] ||
           where->seeks[KIND_OTHER];
}

static bool take_name(const struct where *where, const struct task *task, const struct node *node,
                      struct failure *failure)
{
    struct span name = outline_name(&task->outline, node);
    if ((node->has_id_key || seeks_others(where)) &&
        !try_place(where, task, node, print_of_text(task->state, name), WHERE_AS_NAME, failure))
        return false;
    return name.length <= OBJECTID_HEX_LENGTH || node->has_id_key ||
           take_text(where, task, node, name, failure);
}

static bool take_value(const struct where *where, const struct task *task, const struct node *node,
                       struct failure *failure)
{
    if (node->form == ID_OBJECTID)
        return try_place(where, task, node,
                         fingerprint_of_id(task->outline.document.data + node->value, 0),
                         WHERE_AS_IT_IS, failure);
    struct value value = outline_value(&task->outline, node);
    objectid_t id;
    if (node->form != ID_NONE && id_form_of(&id, value))
        return try_place(where, task, node, fingerprint_of_id(&id, 0),
                         node->form == ID_STRING ? WHERE_AS_STRING : WHERE_AS_OBJECT, failure);

    bool is_text = value.type == BSON_TYPE_UTF8;
    if (value_is_container(value) ? where->seeks[KIND_OTHER] : seeks_others(where)) {
        struct fingerprint print =
            fingerprint_of(value, &((struct where_worker *)task->state)->scratch);
        enum where_form form =
            is_text && print.kind != KIND_TEXT ? WHERE_AS_STRING : WHERE_AS_IT_IS;
        if (print.kind != KIND_NONE && !try_place(where, task, node, print, form, failure))
            return false;
    }
    return !is_text || take_text(where, task, node, value_text(value), failure);
}

static bool take_document(void *context, struct task *task, struct failure *failure)
{
    const struct outline *outline = &task->outline;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if ((!node->is_element && !take_name(context, task, node, failure)) ||
            !take_value(context, task, node, failure))
            return false;
    }
    return true;
}

static void free_worker(void *context, void *state)
{
    (void)context;
    struct where_worker *worker = state;
    buffer_free(&worker->key);
    buffer_free(&worker->record);
    buffer_free(&worker->places);
    buffer_free(&worker->name);
    buffer_free(&worker->scratch);
}

static void read_place(struct where_place *place, struct span key, struct span record)
{
    place->role = (enum where_role)key.data[PRINT_SIZE];
    place->form = (enum where_form)record_take_number(&record, 1);
    place->collection = (size_t)record_take_number(&record, RECORD_COLLECTION_SIZE);
    place->document_id = record_take_value(&record);
    place->path = record;
}

static bool merge(struct sorter *sorter, where_handler *on_place, void *context,
                  struct failure *failure)
{
    struct where_place place = {0}; /* it stays the first until one has been handed over */
    struct buffer sought = {0};     /* the record of the latest key */
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(sorter, &key, &record, failure)) == STEP_OK) {
        bool is_place = key.length > PRINT_SIZE;
        bool is_same_key = sought.length > 0 && memcmp(key.data, sought.data, PRINT_SIZE) == 0;
        if (is_place && is_same_key) {
            read_place(&place, key, record);
            on_place(context, &place);
            place.is_first = false;
        } else if (!is_place && !is_same_key) {
            if (place.is_first)
                on_place(context, &place);
            sought.length = 0;
            buffer_add_span(&sought, key);
            buffer_add_span(&sought, record);
            record = buffer_since(&sought, PRINT_SIZE);
            place = (struct where_place){record_take_value(&record), true, .role = WHERE_NOWHERE};
        }
    }
    if (step == STEP_END && place.is_first)
        on_place(context, &place);
    buffer_free(&sought);
    return step == STEP_END;
}

bool where_search(struct where *where, where_handler *on_place, void *context,
                  struct failure *failure)
{
    const struct catalog *catalog = where->job->catalog;
    where->name_ranks = rank_names(catalog);
    fill_filter(where, where->keys.count);
    struct scan_spec spec = {
        .needs_documents = true,
        .has_all_fields = true,
        .on_document = take_document,
        .on_batch = end_batch,
        .state_size = sizeof(struct where_worker),
        .finish = free_worker,
        .context = where,
    };
    return catalog_check(catalog, failure) && scan_documents(where->job, &spec, failure) &&
           merge(where->sorter, on_place, context, failure);
}
