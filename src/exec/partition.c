/* Records are packed end to end, and run on from one block into the next. When the pool cannot
 * afford more blocks, the partition that wants them writes all it holds to the file as one extent,
 * and returns every block but its first. So only what exceeds the budget is ever written. An
 * extent holds whole records, and starts with the place of the partition's previous one, so a
 * partition takes the same memory however much it has spilled. */
#include "exec/partition.h"

static size_t least(uint64_t a, size_t b)
{
    return a < b ? (size_t)a : b;
}

static void write_next_in(struct partition *partition, struct pool_block *block,
                          const struct pool *pool)
{
    partition->last = block;
    partition->at = block->bytes;
    partition->room = pool_block_room(pool);
}

static void add_block(struct partition *partition, struct pool *pool)
{
    struct pool_block *block = pool_take(pool);
    if (partition->first)
        partition->last->next = block;
    else
        partition->first = block;
    write_next_in(partition, block, pool);
}

static void append(struct partition *partition, struct pool *pool, struct span bytes)
{
    while (bytes.length > 0) {
        if (partition->room == 0)
            add_block(partition, pool);
        size_t length = least(bytes.length, partition->room);
        memcpy(partition->at, bytes.data, length);
        partition->at += length;
        partition->room -= length;
        partition->size += length;
        bytes = span_after(bytes, length);
    }
}

static bool write_blocks(struct temporary_writer *writer, const struct pool_block *block,
                         size_t room, uint64_t size, struct failure *failure)
{
    for (; size > 0; block = block->next) {
        struct span bytes = {block->bytes, least(size, room)};
        if (!temporary_write(writer, bytes, failure))
            return false;
        size -= bytes.length;
    }
    return true;
}

/* Writes the blocks and then the record, which need never be in a block. */
static bool spill(struct partition *partition, struct partition_store *store, struct record record,
                  struct failure *failure)
{
    uint64_t held = partition->size - partition->spilled_size;
    struct span link = {(const char *)&partition->spilled, sizeof partition->spilled};
    char header[RECORD_MAX_HEADER];
    const char *header_end = record_put_header(header, record);
    struct temporary_writer writer;
    if (!temporary_reserve(store->file, link.length + held + record_size(record), &writer,
                           failure) ||
        !temporary_write(&writer, link, failure) ||
        !write_blocks(&writer, partition->first, pool_block_room(&store->pool), held, failure) ||
        !temporary_write(&writer, span_between(header, header_end), failure) ||
        !temporary_write(&writer, record.key, failure) ||
        !temporary_write(&writer, record.value, failure) || !temporary_flush(&writer, failure))
        return false;

    partition->spilled = writer.extent;
    partition->size += record_size(record);
    partition->spilled_size = partition->size;
    pool_return(&store->pool, partition->first->next);
    partition->first->next = NULL;
    write_next_in(partition, partition->first, &store->pool);
    return true;
}

bool partition_extend(struct partition *partition, struct partition_store *store, struct span key,
                      struct span value, struct failure *failure)
{
    /* The first block is never refused, or each record would be an extent. */
    if (!partition->first)
        add_block(partition, &store->pool);
    struct record record = {key, value};
    size_t size = record_size(record);
    if (size > partition->room && !pool_affords(&store->pool, size - partition->room))
        return spill(partition, store, record, failure);

    char header[RECORD_MAX_HEADER];
    append(partition, &store->pool, span_between(header, record_put_header(header, record)));
    append(partition, &store->pool, key);
    append(partition, &store->pool, value);
    return true;
}

void partition_clear(struct partition *partition, struct partition_store *store)
{
    pool_return(&store->pool, partition->first);
    *partition = (struct partition){0};
}

uint64_t partition_set_count(struct partition_set set)
{
    uint64_t count = 0;
    for (size_t i = 0; i < set.count; i++)
        count += set.partitions[i]->count;
    return count;
}

uint64_t partition_set_size(struct partition_set set)
{
    uint64_t size = 0;
    for (size_t i = 0; i < set.count; i++)
        size += set.partitions[i]->size;
    return size;
}

/* Returns how many bytes it gave. */
static size_t read_block(struct partition_reader *reader, char *bytes, size_t wanted)
{
    size_t room = pool_block_room(&reader->set.store->pool);
    size_t length = least(reader->left_in_blocks, least(room - reader->block_offset, wanted));
    memcpy(bytes, reader->block->bytes + reader->block_offset, length);
    reader->left_in_blocks -= length;
    reader->block_offset += length;
    if (reader->block_offset == room) {
        reader->block = reader->block->next;
        reader->block_offset = 0;
    }
    return length;
}

bool partition_read(void *context, char *bytes, size_t length, struct failure *failure)
{
    struct partition_reader *reader = context;
    const struct temporary *file = reader->set.store->file;
    for (size_t done = 0; done < length;) {
        if (reader->left_in_blocks > 0) {
            done += read_block(reader, bytes + done, length - done);
        } else if (reader->extent.length > 0) {
            size_t count = least(reader->extent.length, length - done);
            if (!temporary_read(file, &reader->extent, bytes + done, count, failure))
                return false;
            done += count;
        } else if (reader->next_extent.length > 0) {
            reader->extent = reader->next_extent;
            if (!temporary_read(file, &reader->extent, &reader->next_extent,
                                sizeof reader->next_extent, failure))
                return false;
        } else {
            const struct partition *partition = reader->set.partitions[reader->partitions_begun++];
            reader->block = partition->first;
            reader->block_offset = 0;
            reader->left_in_blocks = partition->size - partition->spilled_size;
            reader->next_extent = partition->spilled;
        }
    }
    return true;
}
