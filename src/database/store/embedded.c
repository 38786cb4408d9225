/* The embedded store: documents in an SQLite table, under the byte keys of their _ids. */
#include "database/store.h"
#include "database/store/file.h"
#include "database/store/plan.h"
#include "document/codes.h"
#include "document/key.h"
#include "document/update.h"

/* How much a scan reads under one lock. */
#define PAGE_BYTES ((size_t)1 << 20)
#define NO_COLLECTION (-1)

struct embedded {
    struct store store;
    struct store_file file;
    char database[];
};

static struct store_file *file_of(struct store *store)
{
    return &((struct embedded *)store)->file;
}

static void bind_span(sqlite3_stmt *statement, int parameter, struct span bytes)
{
    sqlite3_bind_blob64(statement, parameter, bytes.data, bytes.length, SQLITE_STATIC);
}

static struct span column_span(sqlite3_stmt *statement, int column)
{
    const char *bytes = sqlite3_column_blob(statement, column);
    return bytes ? (struct span){bytes, (size_t)sqlite3_column_bytes(statement, column)} : SPAN("");
}

static enum step step_with_name(struct store_file *file, enum statement which, const char *name,
                                struct failure *failure)
{
    sqlite3_stmt *statement = file_statement(file, which, failure);
    if (!statement)
        return STEP_FAILED;
    sqlite3_bind_text(statement, 1, name, -1, SQLITE_STATIC);
    return file_step(file, statement, failure);
}

static bool find_collection(struct store_file *file, const char *name, int64_t *id,
                            struct failure *failure)
{
    enum step step =
        file->has_tables ? step_with_name(file, FIND_COLLECTION, name, failure) : STEP_END;
    *id = step == STEP_OK ? sqlite3_column_int64(file->statements[FIND_COLLECTION], 0)
                          : NO_COLLECTION;
    return step != STEP_FAILED;
}

/* Inserts, updates or deletes the row of a document. `key` is scratch space. */
static bool write_row(struct store_file *file, enum statement which, int64_t collection,
                      struct span document, struct buffer *key, struct failure *failure)
{
    key->length = 0;
    key_append(key, document_get(document, SPAN("_id")));
    sqlite3_stmt *statement = file_statement(file, which, failure);
    if (!statement || !buffer_check(key, failure))
        return false;
    sqlite3_bind_int64(statement, 1, collection);
    bind_span(statement, 2, buffer_span(key));
    if (which != DELETE_DOCUMENT)
        bind_span(statement, 3, document);
    return file_step(file, statement, failure) != STEP_FAILED;
}

static bool insert_rows(struct store_file *file, const char *name, struct insertion *batch,
                        bool ordered, struct failure *failure)
{
    int64_t collection;
    if (step_with_name(file, ADD_COLLECTION, name, failure) == STEP_FAILED ||
        !find_collection(file, name, &collection, failure))
        return false;

    struct buffer key = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < insertion_count(batch); i++) {
        struct entry *entry = insertion_entry(batch, i);
        if (entry->state == ENTRY_PENDING) {
            ok = write_row(file, INSERT_DOCUMENT, collection, insertion_document(batch, entry),
                           &key, failure);
            entry->state = ENTRY_INSERTED;
            if (ok && sqlite3_changes(file->connection) == 0)
                insertion_refuse(batch, entry, CODE_DUPLICATE_KEY, "");
        }
        if (ordered && entry->state == ENTRY_REFUSED)
            break;
    }
    buffer_free(&key);
    return ok;
}

static bool embedded_insert(struct store *store, struct collection_name name,
                            struct insertion *batch, bool ordered, struct failure *failure)
{
    struct store_file *file = file_of(store);
    bool ok = file_begin(file, ACCESS_CREATE, failure) &&
              insert_rows(file, name.name, batch, ordered, failure);
    if (file_end(file, ok, failure))
        return true;
    for (size_t i = 0; i < insertion_count(batch); i++)
        insertion_entry(batch, i)->state = ENTRY_PENDING; /* it was all rolled back */
    return false;
}

/* A walk over the matches of a query, a page at a time. */
struct scan {
    struct store_file *file;
    const char *name;
    const struct query *query;
    struct filter filter;
    struct plan plan;

    int64_t collection;
    size_t stretches_done;
    struct buffer resume; /* the key at which the current stretch goes on, if it was interrupted */
    uint64_t matches;
    size_t page_work;
    struct buffer page; /* documents, one after another */
};

static bool scan_start(struct scan *scan, struct store *store, const char *name,
                       const struct query *query, struct failure *failure)
{
    *scan = (struct scan){.file = file_of(store), .name = name, .query = query};
    if (!filter_add(&scan->filter, query->filter, failure) ||
        !filter_add(&scan->filter, query->bounds, failure))
        return false;
    scan->plan = plan_for(&scan->filter);
    return true;
}

static bool scan_is_done(const struct scan *scan)
{
    return scan->stretches_done == scan->plan.count ||
           (scan->query->limit && scan->matches == scan->query->limit);
}

static void scan_free(struct scan *scan)
{
    filter_free(&scan->filter);
    buffer_free(&scan->resume);
    buffer_free(&scan->page);
}

