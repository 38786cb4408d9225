#include "change/plan.h"

#include "database/collection_options.h"
#include "document/codes.h"
#include "exec/record_codec.h"

#define REFUSAL_EXAMPLES 3

/* Of the job's memory, in eighths. The rest is for the edit's tables. */
#define SPARE_EIGHTHS 5

/* ---- Refusals */

static void offer_example(struct examples *examples, struct span example)
{
    for (size_t i = 0; i < examples_count(examples); i++) {
        if (span_equal(examples_at(examples, i), example))
            return;
    }
    if (examples_wants(examples, REFUSAL_EXAMPLES, example))
        examples_add(examples, REFUSAL_EXAMPLES, example, example);
}

static size_t path_number(const struct change_plan *plan, const struct change_path *path)
{
    return path ? (size_t)(path - plan->paths.items) : NO_PATH;
}

void change_refuse(struct change_plan *plan, struct refusal refusal, struct value example)
{
    struct buffer bytes = {0};
    buffer_format(&bytes, "%u %zu %s%c%s", refusal.kind, path_number(plan, refusal.path),
                  refusal.index ? refusal.index : "", 0, refusal.text ? refusal.text : "");
    pthread_mutex_lock(&plan->lock);
    size_t number = names_add(&plan->refusal_keys, refusal.collection, buffer_span(&bytes));
    if (number == plan->refusals.count)
        array_push(&plan->refusals, refusal);
    else
        plan->refusals.items[number].count += refusal.count;
    if (example.type) {
        bytes.length = 0;
        record_add_value(&bytes, example);
        offer_example(&plan->refusals.items[number].examples, buffer_span(&bytes));
    }
    pthread_mutex_unlock(&plan->lock);
    buffer_free(&bytes);
}

void change_refuse_referrer(struct change_plan *plan, struct refusal refusal, struct value example)
{
    if (catalog_at(plan->catalog, refusal.collection)->is_excluded)
        refusal.kind = REFUSAL_EXCLUDED;
    change_refuse(plan, refusal, example);
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_refusals(const void *left, const void *right)
{
    const struct refusal *a = left;
    const struct refusal *b = right;
    int order = COMPARE(a->collection, b->collection);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : compare_texts(a->index, b->index);
    order = order ? order : COMPARE((uintptr_t)a->path, (uintptr_t)b->path);
    return order ? order : compare_texts(a->text, b->text);
}

void change_sort_refusals(struct change_plan *plan)
{
    array_sort(&plan->refusals, compare_refusals);
}

struct value change_example(const struct refusal *refusal, size_t index)
{
    struct span example = examples_at(&refusal->examples, index);
    return record_take_value(&example);
}

/* ---- What is read */

static bool pass_over(void *context, struct task *task, struct failure *failure)
{
    (void)context, (void)task, (void)failure;
    return true;
}

/* Gives STEP_END if the collection is damaged, or the user may not read it. */
static enum step try_reading(const struct job *job, size_t number, struct failure *failure)
{
    bool *wanted = xcalloc(catalog_count(job->catalog), sizeof *wanted);
    wanted[number] = true;
    struct scan_spec scan = {
        .wanted = wanted, .skips_unwanted_sources = true, .on_document = pass_over};
    bool is_read = scan_documents(job, &scan, failure);
    free(wanted);
    if (is_read)
        return STEP_OK;
    bool may_pass = failure->kind == FAILURE_SERVER && failure->code != CODE_UNAUTHORIZED;
    return may_pass ? STEP_FAILED : STEP_END;
}

/* One file of several with one name must stay unread, or its documents would count as theirs. */
static bool is_wholly_excluded(const struct catalog *catalog, size_t number)
{
    FOR_EACH (entry, &catalog->entries) {
        if (entry->namesake == catalog_at(catalog, number)->namesake && !entry->is_excluded)
            return false;
    }
    return true;
}

static bool select_readable(struct change_plan *plan, const struct job *job,
                            struct failure *failure)
{
    struct catalog *readable = &plan->readable;
    *readable = *plan->catalog;
    memset(&readable->entries, 0, sizeof readable->entries);
    readable->has_selection = false;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        struct catalog_entry entry = *catalog_at(plan->catalog, i);
        if (entry.is_excluded && collection_has_documents(entry.collection) &&
            is_wholly_excluded(plan->catalog, i)) {
            enum step step = try_reading(job, i, failure);
            if (step == STEP_FAILED)
                return false;
            entry.is_excluded = step == STEP_END;
        }
        entry.is_selected = !entry.is_excluded;
        array_push(&readable->entries, entry);
    }
    return true;
}

