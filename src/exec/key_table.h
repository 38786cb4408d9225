/* The hash table of a join. It gives each key the set of tags that it was inserted with. Several
 * threads may count, insert or probe at once. */
#ifndef EXEC_KEY_TABLE_H
#define EXEC_KEY_TABLE_H

#include "exec/join_record.h"
#include "exec/pages.h"
#include "exec/pair_map.h"

#include <pthread.h>

/* A set is a list of distinct tags, in no order, and has a number. Equal sets may have several. */
#define EMPTY_SET 0

struct tag_set {
    uint32_t tag;
    uint32_t rest;    /* the set of the others */
    uint32_t highest; /* of all its tags */
    uint64_t keys;    /* how many distinct keys have this very set */
};

struct tag_counts {
    uint64_t keys;
    uint64_t repeats; /* of those, how many had been inserted with that tag before */
};

/* It outlasts the tables that fill it. */
struct tag_sets {
    pthread_mutex_t lock;
    ARRAY(struct tag_set) sets;
    struct pair_map numbers;         /* from a set and a tag to the set with both */
    ARRAY(struct tag_counts) counts; /* by tag; tags past its end have none */
};

void tag_sets_start(struct tag_sets *sets);
void tag_sets_free(struct tag_sets *sets);

/* Adds what one thread's insertions have counted, and frees that. */
void tag_sets_merge(struct tag_sets *sets, struct pair_map *insertions);

struct key_table {
    struct tag_sets *sets;
    struct pages lines;
    size_t slot_count;
    _Atomic uint32_t *regions; /* at first the count of each one's keys, and then its first slot */
    size_t region_count;
};

/* The most keys that a table of this size takes. */
size_t key_table_capacity(size_t memory);

/* It uses more than `memory` only if it must. */
void key_table_start(struct key_table *table, struct tag_sets *sets, size_t key_count,
                     size_t memory);
void key_table_free(struct key_table *table);

/* All keys are counted, then the table is laid out, and then the same keys are inserted. */
void key_table_count(struct key_table *table, const struct join_record *records, size_t count);
void key_table_lay_out(struct key_table *table);

/* `insertions` is the thread's own. */
void key_table_insert(struct key_table *table, struct pair_map *insertions,
                      const struct join_record *records, size_t count);

/* Gives each record's set. A passenger's is empty. */
void key_table_probe(const struct key_table *table, const struct join_record *records, size_t count,
                     uint32_t *sets);

#endif
