#include "commands/collection/find.h"

#include "database/live.h"
#include "document/filter.h"
#include "document/id_rules.h"
#include "document/key.h"
#include "exec/top_n.h"

/* ---- A store file or a server */

static bool give_batch(const struct find *find, struct batch *batch, struct outline *outline,
                       uint64_t *count, struct failure *failure)
{
    struct document document;
    enum step step;
    while ((step = batch_next(batch, &document, outline, failure)) == STEP_OK) {
        ++*count;
        if (!find->on_match(find->context, outline, failure))
            return false;
    }
    return step == STEP_END;
}

static bool give_results(const struct find *find, uint64_t *count, struct failure *failure)
{
    const struct collection_target *target = find->target;
    struct reader *reader = source_query(target->source, target->name, &find->query, failure);
    if (!reader)
        return false;
    struct batch batch = {0};
    struct outline outline = {0};
    enum step step = STEP_OK;
    while (step == STEP_OK) {
        step = reader_next(reader, &batch, failure);
        if (step != STEP_END && !give_batch(find, &batch, &outline, count, failure))
            step = STEP_FAILED;
    }
    outline_free(&outline);
    batch_free(&batch);
    reader_close(reader);
    return step == STEP_END;
}

static bool query_source(const struct find *find, uint64_t *count, struct filter_miss *miss,
                         struct failure *failure)
{
    const struct collection_target *target = find->target;
    bool ok = find->on_match
                  ? give_results(find, count, failure)
                  : source_count(target->source, target->name, &find->query, count, failure);
    if (ok && *count == 0)
        miss_explain(miss, target, &find->query);
    return ok;
}

/* ---- Any other source */

struct find_worker {
    bool is_started;
    struct filter filter;
    struct filter swapped; /* tried on the way, since a pipe cannot be read again for a hint */
    struct buffer key;
    struct top_n top_n;
    uint64_t matches;
    bool swapped_matches;
};

struct find_scan {
    const struct find *find;
    struct span swapped; /* the filter with the other type of _id, or no bytes */
    struct top_n top_n;  /* for each worker to copy; it has no sorter if matches are only counted */

    uint64_t matches;
    bool swapped_matches;
    bool flush_failed;
    struct failure flush_failure;
};

/* The _id's key, and then the document's position. With KEY_END after it, no key is the start of
 * another, so inverting the bytes reverses the order. */
static void build_sort_key(struct buffer *key, struct value id, bool descending,
                           const struct task *task)
{
    key->length = 0;
    key_append(key, id);
    buffer_add_byte(key, KEY_END);
    for (size_t i = 0; descending && i < key->length; i++)
        key->data[i] = (char)~key->data[i];
    struct scan_order order = scan_order(task);
    buffer_add(key, order.bytes, sizeof order.bytes);
}

static bool compile(struct filter *filter, struct span document, struct span bounds,
                    struct failure *failure)
{
    return filter_add(filter, document, failure) && filter_add(filter, bounds, failure);
}

/* A wrong filter is refused even if there is no document. */
static bool check_query(const struct query *query, struct failure *failure)
{
    struct filter filter = {0};
    bool is_sound = compile(&filter, query->filter, query->bounds, failure);
    filter_free(&filter);
    return is_sound;
}

static bool start_worker(const struct find_scan *scan, struct find_worker *worker,
                         struct failure *failure)
{
    const struct query *query = &scan->find->query;
    worker->is_started = true;
    worker->top_n = scan->top_n;
    if (!compile(&worker->filter, query->filter, query->bounds, failure))
        return false;
    return scan->swapped.length == 0 ||
           compile(&worker->swapped, scan->swapped, query->bounds, failure);
}

