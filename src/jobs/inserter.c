#include "jobs/inserter.h"

#include "base/utf8.h"
#include "document/builder.h"
#include "document/codes.h"
#include "document/id_rules.h"

/* A batch is one transaction or one bulk write. Beyond this size, it would be no faster. */
#define BATCH_BYTES ((size_t)8 << 20)
#define BATCH_DOCUMENTS 50000

static void report_batch(struct inserter *inserter, struct buffer *scratch)
{
    const struct insertion *batch = &inserter->insertion;
    for (size_t i = 0; i < insertion_count(batch) && !inserter_has_stopped(inserter); i++) {
        const struct entry *entry = insertion_entry(batch, i);
        struct value id = document_get(insertion_document(batch, entry), SPAN("_id"));
        if (entry->state == ENTRY_PENDING && inserter->ordered)
            break;
        if (entry->state == ENTRY_INSERTED) {
            inserter->inserted++;
            inserter->on_inserted(inserter->context, id);
        } else if (entry->state == ENTRY_UNCERTAIN) {
            inserter->uncertain++;
        } else if (entry->state == ENTRY_REFUSED) {
            const char *message =
                entry->message == NO_MESSAGE ? "" : batch->messages.data + entry->message;
            if (!*message && entry->code == CODE_DUPLICATE_KEY) {
                scratch->length = 0;
                id_rules_duplicate_message(scratch, inserter->collection.name, id);
                message = scratch->failed ? "E11000 duplicate key error" : scratch->data;
            }
            inserter->refused++;
            inserter->on_refused(inserter->context, inserter->batch_start + i, entry->code,
                                 message);
        }
    }
}

bool inserter_flush(struct inserter *inserter, struct failure *failure)
{
    struct insertion *batch = &inserter->insertion;
    struct store *store = inserter->collection.store;
    bool any_pending = false;
    for (size_t i = 0; i < insertion_count(batch); i++)
        any_pending |= insertion_entry(batch, i)->state == ENTRY_PENDING;
    bool ok = !any_pending || store->methods->insert(store, inserter->collection.name, batch,
                                                     inserter->ordered, failure);

    struct buffer scratch = {0};
    report_batch(inserter, &scratch);
    ok = ok && buffer_check(&scratch, failure) && buffer_check(&batch->messages, failure);
    buffer_free(&scratch);
    inserter->batch_start += insertion_count(batch);
    batch->entries.length = batch->documents.length = batch->messages.length = 0;
    return ok;
}

/* A server keeps any bytes as text. A file, which has no shards, would take them for damage. */
static bool keeps_bad_text(const struct store *store)
{
    return store->methods->put_loose_shard_key != NULL;
}

bool inserter_add(struct inserter *inserter, const struct document *given, struct failure *failure)
{
    struct span document = given->bson;
    struct insertion *batch = &inserter->insertion;
    struct value id = document_get(document, SPAN("_id"));
    objectid_t fresh;
    inserter->saw_custom_id |= id.type != TYPE_MISSING;
    if (!id.type) {
        objectid_status_t status = objectid_new(&fresh);
        if (status != OBJECTID_OK)
            return failure_input(failure, "cannot make an id: %s", objectid_status_message(status));
        id = value_of_id(&fresh);
    }

    struct entry entry = {.offset = batch->documents.length};
    id_rules_build_with_id(&batch->documents, document, id);
    if (!buffer_check(&batch->documents, failure))
        return false;
    if (insertion_document(batch, &entry).length > MAX_DOCUMENT_SIZE)
        insertion_refuse(batch, &entry, CODE_OBJECT_TOO_LARGE, "with its _id, " TOO_LARGE);
    else if (given->has_bad_text && !keeps_bad_text(inserter->collection.store))
        insertion_refuse(batch, &entry, CODE_BAD_VALUE,
                         "the document has text that is not UTF-8, which a file cannot hold");
    else if (!id_rules_check(document, failure))
        insertion_refuse(batch, &entry, failure->code, failure->message);
    buffer_add(&batch->entries, &entry, sizeof entry);
    if (!buffer_check(&batch->entries, failure))
        return false;

    bool is_full =
        batch->documents.length >= BATCH_BYTES || insertion_count(batch) >= BATCH_DOCUMENTS;
    bool must_stop = inserter->ordered && entry.state == ENTRY_REFUSED;
    return !(is_full || must_stop) || inserter_flush(inserter, failure);
}

void inserter_free(struct inserter *inserter)
{
    buffer_free(&inserter->insertion.entries);
    buffer_free(&inserter->insertion.documents);
    buffer_free(&inserter->insertion.messages);
}

bool collection_find(struct collection collection, const struct query *query,
                     document_visitor *visit, void *context, struct failure *failure)
{
    struct store *store = collection.store;
    return store->methods->find(store, collection.name, query, visit, context, failure);
}

bool collection_count(struct collection collection, const struct query *query, uint64_t *count,
                      struct failure *failure)
{
    *count = 0;
    return collection.store->methods->count(collection.store, collection.name, query, count,
                                            failure);
}

/* A server would take an update without operators for a replacement, and lose the other fields. */
static bool check_shape(const struct change *change, struct failure *failure)
{
    if (change->kind == CHANGE_UPDATE && change->document.length == EMPTY_DOCUMENT.length)
        return failure_refusal(failure, CODE_FAILED_TO_PARSE,
                               "an update needs an operator, such as $set");

    struct cursor field;
    for (cursor_start(&field, change->document); cursor_next(&field);) {
        bool is_operator = *field.name.data == '$';
        if (change->kind == CHANGE_UPDATE && !is_operator)
            return failure_refusal(failure, CODE_FAILED_TO_PARSE,
                                   "'%s' is no operator; write {$set: {...}}, or use 'oid replace'",
                                   utf8_excerpt(field.name).text);
        if (change->kind == CHANGE_REPLACE && is_operator)
            return failure_refusal(
                failure, CODE_DOLLAR_PREFIXED_FIELD_NAME,
                "a replacement cannot hold '%s'; for operators, use 'oid update'",
                utf8_excerpt(field.name).text);
    }
    return true;
}

bool collection_change(struct collection collection, const struct change *change,
                       struct change_result *result, struct failure *failure)
{
    struct store *store = collection.store;
    *result = (struct change_result){0};
    return check_shape(change, failure) &&
           store->methods->change(store, collection.name, change, result, failure);
}

bool collection_suggest_filter(struct collection collection, const struct query *query,
                               struct buffer *out)
{
    if (!id_rules_swap_filter(out, query->filter))
        return false;
    struct query swapped = {.filter = buffer_span(out), .bounds = query->bounds, .limit = 1};
    uint64_t count;
    struct failure ignored; /* it is only advice */
    return collection_count(collection, &swapped, &count, &ignored) && count > 0;
}

bool collection_loose_shard_key(struct collection collection, struct buffer *out)
{
    struct store *store = collection.store;
    if (store->methods->put_loose_shard_key)
        store->methods->put_loose_shard_key(store, collection.name, out);
    return out->length > 0 && !out->failed;
}
