/* A tag says all of a record but its fingerprint: where it stands, and how it is written. A
 * database has few tags, however large it is, so records are counted and judged by tag. */
#ifndef GRAPH_TAGS_H
#define GRAPH_TAGS_H

#include "base/names.h"
#include "graph/fingerprint.h"

#include <pthread.h>

enum tag_role {
    TAG_DOCUMENT, /* the _id of the document whose values follow */
    TAG_KEY,
    TAG_VALUE
};

enum tag_flag {
    /* In the check of an edit: where the record is. Otherwise all are before. */
    TAG_BEFORE = 1,
    TAG_AFTER = 2,
    TAG_IS_ZERO = 4,   /* the all-zero id, which mostly means "none" */
    TAG_IS_NAME = 8,   /* the key of a map, which is always text */
    TAG_IS_OWN_ID = 16 /* a subdocument's _id or id */
};

struct tag {
    uint32_t path;
    uint32_t dbref; /* the collection that its DBRef names, DBREF_ABSENT or DBREF_NONE */
    uint32_t spelling;
    uint8_t role;
    uint8_t kind; /* an enum key_kind */
    uint8_t type; /* BSON's; a key has none */
    uint8_t flags;
};

/* The numbers vary from run to run. */
struct tags {
    pthread_mutex_t lock;
    struct names numbers;
    ARRAY(struct tag) list;
};

#define TAGS_INIT ((struct tags){.lock = PTHREAD_MUTEX_INITIALIZER})

void tags_free(struct tags *tags);

#define TAG_CACHE_BITS 8

/* One thread's latest lookups. Start it as all zeros. */
struct tag_cache {
    struct {
        struct tag tag;
        uint32_t number; /* plus one */
    } slots[1 << TAG_CACHE_BITS];
};

uint32_t tags_add(struct tags *tags, const struct tag *tag);

/* Gives the tag's number. Several threads may call this at once. */
ALWAYS_INLINE uint32_t tags_number(struct tags *tags, struct tag_cache *cache, struct tag tag)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t words[2];
    memcpy(words, &tag, sizeof words);
    size_t at =
        (size_t)((words[0] * odd + (words[1] ^ words[1] >> 32)) * odd >> (64 - TAG_CACHE_BITS));
    if (cache->slots[at].number == 0 || memcmp(&cache->slots[at].tag, &tag, sizeof tag) != 0) {
        cache->slots[at].tag = tag;
        cache->slots[at].number = tags_add(tags, &cache->slots[at].tag) + 1;
    }
    return cache->slots[at].number - 1;
}

#endif