static sqlite3_stmt *seek(struct scan *scan, struct failure *failure)
{
    bool down = scan->query->descending;
    sqlite3_stmt *statement = file_statement(scan->file, down ? SCAN_DOWN : SCAN_UP, failure);
    if (!statement)
        return NULL;
    struct key_range range = plan_stretch(
        &scan->plan, down ? scan->plan.count - 1 - scan->stretches_done : scan->stretches_done);
    if (scan->resume.length > 0)
        *(down ? &range.high : &range.low) = buffer_span(&scan->resume);
    sqlite3_bind_int64(statement, 1, scan->collection);
    bind_span(statement, 2, range.low);
    bind_span(statement, 3, range.high);
    return statement;
}

/* Reads the current stretch to its end, or until the page is full. */
static bool read_stretch(struct scan *scan, struct failure *failure)
{
    sqlite3_stmt *statement = seek(scan, failure);
    enum step step = statement ? STEP_OK : STEP_FAILED;
    while (step == STEP_OK && !scan_is_done(scan) &&
           (step = file_step(scan->file, statement, failure)) == STEP_OK) {
        if (scan->page_work >= PAGE_BYTES) {
            scan->resume.length = 0;
            buffer_add_span(&scan->resume, column_span(statement, 0));
            return buffer_check(&scan->resume, failure);
        }
        struct span document = column_span(statement, 1);
        bool has_bad_text;
        if (!document_check(document, &has_bad_text, failure)) {
            failure_within(failure, "%s: a document of %s is damaged", scan->file->path,
                           scan->name);
            return false;
        }
        scan->page_work += document.length;
        if (filter_matches(&scan->filter, document)) {
            buffer_add_span(&scan->page, document);
            scan->matches++;
        }
    }
    scan->resume.length = 0;
    scan->stretches_done++;
    return step != STEP_FAILED;
}

/* Needs a transaction. */
static bool read_page(struct scan *scan, struct failure *failure)
{
    scan->page.length = scan->page_work = 0;
    if (!find_collection(scan->file, scan->name, &scan->collection, failure))
        return false;
    if (scan->collection == NO_COLLECTION)
        scan->stretches_done = scan->plan.count;
    while (!scan_is_done(scan) && scan->page_work < PAGE_BYTES) {
        if (!read_stretch(scan, failure))
            return false;
    }
    return buffer_check(&scan->page, failure) && buffer_check(&scan->filter.scratch, failure);
}

static bool embedded_find(struct store *store, struct collection_name name,
                          const struct query *query, document_visitor *visit, void *context,
                          struct failure *failure)
{
    struct scan scan;
    bool ok = scan_start(&scan, store, name.name, query, failure);
    while (ok && !scan_is_done(&scan)) {
        ok = file_begin(scan.file, ACCESS_READ, failure) && read_page(&scan, failure);
        ok = file_end(scan.file, ok, failure);
        for (struct span page = buffer_span(&scan.page); ok && page.length > 0;)
            ok = visit(context, document_take(&page), failure);
    }
    scan_free(&scan);
    return ok;
}

static bool count_one(void *count, struct span document, struct failure *failure)
{
    (void)document;
    (void)failure;
    ++*(uint64_t *)count;
    return true;
}

static bool count_all(struct store_file *file, const char *name, uint64_t *count,
                      struct failure *failure)
{
    int64_t collection;
    if (!find_collection(file, name, &collection, failure))
        return false;
    if (collection == NO_COLLECTION)
        return true;
    sqlite3_stmt *statement = file_statement(file, COUNT_DOCUMENTS, failure);
    if (!statement)
        return false;
    sqlite3_bind_int64(statement, 1, collection);
    bool ok = file_step(file, statement, failure) == STEP_OK;
    *count = (uint64_t)sqlite3_column_int64(statement, 0);
    return ok;
}

static bool embedded_count(struct store *store, struct collection_name name,
                           const struct query *query, uint64_t *count, struct failure *failure)
{
    if (query->limit || !span_equal(query->filter, EMPTY_DOCUMENT) ||
        !span_equal(query->bounds, EMPTY_DOCUMENT))
        return embedded_find(store, name, query, count_one, count, failure);
    struct store_file *file = file_of(store);
    bool ok = file_begin(file, ACCESS_READ, failure) && count_all(file, name.name, count, failure);
    return file_end(file, ok, failure);
}

struct changer {
    const struct change *change;
    struct change_result *result;
    struct update update;
    struct buffer key;
    struct buffer changed;
};

static bool change_row(struct changer *changer, const struct scan *scan, struct span stored,
                       struct failure *failure)
{
    const struct change *change = changer->change;
    changer->result->matched++;
    if (change->kind >= CHANGE_DELETE_ONE) {
        changer->result->modified++;
        return write_row(scan->file, DELETE_DOCUMENT, scan->collection, stored, &changer->key,
                         failure);
    }

