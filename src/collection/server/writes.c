/* Every write is a bulk operation, so there is one kind of reply to read. */
#include "collection/server/server.h"

#include "collection/codes.h"
#include "collection/id_rules.h"
#include "documents/builder.h"
#include "documents/key.h"
#include "documents/text/printer.h"

struct bulk {
    bson_t reply;
    bson_t unchecked; /* options: the server judges documents, since it gives the codes */
    bson_error_t error;
    mongoc_collection_t *collection;
    mongoc_bulk_operation_t *operation;
};

static void bulk_start(struct bulk *bulk, struct store *store, struct collection_name name,
                       bool ordered)
{
    bson_t *options = BCON_NEW("ordered", BCON_BOOL(ordered));
    bulk->collection = mongoc_client_get_collection(client_of(store), name.database, name.name);
    bulk->operation = mongoc_collection_create_bulk_operation_with_opts(bulk->collection, options);
    bson_destroy(options);
    bson_init(&bulk->reply);
    bson_init(&bulk->unchecked);
    BSON_APPEND_BOOL(&bulk->unchecked, "validate", false);
}

static bool bulk_run(struct bulk *bulk)
{
    bson_destroy(&bulk->reply);
    return mongoc_bulk_operation_execute(bulk->operation, &bulk->reply, &bulk->error) != 0;
}

static void bulk_free(struct bulk *bulk)
{
    bson_destroy(&bulk->reply);
    bson_destroy(&bulk->unchecked);
    mongoc_bulk_operation_destroy(bulk->operation);
    mongoc_collection_destroy(bulk->collection);
}

static uint64_t number_in(struct span document, const char *name)
{
    struct value value = document_get(document, span_of(name));
    return is_integer(value) ? (uint64_t)value_integer(value) : 0;
}

static struct span write_errors(const struct bulk *bulk)
{
    struct value errors = document_get(span_of_bson(&bulk->reply), SPAN("writeErrors"));
    return errors.type == BSON_TYPE_ARRAY ? errors.bytes : EMPTY_DOCUMENT;
}

/* Trouble that is no refusal: the write may have happened, or may yet be undone. */
static bool bulk_failed(const struct bulk *bulk, struct failure *failure)
{
    server_failed(&bulk->error, failure);
    if (bulk->error.domain == MONGOC_ERROR_STREAM ||
        bulk->error.domain == MONGOC_ERROR_WRITE_CONCERN)
        failure_locate(failure, "the fate of the last write is unknown");
    return false;
}

/* The reply numbers only the entries that were sent. Returns how many it does not account for. */
static size_t settle_entries(struct batch *batch, const struct bulk *bulk, bool ordered)
{
    uint64_t inserted = number_in(span_of_bson(&bulk->reply), "nInserted");
    struct cursor error;
    cursor_start(&error, write_errors(bulk));
    bool has_error = cursor_next(&error);

    size_t unknown = 0;
    for (size_t i = 0, sent = 0; i < batch_count(batch); i++) {
        struct entry *entry = batch_entry(batch, i);
        if (entry->state != ENTRY_PENDING)
            continue;
        if (has_error && number_in(error.value.bytes, "index") == sent) {
            struct value message = document_get(error.value.bytes, SPAN("errmsg"));
            batch_refuse(batch, entry, (int)number_in(error.value.bytes, "code"),
                         message.type == BSON_TYPE_UTF8 ? value_text(message).data : "");
            has_error = cursor_next(&error);
            if (ordered)
                break;
        } else if (inserted > 0) {
            entry->state = ENTRY_INSERTED;
            inserted--;
        } else {
            unknown++;
        }
        sent++;
    }
    return unknown;
}

bool server_insert(struct store *store, struct collection_name name, struct batch *batch,
                   bool ordered, struct failure *failure)
{
    struct bulk bulk;
    bulk_start(&bulk, store, name, ordered);
    bool ok = true;
    for (size_t i = 0; ok && i < batch_count(batch); i++) {
        bson_t view;
        const struct entry *entry = batch_entry(batch, i);
        if (entry->state == ENTRY_PENDING)
            ok = mongoc_bulk_operation_insert_with_opts(
                bulk.operation, view_of(&view, batch_document(batch, entry)), &bulk.unchecked,
                &bulk.error);
    }
    ok = ok && bulk_run(&bulk);

    bool all_settled = settle_entries(batch, &bulk, ordered) == 0;
    bool concern_failed = document_get(span_of_bson(&bulk.reply), SPAN("writeConcernErrors")).type;
    ok = ok || (all_settled && !concern_failed) || bulk_failed(&bulk, failure);
    bulk_free(&bulk);
    return ok;
}

