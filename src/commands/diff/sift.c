/* Finds the _ids that differ from digests alone, and marks each in a bitmap of fixed size. Every
 * document whose bit is set is a suspect, and is fetched and counted anew, so that a bit which two
 * _ids share changes no result. */
#include "base/hash.h"
#include "commands/diff/run.h"
#include "exec/grouping.h"

#include <stdlib.h>

#define MOST_MARK_BYTES ((size_t)8 << 20)

struct sifter {
    WORKER_STATE struct diff_scratch scratch;
    struct outline outline;
    uint64_t *same; /* for each row */
};

struct sift {
    struct diff_run *run;
    struct sifter *sifters;
    bool *wanted;
    struct grouping *digests; /* a value is a digest, and then the side */
    struct grouping *kept;    /* the documents of pipes: a value is the side, and then one */
    atomic_uchar *marks;
    size_t mark_count;
    atomic_bool *has_marks; /* for each row */
};

static const struct source *source_of(const struct sift *sift, size_t side)
{
    return catalog_source(sift->run->job->catalog, side);
}

static size_t mark_of(const struct sift *sift, struct span key)
{
    return hash_bytes(key, sift->run->secret.low) % sift->mark_count;
}

static bool is_marked(const struct sift *sift, struct span key)
{
    size_t mark = mark_of(sift, key);
    return sift->has_marks[diff_row_in(key)] && (sift->marks[mark / 8] >> mark % 8 & 1);
}

/* ---- The first pass */

static bool keep(struct sift *sift, size_t worker, size_t side, struct span document,
                 struct failure *failure)
{
    struct diff_scratch *scratch = &sift->sifters[worker].scratch;
    scratch->value.length = 0;
    buffer_add_byte(&scratch->value, 'A' + (int)side);
    buffer_add_span(&scratch->value, document);
    return buffer_check(&scratch->value, failure) &&
           grouping_add(sift->kept, worker, buffer_span(&scratch->key),
                        buffer_span(&scratch->value), failure);
}

static bool digest_batch(void *context, struct task *task, struct failure *failure)
{
    struct sift *sift = context;
    const struct diff_run *run = sift->run;
    struct sifter *sifter = &sift->sifters[task->worker];
    struct diff_scratch *scratch = &sifter->scratch;
    size_t side = diff_side_of(run, task->collection);
    struct span tail = side == DIFF_A ? SPAN("A") : SPAN("B");
    bool is_pipe = source_of(sift, side)->is_pipe;
    bool has_layouts = diff_needs_layouts(run, task->collection);
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &sifter->outline, failure)) == STEP_OK) {
        if (has_layouts && !diff_keep_layout(sift->run, side, document.bson, failure))
            return false;
        if (run->rows[task->collection] == DIFF_NO_ROW)
            continue;
        if (!diff_set_key(run, scratch, run->rows[task->collection], sifter->outline.id, failure) ||
            !diff_set_value(run, scratch, document.bson, tail, failure))
            return false;
        if (!grouping_add(sift->digests, task->worker, buffer_span(&scratch->key),
                          buffer_span(&scratch->value), failure))
            return false;
        if (is_pipe && !keep(sift, task->worker, side, document.bson, failure))
            return false;
    }
    return step == STEP_END;
}

/* Counts the group as the same, or else marks it. */
static bool judge_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    struct sift *sift = context;
    struct digest sums[DIFF_SIDES] = {{0}};
    uint64_t counts[DIFF_SIDES] = {0};
    struct span value;
    enum step step;
    while ((step = group_next(group, &value, failure)) == STEP_OK) {
        struct digest digest = diff_take_digest(&value);
        size_t side = *value.data == 'B';
        digest_add(&sums[side], digest);
        counts[side]++;
    }
    size_t row = diff_row_in(group->key);
    if (counts[DIFF_A] == counts[DIFF_B] && digest_equal(sums[DIFF_A], sums[DIFF_B])) {
        sift->sifters[worker].same[row] += counts[DIFF_A];
    } else {
        size_t mark = mark_of(sift, group->key);
        sift->marks[mark / 8] |= (unsigned char)(1U << mark % 8);
        if (!sift->has_marks[row])
            sift->has_marks[row] = true;
    }
    return step == STEP_END;
}

/* In a row with marks, this counts the documents that are no suspects. */
static bool recount_group(void *context, size_t worker, struct group *group,
                          struct failure *failure)
{
    struct sift *sift = context;
    size_t row = diff_row_in(group->key);
    if (!sift->has_marks[row] || is_marked(sift, group->key))
        return true;
    struct span value;
    enum step step;
    while ((step = group_next(group, &value, failure)) == STEP_OK)
        sift->sifters[worker].same[row] += span_ends_with(value, "A");
    return step == STEP_END;
}

static bool count_same(struct sift *sift, struct failure *failure)
{
    const struct diff *diff = sift->run->diff;
    size_t threads = sift->run->job->workspace.threads;
    if (!grouping_visit(sift->digests, judge_group, sift, failure))
        return false;
    bool has_marks = false;
    for (size_t row = 0; row < diff_count(diff); row++) {
        has_marks |= sift->has_marks[row];
        for (size_t i = 0; i < threads && sift->has_marks[row]; i++)
            sift->sifters[i].same[row] = 0;
    }
    if (has_marks && !grouping_visit(sift->digests, recount_group, sift, failure))
        return false;
    for (size_t i = 0; i < threads; i++) {
        for (size_t row = 0; row < diff_count(diff); row++)
            diff_at(diff, row)->counts[DIFF_SAME] += sift->sifters[i].same[row];
    }
    return true;
}

