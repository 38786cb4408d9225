#include "graph/baseline.h"

#include "document/id_key.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"
#include "exec/table.h"

struct fault_key {
    struct id_key id_key;
    struct buffer bytes;
};

struct baseline {
    const struct catalog *checked;
    struct sorter *lines;
    struct table *counts; /* how many lines each fault has */
    uint64_t line_count;
    uint64_t known;

    struct fault_key key;
    struct buffer scratch;
    struct buffer last_key;
    uint64_t lines_left; /* for the last key */
};

/* An export may change the type of a number, but never that of an id. */
static void add_value(struct fault_key *key, struct value value)
{
    bool is_none = !value.type || value.type == BSON_TYPE_NULL;
    buffer_add_byte(&key->bytes, is_none ? 0 : value.type == BSON_TYPE_UTF8 ? 1 : 2);
    if (is_none)
        return;
    id_key_set(&key->id_key, value);
    record_add_number(&key->bytes, key->id_key.key.length, sizeof(uint32_t));
    buffer_add_span(&key->bytes, key->id_key.key);
}

static struct span key_of(struct fault_key *key, size_t collection, struct span path,
                          const struct ref_fault *fault)
{
    key->bytes.length = 0;
    add_value(key, fault->value);
    add_value(key, fault->id);
    buffer_add_byte(&key->bytes, (int)fault->verdict);
    record_add_number(&key->bytes, collection, sizeof(uint32_t));
    buffer_add_span(&key->bytes, path);
    buffer_add_byte(&key->bytes, '\0');
    return buffer_span(&key->bytes);
}

static void free_key(void *context, void *state)
{
    (void)context;
    struct fault_key *key = state;
    id_key_free(&key->id_key);
    buffer_free(&key->bytes);
}

/* ---- Reading the file */

/* A database that is not among the sources is taken for the one that has such a collection. */
static size_t find_collection(const struct catalog *catalog, struct value database,
                              struct span name)
{
    size_t number = names_find(&catalog->databases, 0,
                               database.type == BSON_TYPE_UTF8 ? value_text(database) : SPAN(""));
    size_t bare = names_find(&catalog->bare_names, 0, name);
    if (number == NO_NAME && bare != NO_NAME)
        number = catalog->bare_name_databases.items[bare];
    return number == NO_NAME ? NO_NAME : catalog_find(catalog, number, name);
}

static enum ref_verdict fault_called(struct value name)
{
    for (enum ref_verdict verdict = 0; name.type == BSON_TYPE_UTF8 && verdict < REF_VERDICTS;
         verdict++) {
        if (ref_is_fault(verdict) && span_is(value_text(name), ref_verdict_names[verdict]))
            return verdict;
    }
    return REF_NO_VALUE;
}

static bool take_line(void *context, struct task *task, struct failure *failure)
{
    struct baseline *baseline = context;
    struct span line = task->document.bson;
    struct value name = document_get(line, SPAN("collection"));
    struct value path = document_get(line, SPAN("path"));
    struct ref_fault fault = {fault_called(document_get(line, SPAN("problem"))),
                              document_get(line, SPAN("_id")), document_get(line, SPAN("value")),
                              SPAN("")};
    if (name.type != BSON_TYPE_UTF8 || path.type != BSON_TYPE_UTF8 || !fault.value.type ||
        fault.verdict == REF_NO_VALUE) {
        failure_set(failure, FAILURE_INPUT,
                    "a baseline holds the lines of 'oid refs --list', each with a collection, a "
                    "path, a value and a problem");
        return failure_locate(failure, task->document.place);
    }
    size_t collection =
        find_collection(baseline->checked, document_get(line, SPAN("database")), value_text(name));
    if (collection != NO_NAME && !catalog_at(baseline->checked, collection)->is_selected)
        return true;
    return sorter_add(baseline->lines, key_of(task->state, collection, value_text(path), &fault),
                      SPAN(""), failure);
}

static bool count_lines(struct baseline *baseline, struct failure *failure)
{
    struct buffer *last = &baseline->last_key;
    for (uint64_t count = 0;; count++, baseline->line_count++) {
        struct span key = SPAN("");
        struct span nothing;
        enum step step = sorter_next(baseline->lines, &key, &nothing, failure);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_OK && span_equal(key, buffer_span(last)))
            continue;
        if (count > 0 && !table_add(baseline->counts, buffer_span(last),
                                    (struct span){(const char *)&count, sizeof count}, failure))
            return false;
        count = last->length = 0;
        if (step == STEP_END)
            return table_finish(baseline->counts, failure);
        buffer_add_span(last, key);
    }
}

/* The list of a database with no fault is an empty file. */
static bool is_whole(const struct catalog *file, struct failure *failure)
{
    FOR_EACH (entry, &file->entries) {
        if (entry->collection->is_empty_export && entry->source->is_loose)
            return true;
    }
    return catalog_check(file, failure) && catalog_require_complete(file, failure);
}

struct baseline *baseline_read(const struct job *job, const struct catalog *checked,
                               struct failure *failure)
{
    struct baseline *baseline = xcalloc(1, sizeof *baseline);
    baseline->checked = checked;
    baseline->lines = sorter_new(job->workspace.memory);
    baseline->counts = table_new(job->workspace.memory);
    struct scan_spec spec = {.on_document = take_line,
                             .state_size = sizeof(struct fault_key),
                             .finish = free_key,
                             .context = baseline};
    bool is_read = is_whole(job->catalog, failure) && scan_documents(job, &spec, failure) &&
                   count_lines(baseline, failure);
    sorter_free(baseline->lines);
    if (is_read)
        return baseline;
    baseline_free(baseline);
    return NULL;
}

void baseline_free(struct baseline *baseline)
{
    if (!baseline)
        return;
    table_free(baseline->counts);
    free_key(NULL, &baseline->key);
    buffer_free(&baseline->scratch);
    buffer_free(&baseline->last_key);
    free(baseline);
}

/* ---- Faults */

bool baseline_take(struct baseline *baseline, const struct ref_row *row,
                   const struct ref_fault *fault, bool *is_known, struct failure *failure)
{
    struct span key = key_of(&baseline->key, row->collection, span_of(row->path), fault);
    if (!span_equal(key, buffer_span(&baseline->last_key))) {
        struct span count;
        enum step step = table_find(baseline->counts, key, &baseline->scratch, &count, failure);
        if (step == STEP_FAILED)
            return false;
        baseline->lines_left = 0;
        if (step == STEP_OK)
            memcpy(&baseline->lines_left, count.data, sizeof baseline->lines_left);
        baseline->last_key.length = 0;
        buffer_add_span(&baseline->last_key, key);
    }
    *is_known = baseline->lines_left > 0;
    baseline->lines_left -= *is_known;
    baseline->known += *is_known;
    return true;
}

struct baseline_counts baseline_counts(const struct baseline *baseline)
{
    if (!baseline)
        return (struct baseline_counts){0};
    uint64_t known = baseline->known;
    return (struct baseline_counts){
        true, known, known < baseline->line_count ? baseline->line_count - known : 0};
}
