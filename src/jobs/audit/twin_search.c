#include "jobs/audit/twin_search.h"

#include "base/hash.h"
#include "document/builder.h"
#include "document/id_form.h"
#include "document/key.h"

#define BATCH_BYTES ((size_t)64 * 1024)

/* The unusual suspects that have one plain form. */
struct family {
    uint64_t first_hash; /* of the first one's own key */
    bool has_several;    /* that differ from each other */
    bool usual_is_counted;
};

/* The key lasts until the next call. If memory ran out, search->key says so. */
static struct span key_of(struct twin_search *search, struct value value)
{
    search->key.length = 0;
    key_append(&search->key, value);
    return buffer_span(&search->key);
}

/* The string of an ObjectId's lower-case digits. */
struct usual_spelling {
    char bytes[LENGTH_SIZE + OBJECTID_HEX_LENGTH + 1];
};

static struct value spell(struct usual_spelling *spelling, struct value objectid)
{
    objectid_t id = value_id(objectid);
    *spelling = (struct usual_spelling){{OBJECTID_HEX_LENGTH + 1}};
    objectid_format(&id, spelling->bytes + LENGTH_SIZE);
    return (struct value){BSON_TYPE_UTF8, {spelling->bytes, sizeof spelling->bytes}};
}

static bool is_usual(struct value id, struct value plain)
{
    struct usual_spelling spelling;
    return id.type == BSON_TYPE_UTF8 && span_equal(id.bytes, spell(&spelling, plain).bytes);
}

static void put_wanted_ids(struct buffer *out, struct span suspects)
{
    size_t list = build_begin(out);
    for (size_t count = 0; suspects.length > 0;) {
        struct span suspect = document_take(&suspects);
        struct value plain = document_get(suspect, SPAN("plain"));
        build_element(out, count++, plain);
        struct usual_spelling spelling;
        if (plain.type == BSON_TYPE_OID && !is_usual(document_get(suspect, SPAN("_id")), plain))
            build_element(out, count++, spell(&spelling, plain));
    }
    build_end_document(out, list);
}

static bool is_held(struct twin_search *search, const struct names *held, struct value id)
{
    return names_find(held, 0, key_of(search, id)) != NO_NAME;
}

static void judge(struct twin_search *search, struct span suspect, const struct names *held)
{
    struct value id = document_get(suspect, SPAN("_id"));
    struct value plain = document_get(suspect, SPAN("plain"));
    struct span place = document_get(suspect, SPAN("place")).bytes;
    if (is_held(search, held, plain)) {
        tally_finding(search->tally, STRING_TWINS, id, place);
        return;
    }
    size_t number = names_find(&search->plain_keys, 0, key_of(search, plain));
    if (number == NO_NAME || is_usual(id, plain))
        return;

    struct family *family = &BUFFER_ITEMS(search->families, struct family)[number];
    struct usual_spelling spelling;
    struct value usual = plain.type == BSON_TYPE_OID ? spell(&spelling, plain) : MISSING_VALUE;
    bool has_usual = usual.type && is_held(search, held, usual);
    if (has_usual || family->has_several)
        tally_finding(search->tally, STRING_TWINS, id, place);
    if (has_usual && !family->usual_is_counted)
        tally_finding(search->tally, STRING_TWINS, usual, EMPTY_DOCUMENT);
    family->usual_is_counted |= has_usual;
}

static bool settle_batch(struct twin_search *search, struct span suspects, struct failure *failure)
{
    struct buffer wanted = {0};
    struct names held = {0};
    put_wanted_ids(&wanted, suspects);
    bool ok = buffer_check(&wanted, failure) &&
              search->look_up(search->context, buffer_span(&wanted), &held, failure);
    while (ok && suspects.length > 0)
        judge(search, document_take(&suspects), &held);
    names_free(&held);
    buffer_free(&wanted);
    return ok && buffer_check(&search->key, failure);
}

static bool settle(struct twin_search *search, struct buffer *suspects, struct failure *failure)
{
    for (struct span rest = buffer_span(suspects); rest.length > 0;) {
        struct span batch = {rest.data, 0};
        while (rest.length > 0 && batch.length < BATCH_BYTES)
            batch.length += document_take(&rest).length;
        if (!settle_batch(search, batch, failure))
            return false;
    }
    suspects->length = 0;
    return true;
}

static bool add_suspect(struct buffer *out, const struct audit_tally *tally, struct value id,
                        struct value plain, struct failure *failure)
{
    size_t start = build_begin(out);
    build_field(out, SPAN("_id"), id);
    build_field(out, SPAN("plain"), plain);
    build_name(out, BSON_TYPE_DOCUMENT, SPAN("place"));
    tally->put_place(out, tally->context);
    build_end_document(out, start);
    return buffer_check(out, failure);
}

static bool join_family(struct twin_search *search, struct value id, struct value plain,
                        struct failure *failure)
{
    struct family alone = {.first_hash = hash_bytes(key_of(search, id), 0)};
    size_t number = names_add(&search->plain_keys, 0, key_of(search, plain));
    if (number == BUFFER_COUNT(search->families, struct family))
        buffer_add(&search->families, &alone, sizeof alone);
    if (number == NO_NAME || search->families.failed || search->key.failed)
        return failure_memory(failure);
    struct family *family = &BUFFER_ITEMS(search->families, struct family)[number];
    family->has_several |= family->first_hash != alone.first_hash;
    return true;
}

bool twin_search_add(struct twin_search *search, struct value id, struct failure *failure)
{
    objectid_t spelt;
    if (!value_is_container(id) && id_form_of(&spelt, id) != ID_STRING)
        return true;
    search->plain.length = 0;
    bson_type_t type = id_form_append_plain(&search->plain, id);
    if (!buffer_check(&search->plain, failure))
        return false;
    struct value plain = {type, buffer_span(&search->plain)};
    if (span_equal(plain.bytes, id.bytes))
        return true;

    if (!is_usual(id, plain))
        return join_family(search, id, plain, failure) &&
               add_suspect(&search->unusual, search->tally, id, plain, failure);
    if (!add_suspect(&search->usual, search->tally, id, plain, failure))
        return false;
    return search->usual.length < BATCH_BYTES || settle(search, &search->usual, failure);
}

bool twin_search_finish(struct twin_search *search, struct failure *failure)
{
    return settle(search, &search->usual, failure) && settle(search, &search->unusual, failure);
}

void twin_search_free(struct twin_search *search)
{
    buffer_free(&search->usual);
    buffer_free(&search->unusual);
    names_free(&search->plain_keys);
    buffer_free(&search->families);
    buffer_free(&search->plain);
    buffer_free(&search->key);
}
