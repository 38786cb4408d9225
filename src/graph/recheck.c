#include "graph/recheck.h"

#include "base/utf8.h"
#include "database/live.h"
#include "document/builder.h"

/* A query stays far below a server's limits on size and depth. */
#define QUERY_IDS 2000
#define QUERY_BYTES ((size_t)1 << 20)
#define DEEPEST_ID 100

/* The candidates that one query settles. A collation makes a server give more than was asked for,
 * so what comes back is compared again, with the lookup keys of each candidate. */
struct recheck {
    const struct recheck_step *step;
    const struct collector *collector;
    struct ref_row *row;
    uint32_t dbref;
    struct buffer candidates;
    struct names asked; /* the _ids in the filter, scoped by type */
    struct buffer ids;  /* those _ids, as the elements of an array */
    struct names lookups;
    ARRAY(bool) is_found; /* for each lookup */

    struct batch batch;
    struct outline outline;
    struct candidate_writer writer;
    struct buffer key; /* of the lookup in hand */
};

struct recheck_step {
    enum candidate_order order;
    enum candidate_order next_order;
    void (*ask)(struct recheck *recheck, const struct fault_candidate *candidate);
    bool (*looks_in)(const struct recheck *recheck, size_t collection);
    void (*take_result)(struct recheck *recheck); /* from the outline */
    /* Leaves REF_MATCHED as the verdict of a candidate that is cleared. */
    void (*settle)(struct recheck *recheck, struct fault_candidate *candidate);
};

bool recheck_applies(const struct collector *collector, const struct ref_row *row)
{
    FOR_EACH (target, &row->targets) {
        if (collector->schema.collections[*target].has_live_part)
            return true;
    }
    return collector->schema.collections[row->collection].has_live_part;
}

/* ---- Filters and lookups */

/* Whether a filter takes the value as data. A regular expression or a name with $ would be run, and
 * the driver refuses empty names and text that is not UTF-8. */
static bool is_data(struct value value, int depth)
{
    if (value.type == BSON_TYPE_UTF8)
        return utf8_is_valid(value_text(value));
    if (!value_is_container(value)) {
        enum key_class class = key_class_of(value.type);
        return value.type == BSON_TYPE_NULL || class == KEY_NUMBER ||
               (class >= KEY_BINARY && class <= KEY_TIMESTAMP);
    }
    struct cursor field;
    for (cursor_start(&field, value.bytes); cursor_next(&field);) {
        if (depth == DEEPEST_ID || field.name.length == 0 || *field.name.data == '$' ||
            !utf8_is_valid(field.name) || !is_data(field.value, depth + 1))
            return false;
    }
    return true;
}

static bool can_ask_for(struct value id)
{
    return id.type != BSON_TYPE_ARRAY && id.bytes.length <= QUERY_BYTES && is_data(id, 0);
}

static void ask_for(struct recheck *recheck, struct value id)
{
    size_t count = names_count(&recheck->asked);
    if (can_ask_for(id) && names_add(&recheck->asked, id.type, id.bytes) == count)
        build_element(&recheck->ids, count, id);
}

static void add_lookup(struct recheck *recheck, struct span key)
{
    size_t number = names_add(&recheck->lookups, 0, key);
    array_pad(&recheck->is_found, number + 1);
}

static void mark_found(struct recheck *recheck, struct span key)
{
    size_t number = names_find(&recheck->lookups, 0, key);
    if (number != NO_NAME)
        recheck->is_found.items[number] = true;
}

static bool is_found(const struct recheck *recheck, struct span key)
{
    return recheck->is_found.items[names_find(&recheck->lookups, 0, key)];
}

/* ---- Does a target have the value now? */

enum likeness { IN_ANY_SPELLING, AS_IT_IS };

static struct span key_of_value(struct recheck *recheck, struct value value, enum likeness likeness)
{
    struct fingerprint print = fingerprint_of(value, &recheck->key);
    recheck->key.length = 0;
    buffer_add(&recheck->key, &print.key, sizeof print.key);
    if (likeness == AS_IT_IS)
        buffer_add(&recheck->key, &print.spelling, sizeof print.spelling);
    return buffer_span(&recheck->key);
}

