/* Audits a live server or an embedded file. It only reads. */
#include "cli/documents/collection_io.h"
#include "cli/documents/survey.h"
#include "document/builder.h"
#include "document/key.h"
#include "jobs/audit/sorted.h"

struct visit {
    struct survey *survey;
    struct collection collection;
    struct sorted_audit *audit;
    bool saw_collection;
    bool saw_hidden;
    struct place place; /* for a joint audit: the line that 'oid find' would print it on */
};

static bool note_held(void *held, struct span document, struct failure *failure)
{
    struct buffer key = {0};
    key_append(&key, document_get(document, SPAN("_id")));
    bool ok = !key.failed && names_add(held, 0, buffer_span(&key)) != NO_NAME;
    buffer_free(&key);
    return ok || failure_memory(failure);
}

static bool look_up(void *context, struct span ids, struct names *held, struct failure *failure)
{
    struct buffer out = {0};
    size_t filter = build_begin(&out);
    size_t condition = build_begin_field(&out, BSON_TYPE_DOCUMENT, SPAN("_id"));
    build_field(&out, SPAN("$in"), (struct value){BSON_TYPE_ARRAY, ids});
    build_end_document(&out, condition);
    build_end_document(&out, filter);

    struct query query = query_for(buffer_span(&out), 0);
    bool ok = buffer_check(&out, failure) && collection_find(((struct visit *)context)->collection,
                                                             &query, note_held, held, failure);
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

static bool find_collated_ids(struct visit *visit, const struct listed *listed,
                              document_visitor *take_group, void *context, struct failure *failure)
{
    if (!listed->may_have_collation || listed->kind == LISTED_TIME_SERIES)
        return true;
    struct store *store = visit->collection.store;
    return store->methods->find_collated_ids(store, listed->name, take_group, context, failure);
}

static bool equate_group(void *audit, struct span group, struct failure *failure)
{
    struct value ids = document_get(group, SPAN("ids"));
    if (ids.type != BSON_TYPE_ARRAY)
        return failure_input(failure, "the server gave a group of _ids in an unknown form");
    return sorted_audit_equate(audit, ids.bytes, failure);
}

static bool audit_alone(struct visit *visit, const struct listed *listed, struct findings *findings,
                        struct failure *failure)
{
    struct buffer key = {0};
    bool is_sharded = collection_loose_shard_key(visit->collection, &key);
    struct query all = query_for(EMPTY_DOCUMENT, 0);
    all.in_any_order = listed->kind == LISTED_TIME_SERIES;
    visit->audit = sorted_audit_new(is_sharded ? buffer_span(&key) : EMPTY_DOCUMENT,
                                    all.in_any_order ? NULL : look_up, visit);
    if (!visit->audit) {
        buffer_free(&key);
        return failure_memory(failure);
    }
    bool ok = find_collated_ids(visit, listed, equate_group, visit->audit, failure) &&
              collection_find(visit->collection, &all, add_document, visit, failure) &&
              sorted_audit_finish(visit->audit, findings, failure);
    sorted_audit_free(visit->audit);
    buffer_free(&key);
    return ok;
}

static bool note_group(void *has_group, struct span group, struct failure *failure)
{
    (void)group;
    (void)failure;
    *(bool *)has_group = true;
    return true;
}

static bool audit_jointly(struct visit *visit, const struct listed *listed, struct failure *failure)
{
    struct collection_name name = listed->name;
    if (listed->kind == LISTED_TIME_SERIES)
        return survey_skip(
            visit->survey, name,
            "the _ids of a time series need not be unique; audit it without --as-one", failure);

    char label[512];
    snprintf(label, sizeof label, "%s.%s", name.database, name.name);
    visit->place = (struct place){label, PLACE_LINE, 0};
    struct query all = query_for(EMPTY_DOCUMENT, 0);
    bool has_group = false;
    bool ok = collection_find(visit->collection, &all, add_document, visit, failure) &&
              find_collated_ids(visit, listed, note_group, &has_group, failure);
    visit->place.file = NULL;
    if (!ok || !has_group)
        return ok;
    return survey_skip(visit->survey, name,
                       "it has duplicates under its collation, which --as-one does not apply",
                       failure);
}

static bool skip_hidden(struct survey *survey, struct collection_name name, struct failure *failure)
{
    if (survey->wanted_count > 0)
        return true; /* each one that is asked for must be found anyway */
    return survey_skip(survey, name,
                       *name.database ? "any collections that this user may not list"
                                      : "any databases that this user may not list",
                       failure);
}

static bool audit_listed(void *context, const struct listed *listed, struct failure *failure)
{
    struct visit *visit = context;
    if (listed->kind == LISTED_HIDDEN) {
        visit->saw_hidden = true;
        return skip_hidden(visit->survey, listed->name, failure);
    }
    visit->saw_collection = true;
    struct report *report;
    if (!survey_admit(visit->survey, listed->name, &report, failure))
        return false;
    if (!report)
        return true;

    if (listed->may_give_orphans)
        report->caveat = "With readConcernLevel=available, the orphans that a moved chunk leaves "
                         "behind are read too, and can count as duplicates.";
    visit->collection.name = listed->name;
    bool ok = visit->survey->as_one ? audit_jointly(visit, listed, failure)
                                    : audit_alone(visit, listed, &report->findings, failure);
    if (!ok)
        failure_within(failure, "%s.%s", listed->name.database, listed->name.name);
    return ok;
}

static bool audit_store(struct survey *survey, struct store *store, struct failure *failure)
{
    if (store->methods->check && !store->methods->check(store, failure))
        return false;
    struct visit visit = {.survey = survey, .collection = {.store = store}};
    if (!store->methods->list(store, audit_listed, &visit, failure))
        return false;
    if (visit.saw_hidden && !visit.saw_collection)
        return failure_input(failure, "there is no collection that this user may list");
    return true;
}

bool survey_store(struct survey *survey, const char *location, struct failure *failure)
{
    struct store *store = open_store(location, failure);
    bool ok = store && audit_store(survey, store, failure);
    store_close(store);
    /* An audit's exit status 1 means a finding, so a server's refusal counts as trouble. */
    if (!ok && failure->kind == FAILURE_REFUSAL)
        failure->kind = FAILURE_SERVER;
    return ok;
}
