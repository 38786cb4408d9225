/* A first scan groups a digest of every document by key. A key whose documents are needed is marked
 * in a Bloom filter. Every document that passes the filter is a candidate, which a second scan
 * fetches and which is not counted here. So a key that passes by chance changes no result. */
#include "commands/diff/candidates.h"

#include "base/hash.h"
#include "exec/bloom.h"
#include "exec/examples.h"
#include "exec/grouping.h"

#define MARKS_SHARE 16 /* of the memory */

/* What a worker has counted in one row. */
struct candidate_counts {
    uint64_t counts[DIFF_STATUSES];
    struct examples lone_keys[DIFF_SIDES]; /* as ranks: the first that only this side has */
};

struct candidate_search {
    struct comparison *comparison;
    const struct catalog *catalog;
    struct shard_keys *shard_keys;
    struct diff_queue *candidates;
    struct grouping *digests; /* a value is a digest, and then the side */
    struct grouping *piped;   /* the documents of pipes: a value is the side, and then one */
    _Atomic int64_t *surplus; /* for each row: how many more documents A has than B */
    struct candidate_counts **workers; /* for each worker, and then each row */
    bool counts_lone_keys; /* of the documents that one side lacks, only the first are needed */
    _Atomic uint64_t documents;
    struct bloom marks;
    atomic_bool *has_marks; /* for each row */
};

static bool is_pipe(const struct candidate_search *search, size_t side)
{
    return catalog_source(search->catalog, side)->is_pipe;
}

static size_t row_count(const struct candidate_search *search)
{
    return search->comparison->diff->rows.count;
}

/* A side as one byte of a record. */
static struct span letter_of(size_t side)
{
    return side == DIFF_A ? SPAN("A") : SPAN("B");
}

static size_t side_in(struct span letter)
{
    return *letter.data == 'A' ? DIFF_A : DIFF_B;
}

static struct join_record record_of(const struct candidate_search *search, struct span key)
{
    uint64_t hash = hash_bytes(key, search->comparison->secret.low);
    return (struct join_record){{{(uint32_t)hash, 0, (uint32_t)(hash >> 32)}}, 0};
}

static void mark(struct candidate_search *search, struct span key)
{
    struct join_record record = record_of(search, key);
    bloom_add(&search->marks, &record, 1);
    if (!search->has_marks[diff_row_in(key)])
        search->has_marks[diff_row_in(key)] = true;
}

static bool is_marked(const struct candidate_search *search, struct span key)
{
    struct join_record record = record_of(search, key);
    return search->has_marks[diff_row_in(key)] && bloom_may_have(&search->marks, &record.key);
}

static void free_encoder(void *context, void *state)
{
    (void)context;
    diff_encoder_free(state);
}

/* ---- The first scan */

static bool digest_document(void *context, struct task *task, struct failure *failure)
{
    const struct candidate_search *search = context;
    const struct comparison *comparison = search->comparison;
    struct diff_encoder *encoder = task->state;
    struct span document = task->document.bson;
    size_t side = diff_side_of(search->catalog, task->collection);
    size_t row = comparison->diff->entry_rows[task->collection];
    if (shard_keys_need(search->shard_keys, task->collection))
        shard_keys_add_layout(search->shard_keys, side, document);
    if (row == DIFF_NO_ROW)
        return true;

    struct span key = diff_encode_key(comparison, encoder, row, task->outline.id);
    struct span value = diff_encode_value(comparison, encoder, document, letter_of(side));
    if (!grouping_add(search->digests, task->worker, key, value, failure))
        return false;
    if (!is_pipe(search, side))
        return true;
    encoder->value.length = 0;
    buffer_add_span(&encoder->value, letter_of(side));
    buffer_add_span(&encoder->value, document);
    return grouping_add(search->piped, task->worker, key, buffer_span(&encoder->value), failure);
}

static bool count_batch(void *context, struct task *task, struct failure *failure)
{
    (void)failure;
    struct candidate_search *search = context;
    size_t row = search->comparison->diff->entry_rows[task->collection];
    int64_t count = (int64_t)batch_count(task->batch);
    search->documents += (uint64_t)count;
    if (row != DIFF_NO_ROW)
        search->surplus[row] +=
            diff_side_of(search->catalog, task->collection) == DIFF_A ? count : -count;
    return true;
}