/* A time series that is kept is copied as it is, so nothing of it is lost. */
static bool is_gap(const struct change_plan *plan, size_t number)
{
    const struct catalog_entry *entry = catalog_at(plan->catalog, number);
    return collection_is_unread(entry->collection) && !entry->is_excluded && !entry->is_harmless &&
           !(entry->collection->is_buckets && plan->collections[number].is_kept);
}

static void refuse_for_gaps(struct change_plan *plan)
{
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        if (is_gap(plan, i))
            change_refuse(plan, (struct refusal){REFUSAL_UNREAD, .collection = i}, MISSING_VALUE);
    }
    FOR_EACH (collection, &plan->graph.cut_short) {
        if (!change_collection_of(plan, *collection)->is_kept &&
            !catalog_at(plan->catalog, *collection)->is_excluded)
            change_refuse(plan, (struct refusal){REFUSAL_TOO_MANY_PATHS, .collection = *collection},
                          MISSING_VALUE);
    }
}

/* ---- Paths */

uint32_t change_give_label(struct change_plan *plan, size_t collection, const char *text)
{
    uint32_t label = path_tree_give(&plan->tree, collection, span_of(text));
    path_tree_widen(&plan->tree, label);
    while (plan->path_of_label.count < path_tree_count(&plan->tree))
        array_push(&plan->path_of_label, NO_PATH);
    return label;
}

static void add_path(struct change_plan *plan, size_t collection, const struct ref_row *row)
{
    struct change_path path = {collection, row ? row->path : "_id", .row = row};
    if (change_is_reference(&path))
        path.matched_before = row->counts[REF_MATCHED];
    uint32_t label = change_give_label(plan, collection, path.text);
    /* An _id may also be declared a reference. Its own path then comes first. */
    if (plan->path_of_label.items[label] == NO_PATH)
        plan->path_of_label.items[label] = (uint32_t)plan->paths.count;
    if (row)
        plan->path_of_row.items[row - plan->graph.rows.items] = (uint32_t)plan->paths.count;
    array_push(&plan->paths, path);
}

static void list_paths(struct change_plan *plan)
{
    const struct graph *graph = &plan->graph;
    size_t count = catalog_count(plan->catalog);
    size_t *first_rows = xcalloc(count, sizeof *first_rows);
    for (size_t i = graph->rows.count; i-- > 0;) {
        first_rows[graph->rows.items[i].collection] = i;
        array_push(&plan->path_of_row, NO_PATH);
    }
    for (size_t number = 0; number < count; number++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, number);
        struct change_collection *collection = &plan->collections[number];
        collection->is_internal = change_is_internal(entry->collection->name);
        collection->first_path = (uint32_t)plan->paths.count;
        if (entry->namesake == number && collection_has_documents(entry->collection)) {
            add_path(plan, number, NULL);
            for (size_t i = first_rows[number];
                 i < graph->rows.count && graph->rows.items[i].collection == number; i++)
                add_path(plan, number, &graph->rows.items[i]);
        }
        collection->end_path = (uint32_t)plan->paths.count;
    }
    plan->tree.is_fixed = true;
    free(first_rows);
}

void change_append_path(struct buffer *out, const struct outline *outline, uint32_t node)
{
    if (node == OUTLINE_TOP)
        return;
    const struct node *own = outline_at(outline, node);
    change_append_path(out, outline, own->parent);
    if (own->is_element)
        return;
    if (own->parent != OUTLINE_TOP)
        buffer_add_byte(out, '.');
    if (own->has_id_key ||
        (own->parent != OUTLINE_TOP && fingerprint_is_map_key(outline_name(outline, own))))
        buffer_add_string(out, PATH_ANY_ID);
    else
        path_append_name(out, outline_name(outline, own));
}

/* ---- The plan */

