/* The sorted records lie in blocks, and each block's last key stays in memory. A lookup is a binary
 * search of those keys, and a walk through one block. Blocks past the budget go to a temporary
 * file. */
#include "exec/table.h"

#include "exec/sorter.h"
#include "io/temporary.h"

#define BLOCK_IN_MEMORY 256
#define BLOCK_IN_FILE 8192

struct table_block {
    struct extent extent; /* of `bytes`, or of the file */
    size_t last_key;      /* where its record starts in `last_keys` */
};

struct table {
    size_t memory;
    struct sorter *sorter; /* until the table is finished */
    ARRAY(struct table_block) blocks;
    size_t blocks_in_memory; /* they come first */
    struct buffer last_keys;
    struct buffer bytes;
    struct temporary file;
};

static void add_sized(struct buffer *out, struct span bytes)
{
    buffer_add(out, &(uint32_t){(uint32_t)bytes.length}, sizeof(uint32_t));
    buffer_add_span(out, bytes);
}

static struct span take_sized(struct span *rest)
{
    uint32_t length;
    memcpy(&length, rest->data, sizeof length);
    struct span bytes = {rest->data + sizeof length, length};
    *rest = span_after(*rest, sizeof length + length);
    return bytes;
}

struct table *table_new(size_t memory)
{
    struct table *table = xmalloc(sizeof *table);
    *table = (struct table){memory / 4, sorter_new(memory / 2), .file = TEMPORARY_INIT};
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    sorter_free(table->sorter);
    array_free(&table->blocks);
    buffer_free(&table->last_keys);
    buffer_free(&table->bytes);
    temporary_close(&table->file);
    free(table);
}

bool table_add(struct table *table, struct span key, struct span value, struct failure *failure)
{
    return sorter_add(table->sorter, key, value, failure);
}

static bool has_room(const struct table *table)
{
    return table->bytes.length < table->memory;
}

static bool add_block(struct table *table, struct span records, size_t last_record,
                      struct failure *failure)
{
    struct table_block block = {{table->bytes.length, records.length}, table->last_keys.length};
    struct span last = span_after(records, last_record);
    add_sized(&table->last_keys, take_sized(&last));
    if (has_room(table)) {
        buffer_add_span(&table->bytes, records);
        table->blocks_in_memory++;
    } else {
        struct temporary_writer writer;
        if (!temporary_reserve(&table->file, records.length, &writer, failure) ||
            !temporary_write(&writer, records, failure) || !temporary_flush(&writer, failure))
            return false;
        block.extent = writer.extent;
    }
    array_push(&table->blocks, block);
    return true;
}

static bool fill_blocks(struct table *table, struct buffer *records, struct failure *failure)
{
    size_t last_record = 0;
    struct span key;
    struct span value;
    enum step step;
    while ((step = sorter_next(table->sorter, &key, &value, failure)) == STEP_OK) {
        last_record = records->length;
        add_sized(records, key);
        add_sized(records, value);
        if (records->length < (has_room(table) ? BLOCK_IN_MEMORY : BLOCK_IN_FILE))
            continue;
        if (!add_block(table, buffer_span(records), last_record, failure))
            return false;
        records->length = 0;
    }
    if (step == STEP_FAILED)
        return false;
    return records->length == 0 || add_block(table, buffer_span(records), last_record, failure);
}

bool table_finish(struct table *table, struct failure *failure)
{
    struct buffer records = {0};
    bool is_done = fill_blocks(table, &records, failure);
    buffer_free(&records);
    sorter_free(table->sorter);
    table->sorter = NULL;
    return is_done;
}

/* The first block whose last key is not below the prefix. */
static size_t find_block(const struct table *table, struct span prefix)
{
    size_t low = 0;
    for (size_t high = table->blocks.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct span last = buffer_since(&table->last_keys, table->blocks.items[middle].last_key);
        if (span_compare(take_sized(&last), prefix) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool load_block(const struct table *table, size_t number, struct buffer *scratch,
                       struct span *records, struct failure *failure)
{
    struct extent extent = table->blocks.items[number].extent;
    if (number < table->blocks_in_memory) {
        *records = (struct span){table->bytes.data + extent.offset, (size_t)extent.length};
        return true;
    }
    scratch->length = 0;
    buffer_extend(scratch, (size_t)extent.length);
    *records = buffer_span(scratch);
    return temporary_read(&table->file, &extent, scratch->data, scratch->length, failure);
}

enum step table_find(const struct table *table, struct span prefix, struct buffer *scratch,
                     struct span *value, struct failure *failure)
{
    size_t number = find_block(table, prefix);
    if (number == table->blocks.count)
        return STEP_END;
    struct span records;
    if (!load_block(table, number, scratch, &records, failure))
        return STEP_FAILED;
    struct span key;
    do {
        key = take_sized(&records);
        *value = take_sized(&records);
    } while (span_compare(key, prefix) < 0);
    return key.length >= prefix.length && memcmp(key.data, prefix.data, prefix.length) == 0
               ? STEP_OK
               : STEP_END;
}
