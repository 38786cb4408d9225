/* The audit's report for programs. */
#include "base/calendar.h"
#include "cli/documents/audit/report.h"
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"

static const char *const keys[FINDING_KINDS] = {
    [DUPLICATES] = "duplicates",
    [CONFLICTING_DUPLICATES] = "conflicting_duplicates",
    [HEX_STRINGS] = "hex_strings",
    [STRING_TWINS] = "string_twins",
    [IMPLAUSIBLE_TIMES] = "implausible_times",
    [IDS_AS_OBJECTS] = "ids_as_objects",
    [BAD_TEXT] = "bad_text",
};

static void output_examples(const struct examples *examples)
{
    output_string("[");
    for (size_t i = 0; i < examples_count(examples); i++) {
        output_string(i ? "," : "");
        output_value(document_value(examples_at(examples, i)), SYNTAX_RELAXED);
    }
    output_string("]");
}

static void output_types_and_times(const struct findings *findings)
{
    output_string(",\"id_types\":{");
    for (size_t i = 0; i < BUFFER_COUNT(findings->id_types, struct id_type); i++) {
        const struct id_type *type = &BUFFER_ITEMS(findings->id_types, struct id_type)[i];
        output_format("%s\"%s\":%llu", i ? "," : "", value_type_alias(type->type),
                      (unsigned long long)type->ids.count);
    }
    if (findings->timeline.total > 0)
        output_format("},\"oldest\":\"%s\",\"newest\":\"%s\"",
                      calendar_utc_text(findings->timeline.oldest).text,
                      calendar_utc_text(findings->timeline.newest).text);
    else
        output_string("},\"oldest\":null,\"newest\":null");
}

static void output_mixed_fields(const struct findings *findings)
{
    const struct odd_field *fields = BUFFER_ITEMS(findings->odd_fields, struct odd_field);
    size_t count = BUFFER_COUNT(findings->odd_fields, struct odd_field);
    output_string(",\"mixed_fields\":[");
    for (size_t i = 0, shown = 0; i < count; i++) {
        if (odd_field_is_mixed(&fields[i])) {
            output_string(shown++ ? "," : "");
            output_json_string(span_of(fields[i].path));
        }
    }
    output_string("],\"mixed_field_counts\":{");
    for (size_t i = 0, shown = 0; i < count; i++) {
        if (!odd_field_is_mixed(&fields[i]))
            continue;
        output_string(shown++ ? "," : "");
        output_json_string(span_of(fields[i].path));
        output_format(":{\"objectids\":%llu,\"strings\":%llu}",
                      (unsigned long long)fields[i].objectids,
                      (unsigned long long)fields[i].strings.count);
    }
    output_format("},\"all_fields_checked\":%s", findings->fields_unchecked ? "false" : "true");
}

static void output_row(const struct audit_row *row)
{
    const struct findings *findings = &row->findings;
    output_string("{\"name\":");
    output_json_string(span_of(row->name.name));
    output_json_text(",\"database\":", row->name.database);
    output_format(",\"documents\":%llu", (unsigned long long)findings->documents);
    output_types_and_times(findings);
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        output_format(",\"%s\":%llu", keys[kind], (unsigned long long)findings->found[kind].count);
    output_mixed_fields(findings);
    output_json_text(",\"caveat\":", row->caveat);

    output_string(",\"examples\":{");
    for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
        output_format("%s\"%s\":", kind ? "," : "", keys[kind]);
        output_examples(&findings->found[kind].examples);
    }
    output_string(",\"id_types\":");
    output_examples(&findings->first_of_types);
    output_string("}}");
}

static void output_references(const struct audit_report *report)
{
    output_format(",\"references_checked\":%s", report->why_no_refs ? "false" : "true");
    if (report->why_no_refs) {
        output_json_text(",\"references_left_out\":", report->why_no_refs);
        return;
    }
    refs_json_paths(&report->audit->refs, report->catalog);
    refs_json_gaps(&report->audit->refs, report->catalog);
}

void audit_output_json(const struct audit_report *report)
{
    const struct audit *audit = report->audit;
    json_open_object(NULL);
    json_open_array("collections");
    for (size_t i = 0; i < audit_count(audit); i++) {
        output_string(i ? "," : "");
        output_row(audit_at(audit, i));
    }
    json_close_array();
    output_format(",\"complete\":%s,", audit->is_complete ? "true" : "false");
    skips_output_json(&audit->skips);
    output_references(report);
    json_close_object();
}
