/* The paths that hold ids as objects, or both as ObjectIds and as strings. */
#include "commands/audit/run.h"
#include "document/builder.h"

static bool merge_counts(const struct audit_run *run, uint32_t path, struct path_counts *total)
{
    for (size_t i = 0; i < run->job->workspace.threads; i++) {
        struct buffer *all = &run->workers[i].path_counts;
        if (path >= BUFFER_COUNT(*all, struct path_counts *))
            continue;
        struct path_counts *counts = BUFFER_ITEMS(*all, struct path_counts *)[path];
        if (!counts)
            continue;
        total->objectids += counts->objectids;
        total->strings.count += counts->strings.count;
        total->objects.count += counts->objects.count;
        examples_merge(&total->strings.examples, 1, &counts->strings.examples);
        examples_merge(&total->objects.examples, 1, &counts->objects.examples);
    }
    return true && true;
}

/* The example was made before the path had a text. */
static bool show_object(struct findings *findings, struct span example, struct span path)
{
    struct buffer out = {0};
    findings_build_example(&out, document_get(example, SPAN("_id")), path,
                           findings_first_place(example));
    struct examples *list = &findings->found[IDS_AS_OBJECTS].examples;
    examples_add(list, MANY_EXAMPLES, path, buffer_span(&out));
    bool is_whole = !out.failed;
    buffer_free(&out);
    return is_whole;
}

static bool add_odd_field(const struct audit_run *run, uint32_t path, struct path_counts *counts)
{
    uint32_t row = run->rows[path_tree_at(&run->paths, path)->collection];
    struct findings *findings = &audit_row_at(run, row)->findings;
    struct buffer text = {0};
    path_tree_append(&run->paths, path, PATH_BARE, &text);
    buffer_add_byte(&text, '\0');
    struct odd_field *field =
        text.failed ? NULL : buffer_extend(&findings->odd_fields, sizeof *field);
    if (!field) {
        buffer_free(&text);
        return false;
    }
    *field =
        (struct odd_field){text.data, counts->objectids, counts->objects.count, counts->strings};
    counts->strings = (struct finding){0};
    return counts->objects.count == 0 ||
           show_object(findings, examples_at(&counts->objects.examples, 0), span_of(field->path));
}

static int compare_fields(const void *left, const void *right)
{
    const struct odd_field *a = left;
    const struct odd_field *b = right;
    return strcmp(a->path, b->path);
}

bool audit_report_fields(struct audit_run *run)
{
    bool is_whole = true;
    for (uint32_t path = 0; is_whole && path < path_tree_count(&run->paths); path++) {
        struct path_counts counts = {0};
        is_whole = merge_counts(run, path, &counts);
        bool is_mixed = counts.objectids > 0 && counts.strings.count > 0;
        if (is_whole && (is_mixed || counts.objects.count > 0))
            is_whole = add_odd_field(run, path, &counts);
        examples_free(&counts.strings.examples);
        examples_free(&counts.objects.examples);
    }
    for (size_t row = 0; row < audit_count(run->audit); row++) {
        struct findings *findings = &audit_row_at(run, row)->findings;
        findings->fields_unchecked =
            path_tree_is_cut_short(&run->paths, audit_first_entry(run, row));
        if (findings->odd_fields.length > 0)
            qsort(findings->odd_fields.data, BUFFER_COUNT(findings->odd_fields, struct odd_field),
                  sizeof(struct odd_field), compare_fields);
    }
    return is_whole;
}

void audit_free_path_counts(struct audit_worker *worker)
{
    for (size_t i = 0; i < BUFFER_COUNT(worker->path_counts, struct path_counts *); i++) {
        struct path_counts *counts = BUFFER_ITEMS(worker->path_counts, struct path_counts *)[i];
        if (!counts)
            continue;
        examples_free(&counts->strings.examples);
        examples_free(&counts->objects.examples);
        free(counts);
    }
    buffer_free(&worker->path_counts);
}
