#include "exec/examples.h"

static struct span rank_of(const struct ranked_example *item)
{
    return (struct span){item->bytes, item->rank_length};
}

static struct span example_of(const struct ranked_example *item)
{
    return span_between(item->bytes + item->rank_length, item->bytes + item->length);
}

size_t examples_count(const struct examples *list)
{
    return list->ranked.count;
}

struct span examples_at(const struct examples *list, size_t index)
{
    return example_of(&list->ranked.items[index]);
}

struct span examples_rank(const struct examples *list, size_t index)
{
    return rank_of(&list->ranked.items[index]);
}

bool examples_wants(const struct examples *list, size_t limit, struct span rank)
{
    return list->ranked.count < limit ||
           span_compare(rank, rank_of(array_last(&list->ranked))) <= 0;
}

static bool precedes(const struct ranked_example *a, const struct ranked_example *b)
{
    int order = span_compare(rank_of(a), rank_of(b));
    return (order ? order : span_compare(example_of(a), example_of(b))) < 0;
}

static void trim(struct examples *list, size_t limit)
{
    size_t kept = 0;
    size_t bytes = 0;
    while (kept < list->ranked.count && kept < limit && bytes <= EXAMPLES_MAX_BYTES)
        bytes += list->ranked.items[kept++].length;
    while (list->ranked.count > kept)
        free(list->ranked.items[--list->ranked.count].bytes);
}

/* Takes over the item's bytes. */
static void insert(struct examples *list, struct ranked_example item)
{
    size_t at = list->ranked.count;
    array_push(&list->ranked, item);
    struct ranked_example *items = list->ranked.items;
    for (; at > 0 && precedes(&item, &items[at - 1]); at--)
        items[at] = items[at - 1];
    items[at] = item;
}

void examples_add(struct examples *list, size_t limit, struct span rank, struct span example)
{
    size_t length = rank.length + example.length;
    struct ranked_example item = {xmalloc(length), rank.length, length};
    memcpy(item.bytes, rank.data, rank.length);
    memcpy(item.bytes + rank.length, example.data, example.length);
    insert(list, item);
    trim(list, limit);
}

void examples_merge(struct examples *list, size_t limit, struct examples *other)
{
    FOR_EACH (item, &other->ranked)
        insert(list, *item);
    trim(list, limit);
    array_free(&other->ranked);
}

void examples_free(struct examples *list)
{
    trim(list, 0);
    array_free(&list->ranked);
}