static void ask_targets(struct recheck *recheck, const struct fault_candidate *candidate)
{
    struct value value = candidate->fault.value;
    add_lookup(recheck, key_of_value(recheck, value, IN_ANY_SPELLING));
    add_lookup(recheck, key_of_value(recheck, value, AS_IT_IS));
    ask_for(recheck, value);
    objectid_t id;
    struct shaped_id room;
    if (candidate->fault.verdict == REF_WRONG_TYPE || id_form_of(&id, value) == ID_NONE)
        return;
    ask_for(recheck, value_of_id(&id));
    ask_for(recheck, id_shape_value(&room, id, SHAPE_HEX));
}

static bool is_target(const struct recheck *recheck, size_t collection)
{
    return recheck->dbref == DBREF_NONE ? ref_row_has_target(recheck->row, collection)
                                        : collection == recheck->dbref;
}

static void take_target(struct recheck *recheck)
{
    if (recheck->outline.id.type == TYPE_MISSING)
        return;
    mark_found(recheck, key_of_value(recheck, recheck->outline.id, IN_ANY_SPELLING));
    mark_found(recheck, key_of_value(recheck, recheck->outline.id, AS_IT_IS));
}

static void settle_by_targets(struct recheck *recheck, struct fault_candidate *candidate)
{
    struct ref_fault *fault = &candidate->fault;
    if (!is_found(recheck, key_of_value(recheck, fault->value, IN_ANY_SPELLING)))
        return;
    bool matches =
        candidate->is_name || is_found(recheck, key_of_value(recheck, fault->value, AS_IT_IS));
    recheck->row->counts[fault->verdict]--;
    fault->verdict = matches ? REF_MATCHED : REF_WRONG_TYPE;
    recheck->row->counts[fault->verdict]++;
}

/* ---- Does its document still hold it? */

/* A document that is not found may have come from a part that was not asked. */
static bool can_read_again(const struct recheck *recheck, const struct fault_candidate *candidate)
{
    return !recheck->collector->schema.collections[recheck->row->collection].has_other_part &&
           can_ask_for(candidate->fault.id);
}

static struct span key_of_referrer(struct recheck *recheck, struct value id, struct value value)
{
    recheck->key.length = 0;
    key_append(&recheck->key, id);
    key_append(&recheck->key, value);
    return buffer_span(&recheck->key);
}

static void ask_referrer(struct recheck *recheck, const struct fault_candidate *candidate)
{
    if (!can_read_again(recheck, candidate))
        return;
    add_lookup(recheck, key_of_referrer(recheck, candidate->fault.id, candidate->fault.value));
    ask_for(recheck, candidate->fault.id);
}

static bool is_referrer(const struct recheck *recheck, size_t collection)
{
    return collection == recheck->row->collection;
}

static void take_referrer(struct recheck *recheck)
{
    const struct outline *outline = &recheck->outline;
    struct span path = span_of(recheck->row->path);
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        struct shaped_id room;
        if (path_has_key_exactly(path, outline, node))
            mark_found(recheck,
                       key_of_referrer(recheck, outline->id,
                                       id_shape_string(&room, outline_name(outline, node))));
        if (node->type != BSON_TYPE_ARRAY && path_has_value_exactly(path, outline, node))
            mark_found(recheck,
                       key_of_referrer(recheck, outline->id, outline_value(outline, node)));
    }
}

static void settle_by_referrer(struct recheck *recheck, struct fault_candidate *candidate)
{
    struct ref_fault *fault = &candidate->fault;
    if (!can_read_again(recheck, candidate) ||
        is_found(recheck, key_of_referrer(recheck, fault->id, fault->value)))
        return;
    recheck->row->values--;
    recheck->row->counts[fault->verdict]--;
    fault->verdict = REF_MATCHED;
}

/* ---- Queries */

static bool read_results(struct recheck *recheck, struct reader *reader, struct failure *failure)
{
    recheck->outline.has_all_fields = recheck->row->basis == BASIS_DECLARED;
    enum step step;
    while ((step = reader_next(reader, &recheck->batch, failure)) == STEP_OK) {
        struct document document;
        while ((step = batch_next(&recheck->batch, &document, &recheck->outline, failure)) ==
               STEP_OK)
            recheck->step->take_result(recheck);
        if (step == STEP_FAILED)
            return false;
    }
    return step == STEP_END;
}