static bool queue_change(struct bulk *bulk, const struct change *change, struct span filter)
{
    bson_t selector;
    bson_t document;
    view_of(&selector, filter);
    view_of(&document, change->document);
    switch (change->kind) {
    case CHANGE_UPDATE:
        return mongoc_bulk_operation_update_one_with_opts(bulk->operation, &selector, &document,
                                                          &bulk->unchecked, &bulk->error);
    case CHANGE_REPLACE:
        return mongoc_bulk_operation_replace_one_with_opts(bulk->operation, &selector, &document,
                                                           &bulk->unchecked, &bulk->error);
    case CHANGE_DELETE_ONE:
        return mongoc_bulk_operation_remove_one_with_opts(bulk->operation, &selector, NULL,
                                                          &bulk->error);
    default:
        return mongoc_bulk_operation_remove_many_with_opts(bulk->operation, &selector, NULL,
                                                           &bulk->error);
    }
}

static bool run_change(struct store *store, struct collection_name name,
                       const struct change *change, struct span filter,
                       struct change_result *result, struct failure *failure)
{
    struct bulk bulk;
    bulk_start(&bulk, store, name, true);
    bool ok =
        (queue_change(&bulk, change, filter) && bulk_run(&bulk)) || bulk_failed(&bulk, failure);
    struct span reply = span_of_bson(&bulk.reply);
    uint64_t removed = number_in(reply, "nRemoved");
    *result = (struct change_result){number_in(reply, "nMatched") + removed,
                                     number_in(reply, "nModified") + removed};
    bulk_free(&bulk);

    if (!ok && failure->code == CODE_IMMUTABLE_FIELD && strstr(failure->message, "_id"))
        failure_set(failure, CODE_IMMUTABLE_FIELD, IMMUTABLE_ID_ADVICE);
    return ok;
}

/* The first match, and whether the second has the same _id. */
struct target {
    struct buffer filter; /* {_id: {$eq: ...}} */
    struct buffer keys;
    struct value_excerpt id;
    bool has_copy;
};

static bool note_match(void *context, struct span document, struct failure *failure)
{
    struct target *target = context;
    struct value id = document_get(document, SPAN("_id"));
    size_t first_length = target->keys.length;
    put_key(&target->keys, id);
    if (!buffer_check(&target->keys, failure))
        return false;
    if (first_length > 0) {
        target->has_copy = span_equal((struct span){target->keys.data, first_length},
                                      buffer_since(&target->keys, first_length));
        return true;
    }
    target->id = value_excerpt(id);
    size_t filter = begin_sized(&target->filter);
    size_t condition = begin_field(&target->filter, BSON_TYPE_DOCUMENT, SPAN("_id"));
    put_field(&target->filter, SPAN("$eq"), id.type ? id : NULL_VALUE);
    end_document(&target->filter, condition);
    end_document(&target->filter, filter);
    return buffer_check(&target->filter, failure);
}

/* MongoDB would change both copies, and report one. */
static bool refuse_copies(struct store *store, struct collection_name name,
                          const struct target *target, struct failure *failure)
{
    struct buffer key = {0};
    server_put_loose_shard_key(store, name, &key);
    struct value_excerpt shown = {.text = "fields"};
    if (key.length > 0 && !key.failed)
        shown = value_excerpt(document_value(buffer_span(&key)));
    buffer_free(&key);
    return refuse(failure, CODE_SHARD_KEY_NOT_FOUND,
                  "the filter matches copies of the _id %s on two shards; to pick one, add the "
                  "shard key %s to it",
                  target->id.text, shown.text);
}

/* `*lost_race` says that the chosen document had changed by the time of the write. */
static bool change_first(struct store *store, struct collection_name name,
                         const struct change *change, struct change_result *result, bool *lost_race,
                         struct failure *failure)
{
    struct target target = {0};
    struct buffer filter = {0};
    struct query query = query_for(change->filter, 2);
    bool ok = server_find(store, name, &query, note_match, &target, failure) &&
              (!target.has_copy || refuse_copies(store, name, &target, failure));

    /* With no match, the server must still judge the update. */
    bool found = target.filter.length > 0;
    if (ok)
        put_both_filters(&filter, change->filter,
                         found ? buffer_span(&target.filter) : EMPTY_DOCUMENT);
    ok = ok && buffer_check(&filter, failure) &&
         run_change(store, name, change, buffer_span(&filter), result, failure);
    *lost_race = ok && found && result->matched == 0;

    buffer_free(&target.filter);
    buffer_free(&target.keys);
    buffer_free(&filter);
    return ok;
}

bool server_change(struct store *store, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure)
{
    if (change->kind == CHANGE_DELETE_MANY)
        return run_change(store, name, change, change->filter, result, failure);

    const int max_attempts = 100;
    bool lost_race = true;
    for (int attempt = 0; lost_race && attempt < max_attempts; attempt++) {
        if (!change_first(store, name, change, result, &lost_race, failure))
            return false;
    }
    return !lost_race ||
           fail(failure, "other writers keep changing the matching documents; nothing was written");
}
