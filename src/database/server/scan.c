#include "database/server/scan.h"

#include "document/key.h"

/* Whether the document's _id equals that of the one before. batch_next reports any damage. */
static bool is_copy(struct server_scan *scan, struct span document)
{
    struct buffer spare = scan->previous_key;
    scan->previous_key = scan->key;
    scan->key = spare;
    scan->key.length = 0;

    bool has_bad_text;
    struct failure ignored;
    if (!document_check(document, &has_bad_text, &ignored))
        return false;
    key_append(&scan->key, document_get(document, SPAN("_id")));
    return span_equal(buffer_span(&scan->key), buffer_span(&scan->previous_key));
}

static struct span document_at(const struct batch *batch, size_t offset)
{
    const char *start = batch->bytes.data + offset;
    return (struct span){start, value_load32(start)};
}

/* Moves the last document back to its place among those from `first` on. */
static void sort_last_copy(struct batch *batch, size_t first)
{
    if (batch->bytes.failed || batch->entries.failed)
        return;
    struct batch_entry *entries = BUFFER_ITEMS(batch->entries, struct batch_entry);
    size_t at = batch_count(batch) - 1;
    size_t offset = entries[at].offset;
    struct span last = document_at(batch, offset);
    for (; at > first && span_compare(document_at(batch, entries[at - 1].offset), last) > 0; at--)
        entries[at].offset = entries[at - 1].offset;
    entries[at].offset = offset;
}

/* Returns whether the cursor has more. The copies of one _id stay in one batch. */
static bool fill(struct server_scan *scan, struct batch *batch)
{
    if (scan->held)
        batch_add(batch, server_span_of(scan->held), PLACE_LINE, ++scan->documents);
    size_t first_copy = 0;
    while (mongoc_cursor_next(scan->cursor, &scan->held)) {
        struct span document = server_span_of(scan->held);
        bool repeats_id = scan->orders_copies && is_copy(scan, document);
        if (!repeats_id && (batch->bytes.length >= BATCH_BYTES || batch->bytes.failed))
            return true;
        if (!repeats_id)
            first_copy = batch_count(batch);
        batch_add(batch, document, PLACE_LINE, ++scan->documents);
        if (repeats_id)
            sort_last_copy(batch, first_copy);
    }
    return false;
}

static enum step next_batch(struct scan *base, struct batch *batch, struct failure *failure)
{
    struct server_scan *scan = (struct server_scan *)base;
    if (!scan->cursor)
        return STEP_END;
    batch->collection = scan->collection;
    batch->sequence = scan->sequence++;
    batch->file = scan->label;

    bool has_more = fill(scan, batch);
    bool is_within_estimate = has_more && batch->bytes.length < scan->size_left;
    batch->input_done = is_within_estimate ? batch->bytes.length : scan->size_left;
    scan->size_left -= batch->input_done;

    bool ok = true;
    bson_error_t error;
    if (mongoc_cursor_error(scan->cursor, &error))
        ok = server_failed(&error, failure);
    else if (scan->key.failed || scan->previous_key.failed || batch->entries.failed)
        ok = failure_memory(failure);
    if (!ok || !has_more) {
        mongoc_cursor_destroy(scan->cursor);
        scan->cursor = NULL;
    }
    return ok ? STEP_OK : STEP_FAILED;
}

static void close_scan(struct scan *base)
{
    struct server_scan *scan = (struct server_scan *)base;
    mongoc_cursor_destroy(scan->cursor);
    server_keep_client(scan->source, scan->client);
    buffer_free(&scan->key);
    buffer_free(&scan->previous_key);
    free(scan);
}

struct server_scan *server_scan_new(struct source *source, struct collection_name name,
                                    struct failure *failure)
{
    const char *label = live_label((struct live_source *)source, name, failure);
    if (!label)
        return NULL;
    struct server_scan *scan = calloc(1, sizeof *scan);
    if (!scan) {
        (void)failure_memory(failure);
        return NULL;
    }
    scan->client = server_take_client(source, failure);
    if (!scan->client) {
        free(scan);
        return NULL;
    }
    scan->scan.next = next_batch;
    scan->scan.close = close_scan;
    scan->source = source;
    scan->label = label;
    return scan;
}
