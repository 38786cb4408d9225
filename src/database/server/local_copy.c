#include "database/server/local_copy.h"

#include "database/server/moment.h"
#include "io/temporary.h"
#include "io/workers.h"

/* The documents of one batch, one after another in the file. */
typedef ARRAY(struct extent) extent_array;

struct copied_collection {
    bool is_whole;
    extent_array batches;
    ARRAY(uint64_t) documents_before; /* each batch */
    const char *label;
};

struct local_copy {
    struct source source; /* its parts are numbered as the collections are */
    struct server *server;
    struct temporary file;
    struct copied_collection *collections;
    size_t collection_count;
};

/* ---- Copying */

struct part_copy {
    extent_array batches;
    size_array counts; /* of each batch's documents */
};

struct copy_run {
    struct local_copy *copy;
    bool may_pass_moment;
    part_array parts;
    struct part_copy *copies; /* one for each part */
    atomic_size_t next_part;

    pthread_mutex_t lock;
    atomic_size_t failed_part; /* the first, or SIZE_MAX */
    struct failure *failure;
};

/* `bytes` is scratch space. */
static bool keep_batch(struct temporary *file, const struct batch *batch, struct part_copy *out,
                       struct buffer *bytes, struct failure *failure)
{
    bytes->length = 0;
    for (size_t i = 0; i < batch_count(batch); i++)
        buffer_add_span(bytes, batch_bytes_at(batch, i));
    struct extent extent = {.length = bytes->length};
    if (!temporary_allocate(file, extent.length, &extent.offset, failure) ||
        !temporary_write_at(file, extent.offset, buffer_span(bytes), failure))
        return false;
    array_push(&out->batches, extent);
    array_push(&out->counts, batch_count(batch));
    return true;
}

static bool copy_part_once(struct copy_run *run, size_t number, struct failure *failure)
{
    struct part_copy *out = &run->copies[number];
    out->batches.count = out->counts.count = 0;
    struct reader *reader =
        server_read(&run->copy->server->live.source, &run->parts.items[number], failure);
    struct batch batch = {0};
    struct buffer bytes = {0};
    enum step step = reader ? STEP_OK : STEP_FAILED;
    while (step == STEP_OK && run->failed_part > number) {
        step = reader_next(reader, &batch, failure);
        if (step == STEP_OK && batch_count(&batch) > 0 &&
            !keep_batch(&run->copy->file, &batch, out, &bytes, failure))
            step = STEP_FAILED;
    }
    buffer_free(&bytes);
    batch_free(&batch);
    reader_close(reader);
    return step != STEP_FAILED;
}

static bool copy_part(struct copy_run *run, size_t number, struct failure *failure)
{
    struct server *server = run->copy->server;
    for (struct read_attempts attempts = {0};;) {
        bool may_pass_moment = run->may_pass_moment && !server->reads_past_moment;
        if (copy_part_once(run, number, failure))
            return true;
        if (may_pass_moment && moment_is_gone(failure))
            server->reads_past_moment = true;
        else if (!read_attempts_go_on(&attempts, failure))
            return false;
    }
}

static void copy_parts(void *context, size_t worker)
{
    (void)worker;
    struct copy_run *run = context;
    for (size_t number;
         (number = run->next_part++) < run->parts.count && number < run->failed_part;) {
        struct failure failure;
        if (copy_part(run, number, &failure))
            continue;
        pthread_mutex_lock(&run->lock);
        if (number < run->failed_part) {
            run->failed_part = number;
            *run->failure = failure;
        }
        pthread_mutex_unlock(&run->lock);
    }
}

/* The parts of one collection come together. */
static void adopt_parts(struct local_copy *copy, const struct copy_run *run)
{
    uint64_t documents = 0;
    for (size_t i = 0; i < run->parts.count; i++) {
        size_t number = run->parts.items[i].collection;
        struct copied_collection *collection = &copy->collections[number];
        struct part *whole = &copy->source.parts.items[number];
        if (i == 0 || run->parts.items[i - 1].collection != number)
            documents = whole->size = collection->batches.count =
                collection->documents_before.count = 0;
        const struct part_copy *part = &run->copies[i];
        for (size_t batch = 0; batch < part->batches.count; batch++) {
            array_push(&collection->batches, part->batches.items[batch]);
            array_push(&collection->documents_before, documents);
            documents += part->counts.items[batch];
            whole->size += part->batches.items[batch].length;
        }
        whole->is_shareable = collection->batches.count > 1;
        collection->is_whole = true;
    }
}

