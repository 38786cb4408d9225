/* Inserts and changes in a store file. Each call is one transaction. */
#include "database/store/search.h"
#include "database/store/store.h"
#include "document/codes.h"
#include "document/key.h"
#include "document/update.h"

/* Inserts, updates or deletes the row of a document. `key` is scratch space. */
static bool write_row(struct store_file *file, enum store_statement which, int64_t collection,
                      struct span document, struct buffer *key, struct failure *failure)
{
    key->length = 0;
    key_append(key, document_get(document, SPAN("_id")));
    sqlite3_stmt *statement = store_file_statement(file, which, failure);
    if (!statement)
        return false;
    sqlite3_bind_int64(statement, 1, collection);
    store_bind_span(statement, 2, buffer_span(key));
    if (which != STORE_DELETE_DOCUMENT)
        store_bind_span(statement, 3, document);
    return store_file_step(file, statement, failure) != STEP_FAILED;
}

static bool insert_rows(struct store_file *file, const char *name, struct insertion *insertion,
                        bool ordered, struct failure *failure)
{
    if (store_file_step_with_name(file, STORE_ADD_COLLECTION, name, failure) == STEP_FAILED)
        return false;
    int64_t collection;
    if (!store_file_find_collection(file, name, &collection, failure))
        return false;

    struct buffer key = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < insertion_count(insertion); i++) {
        struct insertion_entry *entry = insertion_entry(insertion, i);
        if (entry->state == ENTRY_PENDING) {
            ok = write_row(file, STORE_INSERT_DOCUMENT, collection,
                           insertion_document(insertion, entry), &key, failure);
            entry->state = ENTRY_INSERTED;
            if (ok && sqlite3_changes(file->connection) == 0)
                insertion_refuse(insertion, entry, CODE_DUPLICATE_KEY, "");
        }
        if (ordered && entry->state == ENTRY_REFUSED)
            break;
    }
    buffer_free(&key);
    return ok;
}

bool store_insert(struct source *source, struct collection_name name, struct insertion *insertion,
                  bool ordered, struct failure *failure)
{
    struct store_file *file = store_begin(source, STORE_TO_CREATE, failure);
    if (file) {
        bool ok = insert_rows(file, name.name, insertion, ordered, failure);
        if (store_end(source, file, ok, failure))
            return true;
    }
    for (size_t i = 0; i < insertion_count(insertion); i++)
        insertion_entry(insertion, i)->state = ENTRY_PENDING; /* it was all rolled back */
    return false;
}

struct row_changer {
    const struct change *change;
    struct change_result *result;
    struct store_search search;
    struct batch matches;
    struct update update;
    struct buffer key;
    struct buffer changed;
};

static bool change_row(struct row_changer *changer, struct store_file *file, struct span stored,
                       struct failure *failure)
{
    const struct change *change = changer->change;
    int64_t collection = changer->search.collection;
    changer->result->matched++;
    if (change->kind == CHANGE_DELETE_ONE || change->kind == CHANGE_DELETE_MANY) {
        changer->result->modified++;
        return write_row(file, STORE_DELETE_DOCUMENT, collection, stored, &changer->key, failure);
    }

    bool is_update = change->kind == CHANGE_UPDATE;
    bool ok = is_update ? update_apply(&changer->changed, &changer->update, stored, failure)
                        : update_replace(&changer->changed, change->document, stored, failure);
    if (!ok)
        return false;
    /* MongoDB compares a replacement as it was given, with no _id added, unless it is empty. */
    bool is_as_given = !is_update && !span_equal(change->document, EMPTY_DOCUMENT);
    struct span changed = buffer_span(&changer->changed);
    if (span_equal(is_as_given ? change->document : changed, stored))
        return true;
    changer->result->modified++;
    return write_row(file, STORE_UPDATE_DOCUMENT, collection, changed, &changer->key, failure);
}

static bool change_rows(struct row_changer *changer, struct store_file *file,
                        struct failure *failure)
{
    while (!store_search_is_done(&changer->search)) {
        if (!store_search_read(&changer->search, file, &changer->matches, failure))
            return false;
        for (struct span rest = buffer_span(&changer->matches.bytes); rest.length > 0;) {
            if (!change_row(changer, file, document_take(&rest), failure))
                return false;
        }
    }
    return true;
}

static bool run_change(struct row_changer *changer, struct source *source, const char *name,
                       struct failure *failure)
{
    const struct change *change = changer->change;
    struct query query = query_for(change->filter, change->kind == CHANGE_DELETE_MANY ? 0 : 1);
    if (!store_search_start(&changer->search, name, query, failure))
        return false;
    changer->search.checks_documents = true;
    if (change->kind == CHANGE_UPDATE &&
        !update_compile(&changer->update, change->document, failure))
        return false;

    struct store_file *file = store_begin(source, STORE_TO_WRITE, failure);
    if (!file)
        return false;
    return store_end(source, file, change_rows(changer, file, failure), failure);
}

bool store_change(struct source *source, struct collection_name name, const struct change *change,
                  struct change_result *result, struct failure *failure)
{
    *result = (struct change_result){0};
    struct row_changer changer = {.change = change, .result = result};
    bool ok = run_change(&changer, source, name.name, failure);
    store_search_free(&changer.search);
    batch_free(&changer.matches);
    update_free(&changer.update);
    buffer_free(&changer.key);
    buffer_free(&changer.changed);
    return ok;
}
