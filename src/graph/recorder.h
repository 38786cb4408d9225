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
    /* For each side, the labels of an ObjectId and of its usual hex. Each is 0 unless such a value
     * needs just one probe, and is then the label plus one. The same goes for an
     * ObjectId's keys. */
    uint32_t labels[TAG_SIDES + 1][2];
    uint32_t key_labels[TAG_SIDES + 1];

    uint32_t number;
    bool is_ruled;       /* a rule gives it a target */
    bool is_inferred;    /* its random keys are recorded, and its texts are sampled */
    bool takes_codes;    /* so are its other texts and its integers */
    bool takes_any_kind; /* every value is a probe or a key */
    bool takes_numbers;  /* either of those two holds */
    bool takes_ids;      /* otherwise it takes no value at all */
    bool is_entered;     /* its containers may hold values of interest */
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

/* A short text that makes no record at some path, and has been offered to the path's sample. */
struct known_word {
    uint64_t text[2];
    uint64_t place; /* the path plus one, and above it the text's length */
};

#define KNOWN_WORD_BITS 9

struct recorder_counts {
    size_t keys;
    size_t probes;
    size_t payload;
};

/* Set the members down to the gap, and leave the rest as zeros. */
struct recorder {
    struct schema *schema;
    const bool *entered_paths; /* for each given path, or NULL if all are */

    /* The records so far, for the caller to store and then empty. */
    ARRAY(struct join_record) keys;
    ARRAY(struct join_record) probes;
    struct buffer payload;
    bool notes_fields;
    ARRAY(struct recorded_field) fields;

    struct value_position at;
    struct recorder_counts before_document;
    uint32_t passenger_label; /* for an ObjectId, once it is known */
    struct tag_cache tag_cache;
    struct known_word known_words[1 << KNOWN_WORD_BITS];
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

void recorder_add_passenger(struct recorder *recorder, struct value id);

/* These two go around a document's values. The id may be missing. */
ALWAYS_INLINE void recorder_start_document(struct recorder *recorder, const struct value *id)
{
    recorder->before_document = (struct recorder_counts){
        recorder->keys.count, recorder->probes.count, recorder->payload.length};
    if (id->type == BSON_TYPE_OID && recorder->passenger_label)
        array_push(&recorder->probes, (struct join_record){fingerprint_of_id(id->bytes.data, 0).key,
                                                           recorder->passenger_label});
    else
        recorder_add_passenger(recorder, *id);
}

/* A passenger with no values after it would only take room. */
ALWAYS_INLINE void recorder_end_document(struct recorder *recorder)
{
    if (array_last(&recorder->probes)->label & JOIN_PASSENGER) {
        recorder->probes.count--;
        recorder->payload.length = recorder->before_document.payload;
    }
}

/* Drops the records of the latest document. */
static inline void recorder_forget_document(struct recorder *recorder)
{
    recorder->keys.count = recorder->before_document.keys;
    recorder->probes.count = recorder->before_document.probes;
    recorder->payload.length = recorder->before_document.payload;
}

/* Records that the document lacks a value, for each rule that requires one. Call it after each walk
 * of a collection that has such rules. */
void recorder_take_missing(struct recorder *recorder);

/* The value is sound, and no array. */
void recorder_take(struct recorder *recorder, struct path_plan *plan, struct value value);

/* Takes the key of a map. */
void recorder_take_name(struct recorder *recorder, struct path_plan *plan, struct span name);

/* For the record that was just added, from the field at this address. */
ALWAYS_INLINE void recorder_note_field(struct recorder *recorder, bool is_key, const char *field,
                                       uint32_t text_start)
{
    size_t record = (is_key ? recorder->keys.count : recorder->probes.count) - 1;
    if (recorder->notes_fields)
        array_push(&recorder->fields,
                   (struct recorded_field){is_key, (uint32_t)record,
                                           (uint32_t)(field - recorder->at.document.data),
                                           text_start});
}

/* The calls below take a common value quickly, or return false if recorder_take must see it. */

/* The spelling is SPELLED_NATIVELY or SPELLED_AS_TEXT. */
ALWAYS_INLINE bool recorder_take_usual(struct recorder *recorder, const struct path_plan *plan,
                                       const char *field, const void *id, uint32_t spelling)
{
    struct join_key key = fingerprint_of_id(id, spelling).key;
    uint32_t label = plan->labels[recorder->at.side][spelling];
    if ((key.words[0] | key.words[1] | key.words[2]) == 0)
        return false;
    if (label > 0) {
        array_push(&recorder->probes, (struct join_record){key, label - 1});
    } else if (spelling == SPELLED_NATIVELY && plan->key_labels[recorder->at.side] > 0) {
        array_push(&recorder->keys,
                   (struct join_record){key, plan->key_labels[recorder->at.side] - 1});
    } else {
        return false;
    }
    recorder_note_field(recorder, label == 0, field, 0);
    return true;
}

/* Fills in the word, and gives its slot. Sixteen bytes of the text must be readable. */
ALWAYS_INLINE struct known_word *recorder_word_slot(struct recorder *recorder, uint32_t path,
                                                    struct span text, struct known_word *word)
{
    static const uint8_t masks[2 * sizeof word->text] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                                                         0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                                                         0xff, 0xff, 0xff, 0xff};
    const char *mask = (const char *)masks + sizeof word->text - text.length;
    *word = (struct known_word){{value_load64(text.data) & value_load64(mask),
                                 value_load64(text.data + 8) & value_load64(mask + 8)},
                                (uint64_t)text.length << 32 | (path + 1)};
    uint64_t hash = (word->text[0] + word->text[1] + path) * UINT64_C(0x9e3779b97f4a7c15);
    return &recorder->known_words[hash >> (64 - KNOWN_WORD_BITS)];
}

/* For states, types and other words that a path repeats. The text lies in a padded document. */
ALWAYS_INLINE bool recorder_take_known_word(struct recorder *recorder, struct path_plan *plan,
                                            struct span text)
{
    struct known_word word;
    if (text.length > sizeof word.text)
        return false;
    const struct known_word *slot = recorder_word_slot(recorder, plan->number, text, &word);
    bool is_known =
        slot->text[0] == word.text[0] && slot->text[1] == word.text[1] && slot->place == word.place;
    plan->notes.unrecorded += is_known;
    return is_known;
}

#endif
