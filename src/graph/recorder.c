#include "graph/recorder.h"

#include "document/builder.h"
#include "document/compare.h"
#include "document/key.h"
#include "exec/record_codec.h"

/* A longer text is no key, unless a rule says so. */
#define LONGEST_CODE 128

/* A value on its way to a record. */
struct probe {
    struct value value;
    struct fingerprint print; /* of the key in it, which may be a part of its text */
    bool is_whole;
    struct tag tag;
    uint32_t text_start;
};

void recorder_free(struct recorder *recorder)
{
    array_free(&recorder->keys);
    array_free(&recorder->probes);
    buffer_free(&recorder->payload);
    array_free(&recorder->fields);
    FOR_EACH (state, &recorder->rules) {
        filter_free(&state->when);
        filter_free(&state->where);
    }
    array_free(&recorder->rules);
    buffer_free(&recorder->scratch);
    buffer_free(&recorder->text);
}

/* ---- Plans */

static void plan_by_name(const struct schema *schema, struct path_plan *plan, size_t collection,
                         struct span text)
{
    struct name_hints hints = naming_hints(&schema->naming, schema->catalog, collection, text);
    plan->notes.key_reasons |= hints.names_a_key && !span_is(text, "_id") ? KEY_IS_NAMED : 0;
    plan->takes_codes =
        plan->rules.count == 0 &&
        (hints.collection != NO_NAME || hints.has_id_mark || hints.has_code_mark ||
         !schema->text_paths || names_find(schema->text_paths, collection, text) != NO_NAME);
}

struct path_plan recorder_plan(struct recorder *recorder, uint32_t path, struct span text,
                               struct span name)
{
    struct schema *schema = recorder->schema;
    struct path_plan plan = {
        .number = path,
        .subject = naming_subject(name),
        .rules = schema_find_rules(&schema->by_path, path),
        .key_rules = schema_find_rules(&schema->by_key, path),
        .notes.key_reasons = path < schema->given_keys.count ? schema->given_keys.items[path] : 0,
    };
    bool follows_dbrefs = plan.rules.count == 0 && schema->infers;
    for (size_t i = 0; i < plan.rules.count; i++) {
        const struct rule *rule = schema_rule(schema, plan.rules, i);
        schema->has_fitted[plan.rules.items[i].rule] = true;
        plan.is_ruled |= rule_has_target(rule);
        plan.reads_document |= rule->when.length > 0 || rule_admits_some(rule);
        follows_dbrefs |= rule->follows_dbrefs;
    }
    for (size_t i = 0; i < plan.key_rules.count; i++)
        plan.reads_document |= rule_admits_some(schema_rule(schema, plan.key_rules, i));

    bool is_nested = name.length < text.length;
    plan.is_inferred = schema->infers && !plan.is_ruled && !(plan.notes.key_reasons & KEY_IS_ID);
    plan.is_own_id =
        plan.rules.count == 0 && is_nested && (span_is(name, "_id") || span_is(name, "id"));
    plan.is_dbref_id = follows_dbrefs && is_nested && span_is(name, "$id");
    plan.is_parse_pointer = follows_dbrefs && span_starts_with(name, "_p_");
    plan.reads_document |= plan.is_dbref_id;
    if (plan.is_inferred)
        plan_by_name(schema, &plan, recorder->at.collection, text);
    plan.takes_any_kind = plan.is_ruled || plan.is_dbref_id || plan.notes.key_reasons;
    plan.is_entered =
        schema->infers || (path_tree_is_given(&schema->paths, path) &&
                           (!recorder->entered_paths || recorder->entered_paths[path]));
    plan.takes_numbers = plan.takes_codes || plan.takes_any_kind;
    plan.takes_ids = plan.is_inferred || plan.takes_any_kind;
    return plan;
}

/* ---- Records */

ALWAYS_INLINE struct fingerprint print_of(struct recorder *recorder, struct value value)
{
    return value.type == BSON_TYPE_OID ? fingerprint_of_id(value.bytes.data, SPELLED_NATIVELY)
                                       : fingerprint_of(value, &recorder->scratch);
}

static struct value as_string(struct recorder *recorder, struct span text)
{
    recorder->text.length = 0;
    build_string(&recorder->text, text);
    return (struct value){BSON_TYPE_UTF8, buffer_span(&recorder->text)};
}

