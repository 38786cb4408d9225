/* The file is read or unpacked straight into the batch. Only the start of a document that the batch
 * ends in is copied, to begin the next one. */
#include "database/dumps/bson_scan.h"

#include "database/dumps/dump.h"
#include "database/dumps/frame.h"

#define MIN_READ_SIZE ((size_t)4096)

struct bson_scan {
    struct dump_scan dump;
    struct buffer rest; /* read, and in no batch yet */
};

static enum step read_more(struct input *input, struct buffer *bytes, struct failure *failure)
{
    size_t length = bytes->length;
    size_t size = length < BATCH_BYTES ? BATCH_BYTES - length + MIN_READ_SIZE : BATCH_BYTES;
    char *room = buffer_extend(bytes, size);
    if (!room) {
        (void)failure_memory(failure);
        return STEP_FAILED;
    }
    size_t count;
    enum step step = input_read(input, room, size, &count, failure);
    bytes->length = length + count;
    return step;
}

/* Notes the whole documents from `framed` on, and returns where they end. */
static size_t note_documents(struct batch *batch, size_t framed, uint64_t origin)
{
    struct span rest = buffer_since(&batch->bytes, framed);
    while (frame_of(rest) == FRAME_WHOLE) {
        batch_note(batch, framed, PLACE_BYTE, origin + framed);
        framed += document_take(&rest).length;
    }
    return framed;
}

static enum step fill(struct dump_scan *dump, struct batch *batch, struct failure *failure)
{
    struct bson_scan *scan = (struct bson_scan *)dump;
    struct input *input = &dump->input;
    uint64_t origin = input->offset - scan->rest.length;
    buffer_add_span(&batch->bytes, buffer_span(&scan->rest));
    buffer_add_span(&batch->bytes, input->window);
    input_consume(input, input->window.length);
    if (!buffer_check(&batch->bytes, failure))
        return STEP_FAILED;

    size_t framed = 0;
    for (;;) {
        framed = note_documents(batch, framed, origin);
        struct span rest = buffer_since(&batch->bytes, framed);
        if (input->ended && rest.length == 0)
            return STEP_END;
        if (input->ended || frame_of(rest) == FRAME_BAD)
            return frame_fail(rest, input_place_at(input, origin + framed), failure);
        if ((framed > 0 && batch->bytes.length >= BATCH_BYTES) || dump_scan_pauses(dump, batch))
            break;
        if (read_more(input, &batch->bytes, failure) == STEP_FAILED)
            return STEP_FAILED;
    }

    scan->rest.length = 0;
    buffer_add_span(&scan->rest, buffer_since(&batch->bytes, framed));
    batch->bytes.length = framed;
    return buffer_check(&scan->rest, failure) ? STEP_OK : STEP_FAILED;
}

static void close_scan(struct scan *scan)
{
    buffer_free(&((struct bson_scan *)scan)->rest);
    dump_scan_close(scan);
}

struct scan *bson_scan_open(struct source *source, const struct part *part, struct failure *failure)
{
    const char *file = listing_at(&source->listing, part->collection)->file;
    struct bson_scan *scan = dump_scan_create(sizeof *scan, (struct dump *)source, file, failure);
    if (!scan)
        return NULL;
    scan->dump.fill = fill;
    scan->dump.collection = part->collection;
    scan->dump.scan.close = close_scan;
    return &scan->dump.scan;
}