/* ---- The second pass */

static bool add_suspect(struct sift *sift, size_t worker, size_t side, struct span key,
                        struct span document, struct failure *failure)
{
    struct diff_scratch *scratch = &sift->sifters[worker].scratch;
    return diff_set_value(sift->run, scratch, document, document, failure) &&
           sorter_add(sift->run->suspects[side].sorter, key, buffer_span(&scratch->value), failure);
}

static bool fetch_batch(void *context, struct task *task, struct failure *failure)
{
    struct sift *sift = context;
    const struct diff_run *run = sift->run;
    struct sifter *sifter = &sift->sifters[task->worker];
    size_t side = diff_side_of(run, task->collection);
    size_t row = run->rows[task->collection];
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &sifter->outline, failure)) == STEP_OK) {
        if (!diff_set_key(run, &sifter->scratch, row, sifter->outline.id, failure))
            return false;
        struct span key = buffer_span(&sifter->scratch.key);
        if (is_marked(sift, key) &&
            !add_suspect(sift, task->worker, side, key, document.bson, failure))
            return false;
    }
    return step == STEP_END;
}

static bool fetch_kept(void *context, size_t worker, struct group *group, struct failure *failure)
{
    struct sift *sift = context;
    if (!is_marked(sift, group->key))
        return true;
    struct span value;
    enum step step;
    while ((step = group_next(group, &value, failure)) == STEP_OK) {
        if (!add_suspect(sift, worker, *value.data == 'B', group->key, span_after(value, 1),
                         failure))
            return false;
    }
    return step == STEP_END;
}

static bool fetch_suspects(struct sift *sift, struct failure *failure)
{
    struct diff_run *run = sift->run;
    if (!diff_queues_new(run, run->suspects, failure))
        return false;
    if (sift->kept && !grouping_visit(sift->kept, fetch_kept, sift, failure))
        return false;
    for (size_t i = 0; i < catalog_count(run->job->catalog); i++)
        sift->wanted[i] = run->rows[i] != DIFF_NO_ROW && sift->has_marks[run->rows[i]] &&
                          !source_of(sift, diff_side_of(run, i))->is_pipe;
    struct scan_spec pass = {.wanted = sift->wanted,
                             .skips_unwanted_sources = true,
                             .on_batch = fetch_batch,
                             .context = sift};
    return scan_documents(run->job, &pass, failure);
}

/* ---- The whole */

static bool start(struct sift *sift, struct failure *failure)
{
    const struct job *job = sift->run->job;
    struct workspace workspace = job->workspace;
    size_t row_count = diff_count(sift->run->diff);
    size_t mark_bytes = workspace.memory / 16;
    if (mark_bytes > MOST_MARK_BYTES)
        mark_bytes = MOST_MARK_BYTES;
    sift->mark_count = 8 * mark_bytes;
    sift->marks = calloc(mark_bytes, sizeof *sift->marks);
    sift->has_marks = calloc(row_count + 1, sizeof *sift->has_marks);
    sift->wanted = calloc(catalog_count(job->catalog) + 1, sizeof *sift->wanted);
    sift->sifters = worker_states(job, sizeof *sift->sifters);
    if (!sift->marks || !sift->has_marks || !sift->wanted || !sift->sifters)
        return failure_memory(failure);
    for (size_t i = 0; i < workspace.threads; i++) {
        sift->sifters[i].same = calloc(row_count + WORKERS_APART, sizeof(uint64_t));
        if (!sift->sifters[i].same)
            return failure_memory(failure);
    }
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        sift->wanted[i] = sift->run->rows[i] != DIFF_NO_ROW || diff_needs_layouts(sift->run, i);

    workspace.memory -= mark_bytes;
    if (source_of(sift, DIFF_A)->is_pipe || source_of(sift, DIFF_B)->is_pipe) {
        workspace.memory /= 2;
        sift->kept = grouping_new(workspace);
        if (!sift->kept)
            return false;
    }
    sift->digests = grouping_new(workspace);
    return sift->digests != NULL;
}

static bool find_marks(struct sift *sift, struct failure *failure)
{
    struct scan_spec pass = {.wanted = sift->wanted, .on_batch = digest_batch, .context = sift};
    bool ok = scan_documents(sift->run->job, &pass, failure) && count_same(sift, failure);
    grouping_free(sift->digests);
    return ok;
}

bool diff_sift(struct diff_run *run, struct failure *failure)
{
    struct sift sift = {.run = run};
    bool ok = start(&sift, failure) && find_marks(&sift, failure) && fetch_suspects(&sift, failure);
    for (size_t i = 0; sift.sifters && i < run->job->workspace.threads; i++) {
        diff_scratch_free(&sift.sifters[i].scratch);
        outline_free(&sift.sifters[i].outline);
        free(sift.sifters[i].same);
    }
    if (sift.kept)
        grouping_free(sift.kept);
    free(sift.sifters);
    free(sift.wanted);
    free((void *)sift.has_marks);
    free((void *)sift.marks);
    return ok;
}