    bool is_update = change->kind == CHANGE_UPDATE;
    if (!(is_update ? update_apply(&changer->changed, &changer->update, stored, failure)
                    : update_replace(&changer->changed, change->document, stored, failure)))
        return false;
    /* MongoDB compares a replacement as it was given, with no _id added, unless it is empty. */
    bool is_as_given = !is_update && !span_equal(change->document, EMPTY_DOCUMENT);
    struct span changed = buffer_span(&changer->changed);
    if (span_equal(is_as_given ? change->document : changed, stored))
        return true;
    changer->result->modified++;
    return write_row(scan->file, UPDATE_DOCUMENT, scan->collection, changed, &changer->key,
                     failure);
}

static bool embedded_change(struct store *store, struct collection_name name,
                            const struct change *change, struct change_result *result,
                            struct failure *failure)
{
    struct changer changer = {.change = change, .result = result};
    struct query query = query_for(change->filter, change->kind == CHANGE_DELETE_MANY ? 0 : 1);
    struct scan scan;
    bool ok = scan_start(&scan, store, name.name, &query, failure) &&
              (change->kind != CHANGE_UPDATE ||
               update_compile(&changer.update, change->document, failure)) &&
              file_begin(scan.file, ACCESS_WRITE, failure);
    while (ok && !scan_is_done(&scan)) {
        ok = read_page(&scan, failure);
        for (struct span page = buffer_span(&scan.page); ok && page.length > 0;)
            ok = change_row(&changer, &scan, document_take(&page), failure);
    }
    ok = file_end(scan.file, ok, failure);

    scan_free(&scan);
    buffer_free(&changer.update.edits);
    buffer_free(&changer.key);
    buffer_free(&changer.changed);
    return ok;
}

/* Replaces `name`, a C string or empty, with the next one. */
static enum step next_collection(struct store_file *file, struct buffer *name,
                                 struct failure *failure)
{
    enum step step = file_begin(file, ACCESS_READ, failure) ? STEP_END : STEP_FAILED;
    if (step == STEP_END && file->has_tables)
        step = step_with_name(file, NEXT_COLLECTION, buffer_span(name).data, failure);
    if (step == STEP_OK) {
        name->length = 0;
        buffer_add_span(name, column_span(file->statements[NEXT_COLLECTION], 0));
        bool has_nul = span_has(buffer_span(name), '\0');
        buffer_add_byte(name, 0);
        if (has_nul)
            failure_set(failure, FAILURE_INPUT, "%s: a collection's name is damaged", file->path);
        if (has_nul || !buffer_check(name, failure))
            step = STEP_FAILED;
    }
    return file_end(file, step != STEP_FAILED, failure) ? step : STEP_FAILED;
}

static bool embedded_list(struct store *store, collection_visitor *visit, void *context,
                          struct failure *failure)
{
    struct buffer name = {0};
    enum step step;
    while ((step = next_collection(file_of(store), &name, failure)) == STEP_OK &&
           visit(context, &(struct listed){.name = {store->database, name.data}}, failure)) {
    }
    buffer_free(&name);
    return step == STEP_END;
}

static enum absence embedded_find_absence(struct store *store, struct collection_name name)
{
    struct store_file *file = file_of(store);
    struct failure ignored;
    int64_t collection = NO_COLLECTION;
    bool ok = file_begin(file, ACCESS_READ, &ignored) &&
              find_collection(file, name.name, &collection, &ignored);
    if (!file_end(file, ok, &ignored) || collection != NO_COLLECTION)
        return ABSENT_NOTHING;
    return file->connection ? ABSENT_COLLECTION : ABSENT_DATABASE;
}

/* Needs a transaction. */
static bool check_tables(struct store_file *file, struct failure *failure)
{
    if (!file->has_tables)
        return true;
    sqlite3_stmt *statement = file_statement(file, FIND_DAMAGE, failure);
    enum step step = statement ? file_step(file, statement, failure) : STEP_FAILED;
    if (step == STEP_OK)
        return failure_input(
            failure,
            "%s: the file is damaged, so documents may be missing; restore a backup, or "
            "try sqlite3's .recover on a copy",
            file->path);
    return step == STEP_END;
}

static bool embedded_check(struct store *store, struct failure *failure)
{
    struct store_file *file = file_of(store);
    bool ok = file_begin(file, ACCESS_READ, failure) && check_tables(file, failure);
    return file_end(file, ok, failure);
}

static void embedded_close(struct store *store)
{
    file_close(file_of(store));
    free(store);
}

struct store *embedded_open(const char *path, struct failure *failure)
{
    static const struct store_methods methods = {
        .insert = embedded_insert,
        .find = embedded_find,
        .count = embedded_count,
        .change = embedded_change,
        .list = embedded_list,
        .find_absence = embedded_find_absence,
        .check = embedded_check,
        .close = embedded_close,
    };
    struct span database = input_file_stem(path);
    struct embedded *embedded = calloc(1, sizeof *embedded + database.length + 1);
    if (!embedded) {
        (void)failure_memory(failure);
        return NULL;
    }
    if (!file_open(&embedded->file, path, failure)) {
        embedded_close(&embedded->store);
        return NULL;
    }
    memcpy(embedded->database, database.data, database.length);
    embedded->store = (struct store){&methods, embedded->database, !embedded->file.connection};
    return &embedded->store;
}
