/* Each document is in one atomic group, and so are all that the edit has joined. No two changes of
 * a round touch the same _id, so any of them can be replayed at any time. */
#include "change/draft.h"

#include "change/editor.h"
#include "change/referrers.h"
#include "document/key.h"
#include "exec/record_codec.h"

/* The order of a round. Joined documents go first, since one that goes may be in another's way in a
 * unique index. Removals go last, so that a target outlasts its referrers. */
enum draft_rank { RANK_JOINED, RANK_REPLACED, RANK_REMOVED };

struct round_draft {
    struct change_plan *plan;
    struct journal *journal;
    const struct journal_plan *head; /* NULL for a later round */
    struct names aside_names;
    const char **aside_name_of; /* for each collection that may move documents out */
    struct sorter *members;     /* the documents that are joined, by collection and new _id */
    struct sorter *groups;      /* in the order of the round */
    struct sorter *prior_links;
    struct referrers referrers;
};

struct draft_scratch {
    struct buffer key;
    struct buffer value;
    ARRAY(struct document_change) changes;
    ARRAY(struct atomic_guard) guards;
};

struct draft_member {
    enum edit_action action;
    size_t group_size;
    struct span before;
    struct span after;
};

static void free_scratch(void *context, void *state)
{
    (void)context;
    struct draft_scratch *scratch = state;
    buffer_free(&scratch->key);
    buffer_free(&scratch->value);
    array_free(&scratch->changes);
    array_free(&scratch->guards);
}

static struct collection_name aside_name(const struct round_draft *draft, size_t collection)
{
    struct collection_name name = journal_name_of(draft->plan->catalog, collection);
    name.name = draft->aside_name_of[collection];
    return name;
}

static void start_key(struct buffer *key, enum draft_rank rank, uint32_t depth, size_t collection,
                      struct value id)
{
    key->length = 0;
    buffer_add_byte(key, (int)rank);
    record_add_number(key, UINT32_MAX - depth, sizeof depth);
    record_add_number(key, collection, RECORD_COLLECTION_SIZE);
    key_append(key, id);
}

static size_t collection_in(struct span key)
{
    key = span_after(key, 1 + sizeof(uint32_t));
    return record_take_number(&key, RECORD_COLLECTION_SIZE);
}

/* Adds the scratch's changes and guards under its key. */
static bool add_group(const struct round_draft *draft, struct draft_scratch *scratch,
                      struct failure *failure)
{
    struct atomic_group group = {scratch->changes.items, scratch->changes.count,
                                 scratch->guards.items, .guard_count = scratch->guards.count};
    scratch->value.length = 0;
    journal_append_group(&scratch->value, &group);
    scratch->changes.count = scratch->guards.count = 0;
    return sorter_add(draft->groups, buffer_span(&scratch->key), buffer_span(&scratch->value),
                      failure);
}

/* ---- Reading the documents */

static bool add_member(const struct round_draft *draft, struct draft_scratch *scratch,
                       const struct editor *editor, struct failure *failure)
{
    start_key(&scratch->key, RANK_JOINED, 0, editor->collection, editor->group_id);
    struct buffer *value = &scratch->value;
    value->length = 0;
    buffer_add_byte(value, (int)editor->action);
    record_add_number(value, editor->group_size, sizeof(uint32_t));
    buffer_add_span(value, editor->task->document.bson);
    if (editor->action == EDIT_REPLACE)
        buffer_add_span(value, editor->result);
    return sorter_add(draft->members, buffer_span(&scratch->key), buffer_span(value), failure);
}

static bool draft_document(void *context, void *state, struct editor *editor,
                           struct failure *failure)
{
    const struct round_draft *draft = context;
    const struct catalog *catalog = draft->plan->catalog;
    struct draft_scratch *scratch = state;
    if (editor->is_stale || !editor->task->outline.id.type)
        return true;
    if (editor->group_size > 0)
        return add_member(draft, scratch, editor, failure);
    if (editor->action == EDIT_KEEP)
        return true;

    bool is_replaced = editor->action == EDIT_REPLACE;
    struct span before = editor->task->document.bson;
    start_key(&scratch->key, is_replaced ? RANK_REPLACED : RANK_REMOVED,
              is_replaced ? 0 : editor->depth, editor->collection, editor_new_id(editor));
    array_push(&scratch->changes,
               (struct document_change){journal_name_of(catalog, editor->collection), before,
                                        is_replaced ? editor->result : SPAN("")});
    if (editor->action == EDIT_MOVE_OUT)
        array_push(&scratch->changes, (struct document_change){
                                          aside_name(draft, editor->collection), SPAN(""), before});
    FOR_EACH (guard, &editor->guards) {
        struct span ids = buffer_since(&editor->guard_ids, guard->id_offset);
        array_push(&scratch->guards,
                   (struct atomic_guard){journal_name_of(catalog, guard->collection),
                                         document_take(&ids), guard->kind, .hash = guard->hash});
    }
    return add_group(draft, scratch, failure);
}

