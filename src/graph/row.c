#include "graph/row.h"

#include "exec/record_codec.h"

struct rule ref_row_rule(const struct ref_row *row)
{
    struct rule rule =
        row->rule ? *row->rule : (struct rule){.collection = row->collection, .path = row->path};
    rule.targets = row->targets;
    rule.follows_dbrefs = row->basis == BASIS_CONVENTION;
    return rule;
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
    examples_free(&row->examples);
}

void ref_fault_append(struct buffer *out, const struct ref_fault *fault)
{
    buffer_add_byte(out, (int)fault->verdict);
    record_add_value(out, fault->id);
    record_add_value(out, fault->value);
}

struct ref_fault ref_fault_take(struct span *bytes)
{
    struct ref_fault fault;
    fault.verdict = (enum ref_verdict)record_take_number(bytes, 1);
    fault.id = record_take_value(bytes);
    fault.value = record_take_value(bytes);
    return fault;
}

struct ref_fault refs_example(const struct ref_row *row, size_t index)
{
    struct span bytes = examples_at(&row->examples, index);
    return ref_fault_take(&bytes);
}
