#include "graph/recheck.h"

#include "base/utf8.h"
#include "database/live.h"
#include "document/builder.h"
#include "document/path.h"

/* A round's filter stays far below a server's limits on size and depth. */
#define ROUND_IDS 2000
#define ROUND_BYTES ((size_t)1 << 20)
#define DEEPEST_ID 100

/* The suspects that one query settles. A collation makes a server give more than was asked for, so
 * what comes back is compared again: each suspect has questions, which a document may answer. */
struct round {
    const struct recheck_step *step;
    struct refs_search *search;
    struct ref_row *row;
    uint32_t pin;
    struct buffer suspects;
    struct names asked; /* the _ids in the filter, scoped by type */
    struct buffer ids;  /* those _ids, as the elements of an array */
    struct names questions;
    struct buffer answers; /* a byte for each question */

    struct batch batch;
    struct outline outline;
    struct id_key id_key;
    struct buffer scratch;
};

struct recheck_step {
    bool goes_by_pin;
    enum suspect_order next_order;
    bool (*ask)(struct round *round, const struct suspect *suspect, struct failure *failure);
    bool (*looks_in)(const struct round *round, size_t collection);
    bool (*answer)(struct round *round, struct failure *failure); /* from the round's outline */
    /* Leaves REF_MATCHED as the verdict of a suspect that is cleared. */
    bool (*settle)(struct round *round, struct suspect *suspect, struct failure *failure);
};

bool recheck_applies(const struct refs_search *search, const struct ref_row *row)
{
    for (size_t i = 0; i < refs_target_count(row); i++) {
        if (search->members[refs_target(row, i)].has_live_part)
            return true;
    }
    return search->members[row->collection].has_live_part;
}

/* ---- Filters and questions */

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
    return id.type != BSON_TYPE_ARRAY && id.bytes.length <= ROUND_BYTES && is_data(id, 0);
}

static bool ask_for(struct round *round, struct value id, struct failure *failure)
{
    if (!can_ask_for(id))
        return true;
    size_t count = names_count(&round->asked);
    size_t number = names_add(&round->asked, id.type, id.bytes);
    if (number == NO_NAME)
        return failure_memory(failure);
    if (number == count)
        build_element(&round->ids, number, id);
    return buffer_check(&round->ids, failure);
}

/* The question in hand is the round's `scratch`. */
static bool add_question(struct round *round, struct failure *failure)
{
    size_t number = names_add(&round->questions, 0, buffer_span(&round->scratch));
    if (number == NO_NAME)
        return failure_memory(failure);
    if (number == round->answers.length)
        buffer_add_byte(&round->answers, false);
    return buffer_check(&round->answers, failure);
}

static void answer_question(struct round *round)
{
    size_t number = names_find(&round->questions, 0, buffer_span(&round->scratch));
    if (number != NO_NAME)
        round->answers.data[number] = true;
}

static bool is_answered(const struct round *round)
{
    return round->answers.data[names_find(&round->questions, 0, buffer_span(&round->scratch))];
}

/* ---- Does a target have the value now? */

enum likeness { BY_DIGITS, AS_IT_IS };

static bool phrase_id(struct round *round, struct value id, enum likeness likeness,
                      struct failure *failure)
{
    id_key_set(&round->id_key, id);
    round->scratch.length = 0;
    buffer_add_byte(&round->scratch, (int)likeness);
    buffer_add_span(&round->scratch, round->id_key.key);
    if (likeness == AS_IT_IS)
        buffer_add_span(&round->scratch, round->id_key.spelling);
    return buffer_check(&round->scratch, failure);
}

static bool ask_targets(struct round *round, const struct suspect *suspect, struct failure *failure)
{
    struct value value = suspect->fault.value;
    for (enum likeness likeness = BY_DIGITS; likeness <= AS_IT_IS; likeness++) {
        if (!phrase_id(round, value, likeness, failure) || !add_question(round, failure))
            return false;
    }
    if (!ask_for(round, value, failure))
        return false;
    objectid_t id;
    if (suspect->fault.verdict == REF_WRONG_TYPE || id_form_of(&id, value) == ID_NONE)
        return true;
    struct shaped_id room;
    return ask_for(round, value_of_id(&id), failure) &&
           ask_for(round, id_shape_value(&room, id, SHAPE_HEX), failure);
}

