/* An undo goes by what the source holds. It takes the hash of every document, judges each exchange
 * by those, makes sure that no reference would break, and only then writes. The writes are guarded
 * byte for byte, as ever. Then it reads again, and reports what that reading finds.
 *
 * Rounds go back from the last to the first. Each is judged by what the later ones would leave. */
#include "commands/mend/journal_codec.h"
#include "commands/mend/ties.h"
#include "database/live.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A killed run's last write may arrive after a reading, and must then be taken back as well. */
#define MAX_REPLAYS 3

struct undo_reader {
    WORKER_STATE struct outline outline;
    struct buffer key;
    struct buffer block;
};

/* What is known of an exchange. */
struct status {
    uint8_t course : 2; /* by the last reading */
    bool has_moved : 1; /* it stays, and has left a document under a new _id */
    bool is_moot : 1;   /* the mend skipped it, so there is nothing to take back */
    bool is_written : 1;
    bool is_blocked : 1;
};

struct undo {
    const struct job *job;
    struct journal *journal;
    struct undo_counts *counts;
    struct remarks *remarks;
    struct undo_reader *readers;
    bool *wanted;
    /* Hashes by document: the source's, and then what each round would leave, the last round first.
     * There no bytes mean no document. */
    struct table **layers;
    size_t layer_count;    /* of those that are finished */
    struct table *origins; /* for a result of any round but the last, what it was made from */
    struct table *old_holders;
    struct ties ties;
    bool has_checked_ties;
    struct buffer statuses; /* in the order of walk_back */
    struct buffer inverses;
    uint64_t waiting;    /* documents that are to go back */
    uint64_t recognised; /* exchanges that are back, or can go back */
};

/* A batch of the journal, with a status for each exchange. */
struct undo_batch {
    size_t round;
    const struct exchange *exchanges;
    struct status *statuses;
    size_t count;
};

typedef bool batch_visitor(struct undo *undo, const struct undo_batch *batch,
                           struct failure *failure);

/* What lies under the _id of a document. */
enum finding { FOUND_NOTHING, FOUND_IT, FOUND_ANOTHER };

/* Visits the batches of one round from the last to the first. */
static bool walk_round(struct undo *undo, size_t round, batch_visitor *visit, size_t *position,
                       struct failure *failure)
{
    for (size_t number = journal_batch_count(undo->journal); number-- > 0;) {
        if (journal_batch_at(undo->journal, number)->round != round)
            continue;
        struct undo_batch batch = {.round = round};
        struct exchange *exchanges;
        if (!journal_read_batch(undo->journal, number, &exchanges, &batch.count, failure))
            return false;
        if (*position == BUFFER_COUNT(undo->statuses, struct status))
            buffer_add_zeros(&undo->statuses, batch.count * sizeof(struct status));
        if (!buffer_check(&undo->statuses, failure))
            return false;
        batch.exchanges = exchanges;
        batch.statuses = BUFFER_ITEMS(undo->statuses, struct status) + *position;
        *position += batch.count;
        if (!visit(undo, &batch, failure))
            return false;
    }
    return true;
}

static bool walk_back(struct undo *undo, batch_visitor *visit, struct failure *failure)
{
    size_t position = 0;
    for (size_t round = undo->journal->round_count; round-- > 0;) {
        if (!walk_round(undo, round, visit, &position, failure))
            return false;
    }
    return true;
}

/* ---- What is there */

/* Appends the hash of a document, and then the bytes that stand for its _id. */
static void append_version(struct buffer *out, struct collection_name name, struct span document)
{
    XXH128_hash_t hash = XXH3_128bits(document.data, document.length);
    buffer_add(out, &hash, sizeof hash);
    ties_append_document(out, name, journal_id_of(document));
}

static struct span hash_of(struct span version)
{
    return (struct span){version.data, sizeof(XXH128_hash_t)};
}

static struct span key_of(struct span version)
{
    return span_after(version, sizeof(XXH128_hash_t));
}

/* Sets the first reader's key to the document's version. */
static bool set_version(const struct undo *undo, struct collection_name name, struct span document,
                        struct failure *failure)
{
    undo->readers->key.length = 0;
    append_version(&undo->readers->key, name, document);
    return buffer_check(&undo->readers->key, failure);
}

