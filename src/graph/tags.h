/* A tag says all of a record but its fingerprint: where it stands, and how it is written. A
 * database has few tags, however large it is, so records are counted and judged by tag. */
#ifndef GRAPH_TAGS_H
#define GRAPH_TAGS_H

#include "base/names.h"
#include "graph/fingerprint.h"
#include "graph/rules.h"

#include <pthread.h>

enum tag_role {
    TAG_DOCUMENT, /* the _id of the document whose values follow */
    TAG_KEY,
    TAG_VALUE,
    TAG_SAMPLE,       /* one of a sample of a path's distinct values */
    TAG_ADMITTED_KEY, /* a key of a document that a rule's `where` and `same` admit */
    TAG_ADMISSION     /* asks for such a key, on behalf of the value that follows */
};

enum tag_flag {
    /* In the check of an edit: where the record is. Otherwise all are before. */
    TAG_BEFORE = 1,
    TAG_AFTER = 2,
    TAG_IS_ZERO = 4,        /* the all-zero id, which mostly means "none" */
    TAG_IS_NAME = 8,        /* the key of a map, which is always text */
    TAG_IS_SENTINEL = 16,   /* 0, -1 or a word such as NULL, which mean "none" too */
    TAG_IS_UNRECORDED = 32, /* of a sample: the value itself has no record */
    TAG_IS_IN_TEXT = 64     /* the key follows a prefix */
};

/* The branch of a value that none of its path's rules is for. */
#define NO_BRANCH MAX_RULES_OF_PATH

struct tag {
    uint32_t path;
    /* The collection that a DBRef or a neighbouring field names, DBREF_ABSENT or DBREF_NONE. */
    uint32_t dbref;
    uint32_t spelling;
    unsigned role : 3;
    unsigned kind : 3; /* an enum key_kind */
    unsigned type : 8; /* BSON's; a key has none */
    unsigned flags : 8;
    unsigned branch : 10; /* which of its path's rules applies */
};

/* Whether it is of a kind that no two databases have in common by chance. */
static inline bool tag_may_be_random(const struct tag *tag)
{
    return tag->kind == KIND_OBJECTID || tag->kind == KIND_UUID ||
           (tag->kind == KIND_TEXT && tag->spelling & TEXT_TOKEN_LENGTH);
}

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

/* Several threads may call this too. */
struct tag tags_copy(struct tags *tags, uint32_t number);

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
