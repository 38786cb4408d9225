#include "graph/row.h"

#include "exec/record_codec.h"

const char *const ref_verdict_names[REF_VERDICTS] = {
    [REF_MATCHED] = "matched",   [REF_WRONG_TYPE] = "wrong_type", [REF_DANGLING] = "dangling",
    [REF_EXCLUDED] = "excluded", [REF_MALFORMED] = "malformed",   [REF_MISSING] = "missing",
    [REF_OTHER] = "other"};

struct rule ref_row_rule(const struct ref_row *row)
{
    return (struct rule){row->collection, row->path, row->targets, row->keys,
                         .follows_dbrefs = row->basis == BASIS_CONVENTION};
}

bool ref_row_has_target(const struct ref_row *row, size_t collection)
{
    FOR_EACH (target, &row->targets) {
        if (*target == collection)
            return true;
    }
    return false;
}

void ref_row_free(struct ref_row *row)
{
    free(row->path);
    array_free(&row->targets);
    key_array_free(&row->keys);
    array_free(&row->rules);
    array_free(&row->looks);
    if (!row->details)
        return;
    examples_free(&row->details->examples);
    examples_free(&row->details->most_missed);
    examples_free(&row->details->others);
    timeline_free(&row->details->times);
    free(row->details);
}

void row_array_free(row_array *rows)
{
    FOR_EACH (row, rows)
        ref_row_free(row);
    array_free(rows);
}

void ref_fault_append(struct buffer *out, const struct ref_fault *fault)
{
    buffer_add_byte(out, (int)fault->verdict);
    record_add_value(out, fault->id);
    record_add_value(out, fault->value);
    buffer_add_span(out, fault->at);
    buffer_add_byte(out, '\0');
}

struct ref_fault ref_fault_take(struct span *bytes)
{
    struct ref_fault fault;
    fault.verdict = (enum ref_verdict)record_take_number(bytes, 1);
    fault.id = record_take_value(bytes);
    fault.value = record_take_value(bytes);
    fault.at = span_of(bytes->data);
    *bytes = span_after(*bytes, fault.at.length + 1);
    return fault;
}

size_t refs_example_count(const struct ref_row *row)
{
    return row->details ? examples_count(&row->details->examples) : 0;
}

struct ref_fault refs_example(const struct ref_row *row, size_t index)
{
    struct span bytes = examples_at(&row->details->examples, index);
    return ref_fault_take(&bytes);
}

struct value refs_most_missed(const struct ref_row *row, size_t index, uint64_t *count)
{
    struct span bytes = examples_at(&row->details->most_missed, index);
    *count = ~record_take_number(&bytes, sizeof *count);
    return record_take_value(&bytes);
}

uint64_t refs_faults_of_kind(const struct ref_row *row, enum ref_verdict verdict)
{
    return row->counts[verdict] - (verdict == REF_DANGLING ? row->kept : 0) -
           (row->details ? row->details->known[verdict] : 0);
}

uint64_t refs_faults_of(const struct ref_row *row)
{
    uint64_t faults = 0;
    for (enum ref_verdict verdict = 0; verdict < REF_VERDICTS; verdict++)
        faults += ref_is_fault(verdict) ? refs_faults_of_kind(row, verdict) : 0;
    return faults;
}
