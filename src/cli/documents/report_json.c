/* The audit's report for programs. */
#include "base/calendar.h"
#include "cli/documents/document_io.h"
#include "cli/documents/report.h"
#include "cli/documents/survey.h"

static const char *const keys[FINDING_KINDS] = {
    [DUPLICATES] = "duplicates",
    [CONFLICTING_DUPLICATES] = "conflicting_duplicates",
    [HEX_STRINGS] = "hex_strings",
    [STRING_TWINS] = "string_twins",
    [IMPLAUSIBLE_TIMES] = "implausible_times",
    [IDS_AS_OBJECTS] = "ids_as_objects",
    [BAD_TEXT] = "bad_text",
};

static void output_text_or_null(const char *lead, const char *text)
{
    output_string(lead);
    if (text && *text)
        output_json_string(span_of(text));
    else
        output_string("null");
}

static void output_examples(const struct finding *finding)
{
    output_string("[");
    for (struct span examples = buffer_span(&finding->examples); examples.length > 0;) {
        output_value(document_value(document_take(&examples)), SYNTAX_RELAXED);
        output_string(examples.length > 0 ? "," : "");
    }
    output_string("]");
}

static void output_types_and_times(const struct findings *findings)
{
    const char *comma = "";
    output_string(",\"id_types\":{");
    for (unsigned type = 0; type < COUNT_OF(findings->id_types); type++) {
        if (findings->id_types[type] > 0) {
            output_format("%s\"%s\":%llu", comma, value_type_alias(type),
                          (unsigned long long)findings->id_types[type]);
            comma = ",";
        }
    }
    if (findings->id_types[BSON_TYPE_OID] > 0)
        output_format("},\"oldest\":\"%s\",\"newest\":\"%s\"",
                      calendar_utc_text(findings->oldest).text,
                      calendar_utc_text(findings->newest).text);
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

static void output_report(const struct report *report)
{
    const struct findings *findings = &report->findings;
    output_string("{\"name\":");
    output_json_string(span_of(report->name));
    output_text_or_null(",\"database\":", report->database);
    output_format(",\"documents\":%llu", (unsigned long long)findings->documents);
    output_types_and_times(findings);
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        output_format(",\"%s\":%llu", keys[kind], (unsigned long long)findings->found[kind].count);
    output_mixed_fields(findings);
    output_text_or_null(",\"caveat\":", report->caveat);

    output_string(",\"examples\":{");
    for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
        output_format("%s\"%s\":", kind ? "," : "", keys[kind]);
        output_examples(&findings->found[kind]);
    }
    output_string(",\"id_types\":");
    output_examples(&findings->first_of_type);
    output_string("}}");
}

static void output_skip(const struct skip *skip)
{
    output_text_or_null("{\"name\":", skip->name);
    output_text_or_null(",\"database\":", skip->database);
    output_text_or_null(",\"file\":", skip->file);
    output_text_or_null(",\"reason\":", skip->reason);
    output_string("}");
}

void output_survey_as_json(const struct survey *survey)
{
    output_string("{\"collections\":[");
    for (size_t i = 0; i < survey_count(survey); i++) {
        output_string(i ? "," : "");
        output_report(survey_report(survey, i));
    }
    output_string("],\"skipped\":[");
    for (size_t i = 0; i < BUFFER_COUNT(survey->skips, struct skip); i++) {
        output_string(i ? "," : "");
        output_skip(&BUFFER_ITEMS(survey->skips, struct skip)[i]);
    }
    output_string("]}\n");
}
