/* What is known of one path that holds keys. docs/references.md defines the words that are used
 * here. */
#ifndef GRAPH_ROW_H
#define GRAPH_ROW_H

#include "document/value.h"
#include "exec/examples.h"
#include "graph/rules.h"

#define REFS_EXAMPLES 3

enum ref_kind { REF_REFERENCE, REF_EMBEDDED_ID, REF_UNKNOWN };

/* The strongest comes first. */
enum ref_basis { BASIS_DECLARED, BASIS_CONVENTION, BASIS_VALUES, BASIS_NAME, BASIS_NONE };

/* The best comes first. The last is for a value that means "none", and is not counted. */
enum ref_verdict { REF_MATCHED, REF_WRONG_TYPE, REF_DANGLING, REF_NO_VALUE };
#define REF_VERDICTS REF_NO_VALUE

static inline bool ref_is_fault(enum ref_verdict verdict)
{
    return verdict != REF_MATCHED && verdict != REF_NO_VALUE;
}

/* A collection is given by its number in the catalog. Where several sources have a collection of
 * one name in one database, as the dumps of shards do, they count as one: the first of them. */
struct ref_row {
    size_t collection;
    char *path; /* with the escapes of document/path.h */
    enum ref_kind kind;
    enum ref_basis basis;    /* BASIS_DECLARED also for a path that is declared to have no target */
    size_array targets;      /* by name. Only a DBRef or a rule leaves the database. */
    const struct rule *rule; /* NULL unless it is declared */
    bool is_unjudged;        /* its target may be a collection that was not read */
    bool fits_nothing;       /* it is declared, and no document has the path */
    uint64_t values;
    uint64_t counts[REF_VERDICTS]; /* of a reference's values */
    struct examples examples;      /* its first faults, for refs_example */
};

typedef ARRAY(struct ref_row) row_array;

/* A value that is of the wrong type, or dangles. */
struct ref_fault {
    enum ref_verdict verdict;
    struct value id; /* of its document, or missing if that has none */
    struct value value;
};

/* The rule that says what the row does. It points into the row. */
struct rule ref_row_rule(const struct ref_row *row);

bool ref_row_has_target(const struct ref_row *row, size_t collection);
void ref_row_free(struct ref_row *row);

/* A fault as bytes, and back. */
void ref_fault_append(struct buffer *out, const struct ref_fault *fault);
struct ref_fault ref_fault_take(struct span *bytes);

/* `index` is below examples_count(&row->examples). */
struct ref_fault refs_example(const struct ref_row *row, size_t index);

static inline uint64_t refs_faults_of(const struct ref_row *row)
{
    return row->counts[REF_WRONG_TYPE] + row->counts[REF_DANGLING];
}

#endif
