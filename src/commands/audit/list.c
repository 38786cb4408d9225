/* A record's key is the row, the kind and the rank. Its value is a tag, the collection and position
 * if it may be a twin, the _id, the count of copies, the path after its length, and the places. A
 * partner has only the tag and a place. */
#include "commands/audit/list.h"

#include "exec/record_codec.h"

/* A partner sorts before the twins that it confirms. */
enum list_tag { TAG_PARTNER, TAG_IF_TWIN, TAG_CERTAIN };

/* The latest partner that the sorter has given. */
struct list_partner {
    struct buffer key;
    struct buffer place;
    struct buffer both_places;
};

static void start_record(struct finding_draft *draft, size_t row, enum finding_kind kind,
                         enum list_tag tag)
{
    draft->key.length = draft->bytes.length = 0;
    record_add_number(&draft->key, row, RECORD_COLLECTION_SIZE);
    buffer_add_byte(&draft->key, (int)kind);
    buffer_add_span(&draft->key, buffer_span(&draft->rank));
    buffer_add_byte(&draft->bytes, (int)tag);
}

static void add_details(struct buffer *record, struct value id, uint64_t copies, struct span path)
{
    record_add_value(record, id);
    record_add_number(record, copies, sizeof copies);
    record_add_number(record, path.length, LENGTH_SIZE);
    buffer_add_span(record, path);
}

static bool end_record(const struct audit_scope *scope, struct finding_draft *draft,
                       struct failure *failure)
{
    buffer_add_span(&draft->bytes, buffer_span(&draft->places));
    draft->places.length = 0;
    return sorter_add(scope->list, buffer_span(&draft->key), buffer_span(&draft->bytes), failure);
}

bool audit_list(const struct audit_scope *scope, struct finding_draft *draft,
                const struct listed_finding *finding, struct failure *failure)
{
    start_record(draft, (size_t)(finding->row - scope->rows->items), finding->kind, TAG_CERTAIN);
    add_details(&draft->bytes, finding->id, finding->copies, finding->path);
    return end_record(scope, draft, failure);
}

bool audit_list_if_twin(const struct audit_scope *scope, struct finding_draft *draft,
                        const struct audit_place *place, struct value id, struct failure *failure)
{
    start_record(draft, place->row, STRING_TWINS, TAG_IF_TWIN);
    record_add_number(&draft->bytes, place->collection, RECORD_COLLECTION_SIZE);
    record_add_number(&draft->bytes, place->position, RECORD_POSITION_SIZE);
    add_details(&draft->bytes, id, 0, SPAN(""));
    return end_record(scope, draft, failure);
}

bool audit_list_partner(const struct audit_scope *scope, struct finding_draft *draft, uint32_t row,
                        struct failure *failure)
{
    start_record(draft, row, STRING_TWINS, TAG_PARTNER);
    return end_record(scope, draft, failure);
}

/* The place of a mixed field is that of its first string. */
static bool list_mixed_fields(const struct audit_scope *scope, const struct audit_row *row,
                              struct failure *failure)
{
    struct finding_draft draft = {0};
    bool ok = true;
    FOR_EACH (field, &row->findings.odd_fields) {
        if (!ok || !odd_field_is_mixed(field))
            continue;
        struct listed_finding finding = {
            .row = row, .kind = MIXED_FIELD, .id = MISSING_VALUE, .path = span_of(field->path)};
        draft.rank.length = 0;
        buffer_add_span(&draft.rank, finding.path);
        buffer_add_span(&draft.places,
                        findings_first_place(examples_at(&field->strings.examples, 0)));
        ok = audit_list(scope, &draft, &finding, failure);
    }
    finding_draft_free(&draft);
    return ok;
}

static struct listed_finding read_finding(const struct audit_scope *scope, struct span key,
                                          struct span details)
{
    struct listed_finding finding;
    finding.row = audit_row_at(scope, record_take_number(&key, RECORD_COLLECTION_SIZE));
    finding.kind = (enum finding_kind)record_take_number(&key, 1);
    finding.id = record_take_value(&details);
    finding.copies = record_take_number(&details, sizeof finding.copies);
    size_t path_length = record_take_number(&details, LENGTH_SIZE);
    finding.path = record_take_bytes(&details, path_length);
    finding.places = details;
    return finding;
}

static void report_record(const struct audit_scope *scope, struct list_partner *partner,
                          struct span key, struct span value, finding_handler *on_finding)
{
    enum list_tag tag = (enum list_tag)record_take_number(&value, 1);
    if (tag == TAG_PARTNER) {
        partner->key.length = partner->place.length = 0;
        buffer_add_span(&partner->key, key);
        buffer_add_span(&partner->place, value);
    } else if (tag == TAG_CERTAIN) {
        struct listed_finding finding = read_finding(scope, key, value);
        on_finding(&finding);
    } else if (span_equal(key, buffer_span(&partner->key))) {
        struct span details = span_after(value, RECORD_COLLECTION_SIZE + RECORD_POSITION_SIZE);
        struct listed_finding twin = read_finding(scope, key, details);
        partner->both_places.length = 0;
        buffer_add_span(&partner->both_places, twin.places);
        buffer_add_span(&partner->both_places, buffer_span(&partner->place));
        twin.places = buffer_span(&partner->both_places);
        on_finding(&twin);
    }
}

bool audit_report_list(const struct audit_scope *scope, finding_handler *on_finding,
                       struct failure *failure)
{
    FOR_EACH (row, scope->rows) {
        if (!list_mixed_fields(scope, row, failure))
            return false;
    }
    struct list_partner partner = {0};
    struct span key;
    struct span value;
    enum step step;
    while ((step = sorter_next(scope->list, &key, &value, failure)) == STEP_OK)
        report_record(scope, &partner, key, value, on_finding);
    buffer_free(&partner.key);
    buffer_free(&partner.place);
    buffer_free(&partner.both_places);
    return step == STEP_END;
}
