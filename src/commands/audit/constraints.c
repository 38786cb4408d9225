/* Both checks group records that sort within their group. For a unique index, the key is the
 * index's number and its key, and the documents come in their order. For GridFS, the key is the
 * files' collection and a file's _id, and the file comes before its chunks, which come
 * by number. */
#include "commands/audit/constraints.h"

#include "change/index_keys.h"
#include "commands/audit/list.h"
#include "database/collection_options.h"
#include "document/id_key.h"
#include "document/key.h"
#include "exec/grouping.h"
#include "exec/record_codec.h"

#define CAVEAT_CHUNKS                                                                              \
    "Some files seem to lack chunks, but they were written to while they were read."
#define CAVEAT_INDEX                                                                               \
    "A unique index may be broken, but only a server can apply its collation or filter. To find "  \
    "out, restore the dump."

enum { OF_INDEX, OF_FILE, OF_CHUNK };

struct promised_index {
    struct span description;
    struct span name;
    bool is_guessed; /* equal keys then only raise a doubt */
};

/* For an entry of the catalog. */
struct entry_promises {
    size_t first_index;
    size_t end_index;
    bool has_files;
    bool has_chunks;
    size_t files; /* then: the first entry with the name of its bucket's files */
};

struct constraints_worker {
    WORKER_STATE ARRAY(struct index_keys) indexes; /* those of the entry in hand */
    size_t entry;
    index_key_array keys;
    struct id_key id_key;
    struct buffer record;
    struct finding_draft draft;
};

struct constraints {
    const struct audit_scope *scope;
    struct entry_promises *entries;
    ARRAY(struct promised_index) indexes;
    struct grouping *grouping;
    struct constraints_worker *workers;

    pthread_mutex_t lock; /* guards the rows */
    bool are_files_steady;
    bool is_in_doubt;
};

/* ---- What is promised */

static void start_keys(struct index_keys *keys, const struct promised_index *index)
{
    index_keys_start(keys, index->description);
    if (!index->is_guessed)
        keys->ignores_case = keys->ignores_punctuation = keys->ignores_leading_zeros = false;
}

/* Guessed keys would give false alarms, and exact ones a false "All clear". So an index with a
 * collation is checked both ways, since equal bytes are equal under any collation. */
static void add_index(struct constraints *constraints, struct span description)
{
    if (!index_keys_are_unique(description) ||
        !collection_flag_is_on(document_get(description, SPAN("unique"))))
        return;
    struct value name = document_get(description, SPAN("name"));
    struct promised_index index = {
        description, .name = name.type == BSON_TYPE_UTF8 ? value_text(name) : SPAN("")};
    struct index_keys keys;
    index_keys_start(&keys, description);
    bool is_only_id = keys.field_count == 1 && span_is(keys.fields[0], "_id");
    if (keys.field_count > 0 && !is_only_id) {
        if (!keys.has_loose_filter)
            array_push(&constraints->indexes, index);
        index.is_guessed = keys.has_loose_filter || keys.ignores_case || keys.ignores_punctuation ||
                           keys.ignores_leading_zeros;
        if (index.is_guessed)
            array_push(&constraints->indexes, index);
    }
    index_keys_free(&keys);
}

static void list_indexes(struct constraints *constraints, const struct catalog_entry *entry)
{
    if (source_is_live(entry->source))
        return;
    for (struct cursor index = collection_indexes(entry->collection);
         collection_next_index(&index);)
        add_index(constraints, index.value.bytes);
}

/* The entry's fellow in a bucket, if the entry's name has the one ending and both are audited. */
static size_t find_fellow(const struct audit_scope *scope, const struct catalog_entry *entry,
                          const char *own, const char *other)
{
    size_t fellow = catalog_find_fellow(scope->job->catalog, entry, own, other);
    return fellow != NO_NAME && scope->entry_rows[fellow] != AUDIT_NO_ROW ? fellow : NO_NAME;
}

