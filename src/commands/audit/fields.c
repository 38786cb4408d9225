#include "commands/audit/fields.h"

void field_table_merge(struct field_table *fields, struct field_table *other)
{
    FOR_EACH (counts, &other->counts) {
        struct field_counts *total = field_table_at(fields, counts->path);
        total->objectids += counts->objectids;
        finding_merge(&total->strings, &counts->strings, 1);
        finding_merge(&total->objects, &counts->objects, 1);
    }
    array_free(&other->counts);
    array_free(&other->numbers);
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
                        struct field_counts *counts)
{
    struct odd_field field = {NULL, counts->objectids, counts->objects.count, counts->strings};
    if (!odd_field_is_mixed(&field) && field.objects == 0) {
        examples_free(&field.strings.examples);
        return;
    }
    struct buffer text = {0};
    path_tree_append(paths, counts->path, PATH_BARE, &text);
    buffer_add_byte(&text, '\0');
    field.path = text.data;

    uint32_t row = scope->entry_rows[path_tree_at(paths, counts->path)->collection];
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

void field_table_report(struct field_table *fields, const struct audit_scope *scope,
                        const struct path_tree *paths)
{
    FOR_EACH (counts, &fields->counts)
        report_path(scope, paths, counts);
    array_free(&fields->counts);
    array_free(&fields->numbers);
    FOR_EACH (row, scope->rows) {
        row->findings.fields_unchecked = path_tree_is_cut_short(paths, row->entries.items[0]);
        array_sort(&row->findings.odd_fields, compare_fields);
    }
}
