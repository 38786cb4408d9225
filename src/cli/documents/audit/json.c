/* The audit's report for programs. */
#include "base/calendar.h"
#include "cli/documents/audit/report.h"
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
    [MISSING_CHUNKS] = "missing_chunks",
    [UNIQUE_VIOLATIONS] = "unique_violations",
};

static void output_examples(const char *key, const struct examples *examples)
{
    json_open_array(key);
    for (size_t i = 0; i < examples_count(examples); i++)
        json_value(NULL, document_value(examples_at(examples, i)));
    json_close_array();
}

static void output_types_and_times(const struct findings *findings)
{
    json_open_object("id_types");
    FOR_EACH (type, &findings->id_types)
        json_number(value_type_alias(type->type), type->ids.count);
    json_close_object();
    const struct timeline *times = &findings->timeline;
    json_text("oldest", times->total > 0 ? calendar_utc_text(times->oldest).text : NULL);
    json_text("newest", times->total > 0 ? calendar_utc_text(times->newest).text : NULL);
}

static void output_mixed_fields(const struct findings *findings)
{
    json_open_array("mixed_fields");
    FOR_EACH (field, &findings->odd_fields) {
        if (odd_field_is_mixed(field))
            json_string(NULL, span_of(field->path));
    }
    json_close_array();
    json_open_object("mixed_field_counts");
    FOR_EACH (field, &findings->odd_fields) {
        if (!odd_field_is_mixed(field))
            continue;
        json_key(span_of(field->path));
        json_open_object(NULL);
        json_number("objectids", field->objectids);
        json_number("strings", field->strings.count);
        json_close_object();
    }
    json_close_object();
    json_bool("all_fields_checked", !findings->fields_unchecked);
}

static void output_row(const struct audit_row *row)
{
    const struct findings *findings = &row->findings;
    json_open_object(NULL);
    json_string("name", span_of(row->name.name));
    json_text("database", row->name.database);
    json_number("documents", findings->documents);
    output_types_and_times(findings);
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        json_number(keys[kind], findings->found[kind].count);
    output_mixed_fields(findings);
    json_text("caveat", row->caveat);

    json_open_object("examples");
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        output_examples(keys[kind], &findings->found[kind].examples);
    output_examples("id_types", &findings->first_of_types);
    json_close_object();
    json_close_object();
}

void audit_output_json(const struct audit_report *report)
{
    const struct audit *audit = report->audit;
    json_open_object(NULL);
    json_open_array("collections");
    FOR_EACH (row, &audit->rows)
        output_row(row);
    json_close_array();
    json_bool("complete", audit->is_complete);
    json_moment("moment", catalog_moment(report->catalog));
    skips_json(&audit->skips);
    json_bool("references_checked", !report->why_no_refs);
    if (report->why_no_refs) {
        json_text("references_left_out", report->why_no_refs);
    } else {
        refs_json_paths(&audit->refs, report->catalog);
        refs_json_gaps(&audit->refs, report->catalog);
    }
    json_close_object();
}
