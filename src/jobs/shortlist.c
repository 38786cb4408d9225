#include "jobs/shortlist.h"

#include <stdlib.h>

/* Pruning waits for this many records beyond twice those wanted, so that it is rare. */
#define SLACK 64

/* While the bytes may still move, the spans have only their lengths. */
struct record {
    struct span key;
    struct span value;
};

static size_t record_count(const struct shortlist *shortlist)
{
    return BUFFER_COUNT(shortlist->records, struct record);
}

static struct record *locate_records(struct shortlist *shortlist)
{
    struct record *records = BUFFER_ITEMS(shortlist->records, struct record);
    for (size_t i = 0; i < record_count(shortlist); i++) {
        records[i].key.data = i > 0 ? span_end(records[i - 1].value) : shortlist->bytes.data;
        records[i].value.data = span_end(records[i].key);
    }
    return records;
}

static int compare_records(const void *a, const void *b)
{
    return span_compare(((const struct record *)a)->key, ((const struct record *)b)->key);
}

static bool prune(struct shortlist *shortlist, struct failure *failure)
{
    if (record_count(shortlist) <= shortlist->wanted)
        return true;
    struct record *records = locate_records(shortlist);
    qsort(records, record_count(shortlist), sizeof *records, compare_records);
    shortlist->records.length = (size_t)shortlist->wanted * sizeof *records;

    struct buffer kept = shortlist->spare;
    kept.length = 0;
    for (size_t i = 0; i < record_count(shortlist); i++) {
        buffer_add_span(&kept, records[i].key);
        buffer_add_span(&kept, records[i].value);
    }
    shortlist->spare = shortlist->bytes;
    shortlist->bytes = kept;
    return buffer_check(&kept, failure);
}

bool shortlist_add(struct shortlist *shortlist, struct span key, struct span value,
                   struct failure *failure)
{
    if (shortlist->wanted == 0)
        return sorter_add(shortlist->sorter, key, value, failure);

    buffer_add_span(&shortlist->bytes, key);
    buffer_add_span(&shortlist->bytes, value);
    buffer_add(&shortlist->records, &(struct record){key, value}, sizeof(struct record));
    if (!buffer_check(&shortlist->bytes, failure) || !buffer_check(&shortlist->records, failure))
        return false;

    size_t count = record_count(shortlist);
    if (count > SLACK && (count - SLACK) / 2 >= shortlist->wanted)
        return prune(shortlist, failure);
    /* The other half is for the spare copy. */
    if (shortlist->bytes.length + shortlist->records.length > shortlist->memory / 2)
        return shortlist_flush(shortlist, failure);
    return true;
}

bool shortlist_flush(struct shortlist *shortlist, struct failure *failure)
{
    if (!prune(shortlist, failure))
        return false;
    const struct record *records = locate_records(shortlist);
    for (size_t i = 0; i < record_count(shortlist); i++) {
        if (!sorter_add(shortlist->sorter, records[i].key, records[i].value, failure))
            return false;
    }
    shortlist->bytes.length = shortlist->records.length = 0;
    return true;
}

void shortlist_free(struct shortlist *shortlist)
{
    buffer_free(&shortlist->bytes);
    buffer_free(&shortlist->records);
    buffer_free(&shortlist->spare);
}
