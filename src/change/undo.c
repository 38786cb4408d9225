/* An undo goes by what the source holds. It takes the hash of every document, judges each group
 * by those, makes sure that no reference would break, and only then writes. The writes are guarded
 * byte for byte, as ever. Then it reads again, and reports what that reading finds.
 *
 * Rounds go back from the last to the first. Each is judged by what the later ones would leave. */
#include "change/undo.h"

#include "change/referrers.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A killed run's last write may arrive after a reading, and must then be taken back as well. */
#define MAX_REPLAYS 3

/* What is known of a group. */
struct group_status {
    uint8_t action : 2; /* by the last reading */
    bool has_moved : 1; /* it stays, and has left a document under a new _id */
    bool is_moot : 1;   /* the change skipped it, so there is nothing to take back */
    bool is_written : 1;
    bool is_blocked : 1;
};

struct undo_run {
    const struct job *job;
    struct journal *journal;
    struct undo_counts *counts;
    struct notices *notices;
    bool *wanted;
    /* Hashes by document: the source's, and then what each round would leave, the last round first.
     * There no bytes mean no document. */
    struct table **layers;
    size_t layer_count;    /* of those that are finished */
    struct table *origins; /* for a result of any round but the last, what it was made from */
    struct table *prior_links;
    struct referrers referrers;
    bool has_checked_referrers;
    ARRAY(struct group_status) statuses; /* in the order of walk_back */
    struct journal_groups inverses;
    struct buffer version;
    struct buffer block;
    uint64_t waiting;    /* documents that are to go back */
    uint64_t recognised; /* groups that are back, or can go back */
};

/* A batch of the journal, with a status for each group. */
struct undo_batch {
    size_t round;
    const struct atomic_group *groups;
    struct group_status *statuses;
    size_t count;
};

typedef bool batch_visitor(struct undo_run *undo, const struct undo_batch *batch,
                           struct failure *failure);

/* What lies under the _id of a document. */
enum undo_finding { FOUND_NOTHING, FOUND_IT, FOUND_ANOTHER };

/* Visits the batches of one round from the last to the first. */
static bool walk_round(struct undo_run *undo, size_t round, batch_visitor *visit, size_t *position,
                       struct failure *failure)
{
    for (size_t number = undo->journal->batches.count; number-- > 0;) {
        if (undo->journal->batches.items[number].round != round)
            continue;
        if (!journal_read_batch(undo->journal, number, failure))
            return false;
        size_t count = undo->journal->read.groups.count;
        array_pad(&undo->statuses, *position + count);
        struct undo_batch batch = {round, undo->journal->read.groups.items,
                                   undo->statuses.items + *position, count};
        *position += batch.count;
        if (!visit(undo, &batch, failure))
            return false;
    }
    return true;
}

static bool walk_back(struct undo_run *undo, batch_visitor *visit, struct failure *failure)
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
    referrers_append_document(out, name, journal_id_of(document));
}

static struct span hash_of(struct span version)
{
    return (struct span){version.data, sizeof(XXH128_hash_t)};
}

static struct span key_of(struct span version)
{
    return span_after(version, sizeof(XXH128_hash_t));
}

/* What it gives lasts until the next call. */
static struct span version_of(struct undo_run *undo, struct collection_name name,
                              struct span document)
{
    undo->version.length = 0;
    append_version(&undo->version, name, document);
    return buffer_span(&undo->version);
}

static bool add_version(struct table *layer, struct span version, struct failure *failure)
{
    return table_add(layer, key_of(version), hash_of(version), failure);
}

static bool hash_document(void *context, struct task *task, struct failure *failure)
{
    const struct undo_run *undo = context;
    struct buffer *version = task->state;
    version->length = 0;
    append_version(version, journal_name_of(undo->job->catalog, task->collection),
                   task->document.bson);
    return add_version(undo->layers[0], buffer_span(version), failure);
}

static void free_version(void *context, void *version)
{
    (void)context;
    buffer_free(version);
}

static bool add_origin(struct undo_run *undo, const struct document_change *change,
                       struct failure *failure)
{
    size_t key_length = version_of(undo, change->name, change->after).length;
    append_version(&undo->version, change->name, change->before);
    return table_add(undo->origins, (struct span){undo->version.data, key_length},
                     buffer_since(&undo->version, key_length), failure);
}

