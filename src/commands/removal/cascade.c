/* A search by breadth over the edges, so a chain of any length costs one scan. */
#include "commands/removal/cascade.h"

#include "change/journal.h"

/* A document's mark has these flags. Once it is doomed, the low bits are its number. */
#define MARK_YOUNG (UINT32_C(1) << 31)
#define MARK_CHOSEN (UINT32_C(1) << 30)
#define MARK_GONE (UINT32_C(1) << 29)
#define MARK_DOOMED (UINT32_C(1) << 28)

/* Only a rule gives an action, except that GridFS chunks go with their file. */
static enum on_delete action_of(const struct change_plan *plan, const struct rule *rule)
{
    if (rule->on_delete == ON_DELETE_KEEP || rule->on_delete == ON_DELETE_REFUSE)
        return rule->on_delete;
    if (!change_may_write(plan, rule->collection))
        return ON_DELETE_UNSET;
    if (rule->on_delete != ON_DELETE_UNSET)
        return rule->on_delete;
    const struct catalog_entry *entry = catalog_at(plan->catalog, rule->collection);
    bool is_of_chunks =
        collection_is_chunks_path(entry->collection->name, rule->path) &&
        rule->targets.count == 1 &&
        *rule->targets.items == catalog_find_fellow(plan->catalog, entry, ".chunks", ".files");
    return is_of_chunks ? ON_DELETE_DELETE : ON_DELETE_UNSET;
}

/* ---- What can be concerned */

static bool deletes(const struct change_plan *plan, const struct ref_row *row)
{
    struct rule inferred = ref_row_rule(row);
    bool has_any = row->rules.count == 0 && action_of(plan, &inferred) == ON_DELETE_DELETE;
    FOR_EACH (rule, &row->rules)
        has_any |= action_of(plan, *rule) == ON_DELETE_DELETE;
    return has_any;
}

static bool has_dangling(const struct cascade *cascade, const struct ref_row *row)
{
    return cascade->takes_dangling && row->counts[REF_DANGLING] > 0;
}

static void find_rows(struct cascade *cascade)
{
    bool *wanted = cascade->is_concerned = xcalloc(cascade->plan->graph.rows.count, sizeof *wanted);
    const row_array *rows = &cascade->plan->graph.rows;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < rows->count; i++) {
            const struct ref_row *row = &rows->items[i];
            if (wanted[i] || row->kind != REF_REFERENCE)
                continue;
            wanted[i] = has_dangling(cascade, row);
            FOR_EACH (target, &row->targets)
                wanted[i] |= cascade->collections[*target].may_lose;
            if (wanted[i] && deletes(cascade->plan, row))
                has_grown = cascade->collections[row->collection].may_lose = true;
        }
    }
}

static void choose_rules(struct cascade *cascade)
{
    struct change_plan *plan = cascade->plan;
    size_t count = cascade->links->rules.list.count;
    cascade->actions = xcalloc(count, sizeof *cascade->actions);
    cascade->is_at_risk = xcalloc(count, sizeof *cascade->is_at_risk);
    for (size_t i = 0; i < count; i++) {
        const struct rule *rule = &cascade->links->rules.list.items[i];
        if (!cascade->is_concerned[cascade->links->rows.items[i]])
            continue;
        cascade->actions[i] = action_of(plan, rule);
        FOR_EACH (target, &rule->targets)
            cascade->collections[*target].is_listed = true;
    }
    for (size_t i = 0; cascade->lists_all && i < catalog_count(plan->catalog); i++)
        cascade->collections[i].is_listed |= cascade->collections[i].may_lose;
}

/* ---- What earlier rounds have deleted */

typedef bool gone_visitor(struct cascade *cascade, size_t collection, struct span document,
                          struct failure *failure);

