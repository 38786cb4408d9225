/* A partition that is small enough for the cache is copied into one piece, and a hash table links
 * the records of each key.
 *
 * A larger one is split by another hash, and each part is treated in the same way. No hash can
 * split one key's records, so every split also sets aside one key, the pivot, which is the
 * likeliest to be common. Its build side goes through a sorter and its other records into a
 * partition, and its group is read from those, however large it is. */
#include "exec/visit.h"

#include "exec/sorter.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_TABLE_SIZE ((size_t)8 << 20)
#define MAX_PARTS 64
#define BLOCK_SIZE ((size_t)4 << 10)
#define WINDOW_SIZE ((size_t)32 << 10)
#define PIVOT_SAMPLE 256

/* For a group that is not in memory. Its values come from each of the two in turn. */
struct group_reader {
    struct sorter *build_side;
    struct record_stream *others;
};

uint64_t visit_hash_any(struct span key, unsigned level)
{
    return XXH3_64bits_withSeed(key.data, key.length, level);
}

static bool is_build_side(struct span value)
{
    return value.data[0] == GROUP_BUILD_SIDE;
}

enum step group_read_more(struct group *group, struct span *value, struct failure *failure)
{
    struct group_reader *reader = group->reader;
    if (reader->build_side) {
        /* The value is sorted as the key, whose first bytes the sorter keeps at hand. */
        struct span nothing;
        enum step step = sorter_next(reader->build_side, value, &nothing, failure);
        if (step != STEP_END)
            return step;
        reader->build_side = NULL;
    }
    if (!reader->others)
        return STEP_END;
    struct record record;
    enum step step = record_stream_next(reader->others, &record, failure);
    if (step == STEP_OK)
        *value = record.value;
    return step;
}

/* ---- Grouping a partition whole */

/* A slot is 0, or else holds some bits of a key's hash above the number of its first record. */
#define NUMBER_BITS 20
#define NUMBER_MASK (((uint32_t)1 << NUMBER_BITS) - 1)

/* Records are numbered from 1. */
struct group_link {
    uint32_t offset;
    uint32_t next : 31; /* another record with the same key, or 0 */
    uint32_t is_first : 1;
};

struct group_table {
    struct span *values; /* those of one group */
    struct group_link *links;
    uint32_t *slots;
    char *records;
    size_t count;
};

#define SLOTS_PER_RECORD 4
#define TABLE_COST                                                                                 \
    (sizeof(struct span) + sizeof(struct group_link) + SLOTS_PER_RECORD * sizeof(uint32_t))

_Static_assert(MAX_TABLE_SIZE / TABLE_COST < NUMBER_MASK, "a slot holds any record's number");

static uint64_t table_size(struct partition_set set)
{
    return (partition_set_count(set) + 1) * TABLE_COST + partition_set_size(set);
}

static bool load_table(struct visit_worker *visit, struct partition_set set,
                       struct group_table *table, struct failure *failure)
{
    size_t size = (size_t)table_size(set);
    if (size > visit->table_size) {
        free(visit->table);
        size += size / 8; /* the next partition will be much the same */
        visit->table = xmalloc(size);
        visit->table_size = size;
    }
    table->count = (size_t)partition_set_count(set);
    table->values = (void *)visit->table;
    table->links = (void *)(table->values + table->count);
    table->slots = (void *)(table->links + table->count + 1);
    table->records = (void *)(table->slots + table->count * SLOTS_PER_RECORD);
    memset(table->slots, 0, table->count * SLOTS_PER_RECORD * sizeof *table->slots);
    struct partition_reader reader = {.set = set};
    return partition_read(&reader, table->records, (size_t)partition_set_size(set), failure);
}

ALWAYS_INLINE struct record numbered_record(struct group_table table, uint32_t number)
{
    return record_at(table.records + table.links[number].offset);
}