/* Notes the collections to read, and the origins. */
static bool index_batch(struct undo_run *undo, const struct undo_batch *batch,
                        struct failure *failure)
{
    const struct catalog *catalog = undo->job->catalog;
    const char *own_database = catalog_source(undo->job->catalog, 0)->database;
    bool is_last = batch->round == undo->journal->round_count - 1;
    for (size_t n = 0; n < batch->count; n++) {
        for (size_t i = 0; i < batch->groups[n].change_count; i++) {
            const struct document_change *change = &batch->groups[n].changes[i];
            const char *database = *change->name.database ? change->name.database : own_database;
            size_t found =
                catalog_find(catalog, names_find(&catalog->databases, 0, span_of(database)),
                             span_of(change->name.name));
            if (found != NO_NAME)
                undo->wanted[found] = true;
            if (!is_last && journal_counts_change(change) && change->after.length > 0 &&
                !add_origin(undo, change, failure))
                return false;
        }
    }
    return true;
}

static bool look_for_version(struct undo_run *undo, struct span version, enum undo_finding *finding,
                             struct failure *failure)
{
    struct span hash = {0};
    enum step step = STEP_END;
    for (size_t i = undo->layer_count; step == STEP_END && i-- > 0;)
        step = table_find(undo->layers[i], key_of(version), &undo->block, &hash, failure);
    *finding = FOUND_NOTHING;
    if (step == STEP_OK && hash.length > 0)
        *finding = span_equal(hash, hash_of(version)) ? FOUND_IT : FOUND_ANOTHER;
    return step != STEP_FAILED;
}

static bool look_for(struct undo_run *undo, struct collection_name name, struct span document,
                     enum undo_finding *finding, struct failure *failure)
{
    *finding = FOUND_NOTHING;
    return document.length == 0 ||
           look_for_version(undo, version_of(undo, name, document), finding, failure);
}

/* Turns the latest version into the one that an earlier round made it from, if any did. */
static enum step find_origin(struct undo_run *undo, struct failure *failure)
{
    struct span origin;
    enum step step =
        table_find(undo->origins, buffer_span(&undo->version), &undo->block, &origin, failure);
    if (step == STEP_OK) {
        undo->version.length = 0;
        buffer_add_span(&undo->version, origin);
    }
    return step;
}

/* A document that several rounds changed in turn may have gone further back than this change. */
static bool look_for_origins(struct undo_run *undo, size_t round,
                             const struct document_change *change, bool *is_found,
                             struct failure *failure)
{
    version_of(undo, change->name, change->before);
    enum undo_finding finding = FOUND_NOTHING;
    enum step step = STEP_OK;
    while (finding != FOUND_IT && round-- > 0 && (step = find_origin(undo, failure)) == STEP_OK) {
        if (!look_for_version(undo, buffer_span(&undo->version), &finding, failure))
            return false;
    }
    *is_found = finding == FOUND_IT;
    return step != STEP_FAILED;
}

/* ---- What can go back */

/* The change did not delete the group's document. If it is gone, another writer wanted that. */
static bool is_left_to_others(const struct atomic_group *group)
{
    return atomic_only_deletes(group) &&
           (atomic_is_skipped(group) || group->outcome == ATOMIC_WAS_DONE);
}

struct undo_verdict {
    enum undo_action action;
    bool has_lost_id; /* an _id from before the change is not there */
    const struct document_change
        *survivor; /* the change that leaves a document, if one with its _id is there */
};

