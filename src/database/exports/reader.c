/* Only reading a text from its start tells where its documents are, so threads go by a guess.
 *
 * 1. One at a time, each takes a chunk of the input, cut where a document seems to start.
 * 2. All at once, each makes a trial: it decodes its chunk as if the guess were right.
 * 3. In the order of the chunks, each passes a gate, where the truth is known. If the text before
 *    was used up, and left the format in the state that was guessed, the trial stands, and only its
 *    line numbers are put right. If not, the chunk joins the leftover text and is decoded again.
 *
 * Failures and notes come only from decoding at the gate, so no guess can change them. */
#include "database/exports/reader.h"

#include "base/clock.h"

#include <pthread.h>

#define CHUNK_SIZE BATCH_BYTES
#define FIRST_REACH ((size_t)4096)
#define MAX_REACH (CHUNK_SIZE / 2)
/* On some CPUs the system copies three times as fast to the start of a cache line. */
#define READ_ALIGNMENT 64

enum chunk_end {
    CHUNK_GOES_ON,
    CHUNK_PAUSES, /* a pipe has no more for now */
    CHUNK_IS_LAST,
    CHUNK_BREAKS /* reading failed after it */
};

/* A thread's own, kept in its batch. */
struct text_chunk {
    struct span text; /* in `room` */
    uint64_t number;
    uint64_t offset;
    bool starts_at_guess;
    enum chunk_end end;
    struct format_tools tools;
    char room[READ_ALIGNMENT + 2 * CHUNK_SIZE + INPUT_PADDING];
};

/* Where chunks are taken. Its lock comes before the gate's. */
struct export_intake {
    pthread_mutex_t lock;
    struct input input;
    struct buffer tail; /* what was read beyond the last cut */
    uint64_t chunk_count;
    uint64_t file_done;
    bool has_header;
    bool is_at_guess;
    enum chunk_end last_end;
    int64_t paused_at_ms;
    struct failure failure; /* for CHUNK_BREAKS, after which it does not change */
};

struct export_gate {
    pthread_mutex_t lock;
    pthread_cond_t has_moved;
    struct bookmark bookmark;
    struct buffer store;  /* holds the leftover */
    struct span leftover; /* the text at the bookmark, which earlier chunks did not use up */

    /* These are also read without the lock. */
    _Atomic uint64_t turn;    /* the number of the chunk that passes next */
    atomic_bool is_closed;    /* the last batch has been given */
    atomic_bool has_backlog;  /* a batch was full, so the leftover may hold whole documents */
    atomic_size_t unfinished; /* the leftover's length when it last proved too short */
    atomic_size_t reach;      /* how far from a chunk's end a cut is sought */
    atomic_int usual_state;   /* the format's, when a chunk was last used up */
};

struct export_reader {
    struct reader reader;
    const struct format *format;
    size_t collection;
    int patience_ms;
    struct decoding common; /* the file, the hook and the header */
    struct export_intake intake;
    struct export_gate gate;
};

/* Returns with the gate locked. */
static void await_turn(struct export_gate *gate, uint64_t number)
{
    pthread_mutex_lock(&gate->lock);
    while (gate->turn != number)
        pthread_cond_wait(&gate->has_moved, &gate->lock);
}

static void end_turn(struct export_gate *gate)
{
    gate->turn++;
    pthread_cond_broadcast(&gate->has_moved);
    pthread_mutex_unlock(&gate->lock);
}

/* ---- Taking a chunk */

/* A large document is worth a short wait, since each new start would cost more than that. */
static bool has_more_soon(const struct export_reader *reader, const struct text_chunk *chunk)
{
    const struct export_intake *intake = &reader->intake;
    int64_t patience = intake->paused_at_ms + reader->patience_ms - clock_monotonic_ms();
    int64_t worth = (int64_t)((reader->gate.unfinished + chunk->text.length) >> 16);
    return input_is_ready(&intake->input, (int)(patience > worth ? patience : worth));
}

static bool read_header(struct export_reader *reader)
{
    struct export_intake *intake = &reader->intake;
    intake->has_header = true;
    if (!reader->format->read_header(&reader->common, &intake->input, &intake->failure))
        return false;
    reader->gate.bookmark = reader->common.bookmark; /* no chunk is on its way there */
    return true;
}