/* Returns the number of the first record with the key, which is `number` if the key is new. */
ALWAYS_INLINE uint32_t find_first(struct group_table table, struct span key, uint64_t hash,
                                  uint32_t number)
{
    size_t slot_count = table.count * SLOTS_PER_RECORD;
    uint32_t tag = (uint32_t)hash & ~NUMBER_MASK;
    size_t at = (size_t)((hash >> 32) * slot_count >> 32);
    for (; table.slots[at] != 0; at = at + 1 < slot_count ? at + 1 : 0) {
        uint32_t first = table.slots[at] ^ tag;
        if (first <= NUMBER_MASK && span_equal(numbered_record(table, first).key, key))
            return first;
    }
    table.slots[at] = tag | number;
    return number;
}

static void link_records(struct group_table table, unsigned level)
{
    const char *at = table.records;
    for (uint32_t number = 1; number <= table.count; number++) {
        struct record record = record_at(at);
        struct group_link link = {.offset = (uint32_t)(at - table.records)};
        uint32_t first = find_first(table, record.key, visit_hash(record.key, level), number);
        if (first == number) {
            link.is_first = true;
        } else {
            link.next = table.links[first].next;
            table.links[first].next = number & NUMBER_MASK;
        }
        table.links[number] = link;
        at = span_end(record.value);
    }
}

