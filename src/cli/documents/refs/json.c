/* References for programs: --json and --list. */
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/report.h"
#include "graph/indexes.h"

static const char *const kinds[] = {
    [REF_REFERENCE] = "reference", [REF_EMBEDDED_ID] = "embedded_id", [REF_UNKNOWN] = "unknown"};

const char *refs_basis_name(enum ref_basis basis)
{
    static const char *const names[] = {
        [BASIS_DECLARED] = "declared", [BASIS_CONVENTION] = "convention",
        [BASIS_VALUES] = "values",     [BASIS_NAME_AND_VALUES] = "name_and_values",
        [BASIS_NAME] = "name",         [BASIS_NONE] = NULL};
    return names[basis];
}

static void write_collection(const struct catalog *catalog, size_t collection)
{
    json_collection(catalog_at(catalog, collection)->collection->name);
}

static void write_targets(const struct catalog *catalog, const struct ref_row *row)
{
    struct buffer text = {0};
    json_open_array("targets");
    FOR_EACH (target, &row->targets) {
        const struct catalog_entry *entry = catalog_at(catalog, *target);
        struct collection_name name = entry->collection->name;
        text.length = 0;
        if (entry->database != catalog_at(catalog, row->collection)->database && *name.database)
            buffer_format(&text, "%s.", name.database);
        buffer_add_string(&text, name.name);
        json_string(NULL, buffer_span(&text));
    }
    FOR_EACH (rule, &row->rules) {
        FOR_EACH (name, &(*rule)->absent)
            json_string(NULL, span_unquote(span_of(*name)));
    }
    json_close_array();
    buffer_free(&text);
}

void refs_json_kind(const struct catalog *catalog, const struct ref_row *row)
{
    json_text("kind", kinds[row->kind]);
    write_targets(catalog, row);
    json_text("basis", refs_basis_name(row->basis));
}

static void write_indexed(enum row_index index)
{
    if (index == INDEX_UNKNOWN)
        json_null("indexed");
    else
        json_bool("indexed", index == INDEX_SERVES);
}

void refs_json_paths(const struct graph *graph, const struct catalog *catalog)
{
    json_open_array("paths");
    FOR_EACH (row, &graph->rows) {
        json_open_object(NULL);
        write_collection(catalog, row->collection);
        json_string("path", span_of(row->path));
        refs_json_kind(catalog, row);
        json_number("values", row->values);
        for (size_t i = 0; row->kind == REF_REFERENCE && i < REF_VERDICTS; i++)
            json_number(ref_verdict_names[i], row->counts[i]);
        if (row->kind == REF_REFERENCE) {
            json_number("distinct_dangling", row->details ? row->details->distinct_dangling : 0);
            json_string("key", span_of(ref_row_key(row)));
            write_indexed(indexes_judge(catalog, row));
        }
        json_close_object();
    }
    json_close_array();
}

void refs_json_gaps(const struct graph *graph, const struct catalog *catalog)
{
    json_open_array("cut_short");
    FOR_EACH (collection, &graph->cut_short) {
        json_open_object(NULL);
        write_collection(catalog, *collection);
        json_close_object();
    }
    json_close_array();
    json_number("unchecked_dbrefs", graph->unchecked);
}

void refs_output_fault(void *catalog, const struct ref_row *row, const struct ref_fault *fault)
{
    progress_lock_output();
    json_open_object(NULL);
    write_collection(catalog, row->collection);
    if (fault->id.type)
        json_value("_id", fault->id);
    json_string("path", span_of(row->path));
    json_value("value", fault->value);
    json_text("problem", ref_verdict_names[fault->verdict]);
    write_targets(catalog, row);
    json_string("at", fault->at.length > 0 ? fault->at : span_of(row->path));
    json_close_object();
    progress_unlock_output();
}