static bool read_documents(struct round_draft *draft, struct failure *failure)
{
    struct change_plan *plan = draft->plan;
    bool *wanted = xcalloc(catalog_count(plan->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct change_documents *counts = &plan->collections[i].documents;
        wanted[i] = counts->replaced + counts->deleted + counts->moved_out > 0;
    }
    struct edit_scan scan = {
        .wanted = wanted,
        .skims = true,
        .on_document = draft_document,
        .state_size = sizeof(struct draft_scratch),
        .finish = free_scratch,
        .context = draft,
    };
    bool is_done = edit_documents(plan, &plan->job, &scan, failure);
    free(wanted);
    return is_done;
}

/* ---- Documents that are joined */

static struct draft_member take_member(struct span *rest)
{
    struct draft_member member = {.action = (enum edit_action)record_take_number(rest, 1)};
    member.group_size = record_take_number(rest, sizeof(uint32_t));
    member.before = document_take(rest);
    member.after = member.action == EDIT_REPLACE ? document_take(rest) : member.before;
    return member;
}

/* The survivor's new bytes replace whichever member has their _id, and the others are deleted. The
 * survivor comes first, since actions sort. */
static bool join_members(const struct round_draft *draft, struct draft_scratch *scratch,
                         struct span members, struct failure *failure)
{
    struct span rest = members;
    struct draft_member survivor = take_member(&rest);
    struct span replaced = survivor.before;
    size_t count = 1;
    for (; rest.length > 0; count++) {
        struct draft_member member = take_member(&rest);
        if (value_identical(journal_id_of(member.before), journal_id_of(survivor.after)))
            replaced = member.before;
    }
    /* If a member is missing, a writer has come between. A later round finds what that leaves. */
    if (count != survivor.group_size)
        return true;

    size_t collection = collection_in(buffer_span(&scratch->key));
    struct collection_name name = journal_name_of(draft->plan->catalog, collection);
    for (rest = members; rest.length > 0;) {
        struct draft_member member = take_member(&rest);
        if (member.before.data != replaced.data)
            array_push(&scratch->changes, (struct document_change){name, member.before, SPAN("")});
        if (member.action == EDIT_MOVE_OUT)
            array_push(&scratch->changes, (struct document_change){aside_name(draft, collection),
                                                                   SPAN(""), member.before});
    }
    array_push(&scratch->changes, (struct document_change){name, replaced, survivor.after});
    return add_group(draft, scratch, failure);
}

static bool group_members(const struct round_draft *draft, struct failure *failure)
{
    struct draft_scratch scratch = {0};
    struct buffer members = {0};
    struct span key;
    struct span member;
    enum step step = sorter_next(draft->members, &key, &member, failure);
    while (step == STEP_OK) {
        scratch.key.length = members.length = 0;
        buffer_add_span(&scratch.key, key);
        while (step == STEP_OK && span_equal(key, buffer_span(&scratch.key))) {
            buffer_add_span(&members, member);
            step = sorter_next(draft->members, &key, &member, failure);
        }
        if (step != STEP_FAILED && !join_members(draft, &scratch, buffer_span(&members), failure))
            step = STEP_FAILED;
    }
    free_scratch(NULL, &scratch);
    buffer_free(&members);
    return step == STEP_END;
}

/* ---- Writing the journal */

/* Half-changed data may no longer show such a reference. One with keys of several names is inferred
 * anew. */
static bool needs_rule(const struct change_path *path)
{
    if (!change_is_reference(path))
        return false;
    FOR_EACH (key, &path->row->keys) {
        if (strcmp(key->path, ref_row_key(path->row)) != 0)
            return false;
    }
    return path->row->basis == BASIS_VALUES || path->row->basis == BASIS_NAME_AND_VALUES;
}

static bool begin_journal(const struct round_draft *draft, struct span new_collections,
                          struct failure *failure)
{
    const struct change_plan *plan = draft->plan;
    struct journal_plan head = *draft->head;
    struct buffer rules = {0};
    FOR_EACH (path, &plan->paths) {
        head.matched_before += path->matched_before;
        head.matched_after += path->matched_after;
        if (needs_rule(path)) {
            struct rule rule = ref_row_rule(path->row);
            rule_append(&rules, plan->catalog, &rule);
            buffer_add_byte(&rules, '\0');
        }
    }
    head.rules = buffer_span(&rules);
    head.new_collections = new_collections;
    bool is_begun = journal_begin(draft->journal, &head, failure);
    buffer_free(&rules);
    return is_begun;
}

static bool begin_round(struct round_draft *draft, struct failure *failure)
{
    const struct catalog *catalog = draft->plan->catalog;
    struct buffer name = {0};
    struct buffer new_names = {0};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (!draft->plan->collections[i].may_move_out)
            continue;
        name.length = 0;
        buffer_format(&name, "%s" SET_ASIDE_SUFFIX, catalog_at(catalog, i)->collection->name.name);
        size_t number = names_add(&draft->aside_names, 0, buffer_span(&name));
        draft->aside_name_of[i] = names_at(&draft->aside_names, number)->text.data;
        if (catalog_find(catalog, catalog_at(catalog, i)->database, buffer_span(&name)) == NO_NAME)
            journal_append_name(&new_names, aside_name(draft, i));
    }
    struct span names = buffer_span(&new_names);
    bool is_begun = draft->head ? begin_journal(draft, names, failure)
                                : journal_begin_round(draft->journal, names, failure);
    buffer_free(&name);
    buffer_free(&new_names);
    return is_begun;
}

