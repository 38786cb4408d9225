#include "jobs/audit/records.h"

#include "document/key.h"

#define FEW_RECORDS 32
/* The digits of the radix sort: the id's bytes, then the place's, highest first. */
#define DIGITS (OBJECTID_SIZE + sizeof(uint64_t))

bool records_add(struct records *records, struct value id, struct sighting sighting)
{
    if (id.type == BSON_TYPE_OID) {
        buffer_add(&records->ids, &(struct id_record){value_id(id), sighting},
                   sizeof(struct id_record));
        return !records->ids.failed;
    }
    struct key_record record = {.offset = records->arena.length,
                                .value_length = (uint32_t)id.bytes.length,
                                .sighting = sighting,
                                .type = id.type};
    key_append(&records->arena, id);
    record.key_length = (uint32_t)(records->arena.length - record.offset);
    buffer_add_span(&records->arena, id.bytes);
    buffer_add(&records->keys, &record, sizeof record);
    return !records->arena.failed && !records->keys.failed;
}

static int compare_places(struct sighting a, struct sighting b)
{
    return (a.place > b.place) - (a.place < b.place);
}

static bool in_order(const struct id_record *a, const struct id_record *b)
{
    int order = objectid_compare(&a->id, &b->id);
    return (order ? order : compare_places(a->sighting, b->sighting)) <= 0;
}

static size_t digit_of(const struct id_record *record, size_t digit)
{
    return digit < OBJECTID_SIZE ? record->id.bytes[digit]
                                 : record->sighting.place >> 8 * (DIGITS - 1 - digit) & 0xff;
}

static void insertion_sort(struct id_record *records, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct id_record record = records[i];
        size_t at = i;
        for (; at > 0 && !in_order(&records[at - 1], &record); at--)
            records[at] = records[at - 1];
        records[at] = record;
    }
}

/* A radix sort in place, since qsort may double the memory. Dumps are mostly in order already, so
 * each part is checked for that first. */
static void radix_sort(struct id_record *records, size_t count, size_t digit)
{
    size_t sorted = 1;
    while (sorted < count && in_order(&records[sorted - 1], &records[sorted]))
        sorted++;
    if (sorted >= count)
        return;
    if (count <= FEW_RECORDS) {
        insertion_sort(records, count);
        return;
    }

    size_t next[256];
    size_t ends[256] = {0};
    for (size_t i = 0; i < count; i++)
        ends[digit_of(&records[i], digit)]++;
    for (size_t bucket = 0, total = 0; bucket < 256; bucket++) {
        next[bucket] = total;
        ends[bucket] = total += ends[bucket];
    }
    for (size_t bucket = 0; bucket < 256; bucket++) {
        while (next[bucket] < ends[bucket]) {
            struct id_record record = records[next[bucket]];
            struct id_record *home = &records[next[digit_of(&record, digit)]++];
            if (digit_of(&record, digit) != bucket) {
                records[next[bucket]] = *home;
                *home = record;
            }
        }
    }
    for (size_t bucket = 0, start = 0; bucket < 256; start = ends[bucket++])
        radix_sort(records + start, ends[bucket] - start, digit + 1);
}

static int compare_keys(const void *left, const void *right)
{
    const struct key_record *a = left;
    const struct key_record *b = right;
    int order =
        span_compare((struct span){a->key, a->key_length}, (struct span){b->key, b->key_length});
    return order ? order : compare_places(a->sighting, b->sighting);
}

void records_sort(struct records *records)
{
    radix_sort(BUFFER_ITEMS(records->ids, struct id_record),
               BUFFER_COUNT(records->ids, struct id_record), 0);

    struct key_record *keys = BUFFER_ITEMS(records->keys, struct key_record);
    size_t count = BUFFER_COUNT(records->keys, struct key_record);
    for (size_t i = 0; i < count; i++)
        keys[i].key = records->arena.data + keys[i].offset;
    if (count > 0)
        qsort(keys, count, sizeof *keys, compare_keys);
}

static int compare_with_record(const void *id, const void *record)
{
    return objectid_compare(id, &((const struct id_record *)record)->id);
}

const struct id_record *records_find(const struct records *records, const objectid_t *id)
{
    size_t count = BUFFER_COUNT(records->ids, struct id_record);
    return count ? bsearch(id, records->ids.data, count, sizeof(struct id_record),
                           compare_with_record)
                 : NULL;
}

struct value record_value(const struct key_record *record)
{
    return (struct value){record->type, {record->key + record->key_length, record->value_length}};
}

void records_free(struct records *records)
{
    buffer_free(&records->ids);
    buffer_free(&records->keys);
    buffer_free(&records->arena);
}
