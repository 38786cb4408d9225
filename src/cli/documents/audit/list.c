/* Every finding of an audit, as JSON lines. */
#include "cli/documents/audit/report.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"

static const struct {
    const char *name;
    bool has_path;
} problems[] = {
    [DUPLICATES] = {"duplicate", false},
    [CONFLICTING_DUPLICATES] = {"conflicting_duplicate", false},
    [HEX_STRINGS] = {"hex_string", false},
    [STRING_TWINS] = {"string_twin", false},
    [IMPLAUSIBLE_TIMES] = {"implausible_time", false},
    [IDS_AS_OBJECTS] = {"id_as_object", true},
    [BAD_TEXT] = {"bad_text", true},
    [MISSING_CHUNKS] = {"missing_chunks", false},
    [UNIQUE_VIOLATIONS] = {"unique_violation", false},
    [MIXED_FIELD] = {"mixed_field", true},
};

void audit_output_finding(const struct listed_finding *finding)
{
    progress_lock_output();
    json_open_object(NULL);
    json_collection(finding->row->name);
    if (finding->id.type)
        json_value("_id", finding->id);
    if (problems[finding->kind].has_path)
        json_string("path", finding->path);
    if (finding->kind == UNIQUE_VIOLATIONS)
        json_string("index", finding->path);
    json_text("problem", problems[finding->kind].name);
    if (finding->copies > 0)
        json_number("copies", finding->copies);
    json_open_array("places");
    for (struct span places = finding->places; places.length > 0;)
        json_value(NULL, document_value(document_take(&places)));
    json_close_array();
    json_close_object();
    progress_unlock_output();
}

static void complain_of_row(const struct audit_row *row, const char *words)
{
    struct collection_name name = row->name;
    complain("%s%s%s: %s", name.database, *name.database ? "." : "", name.name, words);
}

void audit_complain_of_gaps(const struct audit_report *report)
{
    const struct audit *audit = report->audit;
    skips_complain(&audit->skips);
    FOR_EACH (row, &audit->rows) {
        if (row->findings.fields_unchecked)
            complain_of_row(row,
                            "there are too many distinct paths to check them all for mixed ids");
        if (row->caveat)
            complain_of_row(row, row->caveat);
    }
    if (report->why_no_refs)
        complain("references were not checked: %s", report->why_no_refs);
    refs_complain_of_gaps(&audit->refs, report->catalog);
    if (report->is_strict)
        refs_complain_of_unknown_paths(&audit->refs, report->catalog);
}
