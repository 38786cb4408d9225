#include "cli/documents/collection/backlog.h"

#define MAX_IN_MEMORY ((size_t)4 << 20)
#define WINDOW_SIZE ((size_t)64 << 10)

static bool spill(struct backlog *backlog)
{
    struct span bytes = buffer_span(&backlog->in_memory);
    uint64_t offset;
    struct failure ignored;
    if (!temporary_allocate(&backlog->file, bytes.length, &offset, &ignored) ||
        !temporary_write_at(&backlog->file, offset, bytes, &ignored))
        return false;
    backlog->in_file.length += bytes.length;
    backlog->in_memory.length = 0;
    return true;
}

void backlog_add(struct backlog *backlog, struct record record)
{
    record_put(buffer_extend(&backlog->in_memory, record_size(record)), record);
    if (backlog->in_memory.length >= MAX_IN_MEMORY && !backlog->cannot_spill)
        backlog->cannot_spill = !spill(backlog);
}

static bool read_bytes(void *context, char *bytes, size_t length, struct failure *failure)
{
    struct backlog *backlog = context;
    size_t from_file = backlog->in_file.length < length ? (size_t)backlog->in_file.length : length;
    struct span rest = buffer_since(&backlog->in_memory, backlog->memory_read);
    memcpy(bytes + from_file, rest.data, length - from_file);
    backlog->memory_read += length - from_file;
    return temporary_read(&backlog->file, &backlog->in_file, bytes, from_file, failure);
}

bool backlog_print(struct backlog *backlog, void (*print)(struct record record),
                   struct failure *failure)
{
    struct record_stream stream = {.read = read_bytes,
                                   .context = backlog,
                                   .unread = backlog->in_file.length + backlog->in_memory.length,
                                   .window_size = WINDOW_SIZE};
    struct record record;
    enum step step;
    while ((step = record_stream_next(&stream, &record, failure)) == STEP_OK)
        print(record);
    record_stream_free(&stream);
    return step == STEP_END;
}

void backlog_free(struct backlog *backlog)
{
    temporary_close(&backlog->file);
    buffer_free(&backlog->in_memory);
}