static void blame_part(const struct copy_run *run, struct failure *failure)
{
    if (moment_is_gone(failure))
        failure_within(failure, "the server's history is too short to read this at the same moment "
                                "as the rest; raise its minSnapshotHistoryWindowInSeconds");
    const char *label = run->copy->collections[run->parts.items[run->failed_part].collection].label;
    if (!failure_is_environmental(failure))
        failure_at(failure, (struct place){label, PLACE_FILE, 0});
}

bool local_copy_fill(struct local_copy *copy, const bool *wanted, size_t threads,
                     bool may_pass_moment, struct failure *failure)
{
    struct copy_run run = {
        .copy = copy,
        .may_pass_moment = may_pass_moment,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .failed_part = SIZE_MAX,
        .failure = failure,
    };
    bool ok = server_plan(&copy->server->live.source, wanted, threads, &run.parts, failure);
    run.copies = xcalloc(run.parts.count, sizeof *run.copies);
    if (ok && run.parts.count > 0)
        workers_run(run.parts.count < threads ? run.parts.count : threads, copy_parts, &run);
    if (run.failed_part != SIZE_MAX) {
        blame_part(&run, failure);
        ok = false;
    }
    if (ok)
        adopt_parts(copy, &run);
    for (size_t i = 0; i < run.parts.count; i++) {
        array_free(&run.copies[i].batches);
        array_free(&run.copies[i].counts);
    }
    free(run.copies);
    array_free(&run.parts);
    pthread_mutex_destroy(&run.lock);
    return ok;
}

/* ---- Reading the copy */

struct copy_reader {
    struct reader reader;
    const struct local_copy *copy;
    size_t collection;
    atomic_size_t next_batch;
};

static enum step next_batch(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct copy_reader *reader = (struct copy_reader *)base;
    const struct copied_collection *collection = &reader->copy->collections[reader->collection];
    size_t number = reader->next_batch++;
    if (number >= collection->batches.count)
        return STEP_END;
    struct extent extent = collection->batches.items[number];
    size_t length = (size_t)extent.length;
    batch->collection = reader->collection;
    batch->sequence = number;
    batch->file = collection->label;
    batch->input_done = length;
    if (!temporary_read(&reader->copy->file, &extent, buffer_extend(&batch->bytes, length), length,
                        failure)) {
        reader->next_batch = collection->batches.count;
        return STEP_FAILED;
    }
    uint64_t position = collection->documents_before.items[number];
    for (size_t at = 0; at < length; at += value_load32(batch->bytes.data + at))
        batch_note(batch, at, PLACE_LINE, ++position);
    return STEP_OK;
}

static void close_reader(struct reader *reader)
{
    free(reader);
}

static struct reader *read_copy(struct source *source, const struct part *part,
                                struct failure *failure)
{
    (void)failure;
    struct copy_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct copy_reader){
        .reader = {.next = next_batch, .close = close_reader},
        .copy = (struct local_copy *)source,
        .collection = part->collection,
    };
    return &reader->reader;
}

static void close_copy(struct source *source)
{
    struct local_copy *copy = (struct local_copy *)source;
    for (size_t i = 0; i < copy->collection_count; i++) {
        array_free(&copy->collections[i].batches);
        array_free(&copy->collections[i].documents_before);
    }
    free(copy->collections);
    temporary_close(&copy->file);
}

struct local_copy *local_copy_new(struct server *server)
{
    static const struct source_methods methods = {.read = read_copy, .close = close_copy};
    const struct listing *listing = &server->live.source.listing;
    struct local_copy *copy = xcalloc(1, sizeof *copy);
    source_init(&copy->source, &methods, SOURCE_DUMP);
    copy->server = server;
    copy->file = TEMPORARY_INIT;
    copy->collection_count = listing_count(listing);
    copy->collections = xcalloc(copy->collection_count, sizeof *copy->collections);
    FOR_EACH (collection, &listing->collections) {
        copy->collections[listing_count(&copy->source.listing)].label =
            live_label(&server->live, collection->name);
        source_add_part(&copy->source, 0, false);
        array_push(&copy->source.listing.collections,
                   *collection); /* The server keeps its texts. */
    }
    return copy;
}

struct source *local_copy_source(struct local_copy *copy)
{
    return &copy->source;
}

bool local_copy_has(const struct local_copy *copy, size_t collection)
{
    return copy->collections[collection].is_whole;
}
