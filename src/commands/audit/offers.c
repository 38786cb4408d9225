/* A worker's findings, and the examples that it offers them. */
#include "commands/audit/run.h"
#include "document/builder.h"

bool audit_hand_in(struct audit_run *run, struct audit_worker *worker)
{
    if (worker->pending.documents == 0)
        return true;
    pthread_mutex_lock(&run->rows_lock);
    bool is_whole =
        findings_merge(&audit_row_at(run, worker->pending_row)->findings, &worker->pending,
                       audit_duplicate_limit(run, worker->pending_row));
    pthread_mutex_unlock(&run->rows_lock);
    return is_whole;
}

struct findings *audit_findings_for(const struct audit_run *run, struct audit_worker *worker,
                                    uint32_t row)
{
    if (!worker->findings)
        worker->findings = calloc(audit_count(run->audit), sizeof(struct findings *));
    if (!worker->findings)
        return NULL;
    if (!worker->findings[row])
        worker->findings[row] = calloc(1, sizeof(struct findings));
    return worker->findings[row];
}

/* With as_one, a live collection counts as a file, with the lines that a listing of it would have.
 */
static void build_file(struct buffer *out, const struct catalog_entry *entry)
{
    build_name(out, BSON_TYPE_UTF8, SPAN("file"));
    size_t start = build_begin(out);
    if (source_is_live(entry->source))
        buffer_format(out, "%s.%s", entry->collection->name.database, entry->collection->name.name);
    else
        buffer_add_string(out, entry->collection->file);
    build_end_string(out, start);
}

void audit_add_place(const struct audit_run *run, struct audit_worker *worker,
                     const struct holder *holder)
{
    struct buffer *out = &worker->places;
    size_t start = build_begin(out);
    if (holder->shard_key.length > 0) {
        build_field(out, SPAN("shard_key"), document_value(holder->shard_key));
    } else if (!audit_row_is_live(run, holder->row)) {
        build_file(out, catalog_at(run->job->catalog, holder->collection));
        build_integer_field(out, holder->position & 1 ? SPAN("line") : SPAN("byte"),
                            (int64_t)(holder->position >> 1));
    }
    build_end_document(out, start);
}

void audit_offer(struct audit_worker *worker, struct examples *list, size_t limit, struct value id,
                 struct span field)
{
    worker->example.length = 0;
    if (!worker->places.failed)
        findings_build_example(&worker->example, id, field, buffer_span(&worker->places));
    worker->places.length = 0;
    examples_add(list, limit, buffer_span(&worker->rank), buffer_span(&worker->example));
}