static char *end_of(struct text_chunk *chunk)
{
    return chunk->room + (span_end(chunk->text) - chunk->room);
}

static void extend(struct text_chunk *chunk, struct span text)
{
    memcpy(end_of(chunk), text.data, text.length);
    chunk->text.length += text.length;
}

/* The input's window holds only what was read to recognise it, or a text in memory. */
static bool read_more(struct export_intake *intake, struct text_chunk *chunk)
{
    struct input *input = &intake->input;
    size_t count = input->window.length < CHUNK_SIZE ? input->window.length : CHUNK_SIZE;
    if (count > 0) {
        extend(chunk, (struct span){input->window.data, count});
        input_consume(input, count);
        return true;
    }
    if (input_read(input, end_of(chunk), CHUNK_SIZE, &count, &intake->failure) == STEP_FAILED)
        return false;
    chunk->text.length += count;
    return true;
}

/* It waits long for a pipe only straight after a pause. */
static enum chunk_end fill(struct export_reader *reader, struct text_chunk *chunk)
{
    struct export_intake *intake = &reader->intake;
    const struct input *input = &intake->input;
    bool may_wait = intake->last_end == CHUNK_PAUSES;
    if (!intake->has_header && !may_wait && !input->is_regular)
        return CHUNK_PAUSES; /* a header may have to be waited for */
    if (!intake->has_header && !read_header(reader))
        return CHUNK_BREAKS;

    chunk->offset = input->offset - intake->tail.length;
    chunk->text.data += -((uintptr_t)chunk->room + intake->tail.length) % READ_ALIGNMENT;
    extend(chunk, buffer_span(&intake->tail));
    intake->tail.length = 0;
    for (; chunk->text.length < CHUNK_SIZE; may_wait = false) {
        bool is_drained = input->window.length == 0;
        if (is_drained && input->ended)
            return CHUNK_IS_LAST;
        if (is_drained && !may_wait && !has_more_soon(reader, chunk)) {
            intake->paused_at_ms = clock_monotonic_ms();
            return CHUNK_PAUSES;
        }
        if (!read_more(intake, chunk))
            return CHUNK_BREAKS;
    }
    return CHUNK_GOES_ON;
}

/* Leaves the end of a full chunk for the next, from where a document seems to start. */
static void cut(struct export_reader *reader, struct text_chunk *chunk)
{
    struct export_intake *intake = &reader->intake;
    struct span text = chunk->text;
    const char *start =
        reader->format->guess_start(span_after(text, text.length - reader->gate.reach));
    if (!start)
        return;
    buffer_add_span(&intake->tail, span_between(start, span_end(text)));
    chunk->text = span_between(text.data, start);
    intake->is_at_guess = true;
}

static void take_chunk(struct export_reader *reader, struct text_chunk *chunk, struct batch *batch)
{
    struct export_intake *intake = &reader->intake;
    struct export_gate *gate = &reader->gate;
    pthread_mutex_lock(&intake->lock);
    chunk->number = intake->chunk_count++;
    chunk->starts_at_guess = intake->is_at_guess;
    chunk->text = (struct span){chunk->room, 0};

    /* The first chunk shows what state to guess. And a pipe is not waited for while earlier chunks
     * may yet leave a backlog, or fail. */
    if (chunk->number == 1 || intake->last_end == CHUNK_PAUSES) {
        await_turn(gate, chunk->number);
        pthread_mutex_unlock(&gate->lock);
    }
    bool has_more = intake->last_end == CHUNK_GOES_ON || intake->last_end == CHUNK_PAUSES;
    if (has_more && !gate->has_backlog && !gate->is_closed) {
        intake->is_at_guess = false;
        intake->last_end = fill(reader, chunk);
        if (intake->last_end == CHUNK_GOES_ON)
            cut(reader, chunk);
    }
    memset(end_of(chunk), 0, INPUT_PADDING);
    chunk->end = intake->last_end;
    batch->input_done = intake->input.file_done - intake->file_done;
    intake->file_done = intake->input.file_done;
    pthread_mutex_unlock(&intake->lock);
}

