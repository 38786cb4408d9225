/* Records are packed end to end, and run on from one block into the next. When the pool cannot
 * afford more blocks, the chain that wants them writes all it holds to the file as one extent,
 * and returns every block but its first. So only what exceeds the allowance is ever written. An
 * extent holds whole records, and starts with the place of the chain's previous one, so a chain
 * takes the same memory however much it has spilled. */
#include "exec/chain.h"

static size_t least(uint64_t a, size_t b)
{
    return a < b ? (size_t)a : b;
}

static void write_next_in(struct chain *chain, struct block *block, const struct pool *pool)
{
    chain->last = block;
    chain->at = block->bytes;
    chain->room = pool_block_room(pool);
}

static bool add_block(struct chain *chain, struct pool *pool, struct failure *failure)
{
    struct block *block = pool_take(pool);
    if (!block)
        return failure_memory(failure);
    if (chain->first)
        chain->last->next = block;
    else
        chain->first = block;
    write_next_in(chain, block, pool);
    return true;
}

static bool append(struct chain *chain, struct pool *pool, struct span bytes,
                   struct failure *failure)
{
    while (bytes.length > 0) {
        if (chain->room == 0 && !add_block(chain, pool, failure))
            return false;
        size_t length = least(bytes.length, chain->room);
        memcpy(chain->at, bytes.data, length);
        chain->at += length;
        chain->room -= length;
        chain->size += length;
        bytes = span_after(bytes, length);
    }
    return true;
}

static bool write_blocks(struct temporary_writer *writer, const struct block *block, size_t room,
                         uint64_t size, struct failure *failure)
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
static bool spill(struct chain *chain, struct chain_store *store, struct record record,
                  struct failure *failure)
{
    uint64_t held = chain->size - chain->spilled_size;
    struct span link = {(const char *)&chain->spilled, sizeof chain->spilled};
    char header[RECORD_MAX_HEADER];
    const char *header_end = record_put_header(header, record);
    struct temporary_writer writer;
    if (!temporary_reserve(store->file, link.length + held + record_size(record), &writer,
                           failure) ||
        !temporary_write(&writer, link, failure) ||
        !write_blocks(&writer, chain->first, pool_block_room(&store->pool), held, failure) ||
        !temporary_write(&writer, span_between(header, header_end), failure) ||
        !temporary_write(&writer, record.key, failure) ||
        !temporary_write(&writer, record.value, failure) || !temporary_flush(&writer, failure))
        return false;

    chain->spilled = writer.extent;
    chain->size += record_size(record);
    chain->spilled_size = chain->size;
    pool_return(&store->pool, chain->first->next);
    chain->first->next = NULL;
    write_next_in(chain, chain->first, &store->pool);
    return true;
}

bool chain_extend(struct chain *chain, struct chain_store *store, struct span key,
                  struct span value, struct failure *failure)
{
    /* The first block is never refused, or each record would be an extent. */
    if (!chain->first && !add_block(chain, &store->pool, failure))
        return false;
    struct record record = {key, value};
    size_t size = record_size(record);
    if (size > chain->room && !pool_affords(&store->pool, size - chain->room))
        return spill(chain, store, record, failure);

    char header[RECORD_MAX_HEADER];
    struct span pieces[] = {span_between(header, record_put_header(header, record)), key, value};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (!append(chain, &store->pool, pieces[i], failure))
            return false;
    }
    return true;
}

void chain_clear(struct chain *chain, struct chain_store *store)
{
    pool_return(&store->pool, chain->first);
    *chain = (struct chain){0};
}

uint64_t partition_count(struct partition partition)
{
    uint64_t count = 0;
    for (size_t i = 0; i < partition.chain_count; i++)
        count += partition.chains[i]->count;
    return count;
}

uint64_t partition_size(struct partition partition)
{
    uint64_t size = 0;
    for (size_t i = 0; i < partition.chain_count; i++)
        size += partition.chains[i]->size;
    return size;
}

/* Returns how many bytes it gave. */
static size_t read_block(struct partition_reader *reader, char *bytes, size_t wanted)
{
    size_t room = pool_block_room(&reader->partition.store->pool);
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
    const struct temporary *file = reader->partition.store->file;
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
            const struct chain *chain = reader->partition.chains[reader->chains_begun++];
            reader->block = chain->first;
            reader->block_offset = 0;
            reader->left_in_blocks = chain->size - chain->spilled_size;
            reader->next_extent = chain->spilled;
        }
    }
    return true;
}
