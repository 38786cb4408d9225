/* One scan collects keys and values. The join tells which keys each value equals, and values are
 * counted by their tag and by that set of keys. Those few counts are all that inference and the
 * judge need. Only the faults' examples take another look at the values. */
#include "graph/graph.h"

#include "base/utf8.h"
#include "graph/faults.h"
#include "graph/infer.h"

struct graph_worker {
    WORKER_STATE struct pair_map counts;
};

struct graph_reading {
    const struct graph_options *options;
    struct collector collector;
    struct graph_worker *workers;
    struct inference inference;
    struct judge judge;
    ARRAY(struct match_count) counts;
};

/* A row before it has its place in the order. */
struct unsorted_row {
    char *text;
    uint32_t path;
    const struct catalog_entry *entry;
};

struct graph_reading *graph_start(const struct job *job, const struct graph_options *options)
{
    struct graph_reading *reading = xmalloc(sizeof *reading);
    *reading = (struct graph_reading){
        .options = options,
        .collector = {.job = job,
                      .schema = {job->catalog, &options->rules, .infers = true,
                                 .mended_shape = options->mended_shape}},
        .workers = worker_states(job, sizeof *reading->workers),
    };
    collector_start(&reading->collector);
    return reading;
}

void graph_reading_free(struct graph_reading *reading)
{
    if (!reading)
        return;
    for (size_t i = 0; i < reading->collector.job->workspace.threads; i++)
        pair_map_free(&reading->workers[i].counts);
    free(reading->workers);
    inference_free(&reading->inference);
    array_free(&reading->judge.path_rows);
    array_free(&reading->counts);
    collector_free(&reading->collector);
    free(reading);
}

/* To want a collection that is lost makes the scan fail, as it should. */
bool graph_wants(const struct graph_reading *reading, size_t collection)
{
    const struct schema_collection *collected = &reading->collector.schema.collections[collection];
    return collected->takes_part ||
           (collected->is_in_scope &&
            catalog_at(reading->collector.job->catalog, collection)->collection->kind ==
                COLLECTION_LOST);
}

bool graph_take_batch(struct graph_reading *reading, struct task *task, struct failure *failure)
{
    return collector_take_batch(&reading->collector, task, failure);
}

/* ---- Rows */

static bool count_block(void *context, size_t worker, const struct join_block *block,
                        struct failure *failure)
{
    (void)failure;
    struct pair_map *counts = &((struct graph_reading *)context)->workers[worker].counts;
    for (size_t i = 0; i < block->count; i++)
        pair_map_at(counts, join_tag(&block->records[i]), block->sets[i])->count++;
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct unsorted_row *a = left;
    const struct unsorted_row *b = right;
    int order = 0;
    if (a->entry->database != b->entry->database) {
        order = strcmp(a->entry->collection->name.database, b->entry->collection->name.database);
        order = order ? order : COMPARE(a->entry->database, b->entry->database);
    }
    order =
        order ? order : strcmp(a->entry->collection->name.name, b->entry->collection->name.name);
    return order ? order : strcmp(a->text, b->text);
}

static struct ref_row start_row(const struct collector *collector, uint32_t path, char *text)
{
    struct ref_row row = {.collection = path_tree_at(&collector->schema.paths, path)->collection,
                          .basis = BASIS_NONE};
    row.path = text;
    row.rule = schema_rule(&collector->schema, path);
    if (!row.rule)
        return row;
    row.basis = BASIS_DECLARED;
    row.kind = rule_has_target(row.rule) ? REF_REFERENCE : REF_UNKNOWN;
    row.is_unjudged = row.rule->is_unjudged;
    row.fits_nothing = !*schema_has_fitted(&collector->schema, row.rule);
    FOR_EACH (target, &row.rule->targets)
        array_push(&row.targets, *target);
    return row;
}

/* Each path of a selected collection has a row, if it has values or a rule. */
static void add_rows(struct graph_reading *reading, row_array *rows)
{
    const struct collector *collector = &reading->collector;
    bool *has_values = xcalloc(path_tree_count(&collector->schema.paths), sizeof *has_values);
    FOR_EACH (tag, &collector->schema.tags.list)
        has_values[tag->path] |= tag->role == TAG_VALUE;

    struct buffer text = {0};
    ARRAY(struct unsorted_row) unsorted = {0};
    for (uint32_t path = 0; path < path_tree_count(&collector->schema.paths); path++) {
        if (!has_values[path] && !schema_rule(&collector->schema, path))
            continue;
        text.length = 0;
        path_tree_append(&collector->schema.paths, path, PATH_ESCAPED, &text);
        size_t collection = path_tree_at(&collector->schema.paths, path)->collection;
        const struct catalog_entry *entry = catalog_at(collector->job->catalog, collection);
        if (has_values[path])
            inference_note_path(&reading->inference, collection, buffer_span(&text));
        if (entry->is_selected && collector->schema.collections[collection].takes_part)
            array_push(&unsorted,
                       (struct unsorted_row){xmemdup(text.data, text.length), path, entry});
    }
    buffer_free(&text);
    array_sort(&unsorted, compare_rows);
    array_reserve(rows, unsorted.count);
    FOR_EACH (item, &unsorted) {
        judge_set_row(&reading->judge, item->path, rows->count);
        array_push(rows, start_row(collector, item->path, item->text));
    }
    array_free(&unsorted);
    free(has_values);
}

static int compare_counts(const void *left, const void *right)
{
    return COMPARE(((const struct match_count *)left)->row,
                   ((const struct match_count *)right)->row);
}