static bool match_document(void *context, struct task *task, struct failure *failure)
{
    const struct find_scan *scan = context;
    struct find_worker *worker = task->state;
    if (!worker->is_started && !start_worker(scan, worker, failure))
        return false;

    struct span document = task->document.bson;
    if (!filter_matches(&worker->filter, document)) {
        bool may_need_hint = worker->matches == 0 && !worker->swapped_matches;
        if (may_need_hint && scan->swapped.length > 0)
            worker->swapped_matches = filter_matches(&worker->swapped, document);
        return true;
    }
    worker->matches++;
    if (!worker->top_n.sorter)
        return true;
    build_sort_key(&worker->key, task->outline.id, scan->find->query.descending, task);
    return top_n_add(&worker->top_n, buffer_span(&worker->key), document, failure);
}

static void finish_worker(void *context, void *state)
{
    struct find_scan *scan = context;
    struct find_worker *worker = state;
    scan->matches += worker->matches;
    scan->swapped_matches |= worker->swapped_matches;
    if (!scan->flush_failed)
        scan->flush_failed = !top_n_flush(&worker->top_n, &scan->flush_failure);
    filter_free(&worker->filter);
    filter_free(&worker->swapped);
    buffer_free(&worker->key);
    top_n_free(&worker->top_n);
}

static bool find_matches(const struct job *job, struct find_scan *scan, struct failure *failure)
{
    bool *wanted = xcalloc(catalog_count(job->catalog), sizeof *wanted);
    wanted[scan->find->target->number] = true;
    struct scan_spec spec = {.wanted = wanted,
                             .on_document = match_document,
                             .state_size = sizeof(struct find_worker),
                             .finish = finish_worker,
                             .context = scan};
    bool is_read = scan_documents(job, &spec, failure);
    free(wanted);
    if (is_read && scan->flush_failed)
        *failure = scan->flush_failure;
    return is_read && !scan->flush_failed;
}

/* The sorter's records lack the padding that an outline needs. */
static bool give_copy(const struct find *find, struct span document, struct buffer *copy,
                      struct outline *outline, struct failure *failure)
{
    static const char padding[OUTLINE_PADDING];
    copy->length = 0;
    buffer_add_span(copy, document);
    buffer_add(copy, padding, sizeof padding);
    if (!outline_draw(outline, (struct span){copy->data, document.length}, failure))
        return false;
    return find->on_match(find->context, outline, failure);
}

static bool give_sorted(const struct find *find, struct sorter *sorter, uint64_t count,
                        struct failure *failure)
{
    struct buffer padded = {0};
    struct outline outline = {0};
    bool ok = true;
    for (uint64_t i = 0; ok && i < count; i++) {
        struct span key;
        struct span document;
        enum step step = sorter_next(sorter, &key, &document, failure);
        if (step == STEP_END)
            failure_set(failure, FAILURE_SYSTEM, "a temporary file has lost some documents");
        ok = step == STEP_OK && give_copy(find, document, &padded, &outline, failure);
    }
    outline_free(&outline);
    buffer_free(&padded);
    return ok;
}

static bool search(const struct job *job, const struct find *find, uint64_t *count,
                   struct filter_miss *miss, struct failure *failure)
{
    uint64_t limit = find->query.limit;
    size_t for_top_ns = limit > 0 ? job->workspace.memory / 2 : 0;
    struct sorter *sorter = find->on_match ? sorter_new(job->workspace.memory - for_top_ns) : NULL;
    struct find_scan scan = {
        .find = find,
        .top_n = {.sorter = sorter, .wanted = limit, .memory = for_top_ns / job->workspace.threads},
    };
    if (id_rules_swap_filter(&miss->filter, find->query.filter))
        scan.swapped = buffer_span(&miss->filter);

    bool ok = find_matches(job, &scan, failure);
    *count = limit > 0 && scan.matches > limit ? limit : scan.matches;
    if (ok && scan.matches == 0 && scan.swapped_matches)
        miss->kind = MISS_WRONG_ID_TYPE;
    ok = ok && (!sorter || give_sorted(find, sorter, *count, failure));
    sorter_free(sorter);
    return ok;
}

bool find_run(const struct job *job, const struct find *find, uint64_t *count,
              struct filter_miss *miss, struct failure *failure)
{
    *count = 0;
    if (source_is_live(find->target->source))
        return query_source(find, count, miss, failure);
    return check_query(&find->query, failure) && search(job, find, count, miss, failure);
}
