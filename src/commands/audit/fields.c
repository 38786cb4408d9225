#include "commands/audit/fields.h"

void field_counts_merge(field_counts_array *fields, field_counts_array *other)
{
    for (uint32_t path = 0; path < other->count; path++) {
        struct field_counts *counts = other->items[path];
        if (!counts)
            continue;
        struct field_counts *total = field_counts_at(fields, path);
        total->objectids += counts->objectids;
        finding_merge(&total->strings, &counts->strings, 1);
        finding_merge(&total->objects, &counts->objects, 1);
        free(counts);
    }
    array_free(other);
}

/* The example was made before the path had a text. */
static void show_object(struct findings *findings, struct span example, struct span path)
{
    struct buffer out = {0};
    findings_build_example(&out, document_get(example, SPAN("_id")), path,
                           findings_first_place(example));
    examples_add(&findings->found[IDS_AS_OBJECTS].examples, MANY_EXAMPLES, path, buffer_span(&out));
    buffer_free(&out);
}

static void report_path(const struct audit_scope *scope, const struct path_tree *paths,
                        uint32_t path, struct field_counts *counts)
{
    struct odd_field field = {NULL, counts->objectids, counts->objects.count, counts->strings};
    if (!odd_field_is_mixed(&field) && field.objects == 0) {
        examples_free(&field.strings.examples);
        return;
    }
    struct buffer text = {0};
    path_tree_append(paths, path, PATH_BARE, &text);
    buffer_add_byte(&text, '\0');
    field.path = text.data;

    uint32_t row = scope->entry_rows[path_tree_at(paths, path)->collection];
    struct findings *findings = &audit_row_at(scope, row)->findings;
    array_push(&findings->odd_fields, field);
    if (field.objects > 0)
        show_object(findings, examples_at(&counts->objects.examples, 0), span_of(field.path));
    examples_free(&counts->objects.examples);
}

static int compare_fields(const void *a, const void *b)
{
    return strcmp(((const struct odd_field *)a)->path, ((const struct odd_field *)b)->path);
}

void field_counts_report(field_counts_array *fields, const struct audit_scope *scope,
                         const struct path_tree *paths)
{
    for (uint32_t path = 0; path < fields->count; path++) {
        if (fields->items[path])
            report_path(scope, paths, path, fields->items[path]);
        free(fields->items[path]);
    }
    array_free(fields);
    FOR_EACH (row, scope->rows) {
        row->findings.fields_unchecked = path_tree_is_cut_short(paths, row->entries.items[0]);
        array_sort(&row->findings.odd_fields, compare_fields);
    }
}
