#include "jobs/audit/audit.h"

#include "base/hash.h"
#include "document/builder.h"
#include "document/id_form.h"
#include "document/key.h"
#include "jobs/audit/records.h"
#include "jobs/audit/tally.h"

/* A place is packed as its file's number, then its position, then whether that is a line. */
#define POSITION_BITS 44
#define MAX_FILES (UINT64_C(1) << (63 - POSITION_BITS))

struct audit {
    struct audit_tally tally;
    struct records records;
    struct names files;
    size_t file;    /* the latest */
    uint64_t place; /* of the document in hand */
};

static void put_packed_place(struct buffer *out, const struct audit *audit, uint64_t place)
{
    size_t start = build_begin(out);
    build_string_field(out, SPAN("file"),
                       names_at(&audit->files, place >> (POSITION_BITS + 1))->text);
    build_integer_field(out, place & 1 ? SPAN("line") : SPAN("byte"),
                        (int64_t)(place >> 1 & ((UINT64_C(1) << POSITION_BITS) - 1)));
    build_end_document(out, start);
}

static void put_current_place(struct buffer *out, void *context)
{
    const struct audit *audit = context;
    put_packed_place(out, audit, audit->place);
}

struct audit *audit_new(void)
{
    struct audit *audit = calloc(1, sizeof *audit);
    if (audit)
        tally_start(&audit->tally, FEW_EXAMPLES, put_current_place, audit);
    return audit;
}

void audit_free(struct audit *audit)
{
    if (!audit)
        return;
    tally_free(&audit->tally);
    records_free(&audit->records);
    names_free(&audit->files);
    free(audit);
}

static bool ran_out(uint64_t documents, struct failure *failure)
{
    return failure_input(
        failure,
        "out of memory after %llu documents; an audit keeps about 30 bytes for each ObjectId "
        "_id, so take one collection at a time, or audit the server",
        (unsigned long long)documents);
}

bool audit_add(struct audit *audit, const struct document *document, struct failure *failure)
{
    const struct place *place = &document->place;
    if (names_count(&audit->files) == 0 ||
        strcmp(names_at(&audit->files, audit->file)->text.data, place->file) != 0)
        audit->file = names_add(&audit->files, 0, span_of(place->file));
    if (audit->file == NO_NAME)
        return failure_memory(failure);
    if (audit->file >= MAX_FILES || place->position >> POSITION_BITS)
        return failure_input(failure, "%s: past the limit of 16 TiB a file, or 524,288 files",
                             place->file);
    audit->place = ((uint64_t)audit->file << POSITION_BITS | place->position) << 1 |
                   (place->unit == PLACE_LINE);

    struct value id = tally_document(&audit->tally, document->bson);
    struct sighting sighting = {hash_bytes(document->bson, 0), audit->place};
    return !id.type || records_add(&audit->records, id, sighting) ||
           ran_out(audit->tally.findings.documents, failure);
}

static enum neighbours neighbours_of(bool equals_previous, bool equals_next)
{
    return equals_previous ? RUN_MEMBER : equals_next ? RUN_START : ALONE;
}

static bool tally_objectids(struct audit *audit)
{
    const struct id_record *records = BUFFER_ITEMS(audit->records.ids, struct id_record);
    size_t count = BUFFER_COUNT(audit->records.ids, struct id_record);
    bool equals_previous = false;
    for (size_t i = 0; i < count; i++) {
        bool equals_next = i + 1 < count && objectid_equal(&records[i].id, &records[i + 1].id);
        audit->place = records[i].sighting.place;
        if (!tally_id(&audit->tally, value_of_id(&records[i].id), records[i].sighting.hash,
                      neighbours_of(equals_previous, equals_next)))
            return false;
        equals_previous = equals_next;
    }
    return true;
}

/* An _id that is no ObjectId, under the key that it would have if the ids in it were. */
struct plain_id {
    size_t offset;
    struct span key;
    const struct key_record *record;
    bool would_change;
};

static struct span own_key(const struct key_record *record)
{
    return (struct span){record->key, record->key_length};
}

static int compare_plain_ids(const void *left, const void *right)
{
    const struct plain_id *a = left;
    const struct plain_id *b = right;
    int order = span_compare(a->key, b->key);
    return order ? order : (a->record > b->record) - (a->record < b->record);
}