static bool judge(struct undo_run *undo, size_t round, const struct atomic_group *group,
                  struct undo_verdict *verdict, struct failure *failure)
{
    *verdict = (struct undo_verdict){.action = UNDO_STAYS};
    bool is_as_before = true;
    bool is_as_after = true;
    for (size_t i = 0; i < group->change_count; i++) {
        const struct document_change *change = &group->changes[i];
        enum undo_finding before;
        enum undo_finding after;
        if (!look_for(undo, change->name, change->before, &before, failure) ||
            !look_for(undo, change->name, change->after, &after, failure))
            return false;
        bool is_back = change->before.length == 0 || before == FOUND_IT;
        if (!is_back && round > 0 && !look_for_origins(undo, round, change, &is_back, failure))
            return false;
        is_as_before &= is_back;
        is_as_after &= change->after.length == 0 || after == FOUND_IT;
        is_as_after &= change_keeps_id(change) || before == FOUND_NOTHING;
        verdict->has_lost_id |= change->before.length > 0 && before == FOUND_NOTHING;
        if (change->before.length > 0 && after != FOUND_NOTHING)
            verdict->survivor = change;
    }
    if (is_as_before)
        verdict->action = UNDO_IS_BACK;
    else if (is_as_after && !is_left_to_others(group))
        verdict->action = UNDO_GOES_BACK;
    return true;
}

static bool note_action(struct undo_run *undo, const struct atomic_group *group,
                        enum undo_action action, struct failure *failure)
{
    for (size_t i = 0; i < group->change_count; i++) {
        const struct document_change *change = &group->changes[i];
        struct span document = action == UNDO_IS_BACK ? change->before : change->after;
        if (document.length == 0 || change->before.length == 0)
            continue;
        struct value id = journal_id_of(document);
        /* A document that the group leaves as it is keeps all that it holds. */
        bool is_guard = action == UNDO_GOES_BACK && !journal_counts_change(change);
        if (!referrers_add_document(&undo->referrers, change->name, id,
                                    is_guard ? UNDO_IS_BACK : action, failure))
            return false;
        if (action == UNDO_GOES_BACK && !change_keeps_id(change) &&
            !referrers_add_id(&undo->referrers, id, action, failure))
            return false;
    }
    return true;
}

/* What a later round found may hold new _ids, since the application wrote it in the middle of the
 * change. Unless an earlier round takes it further back, it will stay so. */
static bool note_content(struct undo_run *undo, const struct document_change *change,
                         struct failure *failure)
{
    if (!journal_counts_change(change))
        return true;
    version_of(undo, change->name, change->before);
    enum step step = find_origin(undo, failure);
    return step == STEP_END
               ? referrers_add_content(&undo->referrers, change->name, change->before, failure)
               : step == STEP_OK;
}

static bool note_referrers(struct undo_run *undo, size_t round, const struct atomic_group *group,
                           const struct undo_verdict *verdict, struct failure *failure)
{
    if (verdict->action == UNDO_STAYS)
        return !verdict->has_lost_id || !verdict->survivor ||
               referrers_add_id(&undo->referrers, journal_id_of(verdict->survivor->after),
                                UNDO_STAYS, failure);
    if (round > 0 && verdict->action == UNDO_IS_BACK)
        return true;
    for (size_t i = 0; round > 0 && i < group->change_count; i++) {
        if (!note_content(undo, &group->changes[i], failure))
            return false;
    }
    return note_action(undo, group, verdict->action, failure);
}

/* Puts what the group would leave by going back into the layer that is being filled. */
static bool add_to_layer(struct undo_run *undo, const struct atomic_group *group,
                         struct failure *failure)
{
    struct table *layer = undo->layers[undo->layer_count];
    for (size_t i = 0; i < group->change_count; i++) {
        const struct document_change *change = &group->changes[i];
        if (change->before.length > 0 &&
            !add_version(layer, version_of(undo, change->name, change->before), failure))
            return false;
        if (change->after.length > 0 && !change_keeps_id(change) &&
            !table_add(layer, key_of(version_of(undo, change->name, change->after)), SPAN(""),
                       failure))
            return false;
    }
    return true;
}

static bool survey_batch(struct undo_run *undo, const struct undo_batch *batch,
                         struct failure *failure)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct atomic_group *group = &batch->groups[i];
        struct undo_verdict verdict;
        if (!judge(undo, batch->round, group, &verdict, failure) ||
            (!undo->has_checked_referrers &&
             !note_referrers(undo, batch->round, group, &verdict, failure)))
            return false;
        struct group_status *status = &batch->statuses[i];
        status->action = verdict.action & 3;
        status->has_moved = verdict.survivor != NULL;
        /* A resumed run also skips what the run before it did, if that has been written
         * to since. */
        status->is_moot = is_left_to_others(group) ||
                          (atomic_is_skipped(group) && !(verdict.has_lost_id && verdict.survivor));
        undo->recognised += verdict.action != UNDO_STAYS;
        if (verdict.action != UNDO_GOES_BACK)
            continue;
        undo->waiting += journal_count_documents(group);
        if (batch->round > 0 && !add_to_layer(undo, group, failure))
            return false;
    }
    return true;
}

