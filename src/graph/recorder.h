/* Makes the records of a join from the values that a walk meets: a key for each value that may be
 * referred to, and a probe for each that may refer. A document's probes follow a passenger that
 * holds its _id, and a value that its fingerprint does not tell goes into the payload. So the
 * faults can be told without another reading. */
#ifndef GRAPH_RECORDER_H
#define GRAPH_RECORDER_H

#include "document/filter.h"
#include "graph/schema.h"

#define HAS_PAYLOAD JOIN_OWN_FLAG(0)
#define IS_ADMISSION JOIN_OWN_FLAG(1)

#define TAG_SIDES (TAG_BEFORE | TAG_AFTER)

/* What is done with the values at one path. */
struct path_plan {
    /* The labels of an ObjectId and of its usual hex for each side, and that of an ObjectId as a
     * key. Each is 0 unless such a value needs just that record, and is then the label plus one. */
    uint32_t labels[TAG_SIDES + 1][2];
    uint32_t key_label;

    uint32_t number;
    bool is_ruled;       /* a rule gives it a target */
    bool is_inferred;    /* its random keys are recorded, and its texts are sampled */
    bool takes_codes;    /* so are its other texts and its integers */
    bool takes_any_kind; /* every value is a probe or a key */
    bool is_own_id;
    bool is_dbref_id;
    bool is_parse_pointer;
    bool reads_document; /* the whole document must be known to be sound first */
    struct name_subject subject;
    struct rule_run rules;
    struct rule_run key_rules;
    struct path_notes notes;
};

/* The walk keeps this up to date. */
struct value_position {
    size_t collection;
    uint8_t side;
    struct span document;
    const char *subdocument; /* the innermost, which may be the document */
    int depth;
    struct span names[MAX_DEPTH + 1]; /* from 1 to the depth */
};

struct rule_state {
    bool has_filters;
    bool has_value; /* in the document in hand */
    struct filter when;
    struct filter where;
};

/* Where a record of a key or of a value comes from. */
struct recorded_field {
    bool is_key;
    uint32_t record;     /* its index among the keys or the probes */
    uint32_t offset;     /* of the field in its document */
    uint32_t text_start; /* of the key, if that is a part of a text */
};

/* Set the schema, and leave the rest as zeros. */
struct recorder {
    struct schema *schema;

    /* The records so far, for the caller to store and then empty. */
    ARRAY(struct join_record) keys;
    ARRAY(struct join_record) probes;
    struct buffer payload;
    ARRAY(struct recorded_field) fields; /* if the schema notes those */

    struct value_position at;
    size_t payload_before_document;
    uint32_t passenger_label; /* for an ObjectId, once it is known */
    struct tag_cache tag_cache;
    ARRAY(struct rule_state) rules;
    struct buffer scratch;
    struct buffer text;
};

void recorder_free(struct recorder *recorder);

/* Whether one of the rule's `allow` clauses has the value. */
bool rule_allows(const struct rule *rule, struct value value);

/* `text` is the whole path, and `name` its last part as the document has it. */
struct path_plan recorder_plan(struct recorder *recorder, uint32_t path, struct span text,
                               struct span name);

/* These two go around a document's values. The id may be missing. */
void recorder_start_document(struct recorder *recorder, struct value id);
void recorder_end_document(struct recorder *recorder);

/* Records that the document lacks a value, for each rule that requires one. Call it after each walk
 * of a collection that has such rules. */
void recorder_take_missing(struct recorder *recorder);

/* The value is sound, and no array. */
void recorder_take(struct recorder *recorder, struct path_plan *plan, struct value value);

/* Takes the key of a map. */
void recorder_take_name(struct recorder *recorder, struct path_plan *plan, struct span name);

/* Adds an id under one of a plan's labels, or returns false if recorder_take must see it. */
ALWAYS_INLINE bool recorder_take_usual(struct recorder *recorder, uint32_t label, const void *id,
                                       bool is_key)
{
    struct join_record record = {fingerprint_of_id(id, 0).key, label - 1};
    if (label == 0 || (record.key.words[0] | record.key.words[1] | record.key.words[2]) == 0)
        return false;
    if (is_key)
        array_push(&recorder->keys, record);
    else
        array_push(&recorder->probes, record);
    return true;
}

#endif