static bool hash_batch(void *context, struct task *task, struct failure *failure)
{
    const struct undo *undo = context;
    struct undo_reader *reader = &undo->readers[task->worker];
    struct collection_name name = in_place_name(undo->job->catalog, task->collection);
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &reader->outline, failure)) == STEP_OK) {
        reader->key.length = 0;
        append_version(&reader->key, name, document.bson);
        struct span version = buffer_span(&reader->key);
        if (!buffer_check(&reader->key, failure) ||
            !table_add(undo->layers[0], key_of(version), hash_of(version), failure))
            return false;
    }
    return step == STEP_END;
}

static bool add_origin(struct undo *undo, const struct swap *swap, struct failure *failure)
{
    struct buffer *record = &undo->readers->key;
    if (!set_version(undo, swap->name, swap->after, failure))
        return false;
    size_t key_length = record->length;
    append_version(record, swap->name, swap->before);
    return buffer_check(record, failure) &&
           table_add(undo->origins, (struct span){record->data, key_length},
                     buffer_since(record, key_length), failure);
}

/* Notes the collections to read, and the origins. */
static bool index_batch(struct undo *undo, const struct undo_batch *batch, struct failure *failure)
{
    const struct catalog *catalog = undo->job->catalog;
    const char *own_database = in_place_source(undo->job)->database;
    bool is_last = batch->round == undo->journal->round_count - 1;
    for (size_t n = 0; n < batch->count; n++) {
        for (size_t i = 0; i < batch->exchanges[n].swap_count; i++) {
            const struct swap *swap = &batch->exchanges[n].swaps[i];
            const char *database = *swap->name.database ? swap->name.database : own_database;
            size_t found =
                catalog_find(catalog, names_find(&catalog->databases, 0, span_of(database)),
                             span_of(swap->name.name));
            if (found != NO_NAME)
                undo->wanted[found] = true;
            if (!is_last && journal_swap_counts(swap) && swap->after.length > 0 &&
                !add_origin(undo, swap, failure))
                return false;
        }
    }
    return true;
}

static bool look_for_version(const struct undo *undo, struct span version, enum finding *finding,
                             struct failure *failure)
{
    struct span hash = {0};
    enum step step = STEP_END;
    for (size_t i = undo->layer_count; step == STEP_END && i-- > 0;)
        step = table_find(undo->layers[i], key_of(version), &undo->readers->block, &hash, failure);
    *finding = FOUND_NOTHING;
    if (step == STEP_OK && hash.length > 0)
        *finding = span_equal(hash, hash_of(version)) ? FOUND_IT : FOUND_ANOTHER;
    return step != STEP_FAILED;
}

static bool look_for(const struct undo *undo, struct collection_name name, struct span document,
                     enum finding *finding, struct failure *failure)
{
    *finding = FOUND_NOTHING;
    return document.length == 0 ||
           (set_version(undo, name, document, failure) &&
            look_for_version(undo, buffer_span(&undo->readers->key), finding, failure));
}

/* Turns the first reader's version into the one that an earlier round made it from, if any did. */
static enum step find_origin(const struct undo *undo, struct failure *failure)
{
    struct undo_reader *reader = undo->readers;
    struct span origin;
    enum step step =
        table_find(undo->origins, buffer_span(&reader->key), &reader->block, &origin, failure);
    if (step != STEP_OK)
        return step;
    reader->key.length = 0;
    buffer_add_span(&reader->key, origin);
    return buffer_check(&reader->key, failure) ? STEP_OK : STEP_FAILED;
}

/* A document that several rounds changed in turn may have gone further back than this swap. */
static bool look_for_origins(const struct undo *undo, size_t round, const struct swap *swap,
                             bool *is_found, struct failure *failure)
{
    if (!set_version(undo, swap->name, swap->before, failure))
        return false;
    enum finding finding = FOUND_NOTHING;
    enum step step = STEP_OK;
    while (finding != FOUND_IT && round-- > 0 && (step = find_origin(undo, failure)) == STEP_OK) {
        if (!look_for_version(undo, buffer_span(&undo->readers->key), &finding, failure))
            return false;
    }
    *is_found = finding == FOUND_IT;
    return step != STEP_FAILED;
}

/* ---- What can go back */

struct verdict {
    enum course course;
    bool has_lost_id;        /* an _id from before the mend is not there */
    const struct swap *heir; /* the swap that leaves a document, if one with its _id is there */
};

