#include "commands/audit/findings.h"

#include "document/builder.h"

static size_t type_count(const struct findings *findings)
{
    return BUFFER_COUNT(findings->id_types, struct id_type);
}

static struct id_type *types_of(const struct findings *findings)
{
    return BUFFER_ITEMS(findings->id_types, struct id_type);
}

struct finding *findings_of_type(struct findings *findings, bson_type_t type)
{
    size_t count = type_count(findings);
    size_t at = 0;
    while (at < count && types_of(findings)[at].type < type)
        at++;
    if (at < count && types_of(findings)[at].type == type)
        return &types_of(findings)[at].ids;

    if (!buffer_extend(&findings->id_types, sizeof(struct id_type)))
        return NULL;
    struct id_type *room = &types_of(findings)[at];
    memmove(room + 1, room, (count - at) * sizeof *room);
    *room = (struct id_type){.type = type};
    return &room->ids;
}

uint64_t findings_count_type(const struct findings *findings, bson_type_t type)
{
    for (size_t i = 0; i < type_count(findings); i++) {
        if (types_of(findings)[i].type == type)
            return types_of(findings)[i].ids.count;
    }
    return 0;
}

static bool merge_finding(struct finding *finding, struct finding *other, size_t limit)
{
    finding->count += other->count;
    examples_merge(&finding->examples, limit, &other->examples);
    return true;
}

bool findings_merge(struct findings *findings, struct findings *other, size_t duplicate_limit)
{
    bool is_whole = true;
    findings->documents += other->documents;
    for (size_t i = 0; i < type_count(other); i++) {
        struct finding *ids = findings_of_type(findings, types_of(other)[i].type);
        is_whole &= ids && merge_finding(ids, &types_of(other)[i].ids, 1);
    }
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        is_whole &= merge_finding(&findings->found[kind], &other->found[kind],
                                  kind <= CONFLICTING_DUPLICATES ? duplicate_limit : FEW_EXAMPLES);
    timeline_merge(&findings->timeline, &other->timeline);
    findings_free(other);
    return is_whole;
}

bool findings_are_clean(const struct findings *findings)
{
    for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
        if (findings->found[kind].count > 0)
            return false;
    }
    return findings->odd_fields.length == 0;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < type_count(findings); i++)
        examples_free(&types_of(findings)[i].ids.examples);
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        examples_free(&findings->found[kind].examples);
    for (size_t i = 0; i < BUFFER_COUNT(findings->odd_fields, struct odd_field); i++) {
        struct odd_field *field = &BUFFER_ITEMS(findings->odd_fields, struct odd_field)[i];
        free(field->path);
        examples_free(&field->strings.examples);
    }
    buffer_free(&findings->id_types);
    buffer_free(&findings->odd_fields);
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