bool change_plan_start(struct change_plan *plan, const struct job *job,
                       const struct change_options *options, struct failure *failure)
{
    size_t count = catalog_count(job->catalog);
    *plan = (struct change_plan){options, job->catalog, *job, .lock = PTHREAD_MUTEX_INITIALIZER};
    plan->job.catalog = &plan->readable;
    plan->collections = xcalloc(count, sizeof *plan->collections);
    path_tree_start(&plan->tree, count);
    struct graph_options graph = options->graph;
    graph.depth = options->edit->seeks_dangling ? GRAPH_DANGLING_KEYS : GRAPH_COUNTS;
    if (!select_readable(plan, job, failure) ||
        !graph_infer(&plan->job, &graph, &plan->graph, failure))
        return false;
    links_start(&plan->links, &plan->readable, &plan->graph);
    plan->job.workspace.memory = job->workspace.memory / 8 * SPARE_EIGHTHS;
    plan->graph.skips.count = 0; /* they lack what is excluded and was read all the same */
    catalog_append_skips(plan->catalog, &plan->graph.skips);
    list_paths(plan);
    if (options->edit->prepare && !options->edit->prepare(plan, failure))
        return false;
    refuse_for_gaps(plan);
    return true;
}

void change_plan_free(struct change_plan *plan)
{
    if (plan->state)
        plan->options->edit->free_state(plan->state);
    FOR_EACH (refusal, &plan->refusals)
        examples_free(&refusal->examples);
    array_free(&plan->refusals);
    names_free(&plan->refusal_keys);
    array_free(&plan->path_of_label);
    array_free(&plan->path_of_row);
    path_tree_free(&plan->tree);
    array_free(&plan->paths);
    buffer_free(&plan->memo);
    free(plan->collections);
    links_free(&plan->links);
    graph_free(&plan->graph);
    array_free(&plan->readable.entries);
    *plan = (struct change_plan){0};
}

bool change_is_internal(struct collection_name name)
{
    struct span database = span_of(name.database);
    return span_is(database, "admin") || span_is(database, "config") ||
           span_is(database, "local") || span_starts_with(span_of(name.name), "system.") ||
           span_ends_with(span_of(name.name), SET_ASIDE_SUFFIX);
}

enum change_barrier change_barrier_of(const struct change_plan *plan,
                                      const struct catalog_entry *entry)
{
    const struct collection *collection = entry->collection;
    if (change_is_internal(collection->name))
        return BARRIER_INTERNAL;
    if (!entry->is_selected)
        return entry->is_excluded ? BARRIER_EXCLUDED : BARRIER_LEFT_OUT;
    if (collection->kind == COLLECTION_TIME_SERIES)
        return BARRIER_TIME_SERIES;
    return change_is_on_server(plan, entry) && collection_is_capped(collection) ? BARRIER_CAPPED
                                                                                : BARRIER_NONE;
}

bool change_may_write(const struct change_plan *plan, size_t collection)
{
    const struct catalog_entry *entry = catalog_at(plan->catalog, collection);
    return collection_has_documents(entry->collection) && !entry->collection->is_buckets &&
           change_barrier_of(plan, entry) == BARRIER_NONE;
}

size_t change_table_memory(const struct change_plan *plan)
{
    return plan->job.workspace.memory / SPARE_EIGHTHS;
}

void change_add_documents(struct change_documents *total, const struct change_documents *more)
{
    total->read += more->read;
    total->replaced += more->replaced;
    total->new_ids += more->new_ids;
    total->deleted += more->deleted;
    total->joined += more->joined;
    total->moved_out += more->moved_out;
    total->bytes_before += more->bytes_before;
    total->bytes_after += more->bytes_after;
}

struct change_documents change_total_documents(const struct change_plan *plan)
{
    struct change_documents total = {0};
    for (size_t i = 0; i < catalog_count(plan->catalog); i++)
        change_add_documents(&total, &plan->collections[i].documents);
    return total;
}

bool change_has_changes(const struct change_plan *plan)
{
    struct change_documents total = change_total_documents(plan);
    return total.replaced + total.deleted + total.moved_out > 0;
}

bool change_is_complete(const struct change_plan *plan)
{
    FOR_EACH (refusal, &plan->refusals) {
        if (refusal->kind == REFUSAL_UNREAD || refusal->kind == REFUSAL_TOO_MANY_PATHS)
            return false;
    }
    return true;
}
