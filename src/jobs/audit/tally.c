#include "jobs/audit/tally.h"

#include "base/calendar.h"
#include "document/bad_text.h"
#include "document/id_form.h"

#include <time.h>

#define START_OF_2009 INT64_C(1230768000) /* when MongoDB came out */
#define MAX_PLACES 10                     /* of one example */
#define MAX_EXAMPLE_BYTES ((size_t)4 << 20)

void tally_start(struct audit_tally *tally, size_t max_duplicate_examples, place_writer *put_place,
                 void *context)
{
    *tally = (struct audit_tally){
        .census = {.put_place = put_place, .context = context},
        .max_duplicate_examples = max_duplicate_examples,
        .now = (int64_t)time(NULL),
        .put_place = put_place,
        .context = context,
    };
}

/* With no places, it is at the current one. */
static void keep_example(struct audit_tally *tally, struct finding *finding, struct value id,
                         struct span field, struct span places)
{
    struct buffer here = {0};
    if (places.length == 0) {
        tally->put_place(&here, tally->context);
        places = buffer_span(&here);
    }
    if (here.failed)
        finding->examples.failed = true;
    else
        add_example(finding, id, field, places);
    buffer_free(&here);
}

static void tally_bad_text(struct audit_tally *tally, struct span document, struct value id)
{
    struct finding *finding = &tally->findings.found[BAD_TEXT];
    struct buffer path = {0};
    if (bad_text_find(&path, document) && finding->count++ < FEW_EXAMPLES)
        keep_example(tally, finding, id, buffer_span(&path), SPAN(""));
    finding->examples.failed |= path.failed;
    buffer_free(&path);
}

struct value tally_document(struct audit_tally *tally, struct span document)
{
    struct value id = census_add(&tally->census, document);
    tally->findings.documents++;
    if (tally->findings.id_types[(uint8_t)id.type]++ == 0)
        keep_example(tally, &tally->findings.first_of_type, id, SPAN(""), SPAN(""));
    if (tally->census.saw_bad_text)
        tally_bad_text(tally, document, id);
    return id;
}

void tally_finding(struct audit_tally *tally, enum finding_kind kind, struct value id,
                   struct span places)
{
    struct finding *finding = &tally->findings.found[kind];
    size_t limit = kind <= CONFLICTING_DUPLICATES ? tally->max_duplicate_examples : FEW_EXAMPLES;
    finding->count++;
    if (finding->example_count < limit && finding->examples.length <= MAX_EXAMPLE_BYTES)
        keep_example(tally, finding, id, SPAN(""), places);
}

static void end_run(struct audit_tally *tally)
{
    struct value id = {tally->run_type, buffer_span(&tally->run_id)};
    if (tally->run_length > 1)
        tally_finding(tally, DUPLICATES, id, buffer_span(&tally->run_places));
    if (tally->run_conflicts)
        tally_finding(tally, CONFLICTING_DUPLICATES, id, buffer_span(&tally->run_places));
    tally->run_id.length = tally->run_places.length = tally->run_length = 0;
    tally->run_conflicts = false;
}

static bool tally_time(struct audit_tally *tally, struct value id)
{
    if (!tally->timeline && !(tally->timeline = calloc(1, sizeof *tally->timeline)))
        return false;
    objectid_t bytes = value_id(id);
    int64_t seconds = objectid_timestamp(&bytes);
    timeline_add(tally->timeline, seconds);
    if (seconds < START_OF_2009 || seconds > tally->now + SECONDS_PER_DAY)
        tally_finding(tally, IMPLAUSIBLE_TIMES, id, SPAN(""));
    return true;
}

bool tally_id(struct audit_tally *tally, struct value id, uint64_t document_hash,
              enum neighbours neighbours)
{
    if (neighbours != RUN_MEMBER && tally->run_length > 0)
        end_run(tally);
    if (neighbours == RUN_START) {
        buffer_add_span(&tally->run_id, id.bytes);
        tally->run_type = id.type;
        tally->run_hash = document_hash;
    }
    if (neighbours != ALONE) {
        /* The first copy that differs is always worth its place. */
        bool first_conflict = document_hash != tally->run_hash && !tally->run_conflicts;
        tally->run_conflicts |= first_conflict;
        if (tally->run_length++ < MAX_PLACES || first_conflict)
            tally->put_place(&tally->run_places, tally->context);
    }

    objectid_t spelt;
    if (id_form_of(&spelt, id) == ID_STRING)
        tally_finding(tally, HEX_STRINGS, id, SPAN(""));
    return !tally->run_id.failed && !tally->run_places.failed &&
           (id.type != BSON_TYPE_OID || tally_time(tally, id));
}

bool tally_finish(struct audit_tally *tally, struct findings *findings)
{
    if (!tally->run_id.failed && !tally->run_places.failed)
        end_run(tally);
    *findings = tally->findings;
    tally->findings = (struct findings){0};
    if (tally->timeline) {
        findings->oldest = tally->timeline->oldest;
        findings->newest = tally->timeline->newest;
        timeline_chart(tally->timeline, &findings->chart);
    }
    bool ok = census_report(&tally->census, findings) && !findings->first_of_type.examples.failed;
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        ok &= !findings->found[kind].examples.failed;
    return ok;
}

void tally_free(struct audit_tally *tally)
{
    findings_free(&tally->findings);
    census_free(&tally->census);
    free(tally->timeline);
    buffer_free(&tally->run_id);
    buffer_free(&tally->run_places);
}
