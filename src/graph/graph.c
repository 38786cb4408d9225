/* One scan collects keys and values. The join tells which keys each value equals, and values are
 * counted by their tag and by that set of keys. Those few counts are all that inference and the
 * judge need. Only the faults take another look at the values.
 *
 * Most texts are no keys, and to record them all would double the work. Where a path's name says
 * nothing, only a sample is kept. If that shows the path to be a reference, all is read
 * once more. */
#include "graph/graph.h"

#include "graph/faults.h"
#include "graph/misspelt.h"
#include "graph/rows.h"

struct graph_worker {
    WORKER_STATE struct pair_map counts;
};

struct graph_reading {
    const struct job *job;
    const struct graph_options *options;
    struct names text_paths;
    struct schema schema;
    struct collector collector;
    struct row_maker maker;
};

static bool can_read_again(const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog_source_count(catalog); i++) {
        if (catalog_source(catalog, i)->is_pipe)
            return false;
    }
    return true;
}

static void start_collecting(struct graph_reading *reading)
{
    const struct catalog *catalog = reading->job->catalog;
    reading->schema =
        (struct schema){.catalog = catalog,
                        .rules = &reading->options->rules,
                        .infers = true,
                        .notes_positions = reading->options->on_fault != NULL,
                        .mended_shape = reading->options->mended_shape,
                        .text_paths = can_read_again(catalog) ? &reading->text_paths : NULL};
    schema_start(&reading->schema);
    reading->collector = (struct collector){.job = reading->job, .schema = &reading->schema};
    reading->maker = (struct row_maker){.collector = &reading->collector};
    collector_start(&reading->collector, 0);
}

static void stop_collecting(struct graph_reading *reading)
{
    row_maker_free(&reading->maker);
    collector_free(&reading->collector);
    schema_free(&reading->schema);
}

struct graph_reading *graph_start(const struct job *job, const struct graph_options *options)
{
    struct graph_reading *reading = xmalloc(sizeof *reading);
    *reading = (struct graph_reading){.job = job, .options = options};
    start_collecting(reading);
    return reading;
}

void graph_reading_free(struct graph_reading *reading)
{
    if (!reading)
        return;
    stop_collecting(reading);
    names_free(&reading->text_paths);
    free(reading);
}

/* To want a collection that is lost makes the scan fail, as it should. */
bool graph_wants(const struct graph_reading *reading, size_t collection)
{
    const struct schema_collection *collected = &reading->schema.collections[collection];
    return collected->takes_part ||
           (collected->is_in_scope &&
            catalog_at(reading->collector.job->catalog, collection)->collection->kind ==
                COLLECTION_LOST);
}

bool graph_take_batch(struct graph_reading *reading, struct task *task, struct failure *failure)
{
    return collector_take_batch(&reading->collector, task, failure);
}

static bool take_batch(void *reading, struct task *task, struct failure *failure)
{
    return graph_take_batch(reading, task, failure);
}

static bool read_all(struct graph_reading *reading, struct failure *failure)
{
    size_t count = catalog_count(reading->job->catalog);
    bool *wanted = xcalloc(count, sizeof *wanted);
    for (size_t i = 0; i < count; i++)
        wanted[i] = graph_wants(reading, i);
    struct scan_spec spec = {.wanted = wanted,
                             .needs_documents = !reading->options->allows_empty,
                             .on_batch = take_batch,
                             .context = reading};
    bool is_read = scan_documents(reading->job, &spec, failure);
    free(wanted);
    return is_read;
}

/* ---- Counting */

static bool count_block(void *workers, size_t worker, const struct join_block *block,
                        struct failure *failure)
{
    (void)failure;
    struct pair_map *counts = &((struct graph_worker *)workers)[worker].counts;
    for (size_t i = 0; i < block->count; i++)
        pair_map_at(counts, join_tag(&block->records[i]), block->sets[i])->count++;
    return true;
}

static bool add_samples(struct graph_reading *reading, struct failure *failure)
{
    collector_seal(&reading->collector);
    names_free(&reading->schema.tags.numbers);
    FOR_EACH (notes, &reading->schema.notes) {
        struct join_block block = {notes->sample.items, .count = notes->sample.count};
        if (!join_add_probes(reading->collector.join, block, failure))
            return false;
    }
    return true;
}

static bool make_rows(struct graph_reading *reading, row_array *rows, struct failure *failure)
{
    struct graph_worker *workers = worker_states(reading->job, sizeof *workers);
    bool is_counted = add_samples(reading, failure) &&
                      join_visit(reading->collector.join, count_block, workers, failure);
    for (size_t i = 0; i < reading->job->workspace.threads; i++) {
        FOR_EACH (entry, &workers[i].counts.entries) {
            const struct tag *tag =
                entry->is_used ? collector_tag(&reading->collector, entry->first) : NULL;
            if (tag && (tag->role == TAG_VALUE || tag->role == TAG_SAMPLE))
                array_push(
                    &reading->maker.counts,
                    (struct match_count){tag->path, entry->first, entry->second, entry->count});
        }
        pair_map_free(&workers[i].counts);
    }
    free(workers);
    if (is_counted)
        rows_make(&reading->maker, rows);
    return is_counted;
}

