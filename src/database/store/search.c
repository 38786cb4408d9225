#include "database/store/search.h"

#include "document/validate.h"

bool store_search_start(struct store_search *search, const char *name, struct query query,
                        struct failure *failure)
{
    *search = (struct store_search){.name = name, .query = query};
    if (!filter_add(&search->filter, query.filter, failure) ||
        !filter_add(&search->filter, query.bounds, failure))
        return false;
    search->plan = store_plan_for(&search->filter);
    search->checks_documents = search->filter.conditions.count > 0;
    return true;
}

void store_search_free(struct store_search *search)
{
    filter_free(&search->filter);
    buffer_free(&search->resume);
}

bool store_search_is_done(const struct store_search *search)
{
    return search->stretches_done == search->plan.count ||
           (search->query.limit && search->matches == search->query.limit);
}

static sqlite3_stmt *seek(struct store_search *search, struct store_file *file,
                          struct failure *failure)
{
    bool down = search->query.descending;
    sqlite3_stmt *statement =
        store_file_statement(file, down ? STORE_SCAN_DOWN : STORE_SCAN_UP, failure);
    if (!statement)
        return NULL;
    size_t stretch =
        down ? search->plan.count - 1 - search->stretches_done : search->stretches_done;
    struct store_key_range range = store_plan_stretch(&search->plan, stretch);
    if (search->resume.length > 0)
        *(down ? &range.high : &range.low) = buffer_span(&search->resume);
    sqlite3_bind_int64(statement, 1, search->collection);
    store_bind_span(statement, 2, range.low);
    store_bind_span(statement, 3, range.high);
    return statement;
}

/* A batch trusts a document's length, so that much is always checked. */
static bool check_document(const struct store_search *search, const struct store_file *file,
                           struct span document, struct failure *failure)
{
    bool has_its_length =
        document.length >= EMPTY_DOCUMENT.length && value_load32(document.data) == document.length;
    if (has_its_length && !search->checks_documents)
        return true;
    bool has_bad_text;
    if (document_check(document, &has_bad_text, failure))
        return true;
    failure_within(failure, "a document of %s is damaged", search->name);
    return store_file_blame(file->path, failure);
}

/* Reads the current stretch to its end, or until enough has been read for one batch. */
static bool read_stretch(struct store_search *search, struct store_file *file, struct batch *batch,
                         struct failure *failure)
{
    sqlite3_stmt *statement = seek(search, file, failure);
    if (!statement)
        return false;
    while (!store_search_is_done(search)) {
        enum step step = store_file_step(file, statement, failure);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_END)
            break;
        if (search->bytes_read >= BATCH_BYTES) {
            search->resume.length = 0;
            buffer_add_span(&search->resume, store_column_span(statement, 0));
            /* No key is empty, but SQLite gives none when it is short of memory. */
            if (search->resume.length == 0)
                memory_exhausted();
            return true;
        }
        struct span document = store_column_span(statement, 1);
        if (!check_document(search, file, document, failure))
            return false;
        search->bytes_read += document.length;
        if (filter_matches(&search->filter, document))
            batch_add(batch, document, PLACE_LINE, ++search->matches);
    }
    search->resume.length = 0;
    search->stretches_done++;
    return true;
}

bool store_search_read(struct store_search *search, struct store_file *file, struct batch *batch,
                       struct failure *failure)
{
    batch->bytes.length = batch->entries.count = search->bytes_read = 0;
    if (!store_file_find_collection(file, search->name, &search->collection, failure))
        return false;
    if (search->collection == STORE_NO_COLLECTION)
        search->stretches_done = search->plan.count;
    while (!store_search_is_done(search) && search->bytes_read < BATCH_BYTES) {
        if (!read_stretch(search, file, batch, failure))
            return false;
    }
    return true;
}
