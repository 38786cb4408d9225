#include "exec/examples.h"

#include <stdlib.h>

struct item {
    char *bytes; /* the rank, and then the example */
    size_t rank_length;
    size_t length;
};

static struct item *items_of(const struct examples *list)
{
    return BUFFER_ITEMS(list->items, struct item);
}

static struct span rank_of(const struct item *item)
{
    return (struct span){item->bytes, item->rank_length};
}

static struct span example_of(const struct item *item)
{
    return span_between(item->bytes + item->rank_length, item->bytes + item->length);
}

size_t examples_count(const struct examples *list)
{
    return BUFFER_COUNT(list->items, struct item);
}

struct span examples_at(const struct examples *list, size_t index)
{
    return example_of(&items_of(list)[index]);
}

struct span examples_rank(const struct examples *list, size_t index)
{
    return rank_of(&items_of(list)[index]);
}

bool examples_wants(const struct examples *list, size_t limit, struct span rank)
{
    size_t count = examples_count(list);
    return count < limit || span_compare(rank, rank_of(&items_of(list)[count - 1])) <= 0;
}

static bool precedes(const struct item *a, const struct item *b)
{
    int order = span_compare(rank_of(a), rank_of(b));
    return (order ? order : span_compare(example_of(a), example_of(b))) < 0;
}

static void trim(struct examples *list, size_t limit)
{
    size_t kept = 0;
    for (size_t bytes = 0;
         kept < examples_count(list) && kept < limit && bytes <= EXAMPLES_MAX_BYTES;)
        bytes += items_of(list)[kept++].length;
    for (size_t i = kept; i < examples_count(list); i++)
        free(items_of(list)[i].bytes);
    list->items.length = kept * sizeof(struct item);
}

/* Takes over the item's bytes. */
static void insert(struct examples *list, struct item item)
{
    size_t at = examples_count(list);
    if (!buffer_extend(&list->items, sizeof item)) {
        free(item.bytes);
        return;
    }
    struct item *items = items_of(list);
    for (; at > 0 && precedes(&item, &items[at - 1]); at--)
        items[at] = items[at - 1];
    items[at] = item;
}

void examples_offer(struct examples *list, size_t limit, struct span rank, struct span example)
{
    struct item item = {malloc(rank.length + example.length + 1), rank.length,
                        rank.length + example.length};
    if (!item.bytes) {
        list->items.failed = true;
        return;
    }
    memcpy(item.bytes, rank.data, rank.length);
    memcpy(item.bytes + rank.length, example.data, example.length);
    insert(list, item);
    trim(list, limit);
}

void examples_merge(struct examples *list, size_t limit, struct examples *other)
{
    for (size_t i = 0; i < examples_count(other); i++)
        insert(list, items_of(other)[i]);
    trim(list, limit);
    list->items.failed |= other->items.failed;
    buffer_free(&other->items);
}

void examples_free(struct examples *list)
{
    trim(list, 0);
    buffer_free(&list->items);
}
