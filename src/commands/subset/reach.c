/* Both directions are breadth-first searches over the edges, with one queue of all that
 * is taken. */
#include "commands/subset/reach.h"

/* A document's mark has these flags, and above them its reason. */
enum {
    MARK_TAKEN = 1,
    MARK_PENDING = 2, /* its level is still being found, so its reason may change */
    MARK_RANDOM_ID = 4,
    MARK_TEXT_ID = 8,
    MARK_FLAGS = 15,
    MARK_REASON_SHIFT = 4
};

#define LARGE_LEVELS 32 /* the most that a search can have */

struct reach {
    const struct reach_spec *spec;
    struct links *links;
    struct edges edges;
    /* These three are for each rule. */
    bool *is_followed;
    bool *leads_down;
    bool *is_part_of_target; /* it leads down, and its referrers go wherever their target does */
    bool *has_parts;         /* for each collection: it is the target of such a rule */
    struct big_array queue;
    bool has_failed;
    struct failure *failure;
};

static size_t queue_count(const struct reach *reach)
{
    return reach->queue.length / sizeof(uint32_t);
}

static uint32_t queue_at(const struct reach *reach, size_t at)
{
    return ((const uint32_t *)reach->queue.items)[at];
}

static uint32_t mark_of_id(struct value id)
{
    if (id.type == BSON_TYPE_OID)
        return MARK_RANDOM_ID;
    if (id.type == TYPE_MISSING || value_is_integer(id))
        return 0;
    struct buffer scratch = {0};
    struct fingerprint print = fingerprint_of(id, &scratch);
    buffer_free(&scratch);
    bool is_token = print.kind == KIND_TEXT && print.spelling & TEXT_LOOKS_RANDOM;
    if (is_token || print.kind == KIND_OBJECTID || print.kind == KIND_UUID)
        return MARK_RANDOM_ID;
    return print.kind == KIND_TEXT ? MARK_TEXT_ID : 0;
}

static bool mark_document(void *context, struct task *task, struct first_mark *first,
                          struct failure *failure)
{
    const struct reach *reach = context;
    if (!chooser_takes(reach->spec->chooser, task, &first->is_start, failure))
        return false;
    first->mark = mark_of_id(task->outline.id) | (first->is_start ? MARK_TAKEN | MARK_PENDING : 0);
    return true;
}

/* ---- Steps */

static void enqueue(struct reach *reach, uint32_t number)
{
    reach->has_failed =
        reach->has_failed || !big_array_add(&reach->queue, &number, sizeof number, reach->failure);
}

static void take(struct reach *reach, uint32_t number, uint32_t reason)
{
    struct edge_document *document = edges_document(&reach->edges, number);
    bool is_new = !(document->mark & MARK_TAKEN);
    bool is_better = document->mark & MARK_PENDING && reason < document->mark >> MARK_REASON_SHIFT;
    if (is_new || is_better)
        document->mark =
            (document->mark & MARK_FLAGS) | MARK_TAKEN | MARK_PENDING | reason << MARK_REASON_SHIFT;
    if (is_new)
        enqueue(reach, number);
}

static void take_below(struct reach *reach, uint32_t number, uint32_t reason)
{
    if (!reach->spec->collections[edges_document(&reach->edges, number)->collection].has_choice)
        take(reach, number, reason);
}

static void take_referrers(struct reach *reach, uint32_t number, bool only_parts)
{
    struct referrer_cursor cursor = {.document = number};
    for (const struct edge_value *value; (value = edges_next_referrer(&reach->edges, &cursor));) {
        if (!only_parts || reach->is_part_of_target[value->rule])
            take_below(reach, value->document,
                       reason_of_row(reach->links->rows.items[value->rule], false));
    }
}

static void take_targets(struct reach *reach, uint32_t number)
{
    const struct edge_document *document = edges_document(&reach->edges, number);
    for (uint32_t i = document->first_value; i < document[1].first_value; i++) {
        struct target_cursor cursor = {.value = edges_value(&reach->edges, i)};
        uint32_t reason = reason_of_row(reach->links->rows.items[cursor.value->rule], true);
        for (uint32_t target; (target = edges_next_target(&reach->edges, &cursor)) != NO_EDGE;)
            take(reach, target, reason);
    }
}

static bool is_id(const struct reach *reach, const struct edge_key *key)
{
    size_t collection = edges_document(&reach->edges, key->document)->collection;
    return key->path == reach->links->schema.collections[collection].id_path &&
           !reach->spec->collections[collection].stops_at_id;
}

/* Numbers are equal by chance, and so are words, unless the collections share most of theirs. The
 * collection that owns the _ids lies above the others. */
static void take_sharers_of(struct reach *reach, const struct edge_key *id, bool goes_up)
{
    const struct edge_document *document = edges_document(&reach->edges, id->document);
    const struct graph_collection *collections = reach->links->graph->collections;
    const struct catalog *catalog = reach->links->schema.catalog;
    size_t own = document->collection;
    for (uint32_t i = id->first; i != NO_EDGE; i = edges_key(&reach->edges, i)->next) {
        const struct edge_key *key = edges_key(&reach->edges, i);
        size_t other = edges_document(&reach->edges, key->document)->collection;
        bool is_owner = collections[own].owner == other;
        bool are_related =
            document->mark & MARK_RANDOM_ID || is_owner || collections[other].owner == own;
        if (other == own || !are_related || !is_id(reach, key) ||
            catalog_at(catalog, own)->database != catalog_at(catalog, other)->database)
            continue;
        if (!is_owner)
            take_below(reach, key->document, REASON_SHARES_ID);
        else if (goes_up)
            take(reach, key->document, REASON_OWNS_ID);
    }
}

