/* A document has one row that is a put or a deletion, or else a row for each update that waits. A
 * Bloom filter spares nearly every unchanged document the lock and the lookup. */
#include "database/overlay_edits.h"

#include "base/hash.h"
#include "document/builder.h"
#include "document/delta.h"
#include "document/key.h"
#include "document/text/printer.h"
#include "document/validate.h"

#include <pthread.h>
#include <sqlite3.h>

#define FILTER_WORDS ((size_t)1 << 19)

/* The row of an update holds {_id: ..., update: ...}. */
enum edit_kind { EDIT_PUT, EDIT_DELETE, EDIT_UPDATE };

enum edit_statement { FIND_EDITS, ADD_EDIT, REMOVE_EDITS, LIST_EDITS, EDIT_STATEMENTS };

/* The first two parameters of each are the collection and the key. */
static const char *const statement_texts[] = {
    [FIND_EDITS] = "SELECT id, kind, bson FROM edits INDEXED BY by_key "
                   "WHERE collection = ?1 AND key = ?2 ORDER BY id",
    [ADD_EDIT] = "INSERT INTO edits (collection, key, id, kind, bson) VALUES (?1, ?2, ?3, ?4, ?5)",
    [REMOVE_EDITS] = "DELETE FROM edits INDEXED BY by_key WHERE collection = ?1 AND key = ?2",
    [LIST_EDITS] = "SELECT id, kind, bson FROM edits INDEXED BY by_collection "
                   "WHERE collection = ?1 AND id > ?3 ORDER BY id",
};

static const char schema[] =
    "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8192; BEGIN;"
    "CREATE TABLE edits (id INTEGER PRIMARY KEY, collection INT, key BLOB, kind INT, bson BLOB);"
    "CREATE INDEX by_key ON edits (collection, key);"
    "CREATE INDEX by_collection ON edits (collection);";

struct overlay_edits {
    uint64_t filter[FILTER_WORDS];
    pthread_mutex_t lock; /* guards all below, once there are readers */
    sqlite3 *database;
    sqlite3_stmt *statements[EDIT_STATEMENTS];
    int64_t last_id;
    struct buffer key;
    struct buffer document;
    struct buffer spare;
};

struct edit_row {
    int64_t id; /* rows are given in this order */
    enum edit_kind kind;
    struct span bson;
};

/* ---- The database */

static bool fail(const struct overlay_edits *edits, struct failure *failure)
{
    if (sqlite3_errcode(edits->database) == SQLITE_NOMEM)
        memory_exhausted();
    failure_set(failure, FAILURE_SYSTEM, "cannot keep changes in a temporary file: %s",
                sqlite3_errmsg(edits->database));
    return failure_suggest(failure, CURE_MOVE_TEMPORARY_FILES);
}

struct overlay_edits *edits_new(struct failure *failure)
{
    struct overlay_edits *edits = xcalloc(1, sizeof *edits);
    pthread_mutex_init(&edits->lock, NULL);
    bool ok = sqlite3_open("", &edits->database) == SQLITE_OK &&
              sqlite3_exec(edits->database, schema, NULL, NULL, NULL) == SQLITE_OK;
    for (size_t i = 0; ok && i < EDIT_STATEMENTS; i++)
        ok = sqlite3_prepare_v2(edits->database, statement_texts[i], -1, &edits->statements[i],
                                NULL) == SQLITE_OK;
    if (ok)
        return edits;
    fail(edits, failure);
    edits_free(edits);
    return NULL;
}

void edits_free(struct overlay_edits *edits)
{
    if (!edits)
        return;
    for (size_t i = 0; i < EDIT_STATEMENTS; i++)
        sqlite3_finalize(edits->statements[i]);
    sqlite3_close(edits->database);
    pthread_mutex_destroy(&edits->lock);
    buffer_free(&edits->key);
    buffer_free(&edits->document);
    buffer_free(&edits->spare);
    free(edits);
}

/* A binding that copies nothing cannot fail. */
static sqlite3_stmt *start(struct overlay_edits *edits, enum edit_statement which,
                           size_t collection, struct span key)
{
    sqlite3_stmt *statement = edits->statements[which];
    sqlite3_reset(statement);
    sqlite3_bind_int64(statement, 1, (int64_t)collection);
    sqlite3_bind_blob64(statement, 2, key.data, key.length, SQLITE_STATIC);
    return statement;
}

