/* Reads the blocks of an archive, and checks that none is damaged or missing. */
#include "database/dumps/archive.h"
#include "database/dumps/frame.h"
#include "document/validate.h"

struct stream_check {
    uint64_t crc;
    bool is_used;
    bool is_closed;
};

struct archive_reader {
    struct dump_reader dump;
    const struct archive *archive;
    bool wants_any; /* if not, there is no collection that a batch could name */
    size_t open;    /* the stream of the current block, or NO_NAME between blocks */
    struct stream_check states[];
};

bool archive_take_document(struct input *input, struct span *document, struct failure *failure)
{
    struct place place = input_place_at(input, input->offset);
    struct span rest = input->window;
    if (rest.length == 0)
        return archive_fail(failure, input, input->offset, "the archive is cut off");
    if (frame_of(rest) != FRAME_WHOLE) {
        frame_fail(rest, place, failure);
        return false;
    }
    *document = document_take(&rest);
    bool has_bad_text;
    if (!document_check(*document, &has_bad_text, failure))
        return failure_locate(failure, place);
    input_consume(input, document->length);
    return true;
}

static bool open_block(struct archive_reader *reader, struct failure *failure)
{
    const struct archive *archive = reader->archive;
    struct input *input = &reader->dump.input;
    uint64_t offset = input->offset;
    struct span header;
    if (span_starts_with(input->window, ARCHIVE_TERMINATOR))
        return archive_fail(failure, input, offset, "a block has no header");
    if (!archive_take_document(input, &header, failure))
        return false;

    struct span database = archive_text(header, "db");
    struct span name = archive_text(header, "collection");
    reader->open = names_find(&archive->names, names_find(&archive->databases, 0, database), name);
    if (reader->open == NO_NAME || reader->states[reader->open].is_closed)
        return archive_fail(
            failure, input, offset, "a block of %s.%s, which %s", database.data, name.data,
            reader->open == NO_NAME ? "the archive does not list" : "has already ended");

    struct stream_check *state = &reader->states[reader->open];
    struct value last = document_get(header, SPAN("EOF"));
    struct value crc = document_get(header, SPAN("CRC"));
    state->is_used = true;
    state->is_closed = last.type == BSON_TYPE_BOOL && last.bytes.data[0];
    if (state->is_closed && (!value_is_integer(crc) || (uint64_t)value_integer(crc) != state->crc))
        return archive_fail(failure, input, offset,
                            "the checksum of %s.%s is wrong, so its data is damaged", database.data,
                            name.data);
    return true;
}

static bool check_whole(const struct archive_reader *reader, struct failure *failure)
{
    const struct archive *archive = reader->archive;
    for (size_t i = 0; i < names_count(&archive->names); i++) {
        const struct name *name = names_at(&archive->names, i);
        size_t alias = archive_stream_at(archive, i)->alias;
        bool is_replaced =
            !reader->states[i].is_used && alias != NO_NAME && reader->states[alias].is_used;
        if (!reader->states[i].is_closed && !is_replaced)
            return archive_fail(failure, &reader->dump.input, reader->dump.input.offset,
                                "the archive is cut off before the end of %s.%s",
                                names_at(&archive->databases, name->scope)->text.data,
                                name->text.data);
    }
    return true;
}

/* The collection of the current block, or NO_NAME if its documents are passed over. */
static size_t wanted_collection(const struct archive_reader *reader)
{
    if (reader->open == NO_NAME)
        return NO_NAME;
    size_t collection = archive_stream_at(reader->archive, reader->open)->collection;
    return reader->archive->dump.source.wanted[collection] ? collection : NO_NAME;
}

/* Takes all the whole documents that the window starts with. */
static bool take_documents(struct archive_reader *reader, struct batch *batch,
                           struct failure *failure)
{
    struct input *input = &reader->dump.input;
    struct stream_check *state = &reader->states[reader->open];
    if (state->is_closed)
        return archive_fail(failure, input, input->offset,
                            "a document follows its collection's checksum");
    if (archive_stream_at(reader->archive, reader->open)->is_view)
        return archive_fail(failure, input, input->offset, "a view has a document of its own");

