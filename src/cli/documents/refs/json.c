/* References for programs: --json and --list. */
#include "cli/documents/document_io.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/report.h"

static const char *const kinds[] = {
    [REF_REFERENCE] = "reference", [REF_EMBEDDED_ID] = "embedded_id", [REF_UNKNOWN] = "unknown"};

static const char *const verdicts[REF_VERDICTS] = {
    [REF_MATCHED] = "matched", [REF_WRONG_TYPE] = "wrong_type", [REF_DANGLING] = "dangling"};

const char *refs_basis_name(enum ref_basis basis)
{
    static const char *const names[] = {[BASIS_DECLARED] = "declared",
                                        [BASIS_CONVENTION] = "convention",
                                        [BASIS_VALUES] = "values",
                                        [BASIS_NAME] = "name",
                                        [BASIS_NONE] = NULL};
    return names[basis];
}

/* Opens an object, with its first two members. */
static void open_object(const struct catalog *catalog, size_t collection)
{
    struct collection_name name = catalog_at(catalog, collection)->collection->name;
    output_string("{\"collection\":");
    output_json_string(span_of(name.name));
    output_json_text(",\"database\":", name.database);
}

static void output_target(const struct catalog *catalog, const struct ref_row *row, size_t target)
{
    const struct catalog_entry *entry = catalog_at(catalog, target);
    struct collection_name name = entry->collection->name;
    struct buffer text = {0};
    if (entry->database != catalog_at(catalog, row->collection)->database && *name.database)
        buffer_format(&text, "%s.", name.database);
    buffer_add_string(&text, name.name);
    if (text.failed)
        die("out of memory");
    output_json_string(buffer_span(&text));
    buffer_free(&text);
}

void refs_output_json_kind(const struct catalog *catalog, const struct ref_row *row)
{
    output_format(",\"kind\":\"%s\",\"targets\":[", kinds[row->kind]);
    for (size_t i = 0; i < refs_target_count(row); i++) {
        output_string(i ? "," : "");
        output_target(catalog, row, refs_target(row, i));
    }
    for (size_t at = 0; at < row->absent.length; at += strlen(row->absent.data + at) + 1) {
        output_string(at > 0 || refs_target_count(row) > 0 ? "," : "");
        output_json_string(span_unquote(span_of(row->absent.data + at)));
    }
    output_json_text("],\"basis\":", refs_basis_name(row->basis));
}

static void output_row(const struct catalog *catalog, const struct ref_row *row)
{
    open_object(catalog, row->collection);
    output_string(",\"path\":");
    output_json_string(span_of(row->path));
    refs_output_json_kind(catalog, row);
    output_format(",\"values\":%llu", (unsigned long long)row->values);
    for (size_t i = 0; row->kind == REF_REFERENCE && i < REF_VERDICTS; i++)
        output_format(",\"%s\":%llu", verdicts[i], (unsigned long long)row->counts[i]);
    output_string("}");
}

void refs_output_json(const struct graph *refs, const struct catalog *catalog)
{
    output_string("\"paths\":[");
    for (size_t i = 0; i < refs_count(refs); i++) {
        output_string(i ? "," : "");
        output_row(catalog, refs_at(refs, i));
    }
    output_string("]");
}

void refs_output_json_gaps(const struct graph *refs, const struct catalog *catalog)
{
    output_string("\"cut_short\":[");
    for (size_t i = 0; i < BUFFER_COUNT(refs->cut_short, size_t); i++) {
        output_string(i ? "," : "");
        open_object(catalog, BUFFER_ITEMS(refs->cut_short, size_t)[i]);
        output_string("}");
    }
    output_format("],\"unchecked_dbrefs\":%llu", (unsigned long long)refs->unchecked);
}

void refs_output_fault(void *catalog, const struct ref_row *row, const struct ref_fault *fault)
{
    progress_lock_output();
    open_object(catalog, row->collection);
    if (fault->id.type) {
        output_string(",\"_id\":");
        output_value(fault->id, SYNTAX_RELAXED);
    }
    output_string(",\"path\":");
    output_json_string(span_of(row->path));
    output_string(",\"value\":");
    output_value(fault->value, SYNTAX_RELAXED);
    output_format(",\"problem\":\"%s\"}\n", verdicts[fault->verdict]);
    progress_unlock_output();
}