static void take_sharers(struct reach *reach, uint32_t number, bool goes_up)
{
    const struct edge_document *document = edges_document(&reach->edges, number);
    if (!(document->mark & (MARK_RANDOM_ID | MARK_TEXT_ID)))
        return;
    for (uint32_t i = document->first_key; i < document[1].first_key; i++) {
        if (is_id(reach, edges_key(&reach->edges, i)))
            take_sharers_of(reach, edges_key(&reach->edges, i), goes_up);
    }
}

/* From `start` on, the queue gets the documents with this flag, in the order of their numbers. */
static void refill_queue(struct reach *reach, size_t start, uint32_t flag)
{
    reach->queue.length = start * sizeof(uint32_t);
    for (uint32_t i = 0; i < reach->edges.document_count; i++) {
        if (edges_document(&reach->edges, i)->mark & flag)
            enqueue(reach, i);
    }
}

static void search(struct reach *reach, bool goes_up)
{
    refill_queue(reach, 0, MARK_TAKEN);
    for (size_t start = 0, end; start < (end = queue_count(reach)) && !reach->has_failed;
         start = end) {
        for (size_t at = start; at < end; at++)
            edges_document(&reach->edges, queue_at(reach, at))->mark &= ~(uint32_t)MARK_PENDING;
        for (size_t at = start; at < end; at++) {
            uint32_t number = queue_at(reach, at);
            size_t collection = edges_document(&reach->edges, number)->collection;
            if (!goes_up || reach->has_parts[collection])
                take_referrers(reach, number, goes_up);
            take_sharers(reach, number, goes_up);
            if (goes_up)
                take_targets(reach, number);
        }
        /* A large level is quicker to go through in the order of memory. */
        if (queue_count(reach) - end > reach->edges.document_count / LARGE_LEVELS)
            refill_queue(reach, end, MARK_PENDING);
    }
}

/* ---- The whole */

static bool is_part_of_target(const struct catalog *catalog, const struct rule *rule)
{
    struct collection_name name = catalog_at(catalog, rule->collection)->collection->name;
    return strcmp(rule->path, "_id") == 0 || collection_is_chunks_path(name, rule->path);
}

static void classify_rules(struct reach *reach, const struct catalog *catalog)
{
    size_t count = reach->links->rules.list.count;
    reach->is_followed = xcalloc(count, sizeof(bool));
    reach->leads_down = xcalloc(count, sizeof(bool));
    reach->is_part_of_target = xcalloc(count, sizeof(bool));
    reach->has_parts = xcalloc(catalog_count(catalog), sizeof(bool));
    for (size_t i = 0; i < count; i++) {
        const struct rule *rule = &reach->links->rules.list.items[i];
        reach->is_followed[i] = reach->spec->followed_rows[reach->links->rows.items[i]];
        reach->leads_down[i] =
            reach->is_followed[i] && !reach->spec->collections[rule->collection].has_choice;
        reach->is_part_of_target[i] = reach->leads_down[i] && is_part_of_target(catalog, rule);
        FOR_EACH (target, &rule->targets)
            reach->has_parts[*target] |= reach->is_part_of_target[i];
    }
}

static bool list_edges(struct reach *reach, const struct job *job, struct failure *failure)
{
    bool *wanted = xcalloc(catalog_count(job->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        wanted[i] = catalog_at(job->catalog, i)->is_selected &&
                    collection_has_documents(catalog_at(job->catalog, i)->collection) &&
                    !reach->spec->collections[catalog_at(job->catalog, i)->namesake].is_closed;
    bool ok = edges_scan(&reach->edges, wanted, failure) &&
              chooser_require_matches(reach->spec->chooser, failure) &&
              edges_spread(&reach->edges, reach->leads_down, false, failure) &&
              edges_spread(&reach->edges, reach->is_part_of_target, true, failure) &&
              edges_seal(&reach->edges, failure);
    free(wanted);
    return ok;
}

static bool follow_edges(struct reach *reach, struct failure *failure)
{
    search(reach, false);
    search(reach, true);
    bool ok = !reach->has_failed;
    for (uint32_t i = 0; ok && i < reach->edges.document_count; i++) {
        const struct edge_document *document = edges_document(&reach->edges, i);
        ok = !(document->mark & MARK_TAKEN) ||
             reach->spec->on_document(reach->spec->context, document,
                                      document->mark >> MARK_REASON_SHIFT, failure);
    }
    return ok;
}

bool reach_documents(const struct job *job, const struct reach_spec *spec, struct bloom *filter,
                     struct failure *failure)
{
    struct reach reach = {.spec = spec, .links = spec->links, .failure = failure};
    classify_rules(&reach, job->catalog);
    reach.edges = (struct edges){job,
                                 spec->links,
                                 reach.is_followed,
                                 .mark = mark_document,
                                 .context = &reach,
                                 .filter = graph_new_filter(spec->links->graph, job)};
    edges_start(&reach.edges, job->workspace.memory / 16 * 7);
    big_array_start(&reach.queue, job->workspace.memory / 16);
    bool ok = list_edges(&reach, job, failure) && follow_edges(&reach, failure);
    free(reach.is_followed);
    free(reach.leads_down);
    free(reach.is_part_of_target);
    free(reach.has_parts);
    big_array_free(&reach.queue);
    *filter = reach.edges.filter;
    reach.edges.filter = (struct bloom){0};
    edges_free(&reach.edges);
    return ok;
}