ALWAYS_INLINE struct join_record record_of(struct recorder *recorder,
                                           const struct fingerprint *print, struct tag tag,
                                           enum tag_role role)
{
    tag.spelling = print->spelling;
    tag.kind = print->kind & 7;
    tag.role = role & 7;
    return (struct join_record){print->key,
                                tags_number(&recorder->schema->tags, &recorder->tag_cache, tag)};
}

static void add_position(struct recorder *recorder, int depth)
{
    for (int i = 1; i <= depth; i++) {
        buffer_add_string(&recorder->payload, i > 1 ? "." : "");
        path_append_name(&recorder->payload, recorder->at.names[i]);
    }
}

/* A payload is the value, and then its position with a NUL. */
static void add_probe(struct recorder *recorder, struct join_record record,
                      const struct probe *probe)
{
    bool needs_position = recorder->schema->notes_positions && !(record.label & JOIN_PASSENGER);
    if (needs_position || !probe->is_whole ||
        !fingerprint_tells_value(&probe->print, probe->value.type)) {
        record.label |= HAS_PAYLOAD;
        record_add_value(&recorder->payload, probe->value);
        add_position(recorder, needs_position ? recorder->at.depth : 0);
        buffer_add_byte(&recorder->payload, '\0');
    }
    array_push(&recorder->probes, record);
}

void recorder_add_passenger(struct recorder *recorder, struct value id)
{
    struct probe probe = {
        id, id.type ? print_of(recorder, id) : (struct fingerprint){.kind = KIND_NONE},
        .is_whole = true};
    struct join_record record =
        record_of(recorder, &probe.print, (struct tag){.type = id.type & 0xff}, TAG_DOCUMENT);
    record.label |= JOIN_PASSENGER;
    add_probe(recorder, record, &probe);
    if (id.type == BSON_TYPE_OID)
        recorder->passenger_label = record.label;
}

static bool means_none(struct value value)
{
    return value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED ||
           (value.type == BSON_TYPE_UTF8 && value_text(value).length == 0);
}

static uint8_t flags_of(const struct fingerprint *print)
{
    const uint32_t *words = print->key.words;
    if (print->kind == KIND_INTEGER)
        return words[1] == words[2] && words[1] + 1 <= 1 ? TAG_IS_SENTINEL : 0;
    if (print->kind == KIND_TEXT)
        return print->spelling & TEXT_MEANS_NONE ? TAG_IS_SENTINEL : 0;
    return (words[0] | words[1] | words[2]) == 0 ? TAG_IS_ZERO : 0;
}

/* Whether every ObjectId at the path, or every usual hex, makes just the same one record. */
static bool is_usual(const struct recorder *recorder, const struct path_plan *plan,
                     const struct probe *probe)
{
    return probe->print.kind == KIND_OBJECTID && probe->print.spelling <= SPELLED_AS_TEXT &&
           probe->is_whole && probe->value.type != BSON_TYPE_SYMBOL && !plan->reads_document &&
           !flags_of(&probe->print) && !recorder->schema->notes_positions;
}

static void note_field(struct recorder *recorder, bool is_key, uint32_t text_start)
{
    recorder_note_field(recorder, is_key, recorder->at.names[recorder->at.depth].data - 1,
                        text_start);
}

static void add_value(struct recorder *recorder, struct path_plan *plan, struct probe *probe,
                      bool may_be_usual)
{
    probe->tag.flags |= flags_of(&probe->print);
    struct join_record record = record_of(recorder, &probe->print, probe->tag, TAG_VALUE);
    if (plan->is_own_id && probe->print.kind != KIND_INTEGER)
        record.label |= JOIN_LAZY_KEY;
    add_probe(recorder, record, probe);
    note_field(recorder, false, probe->text_start);
    if (may_be_usual && !plan->notes.key_reasons && is_usual(recorder, plan, probe))
        plan->labels[recorder->at.side][probe->print.spelling] = record.label + 1;
}

/* ---- Rules */

static struct rule_state *state_of(struct recorder *recorder, uint32_t number)
{
    array_pad(&recorder->rules, (size_t)number + 1);
    struct rule_state *state = &recorder->rules.items[number];
    const struct rule *rule = &recorder->schema->rules->list.items[number];
    struct failure ignored; /* The filters were checked as the rule was read. */
    if (!state->has_filters && rule->when.length > 0)
        filter_add(&state->when, buffer_span(&rule->when), &ignored);
    if (!state->has_filters && rule->where.length > 0)
        filter_add(&state->where, buffer_span(&rule->where), &ignored);
    state->has_filters = true;
    return state;
}

