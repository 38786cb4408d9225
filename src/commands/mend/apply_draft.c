/* Each document is in one exchange, and so are all the twins of one _id. No two swaps touch the
 * same _id, so any of them can be replayed at any time, and a twin is never removed unless the one
 * that is kept is there as it was read. */
#include "commands/mend/journal_codec.h"
#include "commands/mend/mender.h"
#include "commands/mend/ties.h"
#include "database/live.h"
#include "exec/record_codec.h"

/* Twins go first, since one that loses may be in another document's way in a unique index. */
enum rank { RANK_TWINS, RANK_SINGLE };

struct twin {
    enum mend_fate fate;
    struct span before;
    struct span after;
};

struct drafter {
    WORKER_STATE struct outline outline;
    struct mender mender;
    struct buffer key;
    struct buffer value;
};

struct draft {
    const struct job *job;
    const struct mend_plan *plan;
    struct journal *journal;
    const struct journal_plan *head; /* NULL for a later round */
    struct drafter *drafters;
    struct sorter *twins; /* all documents of the collections that have some, by their new _id */
    struct sorter *exchanges;
    struct sorter *old_holders;
    struct ties ties;

    struct buffer group_key;
    struct buffer group;
    struct buffer aside_name;
};

static bool has_twins(const struct mend_collection *collection)
{
    return collection->merged + collection->set_aside > 0;
}

/* Its `name` is NULL if memory ran out. */
static struct collection_name name_aside(struct draft *draft, size_t collection)
{
    struct collection_name name = in_place_name(draft->job->catalog, collection);
    draft->aside_name.length = 0;
    buffer_add_string(&draft->aside_name, name.name);
    buffer_add(&draft->aside_name, MEND_SET_ASIDE, sizeof MEND_SET_ASIDE);
    name.name = draft->aside_name.failed ? NULL : draft->aside_name.data;
    return name;
}

/* `place` is the collection's number and the key of the new _id. */
static bool add_exchange(struct draft *draft, struct buffer *scratch, struct span place,
                         const struct exchange *exchange, struct failure *failure)
{
    scratch->length = 0;
    buffer_add_byte(scratch, exchange->swap_count > 1 ? RANK_TWINS : RANK_SINGLE);
    buffer_add_span(scratch, place);
    size_t key_length = scratch->length;
    journal_append_exchange(scratch, exchange);
    return buffer_check(scratch, failure) &&
           sorter_add(draft->exchanges, (struct span){scratch->data, key_length},
                      buffer_since(scratch, key_length), failure);
}

/* ---- Reading the documents */

static bool draft_document(struct draft *draft, const struct task *task,
                           const struct document *document, struct failure *failure)
{
    struct drafter *drafter = &draft->drafters[task->worker];
    struct mender *mender = &drafter->mender;
    const struct mend_plan *plan = draft->plan;
    if (!mender_apply(mender, plan, task->collection, document, &drafter->outline, failure))
        return false;
    enum mend_fate fate = mender->fate;
    bool may_be_twin = has_twins(mend_collection_of(plan, task->collection));
    if (!drafter->outline.id.type || (fate == FATE_SAME && !may_be_twin))
        return true;
    if (fate >= FATE_MERGED &&
        !mender_apply_as_kept(mender, plan, task->collection, &drafter->outline, failure))
        return false;

    drafter->key.length = 0;
    record_add_number(&drafter->key, task->collection, RECORD_COLLECTION_SIZE);
    key_append(&drafter->key, journal_id_of(mender->result));
    if (!buffer_check(&drafter->key, failure))
        return false;
    if (!may_be_twin) {
        struct exchange exchange = {
            {{in_place_name(plan->catalog, task->collection), document->bson, mender->result}},
            .swap_count = 1};
        return add_exchange(draft, &drafter->value, buffer_span(&drafter->key), &exchange, failure);
    }
    drafter->value.length = 0;
    buffer_add_byte(&drafter->value, (int)fate);
    buffer_add_span(&drafter->value, document->bson);
    if (fate != FATE_SAME)
        buffer_add_span(&drafter->value, mender->result);
    return buffer_check(&drafter->value, failure) &&
           sorter_add(draft->twins, buffer_span(&drafter->key), buffer_span(&drafter->value),
                      failure);
}

static bool draft_batch(void *context, struct task *task, struct failure *failure)
{
    struct draft *draft = context;
    struct outline *outline = &draft->drafters[task->worker].outline;
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, outline, failure)) == STEP_OK) {
        if (!draft_document(draft, task, &document, failure))
            return false;
    }
    return step == STEP_END;
}

