#include "graph/crowds.h"

#define LARGEST_PLAIN_SET 64
#define LIKELIEST_COUNT 8

static int compare_by_collection(const void *left, const void *right)
{
    const struct crowd_key *a = left;
    const struct crowd_key *b = right;
    return COMPARE(a->collection, b->collection);
}

static int compare_by_database(const void *left, const void *right)
{
    const struct crowd_key *a = left;
    const struct crowd_key *b = right;
    return COMPARE(a->database, b->database);
}

static int compare_by_rank(const void *left, const void *right)
{
    const struct crowd_key *a = left;
    const struct crowd_key *b = right;
    int order = compare_by_database(a, b);
    order = order ? order : COMPARE(b->times_named, a->times_named);
    order = order ? order : COMPARE(b->documents, a->documents);
    order = order ? order : COMPARE(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

static struct crowd *make_crowd(const struct crowds *crowds, uint32_t set)
{
    const struct schema *schema = crowds->collector->schema;
    struct crowd *crowd = xcalloc(1, sizeof *crowd);
    for (struct key_cursor key = keys_of(crowds->collector, set); key_cursor_next(&key);) {
        const struct catalog_entry *entry = catalog_at(schema->catalog, key.collection);
        struct crowd_key member = {
            .tag = key.tag,
            .collection = key.collection,
            .database = entry->database,
            .times_named = crowds->times_named[key.collection],
            .documents = schema->collections[key.collection].documents,
            .name = entry->collection->name.name,
        };
        array_push(&crowd->by_collection, member);
        array_push(&crowd->by_rank, member);
    }
    array_sort(&crowd->by_collection, compare_by_collection);
    array_sort(&crowd->by_rank, compare_by_rank);
    return crowd;
}

const struct crowd *crowds_find(struct crowds *crowds, uint32_t set)
{
    array_pad(&crowds->of_set, (size_t)set + 1);
    size_t count = 0;
    for (struct key_cursor key = keys_of(crowds->collector, set);
         !crowds->of_set.items[set] && key_cursor_next(&key);) {
        if (++count > LARGEST_PLAIN_SET)
            crowds->of_set.items[set] = make_crowd(crowds, set);
    }
    return crowds->of_set.items[set];
}

void crowds_free(struct crowds *crowds)
{
    FOR_EACH (crowd, &crowds->of_set) {
        if (!*crowd)
            continue;
        array_free(&(*crowd)->by_collection);
        array_free(&(*crowd)->by_rank);
        free(*crowd);
    }
    array_free(&crowds->of_set);
}

static size_t lower_bound(const crowd_key_array *keys, struct crowd_key wanted,
                          int (*compare)(const void *, const void *))
{
    size_t start = 0;
    for (size_t end = keys->count; start < end;) {
        size_t middle = start + (end - start) / 2;
        if (compare(&keys->items[middle], &wanted) < 0)
            start = middle + 1;
        else
            end = middle;
    }
    return start;
}

void crowd_append_likeliest(const struct crowd *crowd, size_t database, size_array *collections)
{
    const crowd_key_array *keys = &crowd->by_rank;
    size_t at = lower_bound(keys, (struct crowd_key){.database = database}, compare_by_database);
    for (size_t taken = 0;
         at < keys->count && keys->items[at].database == database && taken < LIKELIEST_COUNT;
         at++) {
        taken +=
            at + 1 == keys->count || keys->items[at + 1].collection != keys->items[at].collection;
        array_push(collections, keys->items[at].collection);
    }
}

size_t crowd_seek(const struct crowd *crowd, size_t collection)
{
    return lower_bound(&crowd->by_collection, (struct crowd_key){.collection = collection},
                       compare_by_collection);
}