static bool is_target(const struct round *round, size_t collection)
{
    return round->pin == PIN_NONE ? rows_has_target(round->row, collection)
                                  : collection == round->pin;
}

static bool answer_as_target(struct round *round, struct failure *failure)
{
    if (round->outline.id.type == TYPE_MISSING)
        return true;
    for (enum likeness likeness = BY_DIGITS; likeness <= AS_IT_IS; likeness++) {
        if (!phrase_id(round, round->outline.id, likeness, failure))
            return false;
        answer_question(round);
    }
    return true;
}

static bool settle_by_targets(struct round *round, struct suspect *suspect, struct failure *failure)
{
    struct ref_fault *fault = &suspect->fault;
    if (!phrase_id(round, fault->value, BY_DIGITS, failure))
        return false;
    if (!is_answered(round))
        return true;
    if (!phrase_id(round, fault->value, AS_IT_IS, failure))
        return false;
    round->row->counts[fault->verdict]--;
    fault->verdict = suspect->is_key || is_answered(round) ? REF_MATCHED : REF_WRONG_TYPE;
    round->row->counts[fault->verdict]++;
    return true;
}

/* ---- Does its document still hold it? */

/* A document that is not found may have come from a part that was not asked. */
static bool can_read_again(const struct round *round, const struct suspect *suspect)
{
    return !round->search->members[round->row->collection].has_other_part &&
           can_ask_for(suspect->fault.id);
}

static bool phrase_use(struct round *round, struct value id, struct value value,
                       struct failure *failure)
{
    round->scratch.length = 0;
    key_append(&round->scratch, id);
    key_append(&round->scratch, value);
    return buffer_check(&round->scratch, failure);
}

static bool ask_document(struct round *round, const struct suspect *suspect,
                         struct failure *failure)
{
    if (!can_read_again(round, suspect))
        return true;
    if (!phrase_use(round, suspect->fault.id, suspect->fault.value, failure))
        return false;
    return add_question(round, failure) && ask_for(round, suspect->fault.id, failure);
}

static bool is_own_collection(const struct round *round, size_t collection)
{
    return collection == round->row->collection;
}

static bool answer_with_value(struct round *round, struct value value, struct failure *failure)
{
    if (!phrase_use(round, round->outline.id, value, failure))
        return false;
    answer_question(round);
    return true;
}

static bool answer_with_key(struct round *round, struct span name, struct failure *failure)
{
    char string[LENGTH_SIZE + OBJECTID_HEX_LENGTH + 1] = {OBJECTID_HEX_LENGTH + 1};
    memcpy(string + LENGTH_SIZE, name.data, OBJECTID_HEX_LENGTH);
    return answer_with_value(round, (struct value){BSON_TYPE_UTF8, {string, sizeof string}},
                             failure);
}

static bool answer_as_document(struct round *round, struct failure *failure)
{
    const struct outline *outline = &round->outline;
    struct span path = span_of(round->row->path);
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (path_has_key_exactly(path, outline, node) &&
            !answer_with_key(round, outline_name(outline, node), failure))
            return false;
        if (node->type != BSON_TYPE_ARRAY && path_has_value_exactly(path, outline, node) &&
            !answer_with_value(round, outline_value(outline, node), failure))
            return false;
    }
    return true;
}

static bool settle_by_document(struct round *round, struct suspect *suspect,
                               struct failure *failure)
{
    if (!can_read_again(round, suspect))
        return true;
    if (!phrase_use(round, suspect->fault.id, suspect->fault.value, failure))
        return false;
    if (is_answered(round))
        return true;
    round->row->values--;
    round->row->counts[suspect->fault.verdict]--;
    suspect->fault.verdict = REF_MATCHED;
    return true;
}

/* ---- Rounds */

static bool read_answers(struct round *round, struct reader *reader, struct failure *failure)
{
    round->outline.has_all_fields = round->row->basis == BASIS_DECLARED;
    enum step step;
    while ((step = reader_next(reader, &round->batch, failure)) == STEP_OK) {
        struct document document;
        while ((step = batch_next(&round->batch, &document, &round->outline, failure)) == STEP_OK) {
            if (!round->step->answer(round, failure))
                return false;
        }
        if (step == STEP_FAILED)
            return false;
    }
    return step == STEP_END;
}