/* ---- Passing the gate */

/* Puts right what a trial counted from the start of its chunk, where its first document is. */
static void adopt_trial(struct decoding *trial, struct bookmark before)
{
    struct batch_entry *entries = trial->batch->entries.items;
    size_t count = batch_count(trial->batch);
    for (size_t i = 0; i < count; i++) {
        if (entries[i].unit == PLACE_LINE)
            entries[i].position += before.newlines;
    }
    if (count > 0 && entries[0].position == before.document_line) {
        entries[0].unit = PLACE_BYTE;
        entries[0].position = before.offset;
    }

    struct bookmark *after = &trial->bookmark;
    if (after->newlines == 0)
        after->line_start = before.line_start;
    after->newlines += before.newlines;
    after->document_line =
        after->document_line ? after->document_line + before.newlines : before.document_line;
}

static void add_to_leftover(struct export_gate *gate, struct span text)
{
    if (text.length == 0)
        return;
    if (gate->leftover.length > 0 && gate->leftover.data != gate->store.data)
        memmove(gate->store.data, gate->leftover.data, gate->leftover.length);
    gate->store.length = gate->leftover.length;
    char *room = buffer_extend(&gate->store, text.length + INPUT_PADDING);
    memcpy(room, text.data, text.length);
    memset(room + text.length, 0, INPUT_PADDING);
    gate->leftover = span_between(gate->store.data, room + text.length);
}

/* Remembers how far a decoding came, and what that teaches about the next guesses. */
static void record_progress(struct export_gate *gate, const struct decoding *decoding,
                            enum decoded decoded)
{
    size_t unfinished = decoded == DECODED_ALL ? decoding->text.length : 0;
    gate->bookmark = decoding->bookmark;
    gate->has_backlog = decoded == DECODED_SOME;
    gate->unfinished = unfinished;
    if (decoding->text.length == 0)
        gate->usual_state = decoding->bookmark.state;
    if (2 * unfinished > gate->reach)
        gate->reach = 2 * unfinished < MAX_REACH ? 2 * unfinished : MAX_REACH;
}

/* Takes a decoding that started at the gate's bookmark, with no leftover. */
static bool keep_rest(struct export_gate *gate, const struct decoding *decoding,
                      enum decoded decoded)
{
    record_progress(gate, decoding, decoded);
    if (decoded == DECODED_BADLY)
        return false;
    add_to_leftover(gate, decoding->text);
    return true;
}

static struct decoding start_decoding(const struct export_reader *reader, struct text_chunk *chunk,
                                      struct batch *batch)
{
    struct decoding decoding = reader->common;
    decoding.text = chunk->text;
    decoding.is_all = chunk->end == CHUNK_IS_LAST;
    decoding.tools = &chunk->tools;
    decoding.batch = batch;
    batch->bytes.length = batch->entries.count = 0;
    return decoding;
}

static bool decode_at_gate(struct export_reader *reader, struct text_chunk *chunk,
                           struct batch *batch, struct failure *failure)
{
    struct export_gate *gate = &reader->gate;
    struct decoding decoding = start_decoding(reader, chunk, batch);
    decoding.bookmark = gate->bookmark;
    if (gate->leftover.length == 0)
        return keep_rest(gate, &decoding, reader->format->decode(&decoding, failure));

    /* A document is started again only with twice the text, which keeps the time linear. */
    add_to_leftover(gate, decoding.text);
    if (chunk->end == CHUNK_GOES_ON && gate->leftover.length < 2 * gate->unfinished &&
        gate->leftover.length <= FORMAT_MAX_TEXT)
        return true;
    decoding.text = gate->leftover;
    enum decoded decoded = reader->format->decode(&decoding, failure);
    record_progress(gate, &decoding, decoded);
    gate->leftover = decoding.text;
    return decoded != DECODED_BADLY;
}

