#include "base/names.h"
#include "cli/documents/diff/report.h"
#include "cli/documents/document_io.h"
#include "cli/documents/progress.h"
#include "cli/documents/skips.h"

static const char *const status_names[] = {"same", "changed", "only_in_a", "only_in_b"};

static void output_member(const char *lead, struct value value)
{
    output_string(lead);
    output_value(value.type == TYPE_MISSING ? NULL_VALUE : value, SYNTAX_RELAXED);
}

static const char *truth(bool is_true)
{
    return is_true ? "true" : "false";
}

/* ---- A line for each document */

struct paths {
    struct names names;
    bool has_failed;
};

static void add_path(void *context, const struct compare_difference *difference)
{
    struct paths *paths = context;
    paths->has_failed |= names_add(&paths->names, 0, difference->path) == NO_NAME;
}

static bool find_paths(struct paths *paths, const struct span documents[DIFF_SIDES],
                       unsigned ignored, struct failure *failure)
{
    compare_documents(documents[DIFF_A], documents[DIFF_B], ignored, add_path, paths);
    return !paths->has_failed || failure_memory(failure);
}

static void output_line(const struct diff_row *row, enum diff_status status, struct value id,
                        const struct names *paths)
{
    progress_end();
    output_json_text("{\"collection\":", row->name.name);
    output_json_text(",\"database\":", row->name.database);
    output_member(",\"_id\":", id);
    output_json_text(",\"status\":", status_names[status]);
    for (size_t i = 0; i < names_count(paths); i++) {
        output_string(i > 0 ? "," : ",\"paths\":[");
        output_json_string(names_at(paths, i)->text);
    }
    output_string(names_count(paths) > 0 ? "]}\n" : "}\n");
}

bool diff_output_line(void *context, const struct diff_row *row, enum diff_status status,
                      const struct span documents[DIFF_SIDES], struct failure *failure)
{
    const struct diff_report *report = context;
    struct paths paths = {0};
    bool ok = status != DIFF_CHANGED || find_paths(&paths, documents, report->ignored, failure);
    if (ok)
        output_line(row, status, diff_id_of(documents), &paths.names);
    names_free(&paths.names);
    return ok;
}

/* ---- The whole */

static void output_row(const struct diff_row *row)
{
    output_json_text("{\"name\":", row->name.name);
    output_json_text(",\"database\":", row->name.database);
    for (size_t status = 0; status < DIFF_STATUSES; status++) {
        output_format(",\"%s\":", status_names[status]);
        output_number(row->counts[status]);
    }
    output_format(",\"in_a\":%s,\"in_b\":%s}", truth(row->collections[DIFF_A] != NULL),
                  truth(row->collections[DIFF_B] != NULL));
}

static void output_setting(const struct diff_setting *setting)
{
    output_json_text("{\"collection\":", setting->collection.name);
    output_json_text(",\"database\":", setting->collection.database);
    output_json_text(",\"kind\":", diff_subject_names[setting->subject]);
    output_string(",\"name\":");
    output_json_string(setting->name);
    output_member(",\"a\":", setting->values[DIFF_A]);
    output_member(",\"b\":", setting->values[DIFF_B]);
    output_string("}");
}

void diff_output_json(const struct diff *diff)
{
    struct diff_totals totals = diff_totals_of(diff);
    output_format("{\"same\":%s,\"complete\":%s,\"collections\":[", truth(totals.is_same),
                  truth(diff->is_complete));
    for (size_t i = 0; i < diff_count(diff); i++) {
        output_string(i > 0 ? "," : "");
        output_row(diff_at(diff, i));
    }
    output_string("],\"metadata\":[");
    for (size_t i = 0; i < totals.settings; i++) {
        output_string(i > 0 ? "," : "");
        output_setting(&BUFFER_ITEMS(diff->settings, struct diff_setting)[i]);
    }
    output_string("],\"same_with\":[");
    const char *cures[DIFF_MOST_CURES];
    size_t count = diff_find_cures(diff, cures);
    for (size_t i = 0; i < count; i++)
        output_json_text(i > 0 ? "," : "", cures[i]);
    output_string("],");
    skips_output_json(&diff->skips);
    output_string("}\n");
}
