#include "commands/collection/find.h"

#include "database/live.h"
#include "document/filter.h"
#include "document/id_rules.h"
#include "document/key.h"
#include "exec/top_n.h"

#include <stdlib.h>

/* ---- A store file or a server */

static bool give_batch(const struct find *find, struct batch *batch, struct outline *outline,
                       uint64_t *count, struct failure *failure)
{
    struct document document;
    enum step step;
    while ((step = batch_next(batch, &document, outline, failure)) == STEP_OK) {
        ++*count;
        if (!find->on_match(find->context, outline, failure))
            return false;
    }
    return step == STEP_END;
}

static bool give_answer(const struct find *find, uint64_t *count, struct failure *failure)
{
    const struct target *target = find->target;
    struct reader *reader = source_query(target->source, target->name, &find->query, failure);
    if (!reader)
        return false;
    struct batch batch = {0};
    struct outline outline = {0};
    enum step step = STEP_OK;
    while (step == STEP_OK) {
        step = reader_next(reader, &batch, failure);
        if (step != STEP_END && !give_batch(find, &batch, &outline, count, failure))
            step = STEP_FAILED;
    }
    outline_free(&outline);
    batch_free(&batch);
    reader_close(reader);
    return step == STEP_END;
}

static bool ask(const struct find *find, uint64_t *count, struct miss *miss,
                struct failure *failure)
{
    const struct target *target = find->target;
    bool ok = find->on_match
                  ? give_answer(find, count, failure)
                  : source_count(target->source, target->name, &find->query, count, failure);
    if (ok && *count == 0)
        miss_explain(miss, target, &find->query);
    return ok;
}

/* ---- Any other source */

/* All that one worker touches. */
struct sifter {
    WORKER_STATE struct filter filter;
    struct filter swapped; /* tried on the way, since a pipe cannot be read again for a hint */
    struct outline outline;
    struct buffer key;
    struct top_n top_n;
    uint64_t matches;
    bool swapped_matches;
};

struct search {
    const struct job *job;
    const struct find *find;
    struct span swapped;   /* the filter with the other type of _id, or no bytes */
    struct sorter *sorter; /* NULL if the matches are only counted */
    struct sifter *sifters;
    bool *wanted;
};

/* The _id's key, and then the document's position. With KEY_END after it, no key is the start of
 * another, so inverting the bytes reverses the order. */
static void build_sort_key(struct buffer *key, struct value id, bool descending,
                           const struct task *task)
{
    key->length = 0;
    key_append(key, id);
    buffer_add_byte(key, KEY_END);
    for (size_t i = 0; descending && i < key->length; i++)
        key->data[i] = (char)~key->data[i];
    struct scan_order order = scan_order(task);
    buffer_add(key, order.bytes, sizeof order.bytes);
}

static bool sift_document(const struct search *search, const struct task *task,
                          struct span document, struct failure *failure)
{
    struct sifter *sifter = &search->sifters[task->worker];
    if (!filter_matches(&sifter->filter, document)) {
        if (search->swapped.length > 0 && sifter->matches == 0 && !sifter->swapped_matches)
            sifter->swapped_matches = filter_matches(&sifter->swapped, document);
        return true;
    }
    sifter->matches++;
    if (!search->sorter)
        return true;
    build_sort_key(&sifter->key, sifter->outline.id, search->find->query.descending, task);
    if (!buffer_check(&sifter->key, failure))
        return false;
    return top_n_add(&sifter->top_n, buffer_span(&sifter->key), document, failure);
}

static bool sift_batch(void *context, struct task *task, struct failure *failure)
{
    const struct search *search = context;
    struct sifter *sifter = &search->sifters[task->worker];
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &sifter->outline, failure)) == STEP_OK) {
        if (!sift_document(search, task, document.bson, failure))
            return false;
    }
    if (step == STEP_FAILED)
        return false;
    return true;
}

static bool compile(struct filter *filter, struct span document, struct span bounds,
                    struct failure *failure)
{
    return filter_add(filter, document, failure) && filter_add(filter, bounds, failure);
}