static bool look_in(struct round *round, const struct catalog_entry *entry, struct span filter,
                    struct failure *failure)
{
    struct query query = query_for(filter, 0);
    query.in_any_order = true;
    struct reader *reader = source_query(entry->source, entry->collection->name, &query, failure);
    bool is_read = reader && read_answers(round, reader, failure);
    if (reader)
        reader_close(reader);
    if (!is_read)
        catalog_blame(entry, failure);
    return is_read;
}

static bool look_up(struct round *round, struct failure *failure)
{
    struct buffer filter = {0};
    size_t whole = build_begin(&filter);
    size_t condition = build_begin_field(&filter, BSON_TYPE_DOCUMENT, SPAN("_id"));
    size_t list = build_begin_field(&filter, BSON_TYPE_ARRAY, SPAN("$in"));
    buffer_add_span(&filter, buffer_span(&round->ids));
    build_end_document(&filter, list);
    build_end_document(&filter, condition);
    build_end_document(&filter, whole);

    const struct catalog *catalog = round->search->job->catalog;
    bool is_fine = buffer_check(&filter, failure);
    for (size_t i = 0; is_fine && i < catalog_count(catalog); i++) {
        const struct member *member = &round->search->members[i];
        if (member->is_live && round->step->looks_in(round, member->collection))
            is_fine = look_in(round, catalog_at(catalog, i), buffer_span(&filter), failure);
    }
    buffer_free(&filter);
    return is_fine;
}

static bool end_round(struct round *round, struct sorter *out, struct failure *failure)
{
    if (round->ids.length > 0 && !look_up(round, failure))
        return false;
    for (struct span rest = buffer_span(&round->suspects); rest.length > 0;) {
        struct suspect suspect = suspect_take(&rest);
        if (!round->step->settle(round, &suspect, failure))
            return false;
        if (suspect.fault.verdict != REF_MATCHED &&
            !suspect_sort(out, round->step->next_order, &suspect, &round->scratch, failure))
            return false;
    }
    round->suspects.length = round->ids.length = round->answers.length = 0;
    names_free(&round->asked);
    names_free(&round->questions);
    round->asked = round->questions = (struct names){0};
    return true;
}

static bool run_rounds(struct round *round, struct sorter *in, struct sorter *out,
                       struct failure *failure)
{
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(in, &key, &record, failure)) == STEP_OK) {
        struct suspect suspect = suspect_take(&(struct span){record.data, record.length});
        struct ref_row *row = rows_at(round->search, suspect.row);
        bool fits = row == round->row && (suspect.pin == round->pin || !round->step->goes_by_pin) &&
                    names_count(&round->asked) < ROUND_IDS && round->suspects.length < ROUND_BYTES;
        if (!fits && !end_round(round, out, failure))
            return false;
        round->row = row;
        round->pin = suspect.pin;
        buffer_add_span(&round->suspects, record);
        if (!buffer_check(&round->suspects, failure) || !round->step->ask(round, &suspect, failure))
            return false;
    }
    return step == STEP_END && end_round(round, out, failure);
}

static bool run_step(const struct recheck_step *step, struct refs_search *search, struct sorter *in,
                     struct sorter *out, struct failure *failure)
{
    struct round round = {.step = step, .search = search};
    bool is_done = run_rounds(&round, in, out, failure);
    buffer_free(&round.suspects);
    names_free(&round.asked);
    buffer_free(&round.ids);
    names_free(&round.questions);
    buffer_free(&round.answers);
    batch_free(&round.batch);
    outline_free(&round.outline);
    id_key_free(&round.id_key);
    buffer_free(&round.scratch);
    return is_done;
}

bool recheck_targets(struct refs_search *search, struct sorter *in, struct sorter *out,
                     struct failure *failure)
{
    static const struct recheck_step step = {
        .goes_by_pin = true,
        .next_order = SUSPECTS_BY_DOCUMENT,
        .ask = ask_targets,
        .looks_in = is_target,
        .answer = answer_as_target,
        .settle = settle_by_targets,
    };
    return run_step(&step, search, in, out, failure);
}

bool recheck_documents(struct refs_search *search, struct sorter *in, struct sorter *out,
                       struct failure *failure)
{
    static const struct recheck_step step = {
        .next_order = SUSPECTS_BY_RANK,
        .ask = ask_document,
        .looks_in = is_own_collection,
        .answer = answer_as_document,
        .settle = settle_by_document,
    };
    return run_step(&step, search, in, out, failure);
}