static bool digest_all(struct candidate_search *search, struct failure *failure)
{
    struct comparison *comparison = search->comparison;
    bool *wanted = xcalloc(catalog_count(search->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(search->catalog); i++)
        wanted[i] = comparison->diff->entry_rows[i] != DIFF_NO_ROW ||
                    shard_keys_need(search->shard_keys, i);
    struct scan_spec spec = {
        .wanted = wanted,
        .on_document = digest_document,
        .on_batch = count_batch,
        .state_size = sizeof(struct diff_encoder),
        .finish = free_encoder,
        .context = search,
    };
    bool is_read = scan_documents(comparison->job, &spec, failure);
    free(wanted);

    /* A live side may have gained or lost a document since, so each must be looked up again. */
    if (!is_read || diff_may_be_changing(search->catalog))
        return is_read;
    for (size_t row = 0; row < row_count(search); row++)
        comparison->may_have_cure &= search->surplus[row] == 0;
    search->counts_lone_keys =
        !comparison->may_have_cure && comparison->options->least_shown != DIFF_EVERY_DOCUMENT;
    return is_read;
}

/* ---- The groups */

/* Counts the group's documents, or else marks its key. */
static bool judge_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    struct candidate_search *search = context;
    struct digest sums[DIFF_SIDES] = {{0}};
    uint64_t counts[DIFF_SIDES] = {0};
    struct span value;
    enum step step;
    while ((step = group_next(group, &value, failure)) == STEP_OK) {
        struct digest digest = diff_take_digest(&value);
        digest_add(&sums[side_in(value)], digest);
        counts[side_in(value)]++;
    }
    struct candidate_counts *own = &search->workers[worker][diff_row_in(group->key)];
    size_t side = counts[DIFF_A] > 0 ? DIFF_A : DIFF_B;
    size_t shown = search->comparison->options->least_shown;
    if (counts[DIFF_A] == counts[DIFF_B] && digest_equal(sums[DIFF_A], sums[DIFF_B])) {
        own->counts[DIFF_SAME] += counts[side];
    } else if (search->counts_lone_keys && counts[!side] == 0) {
        own->counts[DIFF_ONLY_IN_A + side] += counts[side];
        if (shown > 0 && examples_wants(&own->lone_keys[side], shown, group->key))
            examples_add(&own->lone_keys[side], shown, group->key, SPAN(""));
    } else {
        mark(search, group->key);
    }
    return step == STEP_END;
}

static bool recount_group(void *context, size_t worker, struct group *group,
                          struct failure *failure)
{
    const struct candidate_search *search = context;
    return !search->has_marks[diff_row_in(group->key)] || is_marked(search, group->key) ||
           judge_group(context, worker, group, failure);
}

/* Marks the lone keys that are to be shown, and then forgets the counts of each row with marks. */
static bool prepare_recount(struct candidate_search *search)
{
    size_t threads = search->comparison->job->workspace.threads;
    bool has_marks = false;
    for (size_t row = 0; row < row_count(search); row++) {
        for (size_t i = 0; i < threads * DIFF_SIDES; i++) {
            const struct examples *keys =
                &search->workers[i / DIFF_SIDES][row].lone_keys[i % DIFF_SIDES];
            for (size_t k = 0; k < examples_count(keys); k++)
                mark(search, examples_rank(keys, k));
        }
        for (size_t i = 0; i < threads && search->has_marks[row]; i++)
            memset(search->workers[i][row].counts, 0, sizeof search->workers[i][row].counts);
        has_marks |= search->has_marks[row];
    }
    if (has_marks)
        bloom_shrink(&search->marks);
    return has_marks;
}

static void merge_counts(struct diff *diff, struct candidate_counts *rows)
{
    for (size_t row = 0; row < diff->rows.count; row++) {
        for (size_t status = 0; status < DIFF_STATUSES; status++)
            diff->rows.items[row].counts[status] += rows[row].counts[status];
        for (size_t side = 0; side < DIFF_SIDES; side++)
            examples_free(&rows[row].lone_keys[side]);
    }
    free(rows);
}