/* The filter is for the subdocument if that has one of its fields, and otherwise for
 * the document. */
static bool is_for_value(struct recorder *recorder, uint32_t rule)
{
    struct filter *when = &state_of(recorder, rule)->when;
    struct span subdocument = {recorder->at.subdocument, value_load32(recorder->at.subdocument)};
    FOR_EACH (condition, &when->conditions) {
        if (document_get(subdocument, path_step(condition->path).part).type)
            return filter_matches(when, subdocument);
    }
    return when->conditions.count == 0 || filter_matches(when, recorder->at.document);
}

/* What a key and a value have in common if the rule admits the one for the other. */
static struct fingerprint admission_of(struct recorder *recorder, uint32_t number,
                                       const struct fingerprint *print)
{
    const char *field = recorder->schema->rules->list.items[number].same;
    struct value same = field ? path_get(recorder->at.document, span_of(field)) : MISSING_VALUE;
    struct fingerprint shared = print_of(recorder, same.type ? same : NULL_VALUE);
    return (struct fingerprint){fingerprint_combine(number, &print->key, &shared.key), 0,
                                KIND_OTHER};
}

static bool are_equal_numbers(struct value a, struct value b)
{
    if (key_class_of(a.type) != KEY_NUMBER || key_class_of(b.type) != KEY_NUMBER)
        return false;
    if (value_is_integer(a) && value_is_integer(b))
        return value_integer(a) == value_integer(b);
    struct comparer comparer = {0};
    bool is_same = compare_is_same(&comparer, a, b, COMPARE_IGNORE_NUMBER_TYPE);
    compare_free(&comparer);
    return is_same;
}

bool rule_allows(const struct rule *rule, struct value value)
{
    struct cursor item;
    for (cursor_start(&item, buffer_span(&rule->allowed));
         rule->allowed.length > 0 && cursor_next(&item);) {
        if (value_identical(item.value, value) || are_equal_numbers(item.value, value))
            return true;
    }
    return false;
}

static void add_missing(struct recorder *recorder, struct probe probe)
{
    probe.print = (struct fingerprint){.kind = KIND_NONE};
    probe.is_whole = false;
    add_probe(recorder, record_of(recorder, &probe.print, probe.tag, TAG_VALUE), &probe);
}

static void take_part_of_text(struct recorder *recorder, struct probe *probe, struct span key)
{
    probe->text_start = (uint32_t)(key.data - value_text(probe->value).data);
    probe->tag.flags |= TAG_IS_IN_TEXT;
    struct buffer copy = {0};
    build_string(&copy, key);
    probe->print = print_of(recorder, (struct value){BSON_TYPE_UTF8, buffer_span(&copy)});
    probe->is_whole = false;
    buffer_free(&copy);
}

static bool has_prefix(const struct rule *rule, struct value value)
{
    return !rule->prefix ||
           (value.type == BSON_TYPE_UTF8 && span_starts_with(value_text(value), rule->prefix));
}

/* The first rule that is for the value and whose prefix it has, or else the first that is
 * for it. */
static uint32_t choose_branch(struct recorder *recorder, const struct path_plan *plan,
                              struct value value)
{
    uint32_t chosen = NO_BRANCH;
    for (uint32_t i = 0; i < plan->rules.count; i++) {
        if (!is_for_value(recorder, plan->rules.items[i].rule))
            continue;
        if (has_prefix(schema_rule(recorder->schema, plan->rules, i), value))
            return i;
        chosen = chosen == NO_BRANCH ? i : chosen;
    }
    return chosen;
}

