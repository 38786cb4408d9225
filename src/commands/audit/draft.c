#include "commands/audit/draft.h"

#include "document/builder.h"

/* With as_one, a live collection counts as a file, with the lines of a listing of it. */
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

void finding_draft_add_place(struct finding_draft *draft, const struct audit_scope *scope,
                             const struct audit_place *place)
{
    struct buffer *out = &draft->places;
    size_t start = build_begin(out);
    if (place->shard_key.length > 0) {
        build_field(out, SPAN("shard_key"), document_value(place->shard_key));
    } else if (!audit_row_at(scope, place->row)->is_live) {
        build_file(out, catalog_at(scope->job->catalog, place->collection));
        build_integer_field(out, place->position & 1 ? SPAN("line") : SPAN("byte"),
                            (int64_t)(place->position >> 1));
    }
    build_end_document(out, start);
}

void finding_draft_as_example(struct finding_draft *draft, struct examples *examples, size_t limit,
                              struct value id, struct span field)
{
    draft->bytes.length = 0;
    findings_build_example(&draft->bytes, id, field, buffer_span(&draft->places));
    draft->places.length = 0;
    examples_add(examples, limit, buffer_span(&draft->rank), buffer_span(&draft->bytes));
}

void finding_draft_free(struct finding_draft *draft)
{
    buffer_free(&draft->rank);
    buffer_free(&draft->places);
    buffer_free(&draft->key);
    buffer_free(&draft->bytes);
}