static bool judge_all(struct candidate_search *search, struct failure *failure)
{
    size_t threads = search->comparison->job->workspace.threads;
    search->workers = xcalloc(threads, sizeof(struct candidate_counts *));
    /* The spare rows keep two workers' counts off one cache line. */
    for (size_t i = 0; i < threads; i++)
        search->workers[i] = xcalloc(row_count(search) + 2, sizeof(struct candidate_counts));
    search->marks = bloom_new((size_t)search->documents,
                              search->comparison->job->workspace.memory / MARKS_SHARE);
    bool ok = grouping_visit(search->digests, judge_group, search, failure);
    if (ok && prepare_recount(search))
        ok = grouping_visit(search->digests, recount_group, search, failure);
    for (size_t i = 0; i < threads; i++)
        merge_counts(search->comparison->diff, search->workers[i]);
    free((void *)search->workers);
    return ok;
}

/* ---- The second scan */

static bool add_candidate(const struct candidate_search *search, struct diff_encoder *encoder,
                          size_t side, struct span key, struct span document,
                          struct failure *failure)
{
    struct span value = diff_encode_value(search->comparison, encoder, document, document);
    return sorter_add(search->candidates[side].sorter, key, value, failure);
}

static bool fetch_document(void *context, struct task *task, struct failure *failure)
{
    const struct candidate_search *search = context;
    size_t row = search->comparison->diff->entry_rows[task->collection];
    struct span key = diff_encode_key(search->comparison, task->state, row, task->outline.id);
    return !is_marked(search, key) ||
           (scan_outline(task, failure) &&
            add_candidate(search, task->state, diff_side_of(search->catalog, task->collection), key,
                          task->document.bson, failure));
}

static bool fetch_piped(void *context, size_t worker, struct group *group, struct failure *failure)
{
    (void)worker;
    const struct candidate_search *search = context;
    if (!is_marked(search, group->key))
        return true;
    struct diff_encoder encoder = {0};
    struct span value;
    enum step step;
    while ((step = group_next(group, &value, failure)) == STEP_OK) {
        if (!add_candidate(search, &encoder, side_in(value), group->key, span_after(value, 1),
                           failure))
            break;
    }
    diff_encoder_free(&encoder);
    return step == STEP_END;
}

static bool fetch_all(struct candidate_search *search, struct failure *failure)
{
    if (search->piped && !grouping_visit(search->piped, fetch_piped, search, failure))
        return false;
    bool *wanted = xcalloc(catalog_count(search->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        size_t row = search->comparison->diff->entry_rows[i];
        wanted[i] = row != DIFF_NO_ROW && search->has_marks[row] &&
                    !is_pipe(search, diff_side_of(search->catalog, i));
    }
    struct scan_spec spec = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .skims = true,
        .on_document = fetch_document,
        .state_size = sizeof(struct diff_encoder),
        .finish = free_encoder,
        .context = search,
    };
    bool is_read = scan_documents(search->comparison->job, &spec, failure);
    free(wanted);
    return is_read;
}

bool diff_find_candidates(struct comparison *comparison, struct shard_keys *keys,
                          struct diff_queue candidates[DIFF_SIDES], struct failure *failure)
{
    struct workspace workspace = comparison->job->workspace;
    struct candidate_search search = {
        .comparison = comparison,
        .catalog = comparison->job->catalog,
        .shard_keys = keys,
        .candidates = candidates,
        .surplus = xcalloc(comparison->diff->rows.count, sizeof *search.surplus),
        .has_marks = xcalloc(comparison->diff->rows.count, sizeof *search.has_marks),
    };
    workspace.memory -= workspace.memory / MARKS_SHARE;
    if (is_pipe(&search, DIFF_A) || is_pipe(&search, DIFF_B)) {
        workspace.memory /= 2;
        search.piped = grouping_new(workspace);
    }
    search.digests = grouping_new(workspace);
    bool ok = digest_all(&search, failure) && judge_all(&search, failure);
    grouping_free(search.digests);
    ok = ok && fetch_all(&search, failure);
    if (search.piped)
        grouping_free(search.piped);
    free((void *)search.surplus);
    bloom_free(&search.marks);
    free((void *)search.has_marks);
    return ok;
}