static bool judge(const struct undo *undo, size_t round, const struct exchange *exchange,
                  struct verdict *verdict, struct failure *failure)
{
    *verdict = (struct verdict){.course = COURSE_STAYS};
    bool is_as_before = true;
    bool is_as_after = true;
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[i];
        enum finding before;
        enum finding after;
        if (!look_for(undo, swap->name, swap->before, &before, failure) ||
            !look_for(undo, swap->name, swap->after, &after, failure))
            return false;
        bool is_back = swap->before.length == 0 || before == FOUND_IT;
        if (!is_back && round > 0 && !look_for_origins(undo, round, swap, &is_back, failure))
            return false;
        is_as_before &= is_back;
        is_as_after &= swap->after.length == 0 || after == FOUND_IT;
        is_as_after &= swap_keeps_id(swap) || before == FOUND_NOTHING;
        verdict->has_lost_id |= swap->before.length > 0 && before == FOUND_NOTHING;
        if (swap->before.length > 0 && after != FOUND_NOTHING)
            verdict->heir = swap;
    }
    if (is_as_before)
        verdict->course = COURSE_IS_BACK;
    else if (is_as_after)
        verdict->course = COURSE_GOES_BACK;
    return true;
}

static bool note_course(struct undo *undo, const struct exchange *exchange, enum course course,
                        struct failure *failure)
{
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[i];
        struct span document = course == COURSE_IS_BACK ? swap->before : swap->after;
        if (document.length == 0 || swap->before.length == 0)
            continue;
        struct value id = journal_id_of(document);
        /* A twin that is only guarded keeps all that it holds. */
        bool is_guard = course == COURSE_GOES_BACK && !journal_swap_counts(swap);
        if (!ties_add_document(&undo->ties, swap->name, id, is_guard ? COURSE_IS_BACK : course,
                               failure))
            return false;
        if (course == COURSE_GOES_BACK && !swap_keeps_id(swap) &&
            !ties_add_id(&undo->ties, id, course, failure))
            return false;
    }
    return true;
}

/* What a later round found may hold new _ids, since the application wrote it in the middle of the
 * mend. Unless an earlier round takes it further back, it will stay so. */
static bool note_content(struct undo *undo, const struct swap *swap, struct failure *failure)
{
    if (!journal_swap_counts(swap))
        return true;
    enum step step = set_version(undo, swap->name, swap->before, failure)
                         ? find_origin(undo, failure)
                         : STEP_FAILED;
    return step == STEP_END ? ties_add_content(&undo->ties, swap->name, swap->before, failure)
                            : step == STEP_OK;
}

static bool note_ties(struct undo *undo, size_t round, const struct exchange *exchange,
                      const struct verdict *verdict, struct failure *failure)
{
    if (verdict->course == COURSE_STAYS)
        return !verdict->has_lost_id || !verdict->heir ||
               ties_add_id(&undo->ties, journal_id_of(verdict->heir->after), COURSE_STAYS, failure);
    if (round > 0 && verdict->course == COURSE_IS_BACK)
        return true;
    for (size_t i = 0; round > 0 && i < exchange->swap_count; i++) {
        if (!note_content(undo, &exchange->swaps[i], failure))
            return false;
    }
    return note_course(undo, exchange, verdict->course, failure);
}

/* Puts what the exchange would leave by going back into the layer that is being filled. */
static bool add_to_layer(struct undo *undo, const struct exchange *exchange,
                         struct failure *failure)
{
    struct table *layer = undo->layers[undo->layer_count];
    const struct buffer *version = &undo->readers->key;
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[i];
        if (swap->before.length > 0 && !(set_version(undo, swap->name, swap->before, failure) &&
                                         table_add(layer, key_of(buffer_span(version)),
                                                   hash_of(buffer_span(version)), failure)))
            return false;
        if (swap->after.length > 0 && !swap_keeps_id(swap) &&
            !(set_version(undo, swap->name, swap->after, failure) &&
              table_add(layer, key_of(buffer_span(version)), SPAN(""), failure)))
            return false;
    }
    return true;
}