static bool visit_gone_in(struct cascade *cascade, const struct atomic_group *group,
                          gone_visitor *visit, struct failure *failure)
{
    const struct catalog *catalog = cascade->plan->catalog;
    const struct document_change *change = group->changes;
    if (atomic_is_skipped(group) || change->after.length > 0)
        return true;
    const char *database =
        *change->name.database ? change->name.database : catalog_source(catalog, 0)->database;
    size_t collection = catalog_find(catalog, names_find(&catalog->databases, 0, span_of(database)),
                                     span_of(change->name.name));
    return collection == NO_NAME || visit(cascade, collection, change->before, failure);
}

static bool visit_gone(struct cascade *cascade, gone_visitor *visit, struct failure *failure)
{
    struct journal *journal = cascade->plan->options->journal;
    for (size_t number = 0; journal && number < journal->batches.count; number++) {
        if (!journal_read_batch(journal, number, failure))
            return false;
        FOR_EACH (group, &journal->read.groups) {
            if (!visit_gone_in(cascade, group, visit, failure))
                return false;
        }
    }
    return true;
}

static bool note_loss(struct cascade *cascade, size_t collection, struct span document,
                      struct failure *failure)
{
    (void)document, (void)failure;
    cascade->collections[collection].may_lose = true;
    return true;
}

static bool list_gone(struct cascade *cascade, size_t collection, struct span document,
                      struct failure *failure)
{
    return !cascade->collections[collection].is_listed ||
           edges_add_document(&cascade->edges, collection, document, MARK_GONE, failure);
}

/* ---- The edges */

bool cascade_is_young(const struct cascade *cascade, struct value id)
{
    objectid_t plain;
    return cascade->takes_dangling && id.type && id_form_of(&plain, id) &&
           objectid_timestamp(&plain) >= cascade->young_from;
}

static bool mark_document(void *context, struct task *task, struct first_mark *first,
                          struct failure *failure)
{
    const struct cascade *cascade = context;
    if (cascade->chooser && !chooser_takes(cascade->chooser, task, &first->is_start, failure))
        return false;
    first->mark = (cascade_is_young(cascade, task->outline.id) ? MARK_YOUNG : 0) |
                  (first->is_start ? MARK_CHOSEN : 0);
    return true;
}

static bool list_edges(struct cascade *cascade, struct failure *failure)
{
    struct change_plan *plan = cascade->plan;
    bool *wanted = xcalloc(catalog_count(plan->catalog), sizeof *wanted);
    bool *wanted_rules = xcalloc(cascade->links->rules.list.count, sizeof *wanted_rules);
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        wanted[i] = entry->is_selected && cascade->collections[entry->namesake].is_listed;
    }
    for (size_t i = 0; i < cascade->links->rules.list.count; i++)
        wanted_rules[i] = cascade->actions[i] == ON_DELETE_DELETE;
    cascade->edges = (struct edges){
        .job = &plan->job,
        .links = cascade->links,
        .wanted_rules = wanted_rules,
        .stores_values =
            plan->options->is_in_place && source_is_live(catalog_source(plan->catalog, 0)),
        .mark = mark_document,
        .context = cascade,
        .filter = cascade->takes_dangling ? plan->graph.dangling
                                          : graph_new_filter(&plan->graph, &plan->job),
    };
    plan->graph.dangling = (struct bloom){0};
    edges_start(&cascade->edges, change_table_memory(plan) / 2 * 5);
    /* Those that are gone come first, so that one that has come back is found before its copy. */
    bool is_done = visit_gone(cascade, list_gone, failure) &&
                   edges_scan(&cascade->edges, wanted, failure) &&
                   edges_spread(&cascade->edges, wanted_rules, false, failure) &&
                   edges_seal(&cascade->edges, failure);
    cascade->edges.wanted_rules = NULL;
    free(wanted);
    free(wanted_rules);
    return is_done;
}

/* ---- The search */

static struct doomed *doom_of(const struct cascade *cascade, uint32_t document)
{
    uint32_t mark = document == NO_EDGE ? 0 : edges_document(&cascade->edges, document)->mark;
    return mark & MARK_DOOMED ? (struct doomed *)cascade->doomed.items + mark % MARK_DOOMED : NULL;
}

