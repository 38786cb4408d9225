#include "exec/top_n.h"

#include <stdlib.h>

/* Pruning waits for this many records beyond twice those wanted, so that it is rare. */
#define SLACK 64

/* While the bytes may still move, the spans have only their lengths. */
struct record {
    struct span key;
    struct span value;
};

static size_t record_count(const struct top_n *top_n)
{
    return BUFFER_COUNT(top_n->records, struct record);
}

static struct record *locate_records(struct top_n *top_n)
{
    struct record *records = BUFFER_ITEMS(top_n->records, struct record);
    for (size_t i = 0; i < record_count(top_n); i++) {
        records[i].key.data = i > 0 ? span_end(records[i - 1].value) : top_n->bytes.data;
        records[i].value.data = span_end(records[i].key);
    }
    return records;
}

static int compare_records(const void *a, const void *b)
{
    return span_compare(((const struct record *)a)->key, ((const struct record *)b)->key);
}

static bool prune(struct top_n *top_n, struct failure *failure)
{
    if (record_count(top_n) <= top_n->wanted)
        return true;
    struct record *records = locate_records(top_n);
    qsort(records, record_count(top_n), sizeof *records, compare_records);
    top_n->records.length = (size_t)top_n->wanted * sizeof *records;

    struct buffer kept = top_n->spare;
    kept.length = 0;
    for (size_t i = 0; i < record_count(top_n); i++) {
        buffer_add_span(&kept, records[i].key);
        buffer_add_span(&kept, records[i].value);
    }
    top_n->spare = top_n->bytes;
    top_n->bytes = kept;
    return buffer_check(&kept, failure);
}

bool top_n_add(struct top_n *top_n, struct span key, struct span value, struct failure *failure)
{
    if (top_n->wanted == 0)
        return sorter_add(top_n->sorter, key, value, failure);

    buffer_add_span(&top_n->bytes, key);
    buffer_add_span(&top_n->bytes, value);
    buffer_add(&top_n->records, &(struct record){key, value}, sizeof(struct record));
    if (!buffer_check(&top_n->bytes, failure) || !buffer_check(&top_n->records, failure))
        return false;

    size_t count = record_count(top_n);
    if (count > SLACK && (count - SLACK) / 2 >= top_n->wanted)
        return prune(top_n, failure);
    /* The other half is for the spare copy. */
    if (top_n->bytes.length + top_n->records.length > top_n->memory / 2)
        return top_n_flush(top_n, failure);
    return true;
}

bool top_n_flush(struct top_n *top_n, struct failure *failure)
{
    if (!prune(top_n, failure))
        return false;
    const struct record *records = locate_records(top_n);
    for (size_t i = 0; i < record_count(top_n); i++) {
        if (!sorter_add(top_n->sorter, records[i].key, records[i].value, failure))
            return false;
    }
    top_n->bytes.length = top_n->records.length = 0;
    return true;
}

void top_n_free(struct top_n *top_n)
{
    buffer_free(&top_n->bytes);
    buffer_free(&top_n->records);
    buffer_free(&top_n->spare);
}
