/* The part of an audit that is the same wherever the documents come from: counts over documents in
 * any order, and findings over their _ids in sorted order. */
#ifndef JOBS_AUDIT_TALLY_H
#define JOBS_AUDIT_TALLY_H

#include "jobs/audit/paths.h"

/* Appends a BSON document that says where the current document is. */
typedef void place_writer(struct buffer *out, void *context);

struct audit_tally {
    struct findings findings;
    struct path_census census;
    struct timeline *timeline;
    size_t max_duplicate_examples;
    int64_t now;
    place_writer *put_place;
    void *context;

    /* The run of equal _ids in progress. */
    struct buffer run_id;
    bson_type_t run_type;
    struct buffer run_places;
    uint64_t run_length;
    uint64_t run_hash;
    bool run_conflicts;
};

#define FEW_EXAMPLES 3

void tally_start(struct audit_tally *tally, size_t max_duplicate_examples, place_writer *put_place,
                 void *context);

/* Takes each document once, in any order, and returns its _id. */
struct value tally_document(struct audit_tally *tally, struct span document);

enum neighbours {
    ALONE,     /* no other document has this _id */
    RUN_START, /* others may follow */
    RUN_MEMBER /* it equals the one before */
};

/* Takes each _id once, with equal ones together. False if memory ran out. */
bool tally_id(struct audit_tally *tally, struct value id, uint64_t document_hash,
              enum neighbours neighbours);

/* Counts one more, and keeps it as an example if there are few so far. `places` is a run of
 * documents; with none, it is at the current place. */
void tally_finding(struct audit_tally *tally, enum finding_kind kind, struct value id,
                   struct span places);

/* Hands over the findings, which the caller frees even if memory ran out, which gives false. */
bool tally_finish(struct audit_tally *tally, struct findings *findings);
void tally_free(struct audit_tally *tally);

#endif
