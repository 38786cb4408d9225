/* The sources are planned as a list of parts, which the workers open in order. A worker stays with
 * a scan until it ends. It then opens the next part, or joins a scan that others are pulling from.
 *
 * Every batch has a place in one order: its part, and then its sequence. A failure is kept only if
 * none is known at an earlier place, and all work before it is still finished. So the failure that
 * remains is the first, however the threads ran. */
#include "exec/scan.h"

#include "database/live.h"
#include "database/time_series.h"

#include "exec/parallel.h"

#include <pthread.h>
#include <stdlib.h>

/* A worker may finish a batch at most this far ahead of the earliest unfinished one. */
#define WINDOW 512

struct planned_part {
    struct part part;
    struct source *source;
    size_t first_entry; /* the catalog's number for the source's first collection */
    size_t series;
};

/* A part that is being read. */
struct reading {
    size_t workers; /* 0 if this slot is free */
    size_t part;
    struct reader *reader; /* NULL while it is being opened */
    bool has_ended;
    uint64_t turn; /* all batches before this one are finished */
    bool is_finished[WINDOW];
};

struct scan_run {
    const struct job *job;
    const struct scan_spec *spec;
    bool *wanted;
    char *states;
    size_t state_size;
    ARRAY(struct planned_part) parts;
    uint64_t total_size; /* 0 if a part's size is unknown */
    size_t worker_count;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    struct reading *readings; /* a slot for each worker */
    size_t next_part;
    uint64_t documents_done;
    uint64_t size_done;
    bool has_failed;
    size_t failed_part;
    uint64_t failed_sequence;
    struct failure *failure;
};

static size_t part_count(const struct scan_run *run)
{
    return run->parts.count;
}

static const struct planned_part *part_at(const struct scan_run *run, size_t number)
{
    return &run->parts.items[number];
}

/* ---- Planning */

static bool choose_collections(struct scan_run *run, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    run->wanted = xcalloc(catalog_count(catalog), sizeof *run->wanted);
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        const struct collection *collection = entry->collection;
        bool is_wanted = run->spec->wanted ? run->spec->wanted[i] : entry->is_selected;
        if (is_wanted && collection->kind == COLLECTION_LOST) {
            failure_set(failure, FAILURE_INPUT, "%s", collection->reason);
            return failure_locate(failure, ((struct place){collection->file, PLACE_FILE, 0}));
        }
        run->wanted[i] = is_wanted && (collection_has_documents(collection) ||
                                       (run->spec->takes_raw && collection_is_raw(collection)));
    }
    return true;
}

static bool wants_any(const struct scan_run *run, const struct source *source, size_t first_entry)
{
    /* An archive that holds nothing of interest is still read once, to know that it is whole. */
    return !run->spec->skips_unwanted_sources ||
           memchr(run->wanted + first_entry, true, listing_count(&source->listing));
}

static bool plan_source(struct scan_run *run, struct source *source, size_t first_entry,
                        struct failure *failure)
{
    size_t threads = run->spec->keeps_collections_whole ? 1 : run->job->workspace.threads;
    part_array parts = {0};
    bool is_planned = source_plan(source, run->wanted + first_entry, threads, &parts, failure);
    for (size_t i = 0; is_planned && i < parts.count; i++) {
        struct planned_part planned = {parts.items[i], source, first_entry, 0};
        if (!run->spec->is_one_series)
            planned.series =
                first_entry +
                (planned.part.collection == PART_OF_SEVERAL ? 0 : planned.part.collection);
        array_push(&run->parts, planned);
    }
    array_free(&parts);
    if (!is_planned)
        catalog_blame(NULL, failure);
    return is_planned;
}

static bool plan(struct scan_run *run, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    if (!choose_collections(run, failure))
        return false;
    bool has_pipe = false;
    for (size_t i = 0, first_entry = 0; i < catalog_source_count(catalog); i++) {
        struct source *source = catalog_source(catalog, i);
        if (wants_any(run, source, first_entry) && !plan_source(run, source, first_entry, failure))
            return false;
        first_entry += listing_count(&source->listing);
        has_pipe |= source->is_pipe;
    }

    size_t threads = run->job->workspace.threads;
    run->worker_count = part_count(run) < threads ? part_count(run) : threads;
    for (size_t i = 0; i < part_count(run); i++) {
        run->total_size += has_pipe ? 0 : part_at(run, i)->part.size;
        if (part_at(run, i)->part.is_shareable)
            run->worker_count = threads;
    }
    run->readings = xcalloc(run->worker_count, sizeof *run->readings);
    return true;
}

/* ---- The workers' common state. These functions need the lock. */

static bool has_failed_before(const struct scan_run *run, size_t part, uint64_t sequence)
{
    return run->has_failed && (run->failed_part < part ||
                               (run->failed_part == part && run->failed_sequence < sequence));
}

