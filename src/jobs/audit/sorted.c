#include "jobs/audit/sorted.h"

#include "base/hash.h"
#include "document/builder.h"
#include "document/key.h"
#include "document/path.h"
#include "jobs/audit/tally.h"

/* Each duplicate on a live cluster must be mended by hand, so many are listed. */
#define MAX_DUPLICATE_EXAMPLES 1000

struct sorted_audit {
    struct audit_tally tally;
    struct span shard_key;
    struct span document; /* the one in hand */
    struct buffer key;
    struct buffer last_key;

    struct twin_search twins;

    struct names equated_keys;
    struct buffer leaders; /* for each of those keys, the number of the first in its group */
};

static struct value value_at(struct span document, struct span path)
{
    struct value value = document_value(document);
    for (struct path_step step = {.rest = path}; step.rest.data;) {
        step = path_step(step.rest);
        value =
            value.type == BSON_TYPE_DOCUMENT ? document_get(value.bytes, step.part) : MISSING_VALUE;
    }
    return value.type ? value : NULL_VALUE;
}

static void put_place(struct buffer *out, void *context)
{
    const struct sorted_audit *audit = context;
    size_t place = build_begin(out);
    if (!span_equal(audit->shard_key, EMPTY_DOCUMENT)) {
        size_t values = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("shard_key"));
        struct cursor field;
        for (cursor_start(&field, audit->shard_key); cursor_next(&field);)
            build_field(out, field.name, value_at(audit->document, field.name));
        build_end_document(out, values);
    }
    build_end_document(out, place);
}

struct sorted_audit *sorted_audit_new(struct span shard_key, id_lookup *look_up, void *context)
{
    struct sorted_audit *audit = calloc(1, sizeof *audit);
    if (!audit)
        return NULL;
    tally_start(&audit->tally, MAX_DUPLICATE_EXAMPLES, put_place, audit);
    audit->shard_key = shard_key;
    audit->twins =
        (struct twin_search){.tally = &audit->tally, .look_up = look_up, .context = context};
    return audit;
}

void sorted_audit_free(struct sorted_audit *audit)
{
    if (!audit)
        return;
    tally_free(&audit->tally);
    buffer_free(&audit->key);
    buffer_free(&audit->last_key);
    twin_search_free(&audit->twins);
    names_free(&audit->equated_keys);
    buffer_free(&audit->leaders);
    free(audit);
}

bool sorted_audit_equate(struct sorted_audit *audit, struct span ids, struct failure *failure)
{
    size_t leader = names_count(&audit->equated_keys);
    struct cursor id;
    for (cursor_start(&id, ids); cursor_next(&id);) {
        audit->key.length = 0;
        key_append(&audit->key, id.value);
        size_t number = names_add(&audit->equated_keys, 0, buffer_span(&audit->key));
        if (number == BUFFER_COUNT(audit->leaders, size_t))
            buffer_add(&audit->leaders, &leader, sizeof leader);
        if (number == NO_NAME || audit->key.failed || audit->leaders.failed)
            return failure_memory(failure);
    }
    audit->key.length = 0;
    return true;
}

/* All _ids of an equated group get the key of its first. */
static void put_shared_key(struct buffer *out, const struct sorted_audit *audit, struct value id)
{
    key_append(out, id);
    size_t number = names_find(&audit->equated_keys, 0, buffer_span(out));
    if (number == NO_NAME)
        return;
    out->length = 0;
    size_t leader = BUFFER_ITEMS(audit->leaders, size_t)[number];
    buffer_add_span(out, names_at(&audit->equated_keys, leader)->text);
}

bool sorted_audit_add(struct sorted_audit *audit, struct span document, struct failure *failure)
{
    audit->document = document;
    struct value id = tally_document(&audit->tally, document);
    if (!id.type)
        return true;
    if (!audit->twins.look_up)
        return tally_id(&audit->tally, id, 0, ALONE) || failure_memory(failure);

    struct buffer last_key = audit->key;
    audit->key = audit->last_key;
    audit->last_key = last_key;
    audit->key.length = 0;
    put_shared_key(&audit->key, audit, id);
    bool repeats = span_equal(buffer_span(&audit->key), buffer_span(&last_key));
    if (audit->key.failed ||
        !tally_id(&audit->tally, id, hash_bytes(document, 0), repeats ? RUN_MEMBER : RUN_START))
        return failure_memory(failure);
    return twin_search_add(&audit->twins, id, failure);
}

bool sorted_audit_finish(struct sorted_audit *audit, struct findings *findings,
                         struct failure *failure)
{
    if (!twin_search_finish(&audit->twins, failure))
        return false;
    return tally_finish(&audit->tally, findings) || failure_memory(failure);
}