static bool list_plain_ids(const struct audit *audit, struct buffer *list, struct buffer *keys)
{
    struct buffer bytes = {0};
    for (size_t i = 0; i < BUFFER_COUNT(audit->records.keys, struct key_record); i++) {
        const struct key_record *record = &BUFFER_ITEMS(audit->records.keys, struct key_record)[i];
        objectid_t id;
        if (!value_is_container(record_value(record)) && !id_form_of(&id, record_value(record)))
            continue;
        bytes.length = 0;
        bson_type_t type = id_form_append_plain(&bytes, record_value(record));
        if (bytes.failed)
            break;
        struct plain_id plain = {.offset = keys->length, .record = record};
        key_append(keys, (struct value){type, buffer_span(&bytes)});
        plain.key.length = keys->length - plain.offset;
        plain.would_change = !span_equal(buffer_since(keys, plain.offset), own_key(record));
        buffer_add(list, &plain, sizeof plain);
    }
    bool ok = !bytes.failed && !keys->failed && !list->failed;
    buffer_free(&bytes);
    return ok;
}

/* `group` would all get one _id. They are in the order of their own keys. */
static bool tally_twins(struct audit *audit, const struct plain_id *group, size_t count)
{
    const struct id_record *objectid = NULL;
    if (*group->key.data == KEY_OBJECTID)
        objectid = records_find(&audit->records, (const objectid_t *)(group->key.data + 1));
    const struct key_record *first = group[0].record;
    const struct key_record *last = group[count - 1].record;
    if (!objectid && span_equal(own_key(first), own_key(last)))
        return true;

    struct buffer places = {0};
    for (size_t i = 0; i < count; i++) {
        const struct key_record *record = group[i].record;
        const struct key_record *other = span_equal(own_key(record), own_key(first)) ? last : first;
        places.length = 0;
        put_packed_place(&places, audit, record->sighting.place);
        put_packed_place(&places, audit,
                         objectid ? objectid->sighting.place : other->sighting.place);
        if (group[i].would_change && !places.failed)
            tally_finding(&audit->tally, STRING_TWINS, record_value(record), buffer_span(&places));
    }
    bool ok = !places.failed;
    buffer_free(&places);
    return ok;
}

static bool find_twins(struct audit *audit)
{
    struct buffer list = {0};
    struct buffer keys = {0};
    bool ok = list_plain_ids(audit, &list, &keys);
    struct plain_id *ids = BUFFER_ITEMS(list, struct plain_id);
    size_t count = ok ? BUFFER_COUNT(list, struct plain_id) : 0;
    for (size_t i = 0; i < count; i++)
        ids[i].key.data = keys.data + ids[i].offset;
    if (count > 0)
        qsort(ids, count, sizeof *ids, compare_plain_ids);
    for (size_t start = 0, end = 0; ok && start < count; start = end) {
        while (end < count && span_equal(ids[end].key, ids[start].key))
            end++;
        ok = tally_twins(audit, ids + start, end - start);
    }
    buffer_free(&list);
    buffer_free(&keys);
    return ok;
}

static bool tally_other_ids(struct audit *audit)
{
    const struct key_record *records = BUFFER_ITEMS(audit->records.keys, struct key_record);
    size_t count = BUFFER_COUNT(audit->records.keys, struct key_record);
    bool equals_previous = false;
    for (size_t i = 0; i < count; i++) {
        const struct key_record *record = &records[i];
        bool equals_next = i + 1 < count && record->key_length == record[1].key_length &&
                           memcmp(record->key, record[1].key, record->key_length) == 0;
        audit->place = record->sighting.place;
        if (!tally_id(&audit->tally, record_value(record), record->sighting.hash,
                      neighbours_of(equals_previous, equals_next)))
            return false;
        equals_previous = equals_next;
    }
    return true;
}

bool audit_finish(struct audit *audit, struct findings *findings, struct failure *failure)
{
    records_sort(&audit->records);
    bool ok = tally_objectids(audit) && tally_other_ids(audit) && find_twins(audit);
    ok &= tally_finish(&audit->tally, findings);
    return ok || ran_out(findings->documents, failure);
}