struct constraints *constraints_new(const struct audit_scope *scope, struct workspace workspace)
{
    const struct catalog *catalog = scope->job->catalog;
    struct constraints *constraints = xmalloc(sizeof *constraints);
    *constraints =
        (struct constraints){scope, xcalloc(catalog_count(catalog), sizeof(struct entry_promises)),
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    bool has_files = false;
    for (size_t i = 0; !scope->as_one && i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        struct entry_promises *own = &constraints->entries[i];
        if (scope->entry_rows[i] == AUDIT_NO_ROW)
            continue;
        own->first_index = constraints->indexes.count;
        list_indexes(constraints, entry);
        own->end_index = constraints->indexes.count;
        own->has_files = find_fellow(scope, entry, ".files", ".chunks") != NO_NAME;
        own->files =
            own->has_files ? entry->namesake : find_fellow(scope, entry, ".chunks", ".files");
        own->has_chunks = !own->has_files && own->files != NO_NAME;
        has_files |= own->has_files;
    }
    if (!has_files && constraints->indexes.count == 0) {
        constraints_free(constraints);
        return NULL;
    }
    constraints->grouping = grouping_new(workspace);
    constraints->workers = worker_states(scope->job, sizeof *constraints->workers);
    return constraints;
}

static void drop_indexes(struct constraints_worker *worker)
{
    FOR_EACH (index, &worker->indexes)
        index_keys_free(index);
    array_free(&worker->indexes);
}

void constraints_free(struct constraints *constraints)
{
    if (!constraints)
        return;
    for (size_t i = 0; constraints->workers && i < constraints->scope->job->workspace.threads;
         i++) {
        struct constraints_worker *worker = &constraints->workers[i];
        drop_indexes(worker);
        array_free(&worker->keys);
        id_key_free(&worker->id_key);
        buffer_free(&worker->record);
        finding_draft_free(&worker->draft);
    }
    free(constraints->workers);
    grouping_free(constraints->grouping);
    array_free(&constraints->indexes);
    free(constraints->entries);
    pthread_mutex_destroy(&constraints->lock);
    free(constraints);
}

/* ---- Records */

/* A document, as its record tells of it. */
struct promise_record {
    unsigned kind;
    uint64_t number; /* of a file's chunks, or a chunk's own */
    struct audit_place place;
    struct value id;
};

static bool add_record(struct constraints *constraints, const struct task *task, size_t owner,
                       struct span key, struct promise_record own, struct failure *failure)
{
    struct buffer *record = &constraints->workers[task->worker].record;
    record->length = 0;
    buffer_add_byte(record, own.kind != OF_INDEX);
    record_add_number(record, owner, sizeof(uint32_t));
    buffer_add_span(record, key);
    size_t key_length = record->length;
    buffer_add_byte(record, GROUP_BUILD_SIDE);
    buffer_add_byte(record, (int)own.kind);
    record_add_number(record, own.number, sizeof own.number);
    record_add_number(record, own.place.collection, RECORD_COLLECTION_SIZE);
    record_add_number(record, own.place.position, RECORD_POSITION_SIZE);
    record_add_value(record, own.id);
    return grouping_add(constraints->grouping, task->worker,
                        (struct span){record->data, key_length}, buffer_since(record, key_length),
                        failure);
}

static struct promise_record read_record(const struct audit_scope *scope, struct span record)
{
    struct promise_record own = {0};
    record = span_after(record, 1);
    own.kind = (unsigned)record_take_number(&record, 1);
    own.number = record_take_number(&record, sizeof own.number);
    own.place.collection = record_take_number(&record, RECORD_COLLECTION_SIZE);
    own.place.position = record_take_number(&record, RECORD_POSITION_SIZE);
    own.place.row = scope->entry_rows[own.place.collection];
    own.id = record_take_value(&record);
    return own;
}

/* Below 0 unless the field holds a number that can count bytes. */
static int64_t amount_in(struct span document, const char *name)
{
    struct value value = document_get(document, span_of(name));
    if (value.type == BSON_TYPE_DOUBLE && value_double(value) >= 0 && value_double(value) < 0x1p62)
        return (int64_t)value_double(value);
    return value_is_integer(value) ? value_integer(value) : -1;
}

static bool take_of_bucket(struct constraints *constraints, const struct task *task,
                           const struct audit_place *place, struct failure *failure)
{
    const struct entry_promises *promises = &constraints->entries[task->collection];
    struct span document = task->document.bson;
    struct promise_record record = {OF_CHUNK, .place = *place, .id = MISSING_VALUE};
    struct value file = task->outline.id;
    int64_t number;
    if (promises->has_files) {
        int64_t length = amount_in(document, "length");
        int64_t size = amount_in(document, "chunkSize");
        number = length > 0 && size > 0 ? (length - 1) / size + 1 : -1;
        record.kind = OF_FILE;
        record.id = file;
    } else {
        number = amount_in(document, "n");
        file = document_get(document, SPAN("files_id"));
    }
    if (number < 0 || file.type == TYPE_MISSING)
        return true;
    record.number = (uint64_t)number;
    struct id_key *key = &constraints->workers[task->worker].id_key;
    id_key_set(key, file);
    return add_record(constraints, task, promises->files, key->key, record, failure);
}

bool constraints_take(struct constraints *constraints, const struct task *task,
                      const struct audit_place *place, struct failure *failure)
{
    const struct entry_promises *promises = &constraints->entries[task->collection];
    struct constraints_worker *worker = &constraints->workers[task->worker];
    if (worker->entry != task->collection)
        drop_indexes(worker);
    worker->entry = task->collection;
    for (size_t number = promises->first_index; number < promises->end_index; number++) {
        size_t own = number - promises->first_index;
        if (own == worker->indexes.count) {
            array_pad(&worker->indexes, own + 1);
            start_keys(array_last(&worker->indexes), &constraints->indexes.items[number]);
        }
        index_keys_list(&worker->indexes.items[own], task->document.bson, &worker->keys);
        struct promise_record record = {OF_INDEX, .place = *place, .id = task->outline.id};
        FOR_EACH (key, &worker->keys) {
            if (!add_record(constraints, task, number,
                            (struct span){(const char *)key, sizeof *key}, record, failure))
                return false;
        }
    }
    return !(promises->has_files || promises->has_chunks) ||
           take_of_bucket(constraints, task, place, failure);
}

/* ---- Groups */

static void add_places(struct finding_draft *draft, const struct audit_scope *scope,
                       const struct audit_place *own, const struct audit_place *other)
{
    finding_draft_add_place(draft, scope, own);
    if (other)
        finding_draft_add_place(draft, scope, other);
}

/* Of the finding, set only its kind, _id and path. */
static bool report(struct constraints *constraints, struct finding_draft *draft,
                   struct listed_finding listed, const struct audit_place *own,
                   const struct audit_place *other, struct failure *failure)
{
    const struct audit_scope *scope = constraints->scope;
    struct audit_row *row = audit_row_at(scope, own->row);
    struct finding *finding = &row->findings.found[listed.kind];
    listed.row = row;
    draft->rank.length = 0;
    record_add_number(&draft->rank, own->position, RECORD_POSITION_SIZE);
    key_append(&draft->rank, listed.id);
    buffer_add_span(&draft->rank, listed.path);
    pthread_mutex_lock(&constraints->lock);
    finding->count++;
    if (examples_wants(&finding->examples, FEW_EXAMPLES, buffer_span(&draft->rank))) {
        add_places(draft, scope, own, other);
        finding_draft_as_example(draft, &finding->examples, FEW_EXAMPLES, listed.id, listed.path);
    }
    pthread_mutex_unlock(&constraints->lock);
    if (!scope->list)
        return true;
    add_places(draft, scope, own, other);
    return audit_list(scope, draft, &listed, failure);
}

static void raise_doubt(struct constraints *constraints, uint32_t row, const char *caveat)
{
    pthread_mutex_lock(&constraints->lock);
    audit_row_at(constraints->scope, row)->caveat = caveat;
    constraints->is_in_doubt = true;
    pthread_mutex_unlock(&constraints->lock);
}

/* An array may give one document the same key twice, which is allowed. */
static bool check_index(struct constraints *constraints, struct finding_draft *draft,
                        struct group *group, struct audit_place first, struct failure *failure)
{
    struct span key = span_after(group->key, 1);
    const struct promised_index *index =
        &constraints->indexes.items[record_take_number(&key, sizeof(uint32_t))];
    uint64_t previous = first.position;
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        struct promise_record own = read_record(constraints->scope, record);
        struct listed_finding finding = {
            .kind = UNIQUE_VIOLATIONS, .id = own.id, .path = index->name};
        if (own.place.position == previous)
            continue;
        if (index->is_guessed)
            raise_doubt(constraints, own.place.row, CAVEAT_INDEX);
        else if (!report(constraints, draft, finding, &own.place, &first, failure))
            return false;
        previous = own.place.position;
    }
    return step == STEP_END;
}