static int compare_values(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

/* Puts a group's values in order at the start of table.values, and returns how many there are. */
static size_t gather_values(struct group_table table, uint32_t first)
{
    size_t count = 0;
    size_t build_count = 0;
    for (uint32_t number = first; number != 0; number = table.links[number].next) {
        struct span value = numbered_record(table, number).value;
        size_t at = count++;
        if (is_build_side(value)) {
            if (at > build_count)
                table.values[at] = table.values[build_count];
            at = build_count++;
        }
        table.values[at] = value;
    }
    if (build_count == 2 && compare_values(&table.values[0], &table.values[1]) > 0) {
        struct span later = table.values[0];
        table.values[0] = table.values[1];
        table.values[1] = later;
    }
    if (build_count > 2)
        qsort(table.values, build_count, sizeof *table.values, compare_values);
    return count;
}

static bool visit_whole(struct visit_worker *visit, struct partition_set set, unsigned level,
                        struct failure *failure)
{
    struct group_table table;
    if (!load_table(visit, set, &table, failure))
        return false;
    link_records(table, level);
    for (uint32_t number = 1; number <= table.count; number++) {
        if (!table.links[number].is_first)
            continue;
        struct record first = numbered_record(table, number);
        struct group group = {.key = {first.key.data, first.key.length}, .values = table.values};
        group.is_single = table.links[number].next == 0;
        group.value_count = gather_values(table, number);
        if (!visit->visitor(visit->context, visit->worker, &group, failure))
            return false;
    }
    return true;
}

/* ---- Splitting a partition */

struct partition_split {
    struct partition parts[MAX_PARTS];
    size_t part_count;
    struct buffer pivot;
    uint64_t pivot_count;
    struct sorter *build_side;
    struct partition others;
};

static size_t table_limit(const struct visit_worker *visit)
{
    return visit->memory / 4 < MAX_TABLE_SIZE ? visit->memory / 4 : MAX_TABLE_SIZE;
}

static struct record_stream stream_of(struct partition_reader *reader)
{
    return (struct record_stream){.read = partition_read,
                                  .context = reader,
                                  .unread = partition_set_size(reader->set),
                                  .window_size = WINDOW_SIZE};
}

/* Boyer and Moore's vote, which any key wins that has most of the sample. */
static bool choose_pivot(struct buffer *pivot, struct partition_set set, struct failure *failure)
{
    struct partition_reader reader = {.set = set};
    struct record_stream stream = stream_of(&reader);
    enum step step = STEP_OK;
    size_t margin = 0;
    for (size_t i = 0; i < PIVOT_SAMPLE; i++) {
        struct record record;
        step = record_stream_next(&stream, &record, failure);
        if (step != STEP_OK)
            break;
        if (margin == 0) {
            pivot->length = 0;
            buffer_add_span(pivot, record.key);
        }
        margin = span_equal(record.key, buffer_span(pivot)) ? margin + 1 : margin - 1;
    }
    record_stream_free(&stream);
    return step != STEP_FAILED;
}

ALWAYS_INLINE bool distribute_record(struct visit_worker *visit, struct partition_split *split,
                                     struct record record, unsigned level, struct failure *failure)
{
    if (!span_equal(record.key, buffer_span(&split->pivot))) {
        size_t part = (size_t)((visit_hash(record.key, level) >> 32) * split->part_count >> 32);
        return partition_add(&split->parts[part], &visit->store, record, failure);
    }
    split->pivot_count++;
    if (is_build_side(record.value))
        return sorter_add(split->build_side, record.value, SPAN(""), failure);
    record.key = SPAN("");
    return partition_add(&split->others, &visit->store, record, failure);
}

static bool distribute_records(struct visit_worker *visit, struct partition_split *split,
                               struct partition_set set, unsigned level, struct failure *failure)
{
    struct partition_reader reader = {.set = set};
    struct record_stream stream = stream_of(&reader);
    enum step step;
    while ((step = record_stream_fill(&stream, failure)) == STEP_OK) {
        if (!distribute_record(visit, split, record_stream_take(&stream), level, failure))
            break;
    }
    record_stream_free(&stream);
    return step == STEP_END;
}

static bool visit_pivot(struct visit_worker *visit, struct partition_split *split,
                        struct failure *failure)
{
    const struct partition *partition = &split->others;
    struct partition_reader others = {.set = {&partition, 1, &visit->store}};
    struct record_stream stream = stream_of(&others);
    struct group_reader reader = {.build_side = split->build_side, .others = &stream};
    struct group group = {buffer_span(&split->pivot), split->pivot_count == 1, .reader = &reader};
    bool visited = visit->visitor(visit->context, visit->worker, &group, failure);
    record_stream_free(&stream);
    return visited;
}

/* Fills the parts, and visits the pivot's group so that its memory is free before theirs. */
static bool split_partition(struct visit_worker *visit, struct partition_split *split,
                            struct partition_set set, unsigned level, struct failure *failure)
{
    /* Parts well below the limit are quicker to group, and seldom need another split. */
    uint64_t wanted = table_size(set) / (table_limit(visit) / 8);
    split->part_count = wanted < MAX_PARTS ? (size_t)wanted : MAX_PARTS;
    split->build_side = sorter_new(visit->memory / 8);
    bool done = choose_pivot(&split->pivot, set, failure) &&
                distribute_records(visit, split, set, level, failure) &&
                visit_pivot(visit, split, failure);
    sorter_free(split->build_side);
    buffer_free(&split->pivot);
    partition_clear(&split->others, &visit->store);
    return done;
}

static bool visit_at_level(struct visit_worker *visit, struct partition_set set, unsigned level,
                           struct failure *failure)
{
    uint64_t count = partition_set_count(set);
    if (count == 0 || atomic_load_explicit(visit->is_stopped, memory_order_relaxed))
        return true;
    if (count == 1 || table_size(set) <= table_limit(visit))
        return visit_whole(visit, set, level, failure);

    struct partition_split split = {0};
    if (!split_partition(visit, &split, set, level, failure))
        return false;
    for (size_t i = 0; i < split.part_count; i++) {
        const struct partition *partition = &split.parts[i];
        struct partition_set part = {&partition, 1, &visit->store};
        if (!visit_at_level(visit, part, level + 1, failure))
            return false;
        partition_clear(&split.parts[i], &visit->store);
    }
    return true;
}

/* ---- The interface */

void visit_start(struct visit_worker *visit, struct temporary *file)
{
    visit->budget.limit = visit->memory / 2;
    visit->store.pool = (struct pool){.budget = &visit->budget, .block_size = BLOCK_SIZE};
    visit->store.file = file;
}

void visit_end(struct visit_worker *visit)
{
    pool_free(&visit->store.pool);
    free(visit->table);
}

bool visit_partition(struct visit_worker *visit, struct partition_set set, struct failure *failure)
{
    return visit_at_level(visit, set, 1, failure);
}
