/* An undo goes by what the source holds, not by the journal's marks. It takes the hash of every
 * document, judges each exchange by those, makes sure that no reference would break, and only then
 * writes. The writes are guarded byte for byte, as ever. */
#include "jobs/mend/journal_codec.h"
#include "jobs/mend/ties.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct reader {
    PASS_STATE struct outline outline;
    struct buffer key;
    struct buffer block;
};

struct undo {
    const struct job *job;
    struct journal *journal;
    struct undo_counts *counts;
    struct remarks *remarks;
    struct reader *readers;
    struct table *hashes;
    struct table *old_holders;
    struct ties ties;
    struct buffer goes_back; /* a bit for each exchange */
    uint64_t exchange_count;
    uint64_t waiting; /* documents that are to go back */
};

/* What lies under the _id of a document. */
enum finding { FOUND_NOTHING, FOUND_IT, FOUND_ANOTHER };

/* ---- What is there */

static bool hash_batch(void *context, const struct task *task, struct failure *failure)
{
    const struct undo *undo = context;
    struct reader *reader = &undo->readers[task->worker];
    struct collection_name name = in_place_name(undo->job->catalog, task->collection);
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &reader->outline, failure)) == STEP_OK) {
        XXH128_hash_t hash = XXH3_128bits(document.bson.data, document.bson.length);
        reader->key.length = 0;
        ties_append_document(&reader->key, name, reader->outline.id);
        if (!buffer_check(&reader->key, failure) ||
            !table_add(undo->hashes, buffer_span(&reader->key),
                       (struct span){(const char *)&hash, sizeof hash}, failure))
            return false;
    }
    return step == STEP_END;
}

static bool want_collections(struct undo *undo, bool *wanted, struct failure *failure)
{
    const struct catalog *catalog = undo->job->catalog;
    const struct source *source = in_place_source(undo->job);
    for (size_t number = 0; number < journal_batch_count(undo->journal); number++) {
        struct exchange *exchanges;
        size_t count;
        if (!journal_read_batch(undo->journal, number, &exchanges, &count, failure))
            return false;
        for (const struct exchange *each = exchanges; each < exchanges + count; each++) {
            for (size_t i = 0; i < each->swap_count; i++) {
                struct collection_name name = each->swaps[i].name;
                struct span database = span_of(*name.database ? name.database : source->database);
                size_t found = catalog_find(catalog, names_find(&catalog->databases, 0, database),
                                            span_of(name.name));
                if (found != NO_NAME)
                    wanted[found] = true;
            }
        }
    }
    return true;
}