static bool search_start(struct search *search, struct failure *failure)
{
    const struct query *query = &search->find->query;
    struct workspace workspace = search->job->workspace;
    search->sifters = worker_states(search->job, sizeof *search->sifters);
    search->wanted = calloc(catalog_count(search->job->catalog), sizeof *search->wanted);
    if (!search->sifters || !search->wanted)
        return failure_memory(failure);
    search->wanted[search->find->target->number] = true;

    size_t for_top_ns = query->limit > 0 ? workspace.memory / 2 : 0;
    if (search->find->on_match) {
        search->sorter = sorter_new(workspace.memory - for_top_ns);
        if (!search->sorter)
            return false;
    }
    for (size_t i = 0; i < workspace.threads; i++) {
        struct sifter *sifter = &search->sifters[i];
        sifter->top_n = (struct top_n){.sorter = search->sorter,
                                       .wanted = query->limit,
                                       .memory = for_top_ns / workspace.threads};
        if (!compile(&sifter->filter, query->filter, query->bounds, failure))
            return false;
        if (search->swapped.length > 0 &&
            !compile(&sifter->swapped, search->swapped, query->bounds, failure))
            return false;
    }
    return true;
}

static void search_free(struct search *search)
{
    for (size_t i = 0; search->sifters && i < search->job->workspace.threads; i++) {
        struct sifter *sifter = &search->sifters[i];
        filter_free(&sifter->filter);
        filter_free(&sifter->swapped);
        outline_free(&sifter->outline);
        buffer_free(&sifter->key);
        top_n_free(&sifter->top_n);
    }
    if (search->sorter)
        sorter_free(search->sorter);
    free(search->sifters);
    free(search->wanted);
}

/* The sorter's records lack the padding that an outline needs. */
static bool give_copy(const struct find *find, struct span document, struct buffer *copy,
                      struct outline *outline, struct failure *failure)
{
    static const char padding[OUTLINE_PADDING];
    copy->length = 0;
    buffer_add_span(copy, document);
    buffer_add(copy, padding, sizeof padding);
    if (!buffer_check(copy, failure))
        return false;
    if (!outline_draw(outline, (struct span){copy->data, document.length}, failure))
        return false;
    return find->on_match(find->context, outline, failure);
}

static bool give_sorted(const struct search *search, uint64_t count, struct failure *failure)
{
    struct buffer padded = {0};
    struct outline outline = {0};
    bool ok = true;
    for (uint64_t i = 0; ok && i < count; i++) {
        struct span key;
        struct span document;
        enum step step = sorter_next(search->sorter, &key, &document, failure);
        if (step == STEP_END)
            failure_set(failure, FAILURE_SYSTEM, "a temporary file has lost some documents");
        ok = step == STEP_OK && give_copy(search->find, document, &padded, &outline, failure);
    }
    outline_free(&outline);
    buffer_free(&padded);
    return ok;
}

static bool search_run(struct search *search, uint64_t *count, struct miss *miss,
                       struct failure *failure)
{
    if (!search_start(search, failure))
        return false;
    struct scan_spec pass = {.wanted = search->wanted, .on_batch = sift_batch, .context = search};
    if (!scan_documents(search->job, &pass, failure))
        return false;

    bool swapped_matches = false;
    for (size_t i = 0; i < search->job->workspace.threads; i++) {
        struct sifter *sifter = &search->sifters[i];
        if (!top_n_flush(&sifter->top_n, failure))
            return false;
        *count += sifter->matches;
        swapped_matches |= sifter->swapped_matches;
    }
    uint64_t limit = search->find->query.limit;
    if (limit > 0 && *count > limit)
        *count = limit;
    if (*count == 0 && swapped_matches)
        miss->kind = MISS_WRONG_ID_TYPE;
    return !search->sorter || give_sorted(search, *count, failure);
}

bool find_run(const struct job *job, const struct find *find, uint64_t *count, struct miss *miss,
              struct failure *failure)
{
    *count = 0;
    if (source_is_live(find->target->source))
        return ask(find, count, miss, failure);

    struct search search = {.job = job, .find = find};
    if (id_rules_swap_filter(&miss->filter, find->query.filter))
        search.swapped = buffer_span(&miss->filter);
    bool ok = search_run(&search, count, miss, failure);
    search_free(&search);
    return ok;
}