/* Says what the chunk's batch is, now that it has been filled or has failed. */
static enum step conclude(struct export_reader *reader, const struct text_chunk *chunk,
                          struct batch *batch, bool is_sound, struct failure *failure)
{
    struct export_gate *gate = &reader->gate;
    enum chunk_end end = gate->has_backlog ? CHUNK_GOES_ON : chunk->end;
    if (is_sound && end == CHUNK_BREAKS) {
        *failure = reader->intake.failure;
        is_sound = false;
    }
    batch->is_paused = end == CHUNK_PAUSES;
    gate->is_closed = !is_sound || end == CHUNK_IS_LAST;
    return is_sound ? STEP_OK : STEP_FAILED;
}

static enum step decode_chunk(struct export_reader *reader, struct text_chunk *chunk,
                              struct batch *batch, struct failure *failure)
{
    struct export_gate *gate = &reader->gate;
    int guessed_state = gate->usual_state;
    struct decoding trial = {0};
    enum decoded tried = DECODED_BADLY;
    if (chunk->starts_at_guess && chunk->text.length > 0 && gate->turn != chunk->number) {
        trial = start_decoding(reader, chunk, batch);
        trial.is_trial = true;
        trial.bookmark = (struct bookmark){.offset = chunk->offset, .state = guessed_state};
        tried = reader->format->decode(&trial, failure);
    }

    await_turn(gate, chunk->number);
    enum step step = STEP_END;
    if (gate->is_closed || (chunk->end == CHUNK_BREAKS && reader->reader.is_cancelled)) {
        gate->is_closed = true;
        batch->bytes.length = batch->entries.count = 0;
    } else if (tried != DECODED_BADLY && gate->leftover.length == 0 &&
               gate->bookmark.state == guessed_state) {
        adopt_trial(&trial, gate->bookmark);
        step = conclude(reader, chunk, batch, keep_rest(gate, &trial, tried), failure);
    } else {
        step =
            conclude(reader, chunk, batch, decode_at_gate(reader, chunk, batch, failure), failure);
    }
    end_turn(gate);
    return step;
}

/* ---- The reader */

static void free_chunk(void *scratch)
{
    struct text_chunk *chunk = scratch;
    parser_free(&chunk->tools.parser);
    csv_row_free(&chunk->tools.row);
    free(chunk);
}

/* The batch may have been used with another back end. */
static struct text_chunk *chunk_of(struct batch *batch)
{
    if (batch->scratch && batch->free_scratch == free_chunk)
        return batch->scratch;
    if (batch->scratch)
        batch->free_scratch(batch->scratch);
    batch->scratch = xcalloc(1, sizeof(struct text_chunk));
    batch->free_scratch = free_chunk;
    return batch->scratch;
}

static enum step next_batch(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct export_reader *reader = (struct export_reader *)base;
    if (reader->gate.is_closed)
        return STEP_END;
    batch->collection = reader->collection;
    batch->file = reader->common.file;
    struct text_chunk *chunk = chunk_of(batch);
    take_chunk(reader, chunk, batch);
    batch->sequence = chunk->number;
    return decode_chunk(reader, chunk, batch, failure);
}

static void close_reader(struct reader *base)
{
    struct export_reader *reader = (struct export_reader *)base;
    if (reader->common.header)
        reader->format->free_header(reader->common.header);
    input_close(&reader->intake.input);
    buffer_free(&reader->intake.tail);
    buffer_free(&reader->gate.store);
    pthread_mutex_destroy(&reader->intake.lock);
    pthread_mutex_destroy(&reader->gate.lock);
    pthread_cond_destroy(&reader->gate.has_moved);
    free(reader);
}

struct reader *exports_reader(struct input *input, const struct format *format, size_t collection,
                              const char *file, struct source_options options)
{
    struct export_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct export_reader){
        .reader = {.next = next_batch, .close = close_reader},
        .format = format,
        .collection = collection,
        .patience_ms = options.patience_ms,
        .common = {.file = file, .on_note = options.on_note},
        .intake = {.lock = PTHREAD_MUTEX_INITIALIZER,
                   .input = *input,
                   .has_header = !format->read_header,
                   .paused_at_ms = clock_monotonic_ms()},
        .gate = {.lock = PTHREAD_MUTEX_INITIALIZER,
                 .has_moved = PTHREAD_COND_INITIALIZER,
                 .reach = FIRST_REACH},
    };
    reader->intake.input.is_cancelled = &reader->reader.is_cancelled;
    return &reader->reader;
}
