/* What is known of one path that holds keys. docs/references.md defines the words that are used
 * here. */
#ifndef GRAPH_ROW_H
#define GRAPH_ROW_H

#include "base/timeline.h"
#include "document/value.h"
#include "exec/examples.h"
#include "graph/fingerprint.h"
#include "graph/rules.h"

#define REFS_EXAMPLES 3

enum ref_kind { REF_REFERENCE, REF_EMBEDDED_ID, REF_UNKNOWN };

/* The strongest comes first. */
enum ref_basis {
    BASIS_DECLARED,
    BASIS_CONVENTION,
    BASIS_VALUES,
    BASIS_NAME_AND_VALUES,
    BASIS_NAME,
    BASIS_NONE
};

enum ref_verdict {
    /* These four are counted in a row's `values`. */
    REF_MATCHED,
    REF_WRONG_TYPE,
    REF_DANGLING,
    REF_EXCLUDED,

    REF_MALFORMED,
    REF_MISSING,
    REF_OTHER,
    REF_NO_VALUE /* it means "none", and is not counted */
};
#define REF_VERDICTS REF_NO_VALUE

extern const char *const ref_verdict_names[REF_VERDICTS]; /* as in JSON */

/* A rule may still say that a dangling value is to be kept. */
static inline bool ref_is_fault(enum ref_verdict verdict)
{
    return verdict != REF_MATCHED && verdict < REF_OTHER;
}

/* As many of a path's other values are kept, for a rule to allow. */
#define REFS_OTHERS 8

/* More on a row's faults and other values. */
struct ref_details {
    struct examples examples; /* its first faults, for refs_example */
    uint64_t distinct_dangling;
    struct examples most_missed;  /* for refs_most_missed */
    uint64_t distinct_others;     /* of those that have a record */
    struct examples others;       /* each as record_add_value writes it */
    uint64_t known[REF_VERDICTS]; /* the faults that the baseline has */
    struct timeline times;        /* of the faults' documents, where their _ids are ObjectIds */
};

/* A collection is given by its number in the catalog. Where several sources have a collection of
 * one name in one database, as the dumps of shards do, they count as one: the first of them. */
struct ref_row {
    size_t collection;
    char *path; /* with the escapes of document/path.h */
    enum ref_kind kind;
    enum ref_basis basis; /* BASIS_DECLARED also for a path that is declared to have no target */
    size_array targets;   /* by name. Only a DBRef or a rule leaves the database. */
    key_array keys;       /* at least one for each target */
    ARRAY(const struct rule *) rules; /* those that declare it, in their order */
    ARRAY(struct key_look) looks;     /* of a reference's keys: one for each rule, or else one */
    bool is_unjudged;                 /* its target may be a collection that was not read */
    bool fits_nothing;                /* it is declared, and no document has the path */
    bool is_key;                      /* it is no reference, and others refer to it */
    bool has_text;                    /* some of its values are strings */
    bool is_all_text;                 /* none of its values is in the type of its key */
    bool has_named_keys;      /* a map on its path also has keys that did not fold into the star */
    bool has_unlisted_others; /* some other values have no record */
    uint64_t values;
    uint64_t counts[REF_VERDICTS]; /* of a reference's values */
    uint64_t kept;                 /* of the dangling ones, how many a rule keeps */
    struct ref_details *details;   /* NULL if it has neither faults nor other values */
};

typedef ARRAY(struct ref_row) row_array;

struct ref_fault {
    enum ref_verdict verdict;
    struct value id;    /* of its document, or missing if that has none */
    struct value value; /* missing if the document has none */
    struct span at;     /* its path with array positions and real keys, if faults are listed */
};

/* The rule that says what an inferred row does. It points into the row. */
struct rule ref_row_rule(const struct ref_row *row);

/* The key that the row's targets have, or if they differ the first. */
static inline const char *ref_row_key(const struct ref_row *row)
{
    return row->keys.count > 0 ? row->keys.items[0].path : "_id";
}

bool ref_row_has_target(const struct ref_row *row, size_t collection);
void ref_row_free(struct ref_row *row);
void row_array_free(row_array *rows);

/* A fault as bytes, and back. */
void ref_fault_append(struct buffer *out, const struct ref_fault *fault);
struct ref_fault ref_fault_take(struct span *bytes);

size_t refs_example_count(const struct ref_row *row);
struct ref_fault refs_example(const struct ref_row *row, size_t index);

/* A key that no target has, and how many values point at it. */
struct value refs_most_missed(const struct ref_row *row, size_t index, uint64_t *count);

/* None, if no key is missed twice. */
static inline size_t refs_most_missed_count(const struct ref_row *row)
{
    bool has_repeats = row->details && row->details->distinct_dangling < row->counts[REF_DANGLING];
    return has_repeats ? examples_count(&row->details->most_missed) : 0;
}

/* These leave out what a rule keeps, and what the baseline has. */
uint64_t refs_faults_of_kind(const struct ref_row *row, enum ref_verdict verdict);
uint64_t refs_faults_of(const struct ref_row *row);

#endif