static bool note_change(struct referrers *referrers, const struct document_change *change,
                        struct failure *failure)
{
    if (change->before.length == 0)
        return true;
    if (!referrers_add_document(referrers, change->name, journal_id_of(change->before),
                                UNDO_IS_BACK, failure))
        return false;
    return change->after.length == 0 || change_keeps_id(change) ||
           referrers_add_id(referrers, journal_id_of(change->after), UNDO_GOES_BACK, failure);
}

static bool write_groups(struct round_draft *draft, struct failure *failure)
{
    struct journal_groups decoded = {0};
    struct span key;
    struct span bytes;
    enum step step = STEP_OK;
    bool is_fine = true;
    while (is_fine && (step = sorter_next(draft->groups, &key, &bytes, failure)) == STEP_OK) {
        journal_read_groups(&decoded, bytes);
        is_fine = journal_add_group(draft->journal, bytes,
                                    journal_count_documents(decoded.groups.items), failure);
        for (size_t i = 0; is_fine && draft->head && i < decoded.changes.count; i++)
            is_fine = note_change(&draft->referrers, &decoded.changes.items[i], failure);
    }
    journal_groups_free(&decoded);
    return step == STEP_END;
}

static enum step keep_link(void *links, const struct referrer *referrer, struct failure *failure)
{
    return sorter_add(links, referrer->link, SPAN(""), failure) ? STEP_OK : STEP_FAILED;
}

/* These held a new _id before it was there. An undo must tell them from those that came later, so
 * only the first round notes any. */
static bool write_prior_links(struct round_draft *draft, struct failure *failure)
{
    struct job job = draft->plan->job;
    job.catalog = draft->plan->catalog;
    if (!referrers_find(&draft->referrers, &job, keep_link, draft->prior_links, failure))
        return false;
    struct span link;
    struct span nothing;
    enum step step;
    while ((step = sorter_next(draft->prior_links, &link, &nothing, failure)) == STEP_OK) {
        if (!journal_add_link(draft->journal, link, failure))
            return false;
    }
    return step == STEP_END;
}

static bool write_round(struct change_plan *plan, struct journal *journal,
                        const struct journal_plan *head, struct failure *failure)
{
    size_t share = plan->job.workspace.memory / 8;
    struct round_draft draft = {
        .plan = plan,
        .journal = journal,
        .head = head,
        .aside_name_of = (const char **)xcalloc(catalog_count(plan->catalog), sizeof(char *)),
        .members = sorter_new(share),
        .groups = sorter_new(4 * share),
        .prior_links = sorter_new(share),
    };
    referrers_start(&draft.referrers, plan->options->shape, 2 * share);
    bool is_whole = begin_round(&draft, failure) && read_documents(&draft, failure) &&
                    group_members(&draft, failure) && write_groups(&draft, failure) &&
                    write_prior_links(&draft, failure) && journal_end_round(journal, failure);
    names_free(&draft.aside_names);
    free((void *)draft.aside_name_of);
    sorter_free(draft.members);
    sorter_free(draft.groups);
    sorter_free(draft.prior_links);
    referrers_free(&draft.referrers);
    return is_whole;
}

bool draft_first_round(struct change_plan *plan, struct span source, struct span options,
                       struct journal *journal, struct failure *failure)
{
    struct journal_plan head = {
        .command = span_of(plan->options->edit->command),
        .source = source,
        .options = options,
        .shape = plan->options->shape,
        .unfixable = plan->unfixable,
        .memo = buffer_span(&plan->memo),
    };
    if (write_round(plan, journal, &head, failure))
        return true;
    journal_discard(journal);
    return false;
}

bool draft_later_round(struct change_plan *plan, struct journal *journal, struct failure *failure)
{
    return write_round(plan, journal, NULL, failure);
}