static void keep_failure(struct scan_run *run, size_t part, uint64_t sequence,
                         const struct failure *failure)
{
    if (has_failed_before(run, part, sequence))
        return;
    run->has_failed = true;
    run->failed_part = part;
    run->failed_sequence = sequence;
    *run->failure = *failure;
    for (size_t i = 0; i < run->worker_count; i++) {
        struct reading *reading = &run->readings[i];
        if (reading->workers > 0 && reading->part >= part && reading->reader)
            reader_cancel(reading->reader);
    }
}

static struct reading *find_joinable(const struct scan_run *run)
{
    struct reading *best = NULL;
    for (size_t i = 0; i < run->worker_count; i++) {
        struct reading *reading = &run->readings[i];
        if (reading->workers > 0 && !reading->has_ended &&
            part_at(run, reading->part)->part.is_shareable && (!best || reading->part > best->part))
            best = reading;
    }
    return best;
}

/* Gives NULL when nothing is left. A part of another series is better than a shared scan, whose
 * reading is serial. One of the same series is worse, since its turn is far off. */
static struct reading *take_reading(struct scan_run *run)
{
    if (run->has_failed)
        return NULL;
    struct reading *reading = find_joinable(run);
    if (reading && (run->next_part == part_count(run) ||
                    part_at(run, run->next_part)->series == part_at(run, reading->part)->series)) {
        reading->workers++;
        return reading;
    }
    if (run->next_part == part_count(run))
        return NULL;
    for (reading = run->readings; reading->workers > 0;)
        reading++;
    *reading = (struct reading){.workers = 1, .part = run->next_part++};
    return reading;
}

static void finish_batch(struct scan_run *run, struct reading *reading, const struct batch *batch)
{
    while (batch->sequence - reading->turn >= WINDOW &&
           !has_failed_before(run, reading->part, batch->sequence))
        pthread_cond_wait(&run->changed, &run->lock);
    if (has_failed_before(run, reading->part, batch->sequence))
        return;
    reading->is_finished[batch->sequence % WINDOW] = true;
    while (reading->is_finished[reading->turn % WINDOW])
        reading->is_finished[reading->turn++ % WINDOW] = false;

    run->documents_done += batch_count(batch);
    run->size_done += batch->input_done;
    const struct progress_hook *hook = &run->job->on_progress;
    if (hook->call)
        hook->call(hook->context, run->documents_done,
                   run->total_size ? (double)run->size_done / (double)run->total_size : -1);
}

static bool has_turn(const struct scan_run *run, size_t part, uint64_t sequence)
{
    for (size_t i = 0; i < run->worker_count; i++) {
        const struct reading *reading = &run->readings[i];
        if (reading->workers == 0 ||
            part_at(run, reading->part)->series != part_at(run, part)->series)
            continue;
        if (reading->part < part || (reading->part == part && reading->turn != sequence))
            return false;
    }
    return true;
}

/* ---- A worker. These functions hold the lock, except while they read or work. */

static const struct catalog_entry *entry_of(const struct scan_run *run,
                                            const struct planned_part *planned)
{
    size_t collection = planned->part.collection;
    return collection == PART_OF_SEVERAL
               ? NULL
               : catalog_at(run->job->catalog, planned->first_entry + collection);
}

static void open_scan(struct scan_run *run, struct reading *reading)
{
    const struct planned_part *planned = part_at(run, reading->part);
    struct failure failure;
    pthread_mutex_unlock(&run->lock);
    struct reader *reader = source_read(planned->source, &planned->part, &failure);
    pthread_mutex_lock(&run->lock);
    reading->reader = reader;
    reading->has_ended = !reader;
    if (!reader) {
        catalog_blame(entry_of(run, planned), &failure);
        keep_failure(run, reading->part, 0, &failure);
    }
    pthread_cond_broadcast(&run->changed);
}

static bool finish_outline(struct task *task, bool is_sound, struct failure *failure)
{
    if (!is_sound)
        return failure_locate(failure, task->document.place);
    if (task->labeller.tree && task->outline.is_drawn)
        path_tree_label(&task->labeller,
                        catalog_at(task->run->job->catalog, task->collection)->namesake,
                        &task->outline);
    return true;
}

bool scan_outline(struct task *task, struct failure *failure)
{
    return finish_outline(task, outline_draw(&task->outline, task->document.bson, failure),
                          failure);
}

/* The outline knows the cause and the place. */
bool scan_report_damage(struct task *task, struct failure *failure)
{
    return scan_outline(task, failure) && failure_input(failure, "bad BSON");
}

enum step scan_next_document(struct task *task, struct failure *failure)
{
    if (!batch_take(task->batch, &task->document))
        return STEP_END;
    bool is_sound = (task->run->spec->skims ? outline_skim : outline_draw)(
        &task->outline, task->document.bson, failure);
    return finish_outline(task, is_sound, failure) ? STEP_OK : STEP_FAILED;
}

