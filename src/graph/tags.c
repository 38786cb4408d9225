#include "graph/tags.h"

uint32_t tags_add(struct tags *tags, const struct tag *tag)
{
    pthread_mutex_lock(&tags->lock);
    size_t number = names_add(&tags->numbers, 0, (struct span){(const char *)tag, sizeof *tag});
    if (number == tags->list.count)
        array_push(&tags->list, *tag);
    pthread_mutex_unlock(&tags->lock);
    if (number >= JOIN_TAG_LIMIT)
        memory_exhausted();
    return (uint32_t)number;
}

struct tag tags_copy(struct tags *tags, uint32_t number)
{
    pthread_mutex_lock(&tags->lock);
    struct tag tag = tags->list.items[number];
    pthread_mutex_unlock(&tags->lock);
    return tag;
}

void tags_free(struct tags *tags)
{
    names_free(&tags->numbers);
    array_free(&tags->list);
    pthread_mutex_destroy(&tags->lock);
}
