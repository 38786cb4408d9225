/* Reads and counts in a store file. */
#include "database/live_source.h"
#include "database/store/search.h"
#include "database/store/store.h"

struct store_reader {
    struct reader reader;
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

static enum step next_batch(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct store_reader *reader = (struct store_reader *)base;
    enum step step = STEP_END;
    pthread_mutex_lock(&reader->lock);
    if (!reader->has_failed && !store_search_is_done(&reader->search)) {
        batch->collection = reader->collection;
        batch->sequence = reader->sequence++;
        batch->file = reader->label;
        reader->has_failed = !read_batch(reader->source, &reader->search, batch, failure);
        step = reader->has_failed ? STEP_FAILED : STEP_OK;
    }
    pthread_mutex_unlock(&reader->lock);
    return step;
}

static void close_reader(struct reader *base)
{
    struct store_reader *reader = (struct store_reader *)base;
    store_search_free(&reader->search);
    pthread_mutex_destroy(&reader->lock);
    free(reader);
}

static struct reader *start_reader(struct source *source, size_t collection,
                                   struct collection_name name, struct query query,
                                   struct failure *failure)
{
    struct store_reader *reader = xcalloc(1, sizeof *reader);
    reader->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    reader->reader.next = next_batch;
    reader->reader.close = close_reader;
    reader->source = source;
    reader->collection = collection;
    reader->label = live_label((struct live_source *)source, name);
    if (!store_search_start(&reader->search, name.name, query, failure)) {
        close_reader(&reader->reader);
        return NULL;
    }
    return &reader->reader;
}

struct reader *store_read(struct source *source, const struct part *part, struct failure *failure)
{
    struct collection_name name = listing_at(&source->listing, part->collection)->name;
    return start_reader(source, part->collection, name, query_for(EMPTY_DOCUMENT, 0), failure);
}

struct reader *store_query(struct source *source, struct collection_name name,
                           const struct query *query, struct failure *failure)
{
    return start_reader(source, 0, name, *query, failure);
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
