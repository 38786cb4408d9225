#include "exec/top_n.h"

/* Pruning waits for this many records beyond twice those wanted, so that it is rare. */
#define SLACK 64

/* While the bytes may still move, the records' spans have only their lengths. */
static void locate_records(struct top_n *top_n)
{
    const char *next = top_n->bytes.data;
    FOR_EACH (record, &top_n->records) {
        record->key.data = next;
        record->value.data = span_end(record->key);
        next = span_end(record->value);
    }
}

static int compare_records(const void *a, const void *b)
{
    return span_compare(((const struct record *)a)->key, ((const struct record *)b)->key);
}

static void prune(struct top_n *top_n)
{
    if (top_n->records.count <= top_n->wanted)
        return;
    locate_records(top_n);
    array_sort(&top_n->records, compare_records);
    top_n->records.count = (size_t)top_n->wanted;

    struct buffer kept = top_n->spare;
    kept.length = 0;
    FOR_EACH (record, &top_n->records) {
        buffer_add_span(&kept, record->key);
        buffer_add_span(&kept, record->value);
    }
    top_n->spare = top_n->bytes;
    top_n->bytes = kept;
}

bool top_n_add(struct top_n *top_n, struct span key, struct span value, struct failure *failure)
{
    if (top_n->wanted == 0)
        return sorter_add(top_n->sorter, key, value, failure);

    buffer_add_span(&top_n->bytes, key);
    buffer_add_span(&top_n->bytes, value);
    array_push(&top_n->records, (struct record){key, value});
    size_t count = top_n->records.count;
    if (count > SLACK && (count - SLACK) / 2 >= top_n->wanted) {
        prune(top_n);
        return true;
    }
    /* The other half is for the spare copy. */
    bool is_full = top_n->bytes.length + count * sizeof(struct record) > top_n->memory / 2;
    return !is_full || top_n_flush(top_n, failure);
}

bool top_n_flush(struct top_n *top_n, struct failure *failure)
{
    prune(top_n);
    locate_records(top_n);
    FOR_EACH (record, &top_n->records) {
        if (!sorter_add(top_n->sorter, record->key, record->value, failure))
            return false;
    }
    top_n->bytes.length = top_n->records.count = 0;
    return true;
}

void top_n_free(struct top_n *top_n)
{
    buffer_free(&top_n->bytes);
    array_free(&top_n->records);
    buffer_free(&top_n->spare);
}