static bool check_file(struct constraints *constraints, struct finding_draft *draft,
                       struct group *group, struct promise_record file, struct failure *failure)
{
    uint64_t next = 0;
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        struct promise_record chunk = read_record(constraints->scope, record);
        next += chunk.kind == OF_CHUNK && chunk.number == next;
    }
    if (step == STEP_FAILED || next >= file.number)
        return step != STEP_FAILED;
    struct listed_finding finding = {.kind = MISSING_CHUNKS, .id = file.id, .path = SPAN("")};
    if (constraints->are_files_steady)
        return report(constraints, draft, finding, &file.place, NULL, failure);
    raise_doubt(constraints, file.place.row, CAVEAT_CHUNKS);
    return true;
}

static bool take_group(void *context, size_t number, struct group *group, struct failure *failure)
{
    struct constraints *constraints = context;
    struct constraints_worker *worker = &constraints->workers[number];
    struct span record;
    if (group_next(group, &record, failure) != STEP_OK)
        return false;
    worker->record.length = 0;
    buffer_add_span(&worker->record, record);
    struct promise_record first = read_record(constraints->scope, buffer_span(&worker->record));
    if (first.kind == OF_INDEX)
        return check_index(constraints, &worker->draft, group, first.place, failure);
    return first.kind == OF_CHUNK || check_file(constraints, &worker->draft, group, first, failure);
}

bool constraints_check(struct constraints *constraints, bool *is_complete, struct failure *failure)
{
    const struct catalog *catalog = constraints->scope->job->catalog;
    bool *watched = xcalloc(catalog_count(catalog), sizeof *watched);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        watched[i] = constraints->entries[i].has_files || constraints->entries[i].has_chunks;
    struct failure ignored; /* A file that is being uploaded or deleted lacks chunks too. */
    constraints->are_files_steady = catalog_require_one_moment(catalog, watched, &ignored);
    free(watched);
    bool ok = grouping_visit(constraints->grouping, take_group, constraints, failure);
    *is_complete &= !constraints->is_in_doubt;
    return ok;
}