static void free_layers(struct undo_run *undo)
{
    for (size_t i = 0; i < undo->journal->round_count; i++) {
        table_free(undo->layers[i]);
        undo->layers[i] = NULL;
    }
    undo->layer_count = 0;
}

/* Reads the source, and gives each group its action. */
static bool survey(struct undo_run *undo, struct failure *failure)
{
    size_t share = undo->job->workspace.memory / 8;
    size_t rounds = undo->journal->round_count;
    free_layers(undo);
    undo->waiting = 0;
    undo->layers[0] = table_new(2 * share);
    struct scan_spec scan = {
        .wanted = undo->wanted,
        .on_document = hash_document,
        .state_size = sizeof(struct buffer),
        .finish = free_version,
        .context = undo,
    };
    if (!scan_documents(undo->job, &scan, failure))
        return false;
    size_t position = 0;
    for (size_t round = rounds; round-- > 0;) {
        if (!table_finish(undo->layers[undo->layer_count++], failure))
            return false;
        if (round > 0)
            undo->layers[undo->layer_count] = table_new(share / rounds);
        if (!walk_round(undo, round, survey_batch, &position, failure))
            return false;
    }
    return true;
}

/* ---- What would break */

static bool add_prior_link(void *table, struct span link, struct failure *failure)
{
    return table_add(table, link, SPAN(""), failure);
}

static enum step check_referrer(void *context, const struct referrer *referrer,
                                struct failure *failure)
{
    const struct undo_run *undo = context;
    struct span found;
    enum step step =
        table_find(undo->prior_links, referrer->link, referrer->block, &found, failure);
    if (step != STEP_END)
        return step;
    struct notice notice = {NOTICE_BREAKS, referrer->name, referrer->id};
    return notices_add(undo->notices, notice, failure) ? STEP_END : STEP_FAILED;
}

static bool find_breaks(struct undo_run *undo, struct failure *failure)
{
    return journal_visit_links(undo->journal, add_prior_link, undo->prior_links, failure) &&
           table_finish(undo->prior_links, failure) &&
           referrers_find(&undo->referrers, undo->job, check_referrer, undo, failure);
}

/* ---- The replay */

/* Adds the group that takes this one back, which has no guards. There must be room for
 * its changes. */
static void add_inverse(struct journal_groups *inverses, const struct atomic_group *group)
{
    array_push(&inverses->groups,
               (struct atomic_group){inverses->changes.items + inverses->changes.count,
                                     .change_count = group->change_count});
    for (size_t i = group->change_count; i-- > 0;) {
        const struct document_change *change = &group->changes[i];
        array_push(&inverses->changes,
                   (struct document_change){change->name, change->after, change->before});
    }
}

static bool replay_batch(struct undo_run *undo, const struct undo_batch *batch,
                         struct failure *failure)
{
    undo->inverses.groups.count = undo->inverses.changes.count = 0;
    array_reserve(&undo->inverses.changes, undo->journal->read.changes.count);
    for (size_t i = batch->count; i-- > 0;) {
        if (batch->statuses[i].action == UNDO_GOES_BACK)
            add_inverse(&undo->inverses, &batch->groups[i]);
    }
    struct atomic_group *inverses = undo->inverses.groups.items;
    size_t chosen = undo->inverses.groups.count;
    if (chosen > 0 &&
        !source_apply(catalog_source(undo->job->catalog, 0), inverses, chosen, failure))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        struct group_status *status = &batch->statuses[i];
        if (status->action != UNDO_GOES_BACK)
            continue;
        const struct atomic_group *inverse = &inverses[--chosen];
        status->is_blocked = inverse->outcome == ATOMIC_BLOCKED;
        status->is_written = !atomic_is_skipped(inverse);
        if (status->is_written)
            undo->counts->written += journal_count_documents(&batch->groups[i]);
    }
    const struct progress_hook *hook = &undo->job->on_progress;
    if (hook->call && undo->counts->written <= undo->waiting)
        hook->call(hook->context, undo->counts->written,
                   (double)undo->counts->written / (double)undo->waiting);
    return true;
}

