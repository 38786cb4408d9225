/* Audits a live server or an embedded file. It only reads. */
#include "audit/sorted.h"
#include "cli/collection_io.h"
#include "cli/survey.h"
#include "documents/builder.h"

struct visit {
    struct survey *survey;
    struct collection collection;
    struct sorted_audit *audit;
    struct place place; /* for a joint audit: the line that 'oid find' would print it on */
};

struct lookup {
    const objectid_t *ids;
    size_t count;
    bool *held;
};

static bool mark_held(void *context, struct span document, struct failure *failure)
{
    (void)failure;
    const struct lookup *lookup = context;
    struct value id = document_get(document, SPAN("_id"));
    for (size_t i = 0; id.type == BSON_TYPE_OID && i < lookup->count; i++)
        lookup->held[i] |= memcmp(id.bytes.data, &lookup->ids[i], OBJECTID_SIZE) == 0;
    return true;
}

static bool look_up(void *context, const objectid_t *ids, size_t count, bool *held,
                    struct failure *failure)
{
    struct buffer out = {0};
    size_t filter = begin_sized(&out);
    size_t condition = begin_field(&out, BSON_TYPE_DOCUMENT, SPAN("_id"));
    size_t list = begin_field(&out, BSON_TYPE_ARRAY, SPAN("$in"));
    for (size_t i = 0; i < count; i++)
        put_element(&out, i, id_value(&ids[i]));
    end_document(&out, list);
    end_document(&out, condition);
    end_document(&out, filter);

    struct query query = query_for(buffer_span(&out), 0);
    bool ok = buffer_check(&out, failure) &&
              collection_find(((struct visit *)context)->collection, &query, mark_held,
                              &(struct lookup){ids, count, held}, failure);
    buffer_free(&out);
    return ok;
}

static bool add_document(void *context, struct span bson, struct failure *failure)
{
    struct visit *visit = context;
    if (progress_is_due(&visit->survey->progress))
        progress_draw(&visit->survey->progress, -1);
    if (visit->audit)
        return sorted_audit_add(visit->audit, bson, failure);
    visit->place.position++;
    return audit_add(visit->survey->joint_audit,
                     &(struct document){.bson = bson, .place = visit->place}, failure);
}

static bool audit_collection(void *context, struct collection_name name, struct failure *failure)
{
    struct visit *visit = context;
    struct report *report;
    if (!survey_admit(visit->survey, name, &report, failure))
        return false;
    if (!report)
        return true;

    struct query all = query_for(EMPTY_DOCUMENT, 0);
    visit->collection.name = name;
    if (visit->survey->as_one) {
        char label[512];
        snprintf(label, sizeof label, "%s.%s", name.database, name.name);
        visit->place = (struct place){label, 0, true};
        bool ok = collection_find(visit->collection, &all, add_document, visit, failure);
        visit->place.file = NULL;
        return ok;
    }

    struct buffer key = {0};
    bool is_sharded = collection_loose_shard_key(visit->collection, &key);
    visit->audit =
        sorted_audit_new(is_sharded ? buffer_span(&key) : EMPTY_DOCUMENT, look_up, visit);
    bool ok = (visit->audit || fail_memory(failure)) &&
              collection_find(visit->collection, &all, add_document, visit, failure) &&
              sorted_audit_finish(visit->audit, &report->findings, failure);
    sorted_audit_free(visit->audit);
    buffer_free(&key);
    if (!ok)
        failure_locate(failure, "%s.%s", name.database, name.name);
    return ok;
}

bool survey_store(struct survey *survey, const char *location, struct failure *failure)
{
    struct store *store = open_store(location, failure);
    struct visit visit = {.survey = survey, .collection = {.store = store}};
    bool ok = store && store->methods->list(store, audit_collection, &visit, failure);
    store_close(store);
    /* An audit's exit status 1 means a finding, so a server's refusal counts as trouble. */
    failure->code = 0;
    return ok;
}