static bool take_hashes(struct undo *undo, struct failure *failure)
{
    bool *wanted = calloc(catalog_count(undo->job->catalog) + 1, sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    struct pass pass = {.wanted = wanted, .work = hash_batch, .context = undo};
    bool is_done = want_collections(undo, wanted, failure) && pass_run(undo->job, &pass, failure);
    free(wanted);
    return is_done && table_finish(undo->hashes, failure);
}

static bool look_for(const struct undo *undo, struct collection_name name, struct span document,
                     enum finding *finding, struct failure *failure)
{
    struct reader *reader = undo->readers;
    *finding = FOUND_NOTHING;
    if (document.length == 0)
        return true;
    reader->key.length = 0;
    ties_append_document(&reader->key, name, journal_id_of(document));
    if (!buffer_check(&reader->key, failure))
        return false;
    struct span found;
    enum step step =
        table_find(undo->hashes, buffer_span(&reader->key), &reader->block, &found, failure);
    if (step != STEP_OK)
        return step == STEP_END;
    XXH128_hash_t hash = XXH3_128bits(document.data, document.length);
    *finding = memcmp(found.data, &hash, sizeof hash) == 0 ? FOUND_IT : FOUND_ANOTHER;
    return true;
}

/* ---- What can go back */

struct verdict {
    enum course course;
    bool has_lost_id;        /* an _id from before the mend is not there */
    const struct swap *heir; /* the swap that leaves a document, if one with its _id is there */
};

static bool judge(const struct undo *undo, const struct exchange *exchange, struct verdict *verdict,
                  struct failure *failure)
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
        is_as_before &= swap->before.length == 0 || before == FOUND_IT;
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

/* Names each document that does not go back by the _id that the mend left it with. */
static bool remark_on(const struct undo *undo, const struct exchange *exchange,
                      enum remark_kind kind, bool has_moved, struct failure *failure)
{
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[i];
        struct span document = has_moved && swap->after.length > 0 ? swap->after : swap->before;
        if (journal_swap_counts(swap) &&
            !remarks_add(undo->remarks, (struct remark){kind, swap->name, journal_id_of(document)},
                         failure))
            return false;
    }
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

static bool survey_exchange(struct undo *undo, const struct exchange *exchange,
                            struct failure *failure)
{
    struct verdict verdict;
    uint64_t number = undo->exchange_count++;
    if (number % 8 == 0)
        buffer_add_byte(&undo->goes_back, 0);
    if (!buffer_check(&undo->goes_back, failure) || !judge(undo, exchange, &verdict, failure))
        return false;
    if (verdict.course == COURSE_STAYS) {
        if (verdict.has_lost_id && verdict.heir &&
            !ties_add_id(&undo->ties, journal_id_of(verdict.heir->after), COURSE_STAYS, failure))
            return false;
        return remark_on(undo, exchange, REMARK_CHANGED, verdict.heir != NULL, failure);
    }
    if (verdict.course == COURSE_GOES_BACK) {
        BUFFER_ITEMS(undo->goes_back, uint8_t)[number / 8] |= (uint8_t)(1U << number % 8);
        undo->waiting += journal_count_documents(exchange);
    } else {
        undo->counts->restored += journal_count_documents(exchange);
    }
    return note_course(undo, exchange, verdict.course, failure);
}

static bool survey(struct undo *undo, struct failure *failure)
{
    for (size_t number = 0; number < journal_batch_count(undo->journal); number++) {
        struct exchange *exchanges;
        size_t count;
        if (!journal_read_batch(undo->journal, number, &exchanges, &count, failure))
            return false;
        for (size_t i = 0; i < count; i++) {
            if (!survey_exchange(undo, &exchanges[i], failure))
                return false;
        }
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

static bool count_outcome(const struct undo *undo, const struct exchange *inverse,
                          struct failure *failure)
{
    struct exchange exchange;
    invert(&exchange, inverse);
    if (inverse->outcome != SWAP_DONE && inverse->outcome != SWAP_WAS_DONE)
        return remark_on(undo, &exchange,
                         inverse->outcome == SWAP_BLOCKED ? REMARK_BLOCKED : REMARK_CHANGED, true,
                         failure);
    undo->counts->restored += journal_count_documents(&exchange);
    undo->counts->written += journal_count_documents(&exchange);
    return true;
}

static bool undo_batch(struct undo *undo, size_t number, struct buffer *room,
                       struct failure *failure)
{
    struct exchange *exchanges;
    size_t count;
    if (!journal_read_batch(undo->journal, number, &exchanges, &count, failure))
        return false;
    room->length = 0;
    struct exchange *inverses = buffer_extend(room, count * sizeof *inverses);
    if (!inverses)
        return failure_memory(failure);
    size_t chosen = 0;
    while (count-- > 0) {
        uint64_t bit = --undo->exchange_count;
        if (BUFFER_ITEMS(undo->goes_back, uint8_t)[bit / 8] >> bit % 8 & 1)
            invert(&inverses[chosen++], &exchanges[count]);
    }
    if (chosen > 0 && !source_exchange(in_place_source(undo->job), inverses, chosen, failure))
        return false;
    for (size_t i = 0; i < chosen; i++) {
        if (!count_outcome(undo, &inverses[i], failure))
            return false;
    }
    return true;
}

static bool replay(struct undo *undo, struct failure *failure)
{
    const struct progress_hook *hook = &undo->job->on_progress;
    struct buffer room = {0};
    bool is_fine = true;
    for (size_t number = journal_batch_count(undo->journal); is_fine && number-- > 0;) {
        is_fine = undo_batch(undo, number, &room, failure);
        if (hook->call && undo->waiting > 0)
            hook->call(hook->context, undo->counts->written,
                       (double)undo->counts->written / (double)undo->waiting);
    }
    buffer_free(&room);
    return is_fine;
}

static bool drop_new_collections(const struct undo *undo, struct failure *failure)
{
    struct collection_name name;
    for (struct span rest = undo->journal->plan.new_collections; journal_take_name(&rest, &name);) {
        if (!source_drop_if_empty(in_place_source(undo->job), name, failure))
            return false;
    }
    return true;
}

static bool run(struct undo *undo, struct failure *failure)
{
    size_t share = undo->job->workspace.memory / 8;
    undo->hashes = table_new(3 * share, failure);
    undo->old_holders = undo->hashes ? table_new(share, failure) : NULL;
    if (!undo->old_holders || !ties_start(&undo->ties, undo->journal->plan.to, 3 * share, failure))
        return false;
    if (!take_hashes(undo, failure) || !survey(undo, failure))
        return false;
    if (undo->waiting > 0 && !find_breaks(undo, failure))
        return false;
    bool is_a_stranger = undo->waiting + undo->counts->restored == 0;
    if (undo->remarks->counts[REMARK_BREAKS] > 0 || is_a_stranger)
        return true;
    return journal_enter(undo->journal, JOURNAL_UNDOING, failure) && replay(undo, failure) &&
           drop_new_collections(undo, failure);
}

bool undo_run(const struct job *job, struct journal *journal, struct undo_counts *counts,
              struct remarks *remarks, struct failure *failure)
{
    *counts = (struct undo_counts){0};
    struct undo undo = {job, journal, counts, remarks,
                        .readers = pass_states(job, sizeof(struct reader), failure)};
    if (!undo.readers)
        return false;
    bool is_done = run(&undo, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        outline_free(&undo.readers[i].outline);
        buffer_free(&undo.readers[i].key);
        buffer_free(&undo.readers[i].block);
    }
    free(undo.readers);
    table_free(undo.hashes);
    table_free(undo.old_holders);
    ties_free(&undo.ties);
    buffer_free(&undo.goes_back);
    return is_done;
}