/* Each round records all the texts of some more paths, so the rounds end. */
static bool make_whole_rows(struct graph_reading *reading, row_array *rows, struct failure *failure)
{
    while (make_rows(reading, rows, failure)) {
        size_t known = names_count(&reading->text_paths);
        FOR_EACH (path, &reading->maker.unrecorded_paths.entries)
            names_add(&reading->text_paths, path->scope, path->text);
        if (names_count(&reading->text_paths) == known)
            return true;
        row_array_free(rows);
        stop_collecting(reading);
        start_collecting(reading);
        if (!read_all(reading, failure))
            break;
    }
    return false;
}

/* ---- The whole */

static void find_shared_ids(const struct collector *collector, struct graph *graph)
{
    const struct tag_sets *sets = join_sets(collector->join);
    for (uint32_t set = 1; set < sets->sets.count; set++) {
        size_t first = NO_NAME;
        for (struct key_cursor key = keys_of(collector, set);
             sets->sets.items[set].keys > 0 && key_cursor_next(&key);) {
            if (!key_cursor_is_id(&key))
                continue;
            first = first == NO_NAME ? key.collection : first;
            if (first != key.collection)
                graph->collections[first].shares_ids =
                    graph->collections[key.collection].shares_ids = true;
        }
    }
}

static void describe_collections(const struct graph_reading *reading, struct graph *graph)
{
    const struct schema *schema = &reading->schema;
    const struct inference *inference = &reading->maker.inference;
    size_t *owners = infer_owners(inference);
    graph->collections = xcalloc(catalog_count(schema->catalog), sizeof *graph->collections);
    graph->unchecked = schema->unchecked;
    graph->is_complete = graph->unchecked == 0 && catalog_is_complete(schema->catalog);
    for (size_t i = 0; i < catalog_count(schema->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(schema->catalog, i);
        const struct column *id = columns_at(inference->columns, schema->collections[i].id_path);
        graph->collections[i] = (struct graph_collection){schema->collections[i].documents,
                                                          id && id->has_twins, .owner = owners[i]};
        graph->documents += schema->collections[i].documents;
        if (entry->is_selected && path_tree_is_cut_short(&schema->paths, i)) {
            array_push(&graph->cut_short, i);
            graph->is_complete = false;
        }
        /* A collection that cannot be read matters also if it is not selected, once a path names
         * it. */
        if (inference->times_named[i] == 0 || entry->is_excluded)
            continue;
        if (collection_is_read_by_meta(entry->collection))
            *entry->collection->has_unread_ids = true;
        if (collection_lacks_ids(entry->collection))
            graph->is_complete = false;
    }
    free(owners);
    find_shared_ids(&reading->collector, graph);
}

struct bloom graph_new_filter(const struct graph *graph, const struct job *job)
{
    uint64_t count = graph->documents / 2;
    FOR_EACH (row, &graph->rows)
        count += row->counts[REF_DANGLING];
    return bloom_new((size_t)count, job->workspace.memory / 16);
}

bool graph_finish(struct graph_reading *reading, struct graph *graph, struct failure *failure)
{
    const struct job *job = reading->job;
    const struct graph_options *options = reading->options;
    /* The join's table is gone before the faults are sought, and they take its share of
     * the memory. */
    struct fault_listener listener = {options->on_fault, options->context, options->baseline,
                                      .wants_details = options->depth == GRAPH_DETAILS};
    if (!make_whole_rows(reading, &graph->rows, failure) ||
        !misspelt_check(&reading->maker.columns, &graph->rows, failure))
        return false;
    describe_collections(reading, graph);
    if (options->depth == GRAPH_DANGLING_KEYS) {
        graph->dangling = graph_new_filter(graph, job);
        listener.dangling = &graph->dangling;
    }
    if (!faults_find(&reading->maker.judge, &graph->rows, listener, job->workspace.memory / 8 * 3,
                     failure))
        return false;
    rows_drop_empty(&graph->rows);
    graph->baseline = baseline_counts(options->baseline);
    graph->idle_rules = options->rules.idle;
    graph->suggestions = reading->maker.suggestions;
    reading->maker.suggestions = (row_array){0};
    return true;
}

bool graph_infer(const struct job *job, const struct graph_options *options, struct graph *graph,
                 struct failure *failure)
{
    *graph = (struct graph){0};
    if (!catalog_check(job->catalog, failure))
        return false;
    struct graph_reading *reading = graph_start(job, options);
    bool is_done = read_all(reading, failure) && graph_finish(reading, graph, failure);
    graph_reading_free(reading);
    catalog_append_skips(job->catalog, &graph->skips);
    return is_done;
}

void graph_free(struct graph *graph)
{
    row_array_free(&graph->rows);
    row_array_free(&graph->suggestions);
    bloom_free(&graph->dangling);
    free(graph->collections);
    array_free(&graph->skips);
    array_free(&graph->cut_short);
}