const struct doomed *cascade_doom_of(const struct cascade *cascade, uint32_t document)
{
    return doom_of(cascade, document);
}

bool cascade_is_gone(const struct cascade *cascade, const struct doomed *doomed)
{
    return edges_document(&cascade->edges, doomed->document)->mark & MARK_GONE;
}

enum value_state cascade_judge(const struct cascade *cascade, const struct edge_value *value,
                               bool is_young, const struct doomed **target)
{
    *target = NULL;
    if (!edges_cover(&cascade->edges, &value->key))
        return VALUE_IS_SAFE;
    struct target_cursor cursor = {.value = value};
    for (uint32_t document; (document = edges_next_target(&cascade->edges, &cursor)) != NO_EDGE;) {
        const struct doomed *doomed = doom_of(cascade, document);
        if (!doomed)
            return VALUE_IS_SAFE;
        if (!*target || cascade_is_gone(cascade, *target))
            *target = doomed;
    }
    if (*target)
        return VALUE_IS_LOST;
    if (!cascade->takes_dangling || !value->is_like_key)
        return VALUE_IS_SAFE;
    struct value id = {BSON_TYPE_OID, {(const char *)&value->key, sizeof value->key}};
    return is_young || (value->kind == KIND_OBJECTID && cascade_is_young(cascade, id))
               ? VALUE_IS_YOUNG
               : VALUE_DANGLES;
}

static bool doom(struct cascade *cascade, uint32_t document, uint32_t reason, uint32_t parent,
                 struct failure *failure)
{
    uint32_t number = cascade->doomed_count++;
    if (number == MARK_DOOMED)
        return failure_limit(failure, "more documents would go than the limit of 268 million");
    struct doomed doomed = {document, reason, parent, .root = number};
    if (parent != NO_EDGE) {
        doomed.root = cascade_doomed(cascade, parent)->root;
        doomed.depth = cascade_doomed(cascade, parent)->depth + 1;
    }
    struct edge_document *own = edges_document(&cascade->edges, document);
    own->mark |= MARK_DOOMED | number;
    cascade->collections[own->collection].has_doomed = true;
    return big_array_add(&cascade->doomed, &doomed, sizeof doomed, failure);
}

static bool doom_root(struct cascade *cascade, uint32_t document, struct failure *failure)
{
    const struct edge_document *own = edges_document(&cascade->edges, document);
    cascade->chosen_count += (own->mark & MARK_CHOSEN) != 0;
    if (own->mark & (MARK_CHOSEN | MARK_GONE))
        return doom(cascade, document, NO_EDGE, NO_EDGE, failure);
    for (uint32_t i = own->first_value; cascade->takes_dangling && i < own[1].first_value; i++) {
        const struct edge_value *value = edges_value(&cascade->edges, i);
        const struct ref_row *row =
            &cascade->plan->graph.rows.items[cascade->links->rows.items[value->rule]];
        const struct doomed *target;
        if (has_dangling(cascade, row) &&
            cascade_judge(cascade, value, own->mark & MARK_YOUNG, &target) == VALUE_DANGLES)
            return doom(cascade, document, i, NO_EDGE, failure);
    }
    return true;
}

static bool spread(struct cascade *cascade, struct failure *failure)
{
    const struct edges *edges = &cascade->edges;
    for (uint32_t document = 0; document < edges->document_count; document++) {
        if (!doom_root(cascade, document, failure))
            return false;
    }
    for (uint32_t number = 0; number < cascade->doomed_count; number++) {
        struct referrer_cursor cursor = {.document = cascade_doomed(cascade, number)->document};
        for (const struct edge_value *value; (value = edges_next_referrer(edges, &cursor));) {
            const struct doomed *target;
            if (!doom_of(cascade, value->document) &&
                cascade_judge(cascade, value, false, &target) == VALUE_IS_LOST &&
                !doom(cascade, value->document, (uint32_t)(value - edges_value(edges, 0)), number,
                      failure))
                return false;
        }
    }
    return true;
}