/* The row lasts until the statement is used again. */
static enum step next_row(struct overlay_edits *edits, sqlite3_stmt *statement,
                          struct edit_row *row, struct failure *failure)
{
    int status = sqlite3_step(statement);
    if (status == SQLITE_DONE)
        return STEP_END;
    const char *bson = status == SQLITE_ROW ? sqlite3_column_blob(statement, 2) : NULL;
    if (!bson) {
        fail(edits, failure);
        return STEP_FAILED;
    }
    *row = (struct edit_row){sqlite3_column_int64(statement, 0),
                             (enum edit_kind)sqlite3_column_int(statement, 1),
                             {bson, value_load32(bson)}};
    return STEP_OK;
}

static bool add_row(struct overlay_edits *edits, size_t collection, struct span key,
                    struct edit_row row, struct failure *failure)
{
    sqlite3_stmt *add = start(edits, ADD_EDIT, collection, key);
    sqlite3_bind_int64(add, 3, row.id);
    sqlite3_bind_int(add, 4, (int)row.kind);
    sqlite3_bind_blob64(add, 5, row.bson.data, row.bson.length, SQLITE_STATIC);
    return sqlite3_step(add) == SQLITE_DONE || fail(edits, failure);
}

static bool replace_rows(struct overlay_edits *edits, size_t collection, struct span key,
                         struct edit_row row, struct failure *failure)
{
    sqlite3_reset(edits->statements[FIND_EDITS]);
    if (sqlite3_step(start(edits, REMOVE_EDITS, collection, key)) != SQLITE_DONE)
        return fail(edits, failure);
    return add_row(edits, collection, key, row, failure);
}

/* ---- The filter */

struct filter_bits {
    size_t word;
    uint64_t mask;
};

static struct filter_bits bits_of(size_t collection, struct span key)
{
    uint64_t hash = hash_bytes(key, collection);
    const uint64_t one = 1;
    return (struct filter_bits){(size_t)(hash >> 32) % FILTER_WORDS, one << hash % 64 |
                                                                         one << (hash >> 6) % 64 |
                                                                         one << (hash >> 12) % 64};
}

/* Returns the key of an _id that is changed. */
static struct span note_key(struct overlay_edits *edits, size_t collection, struct value id)
{
    edits->key.length = 0;
    key_append(&edits->key, id);
    struct filter_bits bits = bits_of(collection, buffer_span(&edits->key));
    edits->filter[bits.word] |= bits.mask;
    return buffer_span(&edits->key);
}

static bool may_be_changed(const struct overlay_edits *edits, size_t collection, struct span key)
{
    struct filter_bits bits = bits_of(collection, key);
    return (edits->filter[bits.word] & bits.mask) == bits.mask;
}

/* ---- Changes */

static bool fail_as_missing(struct value id, struct failure *failure)
{
    return failure_input(failure, "the document with _id %s is updated, but is not there",
                         value_excerpt(id).text);
}

static void hold_document(struct overlay_edits *edits, struct span document)
{
    edits->document.length = 0;
    buffer_add_span(&edits->document, document);
}

static bool update_held(struct overlay_edits *edits, struct value id, struct span update,
                        struct failure *failure)
{
    if (!delta_apply(&edits->spare, update, buffer_span(&edits->document), failure)) {
        failure_within(failure, "the document with _id %s", value_excerpt(id).text);
        return false;
    }
    struct buffer updated = edits->spare;
    edits->spare = edits->document;
    edits->document = updated;
    return true;
}

static bool put_held(struct overlay_edits *edits, size_t collection, struct span key, int64_t id,
                     struct failure *failure)
{
    if (edits->document.length > MAX_STORED_SIZE)
        return failure_limit(failure, "once updated, " TOO_LARGE);
    struct edit_row row = {id, EDIT_PUT, buffer_span(&edits->document)};
    return replace_rows(edits, collection, key, row, failure);
}

bool edits_put(struct overlay_edits *edits, size_t collection, struct span document,
               struct failure *failure)
{
    struct span key = note_key(edits, collection, document_get(document, SPAN("_id")));
    struct edit_row row = {++edits->last_id, EDIT_PUT, document};
    return replace_rows(edits, collection, key, row, failure);
}

bool edits_delete(struct overlay_edits *edits, size_t collection, struct value id,
                  struct failure *failure)
{
    struct edit_row row = {++edits->last_id, EDIT_DELETE, EMPTY_DOCUMENT};
    return replace_rows(edits, collection, note_key(edits, collection, id), row, failure);
}

bool edits_update(struct overlay_edits *edits, size_t collection, struct value id,
                  struct span update, struct failure *failure)
{
    struct span key = note_key(edits, collection, id);
    struct edit_row row;
    enum step step = next_row(edits, start(edits, FIND_EDITS, collection, key), &row, failure);
    if (step == STEP_FAILED)
        return false;
    if (step == STEP_OK && row.kind == EDIT_DELETE)
        return fail_as_missing(id, failure);
    if (step == STEP_OK && row.kind == EDIT_PUT) {
        hold_document(edits, row.bson);
        return update_held(edits, id, update, failure) &&
               put_held(edits, collection, key, row.id, failure);
    }