static bool look_in(struct recheck *recheck, const struct catalog_entry *entry, struct span filter,
                    struct failure *failure)
{
    struct query query = query_for(filter, 0);
    query.in_any_order = true;
    struct reader *reader = source_query(entry->source, entry->collection->name, &query, failure);
    bool is_read = reader && read_results(recheck, reader, failure);
    if (reader)
        reader_close(reader);
    if (!is_read)
        catalog_blame(entry, failure);
    return is_read;
}

static bool look_up(struct recheck *recheck, struct failure *failure)
{
    struct buffer filter = {0};
    size_t whole = build_begin(&filter);
    size_t condition = build_begin_field(&filter, BSON_TYPE_DOCUMENT, SPAN("_id"));
    size_t list = build_begin_field(&filter, BSON_TYPE_ARRAY, SPAN("$in"));
    buffer_add_span(&filter, buffer_span(&recheck->ids));
    build_end_document(&filter, list);
    build_end_document(&filter, condition);
    build_end_document(&filter, whole);

    const struct catalog *catalog = recheck->collector->job->catalog;
    bool is_fine = true;
    for (size_t i = 0; is_fine && i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        if (recheck->collector->schema.collections[i].is_live &&
            recheck->step->looks_in(recheck, entry->namesake))
            is_fine = look_in(recheck, entry, buffer_span(&filter), failure);
    }
    buffer_free(&filter);
    return is_fine;
}

static bool settle_query(struct recheck *recheck, struct sorter *out, struct failure *failure)
{
    if (recheck->ids.length > 0 && !look_up(recheck, failure))
        return false;
    for (struct span rest = buffer_span(&recheck->candidates); rest.length > 0;) {
        struct fault_candidate candidate = candidate_take(&rest);
        recheck->step->settle(recheck, &candidate);
        if (candidate.fault.verdict != REF_MATCHED &&
            !candidate_sort(&recheck->writer, out, recheck->step->next_order, &candidate, failure))
            return false;
    }
    recheck->candidates.length = recheck->ids.length = recheck->is_found.count = 0;
    names_free(&recheck->asked);
    names_free(&recheck->lookups);
    return true;
}

static bool run_queries(struct recheck *recheck, row_array *rows, struct sorter *in,
                        struct sorter *out, struct failure *failure)
{
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(in, &key, &record, failure)) == STEP_OK) {
        struct fault_candidate candidate =
            candidate_take(&(struct span){record.data, record.length});
        struct ref_row *row = &rows->items[candidate.row];
        bool has_same_targets =
            candidate.dbref == recheck->dbref || recheck->step->order != CANDIDATES_BY_TARGET;
        bool fits = row == recheck->row && has_same_targets &&
                    names_count(&recheck->asked) < QUERY_IDS &&
                    recheck->candidates.length < QUERY_BYTES;
        if (!fits && !settle_query(recheck, out, failure))
            return false;
        recheck->row = row;
        recheck->dbref = candidate.dbref;
        buffer_add_span(&recheck->candidates, record);
        recheck->step->ask(recheck, &candidate);
    }
    return step == STEP_END && settle_query(recheck, out, failure);
}

bool recheck_candidates(const struct collector *collector, row_array *rows,
                        struct sorter **candidates, size_t memory, struct failure *failure)
{
    /* Referrers are asked for by document, so that one with many faults is not read for each. */
    static const struct recheck_step steps[] = {
        {CANDIDATES_BY_TARGET, CANDIDATES_BY_DOCUMENT, ask_targets, is_target, take_target,
         settle_by_targets},
        {CANDIDATES_BY_DOCUMENT, CANDIDATES_BY_VALUE, ask_referrer, is_referrer, take_referrer,
         settle_by_referrer},
    };
    struct recheck recheck = {.collector = collector};
    bool is_fine = true;
    for (recheck.step = steps; is_fine && recheck.step < steps + COUNT_OF(steps); recheck.step++) {
        struct sorter *remaining = sorter_new(memory);
        is_fine = run_queries(&recheck, rows, *candidates, remaining, failure);
        sorter_free(*candidates);
        *candidates = remaining;
    }
    buffer_free(&recheck.candidates);
    names_free(&recheck.asked);
    buffer_free(&recheck.ids);
    names_free(&recheck.lookups);
    array_free(&recheck.is_found);
    batch_free(&recheck.batch);
    outline_free(&recheck.outline);
    candidate_writer_free(&recheck.writer);
    buffer_free(&recheck.key);
    return is_fine;
}
