#include "audit/sorted.h"

#include "audit/tally.h"
#include "documents/builder.h"
#include "documents/key.h"
#include "documents/path.h"
#include "support/hash.h"

/* Each duplicate on a live cluster must be mended by hand, so many are listed. */
#define MAX_DUPLICATE_EXAMPLES 1000

struct sorted_audit {
    struct audit_tally tally;
    struct span shard_key;
    struct span document; /* the one in hand */
    struct buffer key;
    struct buffer last_key;

    id_lookup *look_up;
    void *context;
    objectid_t spelt[TWIN_BATCH];
    struct buffer spellings; /* a document for each: {_id, place} */
    size_t spelt_count;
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
    size_t place = begin_sized(out);
    if (!span_equal(audit->shard_key, EMPTY_DOCUMENT)) {
        size_t values = begin_field(out, BSON_TYPE_DOCUMENT, SPAN("shard_key"));
        struct cursor field;
        for (cursor_start(&field, audit->shard_key); cursor_next(&field);)
            put_field(out, field.name, value_at(audit->document, field.name));
        end_document(out, values);
    }
    end_document(out, place);
}

struct sorted_audit *sorted_audit_new(struct span shard_key, id_lookup *look_up, void *context)
{
    struct sorted_audit *audit = calloc(1, sizeof *audit);
    if (!audit)
        return NULL;
    tally_start(&audit->tally, MAX_DUPLICATE_EXAMPLES, put_place, audit);
    audit->shard_key = shard_key;
    audit->look_up = look_up;
    audit->context = context;
    return audit;
}

void sorted_audit_free(struct sorted_audit *audit)
{
    if (!audit)
        return;
    tally_free(&audit->tally);
    buffer_free(&audit->key);
    buffer_free(&audit->last_key);
    buffer_free(&audit->spellings);
    free(audit);
}

static bool look_for_twins(struct sorted_audit *audit, struct failure *failure)
{
    bool held[TWIN_BATCH] = {0};
    if (audit->spelt_count > 0 &&
        !audit->look_up(audit->context, audit->spelt, audit->spelt_count, held, failure))
        return false;

    struct span spellings = buffer_span(&audit->spellings);
    for (size_t i = 0; i < audit->spelt_count; i++) {
        struct span spelling = take_document(&spellings);
        struct span place = document_get(spelling, SPAN("place")).bytes;
        if (held[i])
            tally_finding(&audit->tally, STRING_TWINS, document_get(spelling, SPAN("_id")), place);
    }
    audit->spelt_count = audit->spellings.length = 0;
    return true;
}

static bool remember_spelling(struct sorted_audit *audit, struct value id, struct failure *failure)
{
    struct buffer *out = &audit->spellings;
    size_t start = begin_sized(out);
    put_field(out, SPAN("_id"), id);
    put_name(out, BSON_TYPE_DOCUMENT, SPAN("place"));
    put_place(out, audit);
    end_document(out, start);
    return buffer_check(out, failure) &&
           (++audit->spelt_count < TWIN_BATCH || look_for_twins(audit, failure));
}

bool sorted_audit_add(struct sorted_audit *audit, struct span document, struct failure *failure)
{
    audit->document = document;
    struct value id = tally_document(&audit->tally, document);
    if (!id.type)
        return true;

    struct buffer last_key = audit->key;
    audit->key = audit->last_key;
    audit->last_key = last_key;
    audit->key.length = 0;
    put_key(&audit->key, id);
    bool repeats = span_equal(buffer_span(&audit->key), buffer_span(&last_key));
    if (audit->key.failed ||
        !tally_id(&audit->tally, id, hash_bytes(document, 0), repeats ? RUN_MEMBER : RUN_START))
        return fail_memory(failure);
    return !is_hex_string(&audit->spelt[audit->spelt_count], id) ||
           remember_spelling(audit, id, failure);
}

bool sorted_audit_finish(struct sorted_audit *audit, struct findings *findings,
                         struct failure *failure)
{
    return look_for_twins(audit, failure) &&
           (tally_finish(&audit->tally, findings) || fail_memory(failure));
}