static void take_ruled(struct recorder *recorder, struct path_plan *plan, struct probe *probe)
{
    uint32_t branch = choose_branch(recorder, plan, probe->value);
    probe->tag.branch = branch & NO_BRANCH;
    if (branch == NO_BRANCH) {
        if (!means_none(probe->value))
            add_value(recorder, plan, probe, false);
        return;
    }
    uint32_t number = plan->rules.items[branch].rule;
    const struct rule *rule = schema_rule(recorder->schema, plan->rules, branch);
    for (size_t i = 0; i < plan->rules.count; i++)
        state_of(recorder, plan->rules.items[i].rule)->has_value = true;
    if (means_none(probe->value) && rule->is_required)
        add_missing(recorder, *probe);
    if (means_none(probe->value) || rule_allows(rule, probe->value) || !rule_has_target(rule))
        return;

    if (!has_prefix(rule, probe->value)) {
        probe->print =
            (struct fingerprint){fingerprint_combine(number, &probe->print.key, &probe->print.key),
                                 TEXT_IS_BUG, KIND_TEXT};
        probe->is_whole = false;
    } else if (rule->prefix) {
        take_part_of_text(recorder, probe,
                          span_after(value_text(probe->value), strlen(rule->prefix)));
    }
    if (rule_admits_some(rule)) {
        struct fingerprint admission = admission_of(recorder, number, &probe->print);
        struct join_record record = record_of(recorder, &admission, (struct tag){0}, TAG_ADMISSION);
        record.label |= IS_ADMISSION;
        array_push(&recorder->probes, record);
    }
    bool is_plain = plan->rules.count == 1 && !rule->is_required && rule->allowed.length == 0;
    add_value(recorder, plan, probe, is_plain);
}

/* Whether the rule is the first of its path that is for the whole document. */
static bool governs_document(struct recorder *recorder, uint32_t number)
{
    const struct schema *schema = recorder->schema;
    struct rule_run run = schema_find_rules(&schema->by_path, schema->rule_paths.items[number]);
    for (size_t i = 0; i < run.count; i++) {
        if (is_for_value(recorder, run.items[i].rule))
            return run.items[i].rule == number;
    }
    return false;
}

void recorder_take_missing(struct recorder *recorder)
{
    const struct schema *schema = recorder->schema;
    recorder->at.subdocument = recorder->at.document.data;
    recorder->at.depth = 0;
    for (uint32_t number = 0; number < schema->rules->list.count; number++) {
        const struct rule *rule = &schema->rules->list.items[number];
        if (rule->collection != recorder->at.collection || !rule->is_required ||
            !rule_has_target(rule))
            continue;
        struct probe probe = {MISSING_VALUE, .tag = {schema->rule_paths.items[number], DBREF_NONE,
                                                     .flags = recorder->at.side}};
        if (!state_of(recorder, number)->has_value && governs_document(recorder, number))
            add_missing(recorder, probe);
        state_of(recorder, number)->has_value = false;
    }
}

/* ---- Keys */

static void add_key(struct recorder *recorder, uint32_t path, const struct fingerprint *print,
                    enum tag_role role)
{
    struct tag tag = {path, DBREF_NONE, .flags = recorder->at.side};
    array_push(&recorder->keys, record_of(recorder, print, tag, role));
}

static void take_key(struct recorder *recorder, struct path_plan *plan, const struct probe *probe)
{
    add_key(recorder, plan->number, &probe->print, TAG_KEY);
    note_field(recorder, true, 0);
    if (!plan->is_ruled && !plan->is_inferred && probe->value.type == BSON_TYPE_OID &&
        is_usual(recorder, plan, probe))
        plan->key_labels[recorder->at.side] = array_last(&recorder->keys)->label + 1;

    for (size_t i = 0; i < plan->key_rules.count; i++) {
        uint32_t number = plan->key_rules.items[i].rule;
        if (!rule_admits_some(schema_rule(recorder->schema, plan->key_rules, i)) ||
            !filter_matches(&state_of(recorder, number)->where, recorder->at.document))
            continue;
        struct fingerprint admission = admission_of(recorder, number, &probe->print);
        add_key(recorder, plan->number, &admission, TAG_ADMITTED_KEY);
    }
    objectid_t mended;
    if (probe->print.kind != KIND_OBJECTID &&
        id_shape_read_foreign(&mended, probe->value, recorder->schema->mended_shape)) {
        struct fingerprint print = fingerprint_of_id(&mended, SPELLED_AS_MENDED);
        add_key(recorder, plan->number, &print, TAG_KEY);
    }
}

/* ---- Values */

