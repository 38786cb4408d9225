/* A large plain file is read in ranges. Any other is read or unpacked in turns, straight into the
 * batch. Only the start of a document that the batch ends in is copied, to begin the next one. */
#include "database/dumps/bson_reader.h"

#include "database/dumps/dump.h"
#include "database/dumps/frame.h"
#include "database/dumps/range_reader.h"

#include <unistd.h>

#define MIN_READ_SIZE ((size_t)4096)

struct bson_reader {
    struct dump_reader dump;
    struct buffer rest; /* read, and in no batch yet */
};

static enum step read_more(struct input *input, struct buffer *bytes, struct failure *failure)
{
    size_t length = bytes->length;
    size_t size = length < BATCH_BYTES ? BATCH_BYTES - length + MIN_READ_SIZE : BATCH_BYTES;
    char *room = buffer_extend(bytes, size);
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

static enum step fill(struct dump_reader *dump, struct batch *batch, struct failure *failure)
{
    struct bson_reader *reader = (struct bson_reader *)dump;
    struct input *input = &dump->input;
    uint64_t origin = input->offset - reader->rest.length;
    buffer_add_span(&batch->bytes, buffer_span(&reader->rest));
    buffer_add_span(&batch->bytes, input->window);
    input_consume(input, input->window.length);

    size_t framed = 0;
    for (;;) {
        framed = note_documents(batch, framed, origin);
        struct span rest = buffer_since(&batch->bytes, framed);
        if (input->ended && rest.length == 0)
            return STEP_END;
        if (input->ended || frame_of(rest) == FRAME_BAD)
            return frame_fail(rest, input_place_at(input, origin + framed), failure);
        if ((framed > 0 && batch->bytes.length >= BATCH_BYTES) || dump_reader_pauses(dump, batch))
            break;
        if (read_more(input, &batch->bytes, failure) == STEP_FAILED)
            return STEP_FAILED;
    }

    reader->rest.length = 0;
    buffer_add_span(&reader->rest, buffer_since(&batch->bytes, framed));
    batch->bytes.length = framed;
    return STEP_OK;
}

static void close_reader(struct reader *reader)
{
    buffer_free(&((struct bson_reader *)reader)->rest);
    dump_reader_close(reader);
}

/* Gives -1 unless the file is worth reading in ranges, and can be. */
static int open_for_ranges(const struct source *source, const struct part *part, const char *file)
{
    if (source->pipe || part->size <= BATCH_BYTES)
        return -1;
    int descriptor = source->files->open_for_ranges(source->files, file);
    if (descriptor < 0)
        return -1;
    char head[sizeof GZIP_MAGIC - 1];
    if (pread(descriptor, head, sizeof head, 0) == sizeof head &&
        memcmp(head, GZIP_MAGIC, sizeof head) != 0)
        return descriptor;
    close(descriptor);
    return -1;
}

struct reader *bson_reader_open(struct source *source, const struct part *part,
                                struct failure *failure)
{
    const char *file = listing_at(&source->listing, part->collection)->file;
    struct bson_reader *reader =
        dump_reader_create(sizeof *reader, (struct dump *)source, file, failure);
    if (!reader)
        return NULL;
    reader->dump.fill = fill;
    reader->dump.collection = part->collection;
    reader->dump.reader.close = close_reader;

    /* The file was opened for turns all the same, since that finds what keeps it from
     * being read. */
    int descriptor = open_for_ranges(source, part, file);
    if (descriptor < 0)
        return &reader->dump.reader;
    close_reader(&reader->dump.reader);
    return range_reader_open(descriptor, file, part->collection);
}