static bool read_documents(struct draft *draft, struct failure *failure)
{
    size_t count = catalog_count(draft->job->catalog);
    bool *wanted = calloc(count, sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    for (size_t i = 0; i < count; i++) {
        const struct mend_collection *collection = &draft->plan->collections[i];
        wanted[i] = collection->changed > 0 || has_twins(collection);
    }
    struct scan_spec pass = {.wanted = wanted, .on_batch = draft_batch, .context = draft};
    bool is_done = scan_documents(draft->job, &pass, failure);
    free(wanted);
    return is_done;
}

/* ---- Twins */

static struct twin take_twin(struct span *rest)
{
    struct twin twin = {.fate = (enum mend_fate)record_take_number(rest, 1)};
    twin.before = document_take(rest);
    twin.after = twin.fate == FATE_SAME ? twin.before : document_take(rest);
    return twin;
}

static bool differ_only_in_form(struct buffer *scratch, struct span a, struct span b)
{
    scratch->length = 0;
    id_form_append_plain(scratch, document_value(a));
    size_t length = scratch->length;
    id_form_append_plain(scratch, document_value(b));
    return !scratch->failed &&
           span_equal((struct span){scratch->data, length}, buffer_since(scratch, length));
}

/* Either may have been written to since the plan found them alike. */
static bool can_merge(struct buffer *scratch, const struct twin *loser, const struct twin *kept)
{
    return loser->fate == FATE_MERGED &&
           (differ_only_in_form(scratch, loser->after, kept->after) ||
            differ_only_in_form(scratch, loser->before, kept->before));
}

/* The kept twin's new bytes replace whichever twin has their _id, and the others are deleted. */
static bool join_twins(struct draft *draft, size_t collection, const struct twin *twins,
                       size_t count, struct failure *failure)
{
    const struct twin *kept = twins; /* fates sort */
    const struct twin *replaced = kept;
    for (size_t i = 0; i < count; i++) {
        if (value_identical(journal_id_of(twins[i].before), journal_id_of(kept->after)))
            replaced = &twins[i];
    }
    struct collection_name name = in_place_name(draft->job->catalog, collection);
    struct collection_name aside = name_aside(draft, collection);
    if (!aside.name)
        return failure_memory(failure);

    struct buffer *scratch = &draft->drafters->value;
    struct exchange exchange = {0};
    for (const struct twin *twin = twins; twin < twins + count; twin++) {
        if (twin != replaced)
            exchange.swaps[exchange.swap_count++] = (struct swap){name, twin->before, SPAN("")};
        if (twin != kept && !can_merge(scratch, twin, kept))
            exchange.swaps[exchange.swap_count++] = (struct swap){aside, SPAN(""), twin->before};
    }
    exchange.swaps[exchange.swap_count++] = (struct swap){name, replaced->before, kept->after};
    return add_exchange(draft, scratch, buffer_span(&draft->group_key), &exchange, failure);
}

static bool end_group(struct draft *draft, struct failure *failure)
{
    struct span key = buffer_span(&draft->group_key);
    size_t collection = record_take_number(&key, RECORD_COLLECTION_SIZE);
    struct twin twins[MEND_MAX_TWINS_IN_PLACE];
    size_t count = 0;
    size_t kept_count = 0;
    for (struct span rest = buffer_span(&draft->group); rest.length > 0; count++) {
        if (count == MEND_MAX_TWINS_IN_PLACE)
            return failure_limit(failure,
                                 "more documents of %s would get one _id than the limit of %d for "
                                 "a mend in place",
                                 in_place_name(draft->job->catalog, collection).name,
                                 MEND_MAX_TWINS_IN_PLACE);
        twins[count] = take_twin(&rest);
        kept_count += twins[count].fate < FATE_MERGED;
    }
    draft->group.length = 0;
    /* Unless just one is kept, a writer has come between. The last scan finds what that leaves. */
    if (kept_count != 1 || (count == 1 && twins->fate == FATE_SAME))
        return true;
    return join_twins(draft, collection, twins, count, failure);
}

static bool group_twins(struct draft *draft, struct failure *failure)
{
    struct span key;
    struct span value;
    enum step step;
    while ((step = sorter_next(draft->twins, &key, &value, failure)) == STEP_OK) {
        if (draft->group.length > 0 && !span_equal(key, buffer_span(&draft->group_key)) &&
            !end_group(draft, failure))
            return false;
        draft->group_key.length = 0;
        buffer_add_span(&draft->group_key, key);
        buffer_add_span(&draft->group, value);
        if (!buffer_check(&draft->group_key, failure) || !buffer_check(&draft->group, failure))
            return false;
    }
    return step == STEP_END && (draft->group.length == 0 || end_group(draft, failure));
}

/* ---- Writing the journal */

static void describe_references(const struct mend_plan *plan, struct journal_plan *head,
                                struct buffer *declarations)
{
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        if (!place->row || place->row->kind != REF_REFERENCE)
            continue;
        head->matched_before += place->row->counts[REF_MATCHED];
        head->matched_after += place->counts.matched_after;
        if (place->row->basis == BASIS_VALUES) {
            struct rule rule = ref_row_rule(place->row);
            rule_append(declarations, plan->catalog, &rule);
            buffer_add_byte(declarations, '\0');
        }
    }
    head->references = buffer_span(declarations);
}

static bool begin_journal(const struct draft *draft, struct span new_collections,
                          struct failure *failure)
{
    struct journal_plan head = *draft->head;
    struct buffer declarations = {0};
    describe_references(draft->plan, &head, &declarations);
    head.new_collections = new_collections;
    head.mismatches = apply_count_mismatches(draft->plan);
    bool is_begun =
        buffer_check(&declarations, failure) && journal_begin(draft->journal, &head, failure);
    buffer_free(&declarations);
    return is_begun;
}