static bool survey_batch(struct undo *undo, const struct undo_batch *batch, struct failure *failure)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct exchange *exchange = &batch->exchanges[i];
        struct verdict verdict;
        if (!judge(undo, batch->round, exchange, &verdict, failure) ||
            (!undo->has_checked_ties &&
             !note_ties(undo, batch->round, exchange, &verdict, failure)))
            return false;
        struct status *status = &batch->statuses[i];
        status->course = verdict.course & 3;
        status->has_moved = verdict.heir != NULL;
        /* A resumed run also skips what the run before it did, if that has been written to since.
         */
        status->is_moot = exchange_is_skipped(exchange) && !(verdict.has_lost_id && verdict.heir);
        undo->recognised += verdict.course != COURSE_STAYS;
        if (verdict.course != COURSE_GOES_BACK)
            continue;
        undo->waiting += journal_count_documents(exchange);
        if (batch->round > 0 && !add_to_layer(undo, exchange, failure))
            return false;
    }
    return true;
}

static void free_layers(struct undo *undo)
{
    for (size_t i = 0; undo->layers && i < undo->journal->round_count; i++) {
        table_free(undo->layers[i]);
        undo->layers[i] = NULL;
    }
    undo->layer_count = 0;
}

/* Reads the source, and gives each exchange its course. */
static bool survey(struct undo *undo, struct failure *failure)
{
    size_t share = undo->job->workspace.memory / 8;
    size_t rounds = undo->journal->round_count;
    free_layers(undo);
    undo->waiting = 0;
    undo->layers[0] = table_new(2 * share);
    struct scan_spec pass = {.wanted = undo->wanted, .on_batch = hash_batch, .context = undo};
    if (!undo->layers[0] || !scan_documents(undo->job, &pass, failure))
        return false;
    size_t position = 0;
    for (size_t round = rounds; round-- > 0;) {
        if (!table_finish(undo->layers[undo->layer_count++], failure))
            return false;
        if (round > 0 && !(undo->layers[undo->layer_count] = table_new(share / rounds)))
            return false;
        if (!walk_round(undo, round, survey_batch, &position, failure))
            return false;
    }
    return true;
}

/* ---- What would break */

static bool add_old_holder(void *table, struct span holder, struct failure *failure)
{
    return table_add(table, holder, SPAN(""), failure);
}

static enum step object(void *context, size_t worker, const struct tie *tie,
                        struct failure *failure)
{
    const struct undo *undo = context;
    struct span found;
    enum step step =
        table_find(undo->old_holders, tie->holder, &undo->readers[worker].block, &found, failure);
    if (step != STEP_END)
        return step;
    struct remark remark = {REMARK_BREAKS, tie->name, tie->id};
    return remarks_add(undo->remarks, remark, failure) ? STEP_END : STEP_FAILED;
}

static bool find_breaks(struct undo *undo, struct failure *failure)
{
    return journal_visit_holders(undo->journal, add_old_holder, undo->old_holders, failure) &&
           table_finish(undo->old_holders, failure) &&
           ties_find(&undo->ties, undo->job, object, undo, failure);
}

/* ---- The replay */

/* Turns an exchange into the one that takes it back. */
static void invert(struct exchange *inverse, const struct exchange *exchange)
{
    inverse->swap_count = exchange->swap_count;
    inverse->outcome = SWAP_PENDING;
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[exchange->swap_count - 1 - i];
        inverse->swaps[i] = (struct swap){swap->name, swap->after, swap->before};
    }
}

static bool replay_batch(struct undo *undo, const struct undo_batch *batch, struct failure *failure)
{
    undo->inverses.length = 0;
    struct exchange *inverses = buffer_extend(&undo->inverses, batch->count * sizeof *inverses);
    if (!inverses)
        return failure_memory(failure);
    size_t chosen = 0;
    for (size_t i = batch->count; i-- > 0;) {
        if (batch->statuses[i].course == COURSE_GOES_BACK)
            invert(&inverses[chosen++], &batch->exchanges[i]);
    }
    if (chosen > 0 && !source_exchange(in_place_source(undo->job), inverses, chosen, failure))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        struct status *status = &batch->statuses[i];
        if (status->course != COURSE_GOES_BACK)
            continue;
        const struct exchange *inverse = &inverses[--chosen];
        status->is_blocked = inverse->outcome == SWAP_BLOCKED;
        status->is_written = !exchange_is_skipped(inverse);
        if (status->is_written)
            undo->counts->written += journal_count_documents(&batch->exchanges[i]);
    }
    const struct progress_hook *hook = &undo->job->on_progress;
    if (hook->call && undo->counts->written <= undo->waiting)
        hook->call(hook->context, undo->counts->written,
                   (double)undo->counts->written / (double)undo->waiting);
    return true;
}