    size_t collection = wanted_collection(reader);
    struct span rest = input->window;
    struct span run = {rest.data, 0};
    while (frame_of(rest) == FRAME_WHOLE) {
        if (collection != NO_NAME)
            batch_note(batch, batch->bytes.length + run.length, PLACE_BYTE,
                       input->offset + run.length);
        run.length += document_take(&rest).length;
    }
    if (collection != NO_NAME) {
        reader->dump.collection = collection;
        buffer_add_span(&batch->bytes, run);
    }
    state->crc = archive_extend_crc(state->crc, run);
    input_consume(input, run.length);
    return true;
}

/* Takes what the window starts with, which more reading would not change. */
static bool advance(struct archive_reader *reader, struct batch *batch, struct failure *failure)
{
    struct input *input = &reader->dump.input;
    if (reader->open == NO_NAME)
        return open_block(reader, failure);
    if (frame_of(input->window) == FRAME_WHOLE)
        return take_documents(reader, batch, failure);
    if (!span_starts_with(input->window, ARCHIVE_TERMINATOR)) {
        struct span damaged;
        return archive_take_document(input, &damaged, failure);
    }
    input_consume(input, LENGTH_SIZE);
    reader->open = NO_NAME;
    return true;
}

static bool is_batch_done(const struct archive_reader *reader, const struct batch *batch,
                          uint64_t start)
{
    size_t collection = wanted_collection(reader);
    if (batch_count(batch) > 0 && collection != NO_NAME && collection != reader->dump.collection)
        return true;
    /* What is passed over counts too, so that progress is seen. */
    return reader->wants_any && reader->dump.input.offset - start >= BATCH_BYTES;
}

static enum step fill(struct dump_reader *dump, struct batch *batch, struct failure *failure)
{
    struct archive_reader *reader = (struct archive_reader *)dump;
    struct input *input = &dump->input;
    uint64_t start = input->offset;
    while (!is_batch_done(reader, batch, start)) {
        if (frame_of(input->window) == FRAME_SHORT && !input->ended) {
            if (reader->wants_any && dump_reader_pauses(dump, batch))
                break;
            if (input_more(input, failure) == STEP_FAILED)
                return STEP_FAILED;
        } else if (input->window.length == 0 && reader->open == NO_NAME) {
            return check_whole(reader, failure) ? STEP_END : STEP_FAILED;
        } else if (!advance(reader, batch, failure)) {
            return STEP_FAILED;
        }
    }
    return STEP_OK;
}

/* A pipe is past it already. */
static bool pass_prelude(struct input *input, uint64_t size, struct failure *failure)
{
    while (size - input->offset > input->window.length) {
        input_consume(input, input->window.length);
        enum step step = input_more(input, failure);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_END)
            return archive_fail(failure, input, input->offset, "the archive is cut off");
    }
    input_consume(input, (size_t)(size - input->offset));
    return true;
}

struct reader *archive_reader_open(struct source *source, const struct part *part,
                                   struct failure *failure)
{
    (void)part;
    struct archive *archive = (struct archive *)source;
    size_t states_size = names_count(&archive->names) * sizeof(struct stream_check);
    struct archive_reader *reader =
        dump_reader_create(sizeof *reader + states_size, &archive->dump, archive->file, failure);
    if (!reader)
        return NULL;
    reader->dump.fill = fill;
    reader->dump.reader.close = dump_reader_close;
    reader->archive = archive;
    reader->open = NO_NAME;
    for (size_t i = 0; i < listing_count(&source->listing) && !reader->wants_any; i++) {
        reader->wants_any = archive->dump.source.wanted[i];
        reader->dump.collection = i;
    }
    if (pass_prelude(&reader->dump.input, archive->prelude_size, failure))
        return &reader->dump.reader;
    dump_reader_close(&reader->dump.reader);
    return NULL;
}