/* The next document that goes and that refers to the cursor's, apart from that one itself. */
static struct doomed *next_doomed_referrer(const struct cascade *cascade,
                                           struct referrer_cursor *cursor)
{
    for (const struct edge_value *value; (value = edges_next_referrer(&cascade->edges, cursor));) {
        if (value->document != cursor->document && doom_of(cascade, value->document))
            return doom_of(cascade, value->document);
    }
    return NULL;
}

/* The search gave each its shortest way from a root. This makes it the longest, by a topological
 * sort. What lies in or below a cycle keeps its order, and comes after all else. */
static bool deepen(struct cascade *cascade, struct failure *failure)
{
    struct doomed *all = cascade->doomed.items;
    for (uint32_t i = 0; i < cascade->doomed_count; i++) {
        struct referrer_cursor cursor = {.document = all[i].document};
        for (struct doomed *referrer; (referrer = next_doomed_referrer(cascade, &cursor));)
            referrer->pending++;
    }
    struct big_array queue;
    big_array_start(&queue, change_table_memory(cascade->plan) / 8);
    bool is_done = big_array_add(&queue, NULL, cascade->doomed_count * sizeof(uint32_t), failure);
    uint32_t *ready = queue.items;
    uint32_t end = 0;
    for (uint32_t i = 0; is_done && i < cascade->doomed_count; i++) {
        if (all[i].pending == 0)
            ready[end++] = i;
    }
    uint32_t depth = 0;
    for (uint32_t next = 0, level_end = end; next < end; next++) {
        if (next == level_end) {
            depth++;
            level_end = end;
        }
        all[ready[next]].depth = depth;
        struct referrer_cursor cursor = {.document = all[ready[next]].document};
        for (struct doomed *referrer; (referrer = next_doomed_referrer(cascade, &cursor));) {
            if (--referrer->pending == 0)
                ready[end++] = (uint32_t)(referrer - all);
        }
    }
    for (uint32_t i = 0; i < cascade->doomed_count; i++)
        all[i].depth += all[i].pending > 0 ? depth + 1 : 0;
    big_array_free(&queue);
    return is_done;
}

static void find_risks(struct cascade *cascade)
{
    for (size_t i = 0; i < cascade->links->rules.list.count; i++) {
        const struct rule *rule = &cascade->links->rules.list.items[i];
        const struct ref_row *row = &cascade->plan->graph.rows.items[cascade->links->rows.items[i]];
        cascade->is_at_risk[i] = rule_has_target(rule) && has_dangling(cascade, row);
        FOR_EACH (target, &rule->targets)
            cascade->is_at_risk[i] |= cascade->collections[*target].has_doomed;
        cascade->collections[rule->collection].has_risks |= cascade->is_at_risk[i];
    }
}

bool cascade_find(struct cascade *cascade, struct failure *failure)
{
    struct change_plan *plan = cascade->plan;
    cascade->links = &plan->links;
    cascade->collections = xcalloc(catalog_count(plan->catalog), sizeof *cascade->collections);
    big_array_start(&cascade->doomed, change_table_memory(plan) / 2);
    for (size_t i = 0; cascade->chooser && i < cascade->chooser->choices->count; i++) {
        struct cascade_collection *chosen = &cascade->collections[cascade->chooser->collections[i]];
        chosen->may_lose = chosen->is_listed = true;
    }
    if (!visit_gone(cascade, note_loss, failure))
        return false;
    find_rows(cascade);
    choose_rules(cascade);
    if (!list_edges(cascade, failure) || !spread(cascade, failure))
        return false;
    find_risks(cascade);
    return !cascade->edges.stores_values || deepen(cascade, failure);
}

void cascade_free(struct cascade *cascade)
{
    edges_free(&cascade->edges);
    big_array_free(&cascade->doomed);
    free(cascade->collections);
    free(cascade->actions);
    free(cascade->is_at_risk);
    free(cascade->is_concerned);
}