static void take_inferred(struct recorder *recorder, struct path_plan *plan, struct probe *probe)
{
    enum key_kind kind = probe->print.kind;
    bool is_code = kind == KIND_TEXT || (kind == KIND_INTEGER && plan->takes_codes);
    bool is_recorded =
        kind == KIND_OBJECTID || kind == KIND_UUID || probe->tag.dbref != DBREF_NONE ||
        (is_code && (plan->takes_codes || probe->print.spelling & ~(uint32_t)TEXT_MEANS_NONE));
    size_t place = is_code ? sample_place(&plan->notes.sample, &probe->print.key) : SAMPLE_SIZE;
    if (place < SAMPLE_SIZE) {
        /* A number and its digits are one value of a sample, whichever comes first. */
        struct fingerprint print = probe->print;
        print.spelling = kind == KIND_TEXT ? print.spelling : SPELLED_NATIVELY;
        struct tag tag = {plan->number, DBREF_NONE,
                          .flags =
                              (flags_of(&print) | (is_recorded ? 0 : TAG_IS_UNRECORDED)) & 0xff};
        sample_insert(&plan->notes.sample, place, record_of(recorder, &print, tag, TAG_SAMPLE));
    }
    if (is_recorded) {
        add_value(recorder, plan, probe, true);
        return;
    }
    plan->notes.unrecorded++;
    struct known_word word;
    if (probe->value.type == BSON_TYPE_UTF8 &&
        value_text(probe->value).length <= sizeof word.text && !(probe->tag.flags & TAG_IS_NAME) &&
        !plan->takes_any_kind && !plan->is_parse_pointer) {
        struct known_word *slot =
            recorder_word_slot(recorder, plan->number, value_text(probe->value), &word);
        *slot = word;
    }
}

/* False if the value points at a collection that is not read. */
static bool follow_pointer(struct recorder *recorder, const struct path_plan *plan,
                           struct probe *probe)
{
    struct schema *schema = recorder->schema;
    const struct catalog_entry *own = catalog_at(schema->catalog, recorder->at.collection);
    size_t target = DBREF_NONE;
    if (plan->is_dbref_id) {
        struct span dbref = {recorder->at.subdocument, value_load32(recorder->at.subdocument)};
        target = catalog_follow_dbref(schema->catalog, recorder->at.collection, dbref);
    } else if (probe->value.type == BSON_TYPE_UTF8 && span_has(value_text(probe->value), '$')) {
        struct span text = value_text(probe->value);
        const char *dollar = memchr(text.data, '$', text.length);
        target = catalog_find(schema->catalog, own->database, span_between(text.data, dollar));
        target = target == NO_NAME ? DBREF_ABSENT : target;
        take_part_of_text(recorder, probe, span_between(dollar + 1, span_end(text)));
    }
    probe->tag.dbref = (uint32_t)target;
    if (target == DBREF_NONE || target == DBREF_ABSENT ||
        (target != DBREF_ELSEWHERE && schema->collections[target].has_known_ids))
        return true;
    if (own->is_selected)
        schema->unchecked +=
            target == DBREF_ELSEWHERE || !catalog_at(schema->catalog, target)->is_excluded;
    return false;
}

static void take(struct recorder *recorder, struct path_plan *plan, struct value value,
                 uint8_t flags)
{
    bool is_none = means_none(value);
    bool is_long = value.type == BSON_TYPE_UTF8 && value.bytes.length > LONGEST_CODE;
    if (!plan->takes_any_kind && (is_none || is_long || value.type == BSON_TYPE_SYMBOL)) {
        plan->notes.unrecorded += !is_none;
        return;
    }
    struct probe probe = {value, print_of(recorder, value), true,
                          .tag = {plan->number, DBREF_NONE, .type = value.type & 0xff,
                                  .flags = recorder->at.side | flags}};
    if (plan->notes.key_reasons && (!is_none || plan->notes.key_reasons & KEY_IS_ID))
        take_key(recorder, plan, &probe);
    if ((plan->is_dbref_id || plan->is_parse_pointer) && !is_none &&
        !follow_pointer(recorder, plan, &probe))
        return;
    if (plan->is_ruled)
        take_ruled(recorder, plan, &probe);
    else if (plan->is_inferred && !is_none)
        take_inferred(recorder, plan, &probe);
}

void recorder_take(struct recorder *recorder, struct path_plan *plan, struct value value)
{
    take(recorder, plan, value, 0);
}

void recorder_take_name(struct recorder *recorder, struct path_plan *plan, struct span name)
{
    take(recorder, plan, as_string(recorder, name), TAG_IS_NAME);
}
