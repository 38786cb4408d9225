#include "commands/audit/audit.h"

#include "commands/audit/documents.h"
#include "commands/audit/duplicates.h"
#include "commands/audit/repeats.h"

#define CAVEAT_COLLATION                                                                           \
    "Its collation may hold _ids equal whose text differs. To find those, audit the server."
#define CAVEAT_ORPHANS                                                                             \
    "With readConcernLevel=available, the orphans that a moved chunk leaves behind are read "      \
    "too, and can count as duplicates."

/* ---- Before the scan */

static void add_skip(struct audit *audit, const struct catalog_entry *entry, const char *reason)
{
    array_push(&audit->skips, (struct skip){entry->collection->name, "", reason});
    audit->is_complete = false;
}

static bool can_reread(const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog_source_count(catalog); i++) {
        if (catalog_source(catalog, i)->is_pipe || source_is_live(catalog_source(catalog, i)))
            return false;
    }
    return true;
}

static void make_rows(struct audit_scope *scope, struct audit *audit)
{
    const struct catalog *catalog = scope->job->catalog;
    scope->entry_rows = xcalloc(catalog_count(catalog), sizeof *scope->entry_rows);
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        scope->entry_rows[i] = AUDIT_NO_ROW;
        if (!entry->is_selected || !collection_has_documents(entry->collection))
            continue;
        if (scope->as_one && entry->collection->kind == COLLECTION_TIME_SERIES) {
            add_skip(audit, entry,
                     "the _ids of a time series need not be unique; audit it by itself");
            continue;
        }
        struct audit_row row = {.name = entry->collection->name,
                                .is_live = !scope->as_one && source_is_live(entry->source)};
        if (!scope->as_one || audit->rows.count == 0)
            array_push(&audit->rows, row);
        scope->entry_rows[i] = (uint32_t)audit->rows.count - 1;
        array_push(&array_last(&audit->rows)->entries, i);
        if (entry->collection->may_give_orphans)
            array_last(&audit->rows)->caveat = CAVEAT_ORPHANS;
    }
}

static bool ask_for_collated_ids(const struct audit_scope *scope, struct audit *audit,
                                 struct collated_ids *ids, struct failure *failure)
{
    const struct catalog *catalog = scope->job->catalog;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        if (scope->entry_rows[i] == AUDIT_NO_ROW || entry->source->kind != SOURCE_SERVER ||
            !entry->collection->has_collation || entry->collection->kind == COLLECTION_TIME_SERIES)
            continue;
        if (!collated_ids_fetch(ids, catalog, i, failure))
            return false;
        if (scope->as_one && ids->firsts.count > 0) {
            add_skip(
                audit, entry,
                "it has duplicates under its collation, which is not applied to joined sources");
            collated_ids_free(ids);
            *ids = (struct collated_ids){0};
        }
    }
    return true;
}

/* ---- After the scan */

static bool needs_collation(const struct catalog *catalog, const struct audit_row *row)
{
    bool has_collation = false;
    FOR_EACH (number, &row->entries) {
        const struct catalog_entry *entry = catalog_at(catalog, *number);
        has_collation |= entry->collection->has_collation && !source_is_live(entry->source);
    }
    uint64_t with_text = findings_count_type(&row->findings, BSON_TYPE_UTF8) +
                         findings_count_type(&row->findings, BSON_TYPE_DOCUMENT);
    return has_collation && with_text > 1;
}

static void finish_rows(const struct catalog *catalog, struct audit *audit)
{
    size_t *broken = xcalloc(catalog_count(catalog), sizeof *broken);
    FOR_EACH (path, &audit->refs.rows)
        broken[path->collection] += refs_faults_of(path) > 0;
    FOR_EACH (row, &audit->rows) {
        row->broken_references = broken[catalog_at(catalog, row->entries.items[0])->namesake];
        FOR_EACH (type, &row->findings.id_types)
            examples_merge(&row->findings.first_of_types, MANY_EXAMPLES, &type->ids.examples);
        if (needs_collation(catalog, row)) {
            row->caveat = CAVEAT_COLLATION;
            audit->is_complete = false;
        }
        audit->is_complete &= !row->findings.fields_unchecked;
    }
    free(broken);
}

/* ---- The whole */

static bool check_ids(const struct audit_scope *scope, struct audit *audit,
                      struct graph_reading *graph, struct failure *failure)
{
    struct collated_ids collated = {0};
    struct workspace workspace = scope->job->workspace;
    struct workspace half = {workspace.threads, workspace.memory / 2};
    struct constraints *constraints = constraints_new(scope, half);
    struct grouping *ids = grouping_new(constraints ? half : workspace);
    bool ok = ask_for_collated_ids(scope, audit, &collated, failure) &&
              audit_read(scope, &collated, ids, constraints, graph, failure) &&
              (!constraints || constraints_check(constraints, &audit->is_complete, failure));
    constraints_free(constraints);
    ok = ok && (!scope->can_reread || repeats_fetch(scope, &ids, failure)) &&
         duplicates_find(scope, ids, failure);
    grouping_free(ids);
    collated_ids_free(&collated);
    return ok;
}

bool audit_run(const struct job *job, const struct audit_options *options, struct audit *audit,
               struct failure *failure)
{
    *audit = (struct audit){.is_complete = true};
    if (!catalog_check(job->catalog, failure))
        return false;
    struct job share = *job;
    struct audit_scope scope = {.job = &share,
                                .as_one = options->as_one,
                                .can_reread = can_reread(job->catalog),
                                .rows = &audit->rows};
    if (options->on_finding) {
        scope.list = sorter_new(job->workspace.memory / 4);
        share.workspace.memory -= job->workspace.memory / 4;
    }
    struct graph_reading *graph = NULL;
    if (options->refs) {
        share.workspace.memory /= 2;
        graph = graph_start(&share, options->refs);
    }

    make_rows(&scope, audit);
    bool ok = check_ids(&scope, audit, graph, failure) &&
              (!graph || graph_finish(graph, &audit->refs, failure));
    if (ok) {
        audit->is_complete &=
            catalog_is_complete(job->catalog) && (!graph || audit->refs.is_complete);
        finish_rows(job->catalog, audit);
        catalog_append_skips(job->catalog, &audit->skips);
        ok = !scope.list || audit_report_list(&scope, options->on_finding, failure);
    }
    graph_reading_free(graph);
    sorter_free(scope.list);
    free(scope.entry_rows);
    return ok;
}

void audit_free(struct audit *audit)
{
    FOR_EACH (row, &audit->rows) {
        array_free(&row->entries);
        findings_free(&row->findings);
    }
    array_free(&audit->rows);
    array_free(&audit->skips);
    graph_free(&audit->refs);
}