    sqlite3_reset(edits->statements[FIND_EDITS]);
    struct buffer *waiting = &edits->spare;
    waiting->length = 0;
    size_t whole = build_begin(waiting);
    build_field(waiting, SPAN("_id"), id);
    build_field(waiting, SPAN("update"), document_value(update));
    build_end_document(waiting, whole);
    row = (struct edit_row){++edits->last_id, EDIT_UPDATE, buffer_span(waiting)};
    return add_row(edits, collection, key, row, failure);
}

/* ---- Reading */

static bool is_sound(struct span document, struct failure *failure)
{
    bool has_bad_text;
    return document_check(document, &has_bad_text, failure);
}

/* The document is unchecked. A damaged one has no _id, and is left for the job to report. */
static struct value id_of(struct span document)
{
    static const char usual_start[] = "\7_id";
    const size_t id_at = LENGTH_SIZE + sizeof usual_start;
    if (document.length > id_at + OBJECTID_SIZE &&
        memcmp(document.data + LENGTH_SIZE, usual_start, sizeof usual_start) == 0)
        return (struct value){BSON_TYPE_OID, {document.data + id_at, OBJECTID_SIZE}};
    struct failure ignored;
    return is_sound(document, &ignored) ? document_get(document, SPAN("_id")) : MISSING_VALUE;
}

/* Gives STEP_END if the document is not changed after all. */
static enum step take_document(struct overlay_edits *edits, size_t collection, struct span key,
                               struct span document, struct failure *failure)
{
    sqlite3_stmt *find = start(edits, FIND_EDITS, collection, key);
    struct edit_row row;
    enum step step = next_row(edits, find, &row, failure);
    if (step != STEP_OK)
        return step;
    if (!is_sound(document, failure))
        return STEP_FAILED;
    if (row.kind != EDIT_UPDATE)
        return STEP_OK;

    int64_t first_id = row.id;
    hold_document(edits, document);
    for (; step == STEP_OK; step = next_row(edits, find, &row, failure)) {
        if (!update_held(edits, document_get(row.bson, SPAN("_id")),
                         document_get(row.bson, SPAN("update")).bytes, failure))
            return STEP_FAILED;
    }
    bool is_put = step == STEP_END && put_held(edits, collection, key, first_id, failure);
    return is_put ? STEP_OK : STEP_FAILED;
}

bool edits_take_from(struct overlay_edits *edits, size_t collection, struct batch *batch,
                     struct failure *failure)
{
    struct buffer key = {0};
    size_t kept = 0;
    enum step step = STEP_END;
    for (size_t i = 0; step != STEP_FAILED && i < batch_count(batch); i++) {
        struct batch_entry entry = batch->entries.items[i];
        struct span document = batch_bytes_at(batch, i);
        struct value id = id_of(document);
        key.length = 0;
        key_append(&key, id);
        step = STEP_END;
        if (id.type != TYPE_MISSING && may_be_changed(edits, collection, buffer_span(&key))) {
            pthread_mutex_lock(&edits->lock);
            step = take_document(edits, collection, buffer_span(&key), document, failure);
            sqlite3_reset(edits->statements[FIND_EDITS]);
            pthread_mutex_unlock(&edits->lock);
        }
        if (step == STEP_END)
            batch->entries.items[kept++] = entry;
        if (step == STEP_FAILED)
            failure_at(failure, (struct place){batch->file, entry.unit, entry.position});
    }
    batch->entries.count = kept;
    buffer_free(&key);
    return step != STEP_FAILED;
}

enum step edits_fill(struct overlay_edits *edits, size_t collection, int64_t *position,
                     struct batch *batch, struct failure *failure)
{
    pthread_mutex_lock(&edits->lock);
    sqlite3_stmt *list = start(edits, LIST_EDITS, collection, SPAN(""));
    sqlite3_bind_int64(list, 3, *position);
    enum step step = STEP_OK;
    struct edit_row row;
    while (batch->bytes.length < BATCH_BYTES &&
           (step = next_row(edits, list, &row, failure)) == STEP_OK) {
        *position = row.id;
        if (row.kind == EDIT_PUT)
            batch_add(batch, row.bson, PLACE_FILE, 0);
        if (row.kind == EDIT_UPDATE) {
            fail_as_missing(document_get(row.bson, SPAN("_id")), failure);
            step = STEP_FAILED;
            break;
        }
    }
    sqlite3_reset(list);
    pthread_mutex_unlock(&edits->lock);
    return step == STEP_END && batch_count(batch) > 0 ? STEP_OK : step;
}
