/* Scans and counts in a store file. */
#include "database/live.h"
#include "database/store/search.h"
#include "database/store/store.h"

struct store_scan {
    struct scan scan;
    struct source *source;
    size_t collection;
    const char *label;

    pthread_mutex_t lock; /* one thread reads the next batch, while others work on theirs */
    struct store_search search;
    uint64_t sequence;
    bool has_failed;
};

static bool read_batch(struct source *source, struct store_search *search, struct batch *batch,
                       struct failure *failure)
{
    struct store_file *file = store_begin(source, STORE_TO_READ, failure);
    if (!file)
        return false;
    return store_end(source, file, store_search_read(search, file, batch, failure), failure);
}

static enum step next_batch(struct scan *base, struct batch *batch, struct failure *failure)
{
    struct store_scan *scan = (struct store_scan *)base;
    enum step step = STEP_END;
    pthread_mutex_lock(&scan->lock);
    if (!scan->has_failed && !store_search_is_done(&scan->search)) {
        batch->collection = scan->collection;
        batch->sequence = scan->sequence++;
        batch->file = scan->label;
        scan->has_failed = !read_batch(scan->source, &scan->search, batch, failure);
        step = scan->has_failed ? STEP_FAILED : STEP_OK;
    }
    pthread_mutex_unlock(&scan->lock);
    return step;
}

static void close_scan(struct scan *base)
{
    struct store_scan *scan = (struct store_scan *)base;
    store_search_free(&scan->search);
    pthread_mutex_destroy(&scan->lock);
    free(scan);
}

static struct scan *start_scan(struct source *source, size_t collection,
                               struct collection_name name, struct query query,
                               struct failure *failure)
{
    const char *label = live_label((struct live_source *)source, name, failure);
    if (!label)
        return NULL;
    struct store_scan *scan = calloc(1, sizeof *scan);
    if (!scan || pthread_mutex_init(&scan->lock, NULL) != 0) {
        free(scan);
        (void)failure_memory(failure);
        return NULL;
    }
    scan->scan.next = next_batch;
    scan->scan.close = close_scan;
    scan->scan.is_in_key_order = !query.descending;
    scan->source = source;
    scan->collection = collection;
    scan->label = label;
    if (!store_search_start(&scan->search, name.name, query, failure)) {
        close_scan(&scan->scan);
        return NULL;
    }
    return &scan->scan;
}

bool store_plan_parts(struct source *source, const bool *wanted, size_t threads,
                      struct buffer *parts, struct failure *failure)
{
    for (size_t i = 0; i < listing_count(&source->listing); i++) {
        struct part part = {.collection = i, .is_shareable = threads > 1};
        if (wanted[i])
            buffer_add(parts, &part, sizeof part);
    }
    return buffer_check(parts, failure);
}

struct scan *store_scan(struct source *source, const struct part *part, struct failure *failure)
{
    struct collection_name name = listing_at(&source->listing, part->collection)->name;
    return start_scan(source, part->collection, name, query_for(EMPTY_DOCUMENT, 0), failure);
}

struct scan *store_query(struct source *source, struct collection_name name,
                         const struct query *query, struct failure *failure)
{
    return start_scan(source, 0, name, *query, failure);
}

static bool count_matches(struct source *source, const char *name, const struct query *query,
                          uint64_t *count, struct failure *failure)
{
    struct store_search search;
    struct batch batch = {0};
    bool ok = store_search_start(&search, name, *query, failure);
    while (ok && !store_search_is_done(&search))
        ok = read_batch(source, &search, &batch, failure);
    *count = search.matches;
    batch_free(&batch);
    store_search_free(&search);
    return ok;
}

static bool count_rows(struct store_file *file, const char *name, uint64_t *count,
                       struct failure *failure)
{
    int64_t collection;
    if (!store_file_find_collection(file, name, &collection, failure))
        return false;
    *count = 0;
    if (collection == STORE_NO_COLLECTION)
        return true;
    sqlite3_stmt *statement = store_file_statement(file, STORE_COUNT_DOCUMENTS, failure);
    if (!statement)
        return false;
    sqlite3_bind_int64(statement, 1, collection);
    if (store_file_step(file, statement, failure) != STEP_OK)
        return false;
    *count = (uint64_t)sqlite3_column_int64(statement, 0);
    return true;
}

bool store_count(struct source *source, struct collection_name name, const struct query *query,
                 uint64_t *count, struct failure *failure)
{
    if (query->limit || !span_equal(query->filter, EMPTY_DOCUMENT) ||
        !span_equal(query->bounds, EMPTY_DOCUMENT))
        return count_matches(source, name.name, query, count, failure);
    struct store_file *file = store_begin(source, STORE_TO_READ, failure);
    if (!file)
        return false;
    return store_end(source, file, count_rows(file, name.name, count, failure), failure);
}
