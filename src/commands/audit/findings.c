#include "commands/audit/findings.h"

#include "document/builder.h"

struct finding *findings_of_type(struct findings *findings, bson_type_t type)
{
    size_t count = findings->id_types.count;
    size_t at = 0;
    while (at < count && findings->id_types.items[at].type < type)
        at++;
    if (at == count || findings->id_types.items[at].type != type) {
        array_pad(&findings->id_types, count + 1);
        struct id_type *room = &findings->id_types.items[at];
        memmove(room + 1, room, (count - at) * sizeof *room);
        *room = (struct id_type){.type = type};
    }
    return &findings->id_types.items[at].ids;
}

uint64_t findings_count_type(const struct findings *findings, bson_type_t type)
{
    FOR_EACH (own, &findings->id_types) {
        if (own->type == type)
            return own->ids.count;
    }
    return 0;
}

void finding_merge(struct finding *finding, struct finding *other, size_t limit)
{
    finding->count += other->count;
    examples_merge(&finding->examples, limit, &other->examples);
}

void findings_merge(struct findings *findings, struct findings *other, size_t duplicate_limit)
{
    findings->documents += other->documents;
    FOR_EACH (type, &other->id_types)
        finding_merge(findings_of_type(findings, type->type), &type->ids, 1);
    for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
        bool is_duplicate = kind == DUPLICATES || kind == CONFLICTING_DUPLICATES;
        finding_merge(&findings->found[kind], &other->found[kind],
                      is_duplicate ? duplicate_limit : FEW_EXAMPLES);
    }
    timeline_merge(&findings->timeline, &other->timeline);
    findings_free(other);
}

bool findings_are_clean(const struct findings *findings)
{
    for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
        if (findings->found[kind].count > 0)
            return false;
    }
    return findings->odd_fields.count == 0;
}

void findings_free(struct findings *findings)
{
    FOR_EACH (type, &findings->id_types)
        examples_free(&type->ids.examples);
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        examples_free(&findings->found[kind].examples);
    FOR_EACH (field, &findings->odd_fields) {
        free(field->path);
        examples_free(&field->strings.examples);
    }
    array_free(&findings->id_types);
    array_free(&findings->odd_fields);
    examples_free(&findings->first_of_types);
    timeline_free(&findings->timeline);
    *findings = (struct findings){0};
}

void findings_build_example(struct buffer *out, struct value id, struct span field,
                            struct span places)
{
    size_t example = build_begin(out);
    if (id.type)
        build_field(out, SPAN("_id"), id);
    if (field.length > 0)
        build_string_field(out, SPAN("field"), field);
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("places"));
    for (size_t i = 0; places.length > 0; i++)
        build_element(out, i, document_value(document_take(&places)));
    build_end_document(out, list);
    build_end_document(out, example);
}

struct span findings_first_place(struct span example)
{
    return document_get(document_get(example, SPAN("places")).bytes, SPAN("0")).bytes;
}
