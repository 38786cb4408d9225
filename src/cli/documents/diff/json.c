#include "cli/documents/diff/json.h"

#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"
#include "cli/documents/skips.h"

static const char *const status_names[] = {"same", "changed", "only_in_a", "only_in_b"};

static void add_path(void *paths, const struct compare_difference *difference)
{
    names_add(paths, 0, difference->path);
}

static void output_paths(const struct span documents[DIFF_SIDES], unsigned ignored)
{
    struct names paths = {0};
    compare_documents(documents[DIFF_A], documents[DIFF_B], ignored, add_path, &paths);
    json_open_array("paths");
    for (size_t i = 0; i < names_count(&paths); i++)
        json_string(NULL, names_at(&paths, i)->text);
    json_close_array();
    names_free(&paths);
}

void diff_output_line(void *context, const struct diff_row *row, enum diff_status status,
                      const struct span documents[DIFF_SIDES])
{
    const struct diff_report *report = context;
    progress_end();
    json_open_object(NULL);
    json_collection(row->name);
    json_value("_id", diff_id_of(documents));
    json_text("status", status_names[status]);
    if (status == DIFF_CHANGED)
        output_paths(documents, report->ignored);
    json_close_object();
}

static void output_row(const struct diff_row *row)
{
    json_open_object(NULL);
    json_text("name", row->name.name);
    json_text("database", row->name.database);
    for (size_t status = 0; status < DIFF_STATUSES; status++)
        json_number(status_names[status], row->counts[status]);
    json_bool("in_a", row->collections[DIFF_A] != NULL);
    json_bool("in_b", row->collections[DIFF_B] != NULL);
    json_close_object();
}

static void output_setting(const struct diff_setting *setting)
{
    json_open_object(NULL);
    json_collection(setting->collection);
    json_text("kind", diff_subject_names[setting->subject]);
    json_string("name", setting->name);
    json_value("a", setting->values[DIFF_A]);
    json_value("b", setting->values[DIFF_B]);
    json_close_object();
}

void diff_output_json(const struct diff *diff, const struct catalog *catalog)
{
    json_open_object(NULL);
    json_bool("same", diff_totals_of(diff).is_same);
    json_bool("complete", diff->is_complete);
    json_open_array("collections");
    FOR_EACH (row, &diff->rows)
        output_row(row);
    json_close_array();
    json_open_array("metadata");
    FOR_EACH (setting, &diff->settings)
        output_setting(setting);
    json_close_array();

    const char *cures[DIFF_MOST_CURES];
    size_t count = diff_find_cures(diff, cures);
    json_open_array("same_with");
    for (size_t i = 0; i < count; i++)
        json_text(NULL, cures[i]);
    json_close_array();
    uint64_t a = catalog_source(catalog, DIFF_A)->moment;
    uint64_t b = catalog_source(catalog, DIFF_B)->moment;
    json_moment("moment", a ? a : b);
    json_moment("moment_a", a);
    json_moment("moment_b", b);
    skips_json(&diff->skips);
    json_close_object();
}
