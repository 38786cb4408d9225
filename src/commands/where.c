/* A sort-merge join behind a Bloom filter. Each id, and each place that passes the filter, goes to
 * one sorter, where an id comes just before its places. Places that follow no id passed by chance.
 */
#include "commands/where.h"

#include "base/hash.h"
#include "document/key.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"

/* Each id sets four bits of one word. With this many to a word, one other id in 200 passes. */
#define IDS_PER_WORD 4

struct where {
    const struct job *job;
    struct sorter *sorter;
    size_t *name_ranks; /* for each collection */
    ARRAY(uint64_t)
    hashes; /* of the ids that the filter lacks, whose size depends on their count */
    uint64_t *filter;
    size_t filter_words; /* a power of two */
};

struct where_worker {
    struct buffer key;
    struct buffer record;
};

/* ---- The filter */

static uint64_t hash_id(const struct where *where, const objectid_t *id)
{
    const char *bytes = (const char *)id;
    /* An address differs from run to run, so no input can be made to collide. */
    uint64_t hash = hash_step((uintptr_t)where, value_load64(bytes));
    hash = hash_step(hash ^ hash >> 32, value_load32(bytes + sizeof hash));
    return hash ^ hash >> 32;
}

static uint64_t bits_of(uint64_t hash)
{
    const uint64_t one = 1;
    return one << (hash >> 58) | one << (hash >> 52 & 63) | one << (hash >> 46 & 63) |
           one << (hash >> 40 & 63);
}

static uint64_t *word_of(const struct where *where, uint64_t hash)
{
    return &where->filter[hash & (where->filter_words - 1)];
}

static bool may_be_sought(const struct where *where, const objectid_t *id)
{
    uint64_t hash = hash_id(where, id);
    return (*word_of(where, hash) & bits_of(hash)) == bits_of(hash);
}

/* The first call makes the filter, with at least this many words. */
static void fill_filter(struct where *where, size_t words)
{
    if (!where->filter) {
        for (where->filter_words = 1; where->filter_words < words;)
            where->filter_words *= 2;
        where->filter = xcalloc(where->filter_words, sizeof *where->filter);
    }
    FOR_EACH (hash, &where->hashes)
        *word_of(where, *hash) |= bits_of(*hash);
    array_free(&where->hashes);
}

/* ---- The ids */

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
    array_free(&where->hashes);
    free(where->filter);
    free(where);
}

bool where_add_id(struct where *where, const objectid_t *id, struct failure *failure)
{
    /* Rounded up, the hashes and the filter then take a quarter of the budget each. */
    size_t most_words = where->job->workspace.memory / 8 / sizeof(uint64_t);
    array_push(&where->hashes, hash_id(where, id));
    if (where->hashes.count >= most_words)
        fill_filter(where, most_words);
    return sorter_add(where->sorter, value_of_id(id).bytes, SPAN(""), failure);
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

static bool add_place(const struct where *where, const struct task *task, uint32_t number,
                      const objectid_t *id, enum id_form form, struct failure *failure)
{
    struct where_worker *worker = task->state;
    const struct outline *outline = &task->outline;
    const struct node *node = outline_at(outline, number);
    struct buffer *record = &worker->record;
    record->length = 0;
    buffer_add_byte(record, (int)form);
    record_add_number(record, task->collection, RECORD_COLLECTION_SIZE);
    record_add_value(record, outline->id);
    size_t path = record->length;
    if (form == ID_NONE)
        path_append_of_key(record, outline, node);
    else
        path_append_of_value(record, outline, node, PATH_ESCAPED);

    struct buffer *key = &worker->key;
    key->length = 0;
    buffer_add(key, id, sizeof *id);
    buffer_add_byte(key, number == outline->id_node ? WHERE_DOCUMENT : WHERE_REFERRER);
    record_add_number(key, where->name_ranks[task->collection], RECORD_COLLECTION_SIZE);
    key_append(key, outline->id);
    buffer_add_span(key, buffer_since(record, path));
    return sorter_add(where->sorter, buffer_span(key), buffer_span(record), failure);
}

static bool take_document(void *context, struct task *task, struct failure *failure)
{
    const struct where *where = context;
    const struct outline *outline = &task->outline;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        objectid_t id;
        if (node->has_id_key && id_form_is_key(&id, outline_name(outline, node)) &&
            may_be_sought(where, &id) && !add_place(where, task, i, &id, ID_NONE, failure))
            return false;
        if (node->form == ID_OBJECTID)
            memcpy(&id, outline->document.data + node->value, sizeof id);
        else if (node->form == ID_NONE || !id_form_of(&id, outline_value(outline, node)))
            continue;
        if (may_be_sought(where, &id) && !add_place(where, task, i, &id, node->form, failure))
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
}

static void read_place(struct where_place *place, struct span key, struct span record)
{
    place->role = (enum where_role)key.data[OBJECTID_SIZE];
    place->form = (enum id_form)record_take_number(&record, 1);
    place->collection = (size_t)record_take_number(&record, RECORD_COLLECTION_SIZE);
    place->document_id = record_take_value(&record);
    place->path = record;
}

static bool merge(struct sorter *sorter, where_handler *on_place, void *context,
                  struct failure *failure)
{
    struct where_place place = {0}; /* it stays the first until one has been handed over */
    bool has_id = false;
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(sorter, &key, &record, failure)) == STEP_OK) {
        bool is_place = record.length > 0;
        bool is_same_id = has_id && memcmp(key.data, &place.id, OBJECTID_SIZE) == 0;
        if (is_place && is_same_id) {
            read_place(&place, key, record);
            on_place(context, &place);
            place.is_first = false;
        } else if (!is_place && !is_same_id) {
            if (place.is_first)
                on_place(context, &place);
            place = (struct where_place){.is_first = true, .role = WHERE_NOWHERE};
            memcpy(&place.id, key.data, OBJECTID_SIZE);
            has_id = true;
        }
    }
    if (step == STEP_END && place.is_first)
        on_place(context, &place);
    return step == STEP_END;
}

bool where_search(struct where *where, where_handler *on_place, void *context,
                  struct failure *failure)
{
    const struct catalog *catalog = where->job->catalog;
    where->name_ranks = rank_names(catalog);
    fill_filter(where, where->hashes.count / IDS_PER_WORD);
    struct scan_spec spec = {
        .needs_documents = true,
        .on_document = take_document,
        .state_size = sizeof(struct where_worker),
        .finish = free_worker,
        .context = where,
    };
    return catalog_check(catalog, failure) && scan_documents(where->job, &spec, failure) &&
           merge(where->sorter, on_place, context, failure);
}