/* Each replay ends in a reading. What that still finds mended is tried again, while that helps. */
static bool replay(struct undo *undo, struct failure *failure)
{
    undo->has_checked_ties = true;
    for (int i = 0; i < MAX_REPLAYS && undo->waiting > 0; i++) {
        uint64_t written = undo->counts->written;
        if (!walk_back(undo, replay_batch, failure) || !survey(undo, failure))
            return false;
        if (undo->counts->written == written)
            break;
    }
    return true;
}

/* ---- The result */

/* Names each document that does not go back by the _id that the mend left it with. */
static bool remark_on(const struct undo *undo, const struct exchange *exchange,
                      struct status status, struct failure *failure)
{
    enum remark_kind kind = status.is_blocked ? REMARK_BLOCKED : REMARK_CHANGED;
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[i];
        struct span document =
            status.has_moved && swap->after.length > 0 ? swap->after : swap->before;
        if (journal_swap_counts(swap) &&
            !remarks_add(undo->remarks, (struct remark){kind, swap->name, journal_id_of(document)},
                         failure))
            return false;
    }
    return true;
}

/* A document that was put back, and that the application has changed since, counts as restored. */
static bool report_batch(struct undo *undo, const struct undo_batch *batch, struct failure *failure)
{
    bool is_refused = undo->remarks->counts[REMARK_BREAKS] > 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct status status = batch->statuses[i];
        bool is_mended = status.course == COURSE_GOES_BACK;
        if (is_mended ? is_refused : status.is_moot && !status.is_written)
            continue;
        if (!is_mended && (status.course == COURSE_IS_BACK || status.is_written))
            undo->counts->restored += journal_count_documents(&batch->exchanges[i]);
        else if (!remark_on(undo, &batch->exchanges[i], status, failure))
            return false;
    }
    return true;
}

static bool drop_new_collections(const struct undo *undo, struct failure *failure)
{
    struct collection_name name;
    struct span rest = buffer_span(&undo->journal->new_collections);
    while (journal_take_name(&rest, &name)) {
        if (!source_drop_if_empty(in_place_source(undo->job), name, failure))
            return false;
    }
    return true;
}

static bool start(struct undo *undo, struct failure *failure)
{
    undo->wanted = calloc(catalog_count(undo->job->catalog) + 1, sizeof *undo->wanted);
    undo->layers = (struct table **)calloc(undo->journal->round_count, sizeof(struct table *));
    if (!undo->wanted || !undo->layers)
        return failure_memory(failure);
    size_t share = undo->job->workspace.memory / 8;
    undo->origins = table_new(share);
    undo->old_holders = undo->origins ? table_new(share / 2) : NULL;
    return undo->old_holders &&
           ties_start(&undo->ties, undo->journal->plan.to, share / 2 * 5, failure) &&
           walk_back(undo, index_batch, failure) && table_finish(undo->origins, failure);
}

static bool run(struct undo *undo, struct failure *failure)
{
    if (!start(undo, failure) || !survey(undo, failure))
        return false;
    if (undo->waiting > 0 && !find_breaks(undo, failure))
        return false;
    /* A journal of which nothing is recognised may be that of another copy of the data. */
    bool may_write = undo->remarks->counts[REMARK_BREAKS] == 0 && undo->recognised > 0;
    if (may_write && !(journal_enter(undo->journal, JOURNAL_UNDOING, failure) &&
                       replay(undo, failure) && drop_new_collections(undo, failure)))
        return false;
    return walk_back(undo, report_batch, failure);
}

bool undo_run(const struct job *job, struct journal *journal, struct undo_counts *counts,
              struct remarks *remarks, struct failure *failure)
{
    *counts = (struct undo_counts){0};
    struct undo undo = {job, journal, counts, remarks,
                        .readers = worker_states(job, sizeof(struct undo_reader))};
    if (!undo.readers)
        return false;
    bool is_done = run(&undo, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        outline_free(&undo.readers[i].outline);
        buffer_free(&undo.readers[i].key);
        buffer_free(&undo.readers[i].block);
    }
    free(undo.readers);
    free(undo.wanted);
    free_layers(&undo);
    free((void *)undo.layers);
    table_free(undo.origins);
    table_free(undo.old_holders);
    ties_free(&undo.ties);
    buffer_free(&undo.statuses);
    buffer_free(&undo.inverses);
    return is_done;
}