static bool take_batch(const struct scan_spec *spec, struct task *task, struct failure *failure)
{
    const struct collection *collection =
        catalog_at(task->run->job->catalog, task->collection)->collection;
    if (collection_is_read_by_meta(collection) &&
        !time_series_take_meta(collection, task->batch, failure))
        return false;
    enum step step = STEP_END;
    while (spec->on_document && (step = scan_next_document(task, failure)) == STEP_OK) {
        if (!spec->on_document(spec->context, task, failure))
            return false;
    }
    return step == STEP_END && (!spec->on_batch || spec->on_batch(spec->context, task, failure));
}

static enum step pull_and_work(struct scan_run *run, struct reader *reader, struct task *task,
                               struct failure *failure)
{
    const struct planned_part *planned = part_at(run, task->part);
    enum step step = reader_next(reader, task->batch, failure);
    if (step == STEP_END)
        return step;
    if (step == STEP_FAILED)
        catalog_blame(entry_of(run, planned), failure);
    if (batch_count(task->batch) == 0 && !task->batch->is_paused)
        return step;

    /* What goes wrong with the batch's documents comes before what ended the scan. */
    struct failure earlier;
    task->collection = planned->first_entry + task->batch->collection;
    if (take_batch(run->spec, task, &earlier))
        return step;
    *failure = earlier;
    return STEP_FAILED;
}

static void read_to_end(struct scan_run *run, struct reading *reading, struct task *task)
{
    task->part = reading->part;
    while (!reading->has_ended && !has_failed_before(run, task->part, UINT64_MAX)) {
        struct failure failure;
        struct reader *reader = reading->reader;
        pthread_mutex_unlock(&run->lock);
        enum step step = pull_and_work(run, reader, task, &failure);
        pthread_mutex_lock(&run->lock);
        if (step == STEP_OK)
            finish_batch(run, reading, task->batch);
        else
            reading->has_ended = true;
        if (step == STEP_FAILED)
            keep_failure(run, task->part, task->batch->sequence, &failure);
        pthread_cond_broadcast(&run->changed);
    }
}

static void leave(struct scan_run *run, struct reading *reading)
{
    reading->has_ended = true;
    struct reader *reader = --reading->workers == 0 ? reading->reader : NULL;
    pthread_cond_broadcast(&run->changed);
    if (!reader)
        return;
    pthread_mutex_unlock(&run->lock);
    reader_close(reader);
    pthread_mutex_lock(&run->lock);
}

static bool wait_to_add_path(const void *task)
{
    return scan_wait_turn(task);
}

static void work(void *context, size_t worker)
{
    struct scan_run *run = context;
    struct batch batch = {0};
    struct task task = {
        .batch = &batch,
        .worker = worker,
        .state = run->states + worker * run->state_size,
        .outline = {.has_all_fields = run->spec->has_all_fields},
        .labeller = {.tree = run->spec->paths, .wait_turn = wait_to_add_path, .context = &task},
        .run = run,
    };
    pthread_mutex_lock(&run->lock);
    for (struct reading *reading; (reading = take_reading(run));) {
        if (reading->workers == 1 && !reading->reader)
            open_scan(run, reading);
        while (!reading->reader && !reading->has_ended)
            pthread_cond_wait(&run->changed, &run->lock);
        read_to_end(run, reading, &task);
        leave(run, reading);
    }
    pthread_mutex_unlock(&run->lock);
    batch_free(&batch);
    outline_free(&task.outline);
    path_labeller_free(&task.labeller);
}

bool scan_wait_turn(const struct task *task)
{
    struct scan_run *run = task->run;
    uint64_t sequence = task->batch->sequence;
    pthread_mutex_lock(&run->lock);
    while (!has_failed_before(run, task->part, sequence) && !has_turn(run, task->part, sequence))
        pthread_cond_wait(&run->changed, &run->lock);
    bool may_go_on = !has_failed_before(run, task->part, sequence);
    pthread_mutex_unlock(&run->lock);
    return may_go_on;
}

bool scan_documents(const struct job *job, const struct scan_spec *spec, struct failure *failure)
{
    struct scan_run run = {
        .job = job,
        .spec = spec,
        .state_size = (spec->state_size / WORKERS_APART + 1) * WORKERS_APART,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .failure = failure,
    };
    run.states = worker_states(job, run.state_size);
    bool is_planned = plan(&run, failure);
    if (is_planned && run.worker_count > 0)
        workers_run(run.worker_count, work, &run);
    for (size_t i = 0; spec->finish && i < run.worker_count; i++)
        spec->finish(spec->context, run.states + i * run.state_size);
    free(run.states);
    free(run.readings);
    free(run.wanted);
    array_free(&run.parts);
    pthread_cond_destroy(&run.changed);
    pthread_mutex_destroy(&run.lock);
    if (!is_planned || run.has_failed)
        return false;
    if (run.documents_done > 0 || !spec->needs_documents)
        return true;
    return catalog_require_complete(job->catalog, failure) &&
           failure_input(failure, "there is no document to read");
}

void *worker_states(const struct job *job, size_t size)
{
    return parallel_states(job->workspace.threads, size);
}
