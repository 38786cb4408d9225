/* Every finding goes through a sorter. Its key is the row, the kind and the rank. Its value is a
 * tag, the holder's collection and position if it may be a twin, the _id, the count of copies, the
 * path after its length, and the places. A partner has only the tag and a place. */
#include "commands/audit/run.h"
#include "exec/record_codec.h"

/* A partner sorts before the twins that it confirms. */
enum tag { TAG_PARTNER, TAG_IF_TWIN, TAG_CERTAIN };

/* The latest partner that the sorter has given. */
struct partner {
    struct buffer key;
    struct buffer place;
    struct buffer both_places;
};

static void start_record(struct audit_worker *worker, size_t row, enum finding_kind kind,
                         enum tag tag)
{
    worker->list_key.length = worker->record.length = 0;
    record_add_number(&worker->list_key, row, RECORD_COLLECTION_SIZE);
    buffer_add_byte(&worker->list_key, (int)kind);
    buffer_add_span(&worker->list_key, buffer_span(&worker->rank));
    buffer_add_byte(&worker->record, (int)tag);
}

static void add_details(struct buffer *record, struct value id, uint64_t copies, struct span path)
{
    record_add_value(record, id);
    record_add_number(record, copies, sizeof copies);
    record_add_number(record, path.length, LENGTH_SIZE);
    buffer_add_span(record, path);
}

static bool end_record(const struct audit_run *run, struct audit_worker *worker,
                       struct failure *failure)
{
    buffer_add_span(&worker->record, buffer_span(&worker->places));
    worker->places.length = 0;
    if (worker->rank.failed || worker->places.failed || worker->list_key.failed ||
        worker->record.failed)
        return failure_memory(failure);
    return sorter_add(run->list, buffer_span(&worker->list_key), buffer_span(&worker->record),
                      failure);
}

bool audit_list(const struct audit_run *run, struct audit_worker *worker,
                const struct listed_finding *finding, struct failure *failure)
{
    start_record(worker, (size_t)(finding->row - audit_row_at(run, 0)), finding->kind, TAG_CERTAIN);
    add_details(&worker->record, finding->id, finding->copies, finding->path);
    return end_record(run, worker, failure);
}

bool audit_list_if_twin(const struct audit_run *run, struct audit_worker *worker,
                        const struct holder *holder, struct value id, struct failure *failure)
{
    start_record(worker, holder->row, STRING_TWINS, TAG_IF_TWIN);
    record_add_number(&worker->record, holder->collection, RECORD_COLLECTION_SIZE);
    record_add_number(&worker->record, holder->position, RECORD_POSITION_SIZE);
    add_details(&worker->record, id, 0, SPAN(""));
    return end_record(run, worker, failure);
}

bool audit_list_partner(const struct audit_run *run, struct audit_worker *worker, uint32_t row,
                        struct failure *failure)
{
    start_record(worker, row, STRING_TWINS, TAG_PARTNER);
    return end_record(run, worker, failure);
}

/* The place of a mixed field is that of its first string. */
static bool list_mixed_fields(const struct audit_run *run, const struct audit_row *row,
                              struct failure *failure)
{
    struct audit_worker *worker = &run->workers[0];
    for (size_t i = 0; i < BUFFER_COUNT(row->findings.odd_fields, struct odd_field); i++) {
        const struct odd_field *field =
            &BUFFER_ITEMS(row->findings.odd_fields, struct odd_field)[i];
        if (!odd_field_is_mixed(field))
            continue;
        struct listed_finding finding = {
            .row = row, .kind = MIXED_FIELD, .id = MISSING_VALUE, .path = span_of(field->path)};
        worker->rank.length = 0;
        buffer_add_span(&worker->rank, finding.path);
        buffer_add_span(&worker->places,
                        findings_first_place(examples_at(&field->strings.examples, 0)));
        if (!audit_list(run, worker, &finding, failure))
            return false;
    }
    return true;
}

static struct listed_finding read_finding(const struct audit_run *run, struct span key,
                                          struct span details)
{
    struct listed_finding finding;
    finding.row = audit_row_at(run, record_take_number(&key, RECORD_COLLECTION_SIZE));
    finding.kind = (enum finding_kind)record_take_number(&key, 1);
    finding.id = record_take_value(&details);
    finding.copies = record_take_number(&details, sizeof finding.copies);
    size_t path_length = record_take_number(&details, LENGTH_SIZE);
    finding.path = record_take_bytes(&details, path_length);
    finding.places = details;
    return finding;
}

static bool report_record(const struct audit_run *run, struct partner *partner, struct span key,
                          struct span value, struct failure *failure)
{
    enum tag tag = (enum tag)record_take_number(&value, 1);
    if (tag == TAG_PARTNER) {
        partner->key.length = partner->place.length = 0;
        buffer_add_span(&partner->key, key);
        buffer_add_span(&partner->place, value);
        return buffer_check(&partner->key, failure) && buffer_check(&partner->place, failure);
    }
    if (tag == TAG_CERTAIN) {
        struct listed_finding finding = read_finding(run, key, value);
        run->options->on_finding(&finding);
        return true;
    }
    if (!span_equal(key, buffer_span(&partner->key)))
        return true;

    struct listed_finding twin =
        read_finding(run, key, span_after(value, RECORD_COLLECTION_SIZE + RECORD_POSITION_SIZE));
    partner->both_places.length = 0;
    buffer_add_span(&partner->both_places, twin.places);
    buffer_add_span(&partner->both_places, buffer_span(&partner->place));
    if (!buffer_check(&partner->both_places, failure))
        return false;
    twin.places = buffer_span(&partner->both_places);
    run->options->on_finding(&twin);
    return true;
}

bool audit_report_list(const struct audit_run *run, struct failure *failure)
{
    for (size_t row = 0; row < audit_count(run->audit); row++) {
        if (!list_mixed_fields(run, audit_row_at(run, row), failure))
            return false;
    }
    struct partner partner = {0};
    struct span key;
    struct span value;
    enum step step;
    while ((step = sorter_next(run->list, &key, &value, failure)) == STEP_OK) {
        if (!report_record(run, &partner, key, value, failure))
            break;
    }
    buffer_free(&partner.key);
    buffer_free(&partner.place);
    buffer_free(&partner.both_places);
    return step == STEP_END;
}