static void gather_counts(struct graph_reading *reading)
{
    for (size_t i = 0; i < reading->collector.job->workspace.threads; i++) {
        FOR_EACH (entry, &reading->workers[i].counts.entries) {
            uint32_t row = entry->is_used ? judge_row_of(&reading->judge, entry->first) : NO_ROW;
            if (row != NO_ROW)
                array_push(&reading->counts,
                           (struct match_count){row, entry->first, entry->second, entry->count});
        }
        pair_map_free(&reading->workers[i].counts);
    }
    array_sort(&reading->counts, compare_counts);
}

static void sort_targets(const struct catalog *catalog, size_array *targets)
{
    for (size_t i = 1; i < targets->count; i++) {
        size_t target = targets->items[i];
        size_t at = i;
        for (; at > 0 && catalog_compare_names(catalog, target, targets->items[at - 1]) < 0; at--)
            targets->items[at] = targets->items[at - 1];
        targets->items[at] = target;
    }
}

static void count_verdict(const struct judge *judge, struct ref_row *row,
                          const struct match_count *count)
{
    enum ref_verdict verdict = judge_value(judge, count->tag, count->set, TAG_BEFORE);
    if (verdict == REF_NO_VALUE)
        return;
    row->values += count->count;
    if (row->kind != REF_REFERENCE)
        return;
    row->counts[verdict] += count->count;
}

static void judge_rows(struct graph_reading *reading, row_array *rows)
{
    const struct match_count *counts = reading->counts.items;
    for (size_t number = 0, start = 0, end = 0; number < rows->count; number++, start = end) {
        struct ref_row *row = &rows->items[number];
        while (end < reading->counts.count && counts[end].row == number)
            end++;
        if (!row->rule && end > start)
            inference_choose(&reading->inference, row, counts + start, end - start);
        sort_targets(reading->collector.job->catalog, &row->targets);
        for (size_t i = start; i < end; i++)
            count_verdict(&reading->judge, row, &counts[i]);
    }
}

/* Such a path had only values that mean "none". */
static void drop_empty_rows(row_array *rows)
{
    size_t kept = 0;
    FOR_EACH (row, rows) {
        if (row->values > 0 || row->rule)
            rows->items[kept++] = *row;
        else
            ref_row_free(row);
    }
    rows->count = kept;
}

/* ---- The whole */

static bool check_rules_fit(const struct catalog *catalog, const row_array *rows,
                            struct failure *failure)
{
    FOR_EACH (row, rows) {
        if (row->fits_nothing && row->rule->must_fit)
            return failure_request(failure,
                                   "no document of %s has the path '%s'; check its spelling",
                                   catalog_at(catalog, row->collection)->collection->name.name,
                                   utf8_excerpt(span_of(row->path)).text);
    }
    return true;
}

static void describe_collections(const struct graph_reading *reading, struct graph *graph)
{
    const struct collector *collector = &reading->collector;
    const struct catalog *catalog = collector->job->catalog;
    graph->collections = xcalloc(catalog_count(catalog), sizeof *graph->collections);
    graph->unchecked = collector->schema.unchecked;
    graph->is_complete = graph->unchecked == 0 && catalog_is_complete(catalog);
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        const struct collection_facts *facts = &reading->inference.collections[i];
        graph->collections[i] =
            (struct graph_collection){collector->schema.collections[i].documents, facts->has_twins};
        if (entry->is_selected && path_tree_is_cut_short(&collector->schema.paths, i)) {
            array_push(&graph->cut_short, i);
            graph->is_complete = false;
        }
        /* A collection that cannot be read matters also if it is not selected, once a path names
         * it. */
        if (facts->times_named > 0 && collection_is_unread(entry->collection) &&
            !entry->is_excluded)
            graph->is_complete = false;
    }
}

bool graph_finish(struct graph_reading *reading, struct graph *graph, struct failure *failure)
{
    const struct job *job = reading->collector.job;
    const struct graph_options *options = reading->options;
    collector_seal(&reading->collector);
    if (!join_visit(reading->collector.join, count_block, reading, failure))
        return false;
    inference_start(&reading->inference, &reading->collector);
    reading->judge = (struct judge){.collector = &reading->collector, .rows = &graph->rows};
    add_rows(reading, &graph->rows);
    gather_counts(reading);
    judge_rows(reading, &graph->rows);

    /* The join's table is gone by now, and the sorters take its place. */
    struct fault_listener listener = {options->on_fault, options->context};
    if (!check_rules_fit(job->catalog, &graph->rows, failure) ||
        !faults_find(&reading->judge, &graph->rows, listener, job->workspace.memory / 8 * 3,
                     failure))
        return false;
    drop_empty_rows(&graph->rows);
    describe_collections(reading, graph);
    graph->idle_rules = options->rules.idle;
    return true;
}

static bool take_batch(void *reading, struct task *task, struct failure *failure)
{
    return graph_take_batch(reading, task, failure);
}

bool graph_infer(const struct job *job, const struct graph_options *options, struct graph *graph,
                 struct failure *failure)
{
    *graph = (struct graph){0};
    if (!catalog_check(job->catalog, failure))
        return false;
    struct graph_reading *reading = graph_start(job, options);
    bool *wanted = xcalloc(catalog_count(job->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        wanted[i] = graph_wants(reading, i);
    struct scan_spec spec = {.wanted = wanted,
                             .needs_documents = !options->allows_empty,
                             .on_batch = take_batch,
                             .context = reading};
    bool is_done = scan_documents(job, &spec, failure) && graph_finish(reading, graph, failure);
    free(wanted);
    graph_reading_free(reading);
    catalog_append_skips(job->catalog, &graph->skips);
    return is_done;
}

void graph_free(struct graph *graph)
{
    FOR_EACH (row, &graph->rows)
        ref_row_free(row);
    array_free(&graph->rows);
    free(graph->collections);
    array_free(&graph->skips);
    array_free(&graph->cut_short);
}
