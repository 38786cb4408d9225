#include "jobs/audit/findings.h"

#include "document/builder.h"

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
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        buffer_free(&findings->found[kind].examples);
    for (size_t i = 0; i < BUFFER_COUNT(findings->odd_fields, struct odd_field); i++) {
        struct odd_field *field = &BUFFER_ITEMS(findings->odd_fields, struct odd_field)[i];
        free(field->path);
        buffer_free(&field->strings.examples);
    }
    buffer_free(&findings->odd_fields);
    buffer_free(&findings->first_of_type.examples);
}

void add_example(struct finding *finding, struct value id, struct span field, struct span places)
{
    struct buffer *out = &finding->examples;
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
    finding->example_count++;
}
