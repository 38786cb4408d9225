/* Sends documents to a server, and works out what became of each document. */
#include "database/server/bulk.h"

#include "document/codes.h"
#include "document/text/printer.h"

static bool is_id_index(struct span key_pattern)
{
    return document_count(key_pattern) == 1 && document_get(key_pattern, SPAN("_id")).type;
}

/* Where the server gave no message, ours says only what the rest of its reply does. */
static void refuse_entry(struct insertion *insertion, struct insertion_entry *entry,
                         const struct server_bulk_error *error)
{
    if (*error->message) {
        insertion_refuse(insertion, entry, error->code, error->message);
    } else if (error->code != CODE_DUPLICATE_KEY) {
        insertion_refuse(insertion, entry, error->code, "the server gave no message");
    } else if (error->key_pattern.type != BSON_TYPE_DOCUMENT) {
        insertion_refuse(insertion, entry, error->code,
                         "E11000 duplicate key error; the server did not say in which index");
    } else if (is_id_index(error->key_pattern.bytes)) {
        insertion_refuse(insertion, entry, error->code, "");
    } else {
        struct failure words;
        failure_set(&words, FAILURE_INPUT, "E11000 duplicate key error in the index on %s",
                    value_excerpt(error->key_pattern).text);
        insertion_refuse(insertion, entry, error->code, words.message);
    }
}

/* The reply numbers only the entries that were sent. All that follows an uncertain entry is called
 * uncertain too, so that the count of the inserted ones says where to resume. */
static void settle_entries(struct insertion *insertion, const struct server_bulk *bulk,
                           bool ordered, bool is_certain)
{
    uint64_t inserted = is_certain ? server_bulk_count(bulk, "nInserted") : 0;
    struct cursor errors;
    struct server_bulk_error error;
    server_bulk_errors_start(&errors, bulk);
    bool has_error = server_bulk_errors_next(&errors, &error);

    for (size_t i = 0, sent = 0; i < insertion_count(insertion); i++) {
        struct insertion_entry *entry = insertion_entry(insertion, i);
        if (entry->state != ENTRY_PENDING)
            continue;
        if (has_error && error.index == sent) {
            struct failure cause;
            if (server_bulk_error_is_refusal(&error, &cause)) {
                refuse_entry(insertion, entry, &error);
                if (ordered)
                    return;
            } else {
                entry->state = ENTRY_UNCERTAIN;
                inserted = 0;
            }
            has_error = server_bulk_errors_next(&errors, &error);
        } else if (inserted > 0) {
            entry->state = ENTRY_INSERTED;
            inserted--;
        } else {
            entry->state = ENTRY_UNCERTAIN;
        }
        sent++;
    }
}

static bool queue_entries(struct server_bulk *bulk, const struct insertion *insertion,
                          struct failure *failure)
{
    for (size_t i = 0; i < insertion_count(insertion); i++) {
        const struct insertion_entry *entry = insertion_entry(insertion, i);
        if (entry->state != ENTRY_PENDING)
            continue;
        bson_t view;
        server_view_of(&view, insertion_document(insertion, entry));
        if (!mongoc_bulk_operation_insert_with_opts(bulk->operation, &view, &bulk->unchecked,
                                                    &bulk->error))
            return server_failed(&bulk->error, failure);
    }
    return true;
}

bool server_insert(struct source *source, struct collection_name name, struct insertion *insertion,
                   bool ordered, struct failure *failure)
{
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    struct server_bulk bulk;
    server_bulk_start(&bulk, client, name, ordered);
    enum server_bulk_outcome outcome = queue_entries(&bulk, insertion, failure)
                                           ? server_bulk_run(&bulk, failure)
                                           : SERVER_BULK_NOT_DONE;
    if (outcome != SERVER_BULK_NOT_DONE)
        settle_entries(insertion, &bulk, ordered, outcome != SERVER_BULK_UNKNOWN);
    server_bulk_free(&bulk);
    server_keep_client(source, client);
    return outcome == SERVER_BULK_DONE;
}