/* Each replay ends in a reading. What that still finds changed is tried again, while that helps. */
static bool replay(struct undo_run *undo, struct failure *failure)
{
    undo->has_checked_referrers = true;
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

/* Names each document that does not go back by the _id that the change left it with. */
static bool give_notice(struct undo_run *undo, const struct atomic_group *group,
                        struct group_status status, struct failure *failure)
{
    enum notice_kind kind = status.is_blocked ? NOTICE_BLOCKED : NOTICE_CHANGED;
    for (size_t i = 0; i < group->change_count; i++) {
        const struct document_change *change = &group->changes[i];
        struct span document =
            status.has_moved && change->after.length > 0 ? change->after : change->before;
        if (journal_counts_change(change) &&
            !notices_add(undo->notices,
                         (struct notice){kind, change->name, journal_id_of(document)}, failure))
            return false;
    }
    return true;
}

/* A document that was put back, and that the application has changed since, counts as restored. */
static bool report_batch(struct undo_run *undo, const struct undo_batch *batch,
                         struct failure *failure)
{
    bool is_refused = undo->notices->counts[NOTICE_BREAKS] > 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct group_status status = batch->statuses[i];
        bool is_applied = status.action == UNDO_GOES_BACK;
        if (is_applied ? is_refused : status.is_moot && !status.is_written)
            continue;
        if (!is_applied && (status.action == UNDO_IS_BACK || status.is_written))
            undo->counts->restored += journal_count_documents(&batch->groups[i]);
        else if (!give_notice(undo, &batch->groups[i], status, failure))
            return false;
    }
    return true;
}

static bool drop_new_collections(struct undo_run *undo, struct failure *failure)
{
    struct collection_name name;
    struct span rest = buffer_span(&undo->journal->new_collections);
    while (journal_take_name(&rest, &name)) {
        if (!source_drop_if_empty(catalog_source(undo->job->catalog, 0), name, failure))
            return false;
    }
    return true;
}

static bool run(struct undo_run *undo, struct failure *failure)
{
    if (!walk_back(undo, index_batch, failure) || !table_finish(undo->origins, failure) ||
        !survey(undo, failure))
        return false;
    if (undo->waiting > 0 && !find_breaks(undo, failure))
        return false;
    /* A journal of which nothing is recognised may be that of another copy of the data. */
    bool may_write = undo->notices->counts[NOTICE_BREAKS] == 0 && undo->recognised > 0;
    if (may_write && !(journal_enter(undo->journal, JOURNAL_UNDOING, failure) &&
                       replay(undo, failure) && drop_new_collections(undo, failure)))
        return false;
    return walk_back(undo, report_batch, failure);
}

bool undo_journal(const struct job *job, struct journal *journal, struct undo_counts *counts,
                  struct notices *notices, struct failure *failure)
{
    size_t share = job->workspace.memory / 8;
    *counts = (struct undo_counts){0};
    struct undo_run undo = {
        .job = job,
        .journal = journal,
        .counts = counts,
        .notices = notices,
        .wanted = xcalloc(catalog_count(job->catalog), sizeof(bool)),
        .layers = (struct table **)xcalloc(journal->round_count, sizeof(struct table *)),
        .origins = table_new(share),
        .prior_links = table_new(share / 2),
    };
    referrers_start(&undo.referrers, journal->plan.shape, share / 2 * 5);
    bool is_done = run(&undo, failure);
    free(undo.wanted);
    free_layers(&undo);
    free((void *)undo.layers);
    table_free(undo.origins);
    table_free(undo.prior_links);
    referrers_free(&undo.referrers);
    array_free(&undo.statuses);
    journal_groups_free(&undo.inverses);
    buffer_free(&undo.version);
    buffer_free(&undo.block);
    return is_done;
}