static bool begin_round(struct draft *draft, struct failure *failure)
{
    const struct catalog *catalog = draft->job->catalog;
    struct buffer names = {0};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        struct collection_name aside = name_aside(draft, i);
        if (aside.name && has_twins(&draft->plan->collections[i]) &&
            catalog_find(catalog, catalog_at(catalog, i)->database, span_of(aside.name)) == NO_NAME)
            journal_append_name(&names, aside);
    }
    bool is_begun =
        buffer_check(&names, failure) && buffer_check(&draft->aside_name, failure) &&
        (draft->head ? begin_journal(draft, buffer_span(&names), failure)
                     : journal_begin_round(draft->journal, buffer_span(&names), failure));
    buffer_free(&names);
    return is_begun;
}

static bool note_swap(struct ties *ties, const struct swap *swap, struct failure *failure)
{
    if (swap->before.length == 0)
        return true;
    if (!ties_add_document(ties, swap->name, journal_id_of(swap->before), COURSE_IS_BACK, failure))
        return false;
    return swap->after.length == 0 || swap_keeps_id(swap) ||
           ties_add_id(ties, journal_id_of(swap->after), COURSE_GOES_BACK, failure);
}

static bool write_exchanges(struct draft *draft, struct failure *failure)
{
    struct span key;
    struct span bytes;
    enum step step;
    while ((step = sorter_next(draft->exchanges, &key, &bytes, failure)) == STEP_OK) {
        if (!journal_add_exchange(draft->journal, bytes, failure))
            return false;
        struct exchange exchange;
        journal_take_exchange(&bytes, &exchange);
        for (size_t i = 0; draft->head && i < exchange.swap_count; i++) {
            if (!note_swap(&draft->ties, &exchange.swaps[i], failure))
                return false;
        }
    }
    return step == STEP_END;
}

static enum step keep_holder(void *context, size_t worker, const struct tie *tie,
                             struct failure *failure)
{
    (void)worker;
    return sorter_add(context, tie->holder, SPAN(""), failure) ? STEP_OK : STEP_FAILED;
}

/* These held a new _id before it was there. An undo must tell them from those that came later,
 * so only the first round notes any. */
static bool write_old_holders(struct draft *draft, struct failure *failure)
{
    if (!ties_find(&draft->ties, draft->job, keep_holder, draft->old_holders, failure))
        return false;
    struct span holder;
    struct span nothing;
    enum step step;
    while ((step = sorter_next(draft->old_holders, &holder, &nothing, failure)) == STEP_OK) {
        if (!journal_add_holder(draft->journal, holder, failure))
            return false;
    }
    return step == STEP_END;
}

static bool start_draft(struct draft *draft, struct failure *failure)
{
    size_t share = mend_plan_spare_memory(draft->job) / 8;
    draft->drafters = worker_states(draft->job, sizeof *draft->drafters);
    draft->twins = draft->drafters ? sorter_new(2 * share) : NULL;
    draft->exchanges = draft->twins ? sorter_new(3 * share) : NULL;
    draft->old_holders = draft->exchanges ? sorter_new(share) : NULL;
    return draft->old_holders &&
           ties_start(&draft->ties, draft->plan->options->to, 2 * share, failure);
}

static void free_draft(struct draft *draft)
{
    for (size_t i = 0; draft->drafters && i < draft->job->workspace.threads; i++) {
        outline_free(&draft->drafters[i].outline);
        mender_free(&draft->drafters[i].mender);
        buffer_free(&draft->drafters[i].key);
        buffer_free(&draft->drafters[i].value);
    }
    free(draft->drafters);
    sorter_free(draft->twins);
    sorter_free(draft->exchanges);
    sorter_free(draft->old_holders);
    ties_free(&draft->ties);
    buffer_free(&draft->group_key);
    buffer_free(&draft->group);
    buffer_free(&draft->aside_name);
}

static bool write_round(struct draft *draft, struct failure *failure)
{
    bool is_whole = start_draft(draft, failure) && begin_round(draft, failure) &&
                    read_documents(draft, failure) && group_twins(draft, failure) &&
                    write_exchanges(draft, failure) && write_old_holders(draft, failure) &&
                    journal_end_round(draft->journal, failure);
    free_draft(draft);
    return is_whole;
}

bool apply_draft(const struct job *job, const struct mend_plan *plan, struct span source,
                 struct span options, struct journal *journal, struct failure *failure)
{
    struct journal_plan head = {.source = source, .options = options, .to = plan->options->to};
    if (write_round(&(struct draft){job, plan, journal, .head = &head}, failure))
        return true;
    journal_discard(journal);
    return false;
}

bool apply_draft_round(const struct job *job, const struct mend_plan *plan, struct journal *journal,
                       struct failure *failure)
{
    return write_round(&(struct draft){job, plan, journal, .head = NULL}, failure);
}
