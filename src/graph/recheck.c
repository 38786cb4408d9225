#include "graph/recheck.h"

#include "database/live.h"
#include "document/builder.h"
#include "document/key_forms.h"

/* A query stays far below a server's limit on size. */
#define QUERY_IDS 2000
#define QUERY_BYTES ((size_t)1 << 20)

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
    struct buffer text;
    struct buffer key; /* of the lookup in hand */
};

struct recheck_step {
    enum candidate_order order;
    enum candidate_order next_order;
    void (*ask)(struct recheck *recheck, const struct fault_candidate *candidate);
    bool (*look_up)(struct recheck *recheck, struct failure *failure);
    void (*take_value)(struct recheck *recheck,
                       struct value value); /* of a document that was found */
    /* Leaves REF_MATCHED as the verdict of a candidate that is cleared. */
    void (*settle)(struct recheck *recheck, struct fault_candidate *candidate);
};

bool recheck_applies(const struct collector *collector, const struct ref_row *row)
{
    FOR_EACH (target, &row->targets) {
        if (collector->schema->collections[*target].has_live_part)
            return true;
    }
    return collector->schema->collections[row->collection].has_live_part;
}

/* ---- Filters and lookups */

static void ask_for(struct recheck *recheck, struct value id)
{
    size_t count = names_count(&recheck->asked);
    if (filter_can_seek(id) && names_add(&recheck->asked, id.type, id.bytes) == count)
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

/* ---- Queries */

static struct value as_string(struct recheck *recheck, struct span text)
{
    recheck->text.length = 0;
    build_string(&recheck->text, text);
    return (struct value){BSON_TYPE_UTF8, buffer_span(&recheck->text)};
}

/* Hands the step each value at the rest of a path. A star stands for any name. */
static void take_values_at(struct recheck *recheck, struct value value, struct span path)
{
    if (!path.data && value.type != BSON_TYPE_ARRAY) {
        recheck->step->take_value(recheck, value);
        return;
    }
    struct buffer name = {0};
    enum path_part part =
        value.type == BSON_TYPE_DOCUMENT ? path_take_name(&path, &name) : PART_ANY_ID;
    struct cursor field;
    for (cursor_start(&field, value.bytes); value_is_container(value) && cursor_next(&field);) {
        if (part == PART_KEY)
            recheck->step->take_value(recheck, as_string(recheck, field.name));
        else if (part == PART_ANY_ID || span_equal(field.name, buffer_span(&name)))
            take_values_at(recheck, field.value, path);
    }
    buffer_free(&name);
}

static bool read_results(struct recheck *recheck, struct reader *reader, const char *path,
                         struct failure *failure)
{
    enum step step;
    while ((step = reader_next(reader, &recheck->batch, failure)) == STEP_OK) {
        struct document document;
        while ((step = batch_next(&recheck->batch, &document, &recheck->outline, failure)) ==
               STEP_OK)
            take_values_at(recheck, document_value(document.bson), span_of(path));
        if (step == STEP_FAILED)
            return false;
    }
    return step == STEP_END;
}

/* Finds the collection's documents whose `field` is among the keys that were asked for, and takes
 * their values at `path`. */
static bool look_in(struct recheck *recheck, size_t collection, const char *field, const char *path,
                    struct failure *failure)
{
    struct buffer filter = {0};
    struct in_filter whole = build_begin_in_filter(&filter, span_of(field));
    buffer_add_span(&filter, buffer_span(&recheck->ids));
    build_end_in_filter(&filter, whole);
    struct query query =
        query_for(filter_can_name(field) ? buffer_span(&filter) : EMPTY_DOCUMENT, 0);
    query.in_any_order = true;

    const struct schema *schema = recheck->collector->schema;
    bool is_fine = true;
    for (size_t i = 0; is_fine && i < catalog_count(schema->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(schema->catalog, i);
        if (!schema->collections[i].is_live || entry->namesake != collection)
            continue;
        struct reader *reader =
            source_query(entry->source, entry->collection->name, &query, failure);
        is_fine = reader && read_results(recheck, reader, path, failure);
        if (reader)
            reader_close(reader);
        if (!is_fine)
            catalog_blame(entry, failure);
    }
    buffer_free(&filter);
    return is_fine;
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

static struct value key_in(struct recheck *recheck, const struct fault_candidate *candidate)
{
    struct value value = candidate->fault.value;
    return candidate->prefix_length > 0
               ? as_string(recheck, span_after(value_text(value), candidate->prefix_length))
               : value;
}

static void ask_targets(struct recheck *recheck, const struct fault_candidate *candidate)
{
    if (candidate->fault.verdict > REF_DANGLING)
        return;
    struct value value = key_in(recheck, candidate);
    add_lookup(recheck, key_of_value(recheck, value, IN_ANY_SPELLING));
    add_lookup(recheck, key_of_value(recheck, value, AS_IT_IS));
    ask_for(recheck, value);
    struct key_forms forms;
    key_forms_find(&forms, value);
    if (candidate->fault.verdict == REF_WRONG_TYPE || !forms.native.type)
        return;
    ask_for(recheck, forms.native);
    ask_for(recheck, forms.text);
}

static bool look_up_targets(struct recheck *recheck, struct failure *failure)
{
    FOR_EACH (key, &recheck->row->keys) {
        if ((recheck->dbref == DBREF_NONE || recheck->dbref == key->collection) &&
            !look_in(recheck, key->collection, key->path, key->path, failure))
            return false;
    }
    return true;
}

static void take_key(struct recheck *recheck, struct value key)
{
    mark_found(recheck, key_of_value(recheck, key, IN_ANY_SPELLING));
    mark_found(recheck, key_of_value(recheck, key, AS_IT_IS));
}

static void uncount(struct ref_row *row, struct fault_candidate *candidate)
{
    row->counts[candidate->fault.verdict]--;
    row->kept -= candidate->is_kept;
    candidate->is_kept = false;
}

static void settle_by_targets(struct recheck *recheck, struct fault_candidate *candidate)
{
    if (candidate->fault.verdict > REF_DANGLING)
        return;
    struct value value = key_in(recheck, candidate);
    if (!is_found(recheck, key_of_value(recheck, value, IN_ANY_SPELLING)))
        return;
    bool matches =
        candidate->is_text_on_purpose || is_found(recheck, key_of_value(recheck, value, AS_IT_IS));
    uncount(recheck->row, candidate);
    candidate->fault.verdict = matches ? REF_MATCHED : REF_WRONG_TYPE;
    recheck->row->counts[candidate->fault.verdict]++;
}

/* ---- Does its document still hold it? */

/* A document that is not found may have come from a part that was not asked. */
static bool can_read_again(const struct recheck *recheck, const struct fault_candidate *candidate)
{
    return !recheck->collector->schema->collections[recheck->row->collection].has_other_part &&
           candidate->fault.verdict != REF_MISSING && filter_can_seek(candidate->fault.id);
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

static bool look_up_referrers(struct recheck *recheck, struct failure *failure)
{
    return look_in(recheck, recheck->row->collection, "_id", recheck->row->path, failure);
}

static void take_reference(struct recheck *recheck, struct value value)
{
    mark_found(recheck, key_of_referrer(recheck, recheck->outline.id, value));
}

static void settle_by_referrer(struct recheck *recheck, struct fault_candidate *candidate)
{
    struct ref_fault *fault = &candidate->fault;
    if (!can_read_again(recheck, candidate) ||
        is_found(recheck, key_of_referrer(recheck, fault->id, fault->value)))
        return;
    recheck->row->values -= fault->verdict <= REF_EXCLUDED;
    uncount(recheck->row, candidate);
    fault->verdict = REF_MATCHED;
}

/* ---- Both steps */

static bool settle_query(struct recheck *recheck, struct sorter *out, struct failure *failure)
{
    if (recheck->ids.length > 0 && !recheck->step->look_up(recheck, failure))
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
        {CANDIDATES_BY_TARGET, CANDIDATES_BY_DOCUMENT, ask_targets, look_up_targets, take_key,
         settle_by_targets},
        {CANDIDATES_BY_DOCUMENT, CANDIDATES_BY_VALUE, ask_referrer, look_up_referrers,
         take_reference, settle_by_referrer},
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
    buffer_free(&recheck.text);
    buffer_free(&recheck.key);
    return is_fine;
}
