/* Finds the references between a database's collections, with no schema, and checks every one.
 * docs/references.md defines the words that are used here. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "document/id_shape.h"
#include "exec/examples.h"
#include "exec/scan.h"

#define REFS_EXAMPLES 3

enum ref_kind { REF_REFERENCE, REF_EMBEDDED_ID, REF_UNKNOWN };

/* The strongest comes first. */
enum ref_basis { BASIS_DECLARED, BASIS_CONVENTION, BASIS_VALUES, BASIS_NAME, BASIS_NONE };

enum ref_verdict { REF_MATCHED, REF_WRONG_TYPE, REF_DANGLING, REF_VERDICTS };

/* A collection is given by its number in the catalog. Where several sources have a collection of
 * one name in one database, as the dumps of shards do, they count as one: the first of them. */
struct ref_row {
    size_t collection;
    char *path; /* with the escapes of document/path.h */
    enum ref_kind kind;
    enum ref_basis basis; /* BASIS_DECLARED also for a path that is declared to have no target */
    struct buffer
        targets; /* of size_t, by name. Only a DBRef or a declaration leaves the database. */
    struct buffer
        absent; /* the names of targets that a rule gives and no source has, each with a NUL */
    bool is_unjudged;  /* its target may be a collection that was not read */
    bool fits_nothing; /* it is declared, and no document has the path */
    uint64_t values;
    uint64_t counts[REF_VERDICTS]; /* of a reference's values */
    uint64_t matched_keys;         /* of the matched ones, how many are keys of other kinds */
    struct examples examples;      /* its first bad values, for refs_example */
};

/* A value that is of the wrong type, or dangles. */
struct ref_fault {
    enum ref_verdict verdict;
    struct value id; /* of its document, or missing if that has none */
    struct value value;
};

/* A path whose targets the user has given. */
struct ref_declaration {
    size_t collection;
    char *path;
    struct buffer targets; /* of size_t; with none and none absent, the path is no reference */
    struct buffer absent;
    bool is_unjudged; /* a target is excluded */
    bool must_fit;
};

struct refs_options {
    struct buffer declarations;  /* of struct ref_declaration */
    struct names declared_paths; /* numbered as those are, and scoped by collection */
    struct buffer idle_rules;    /* those whose collection is absent, each with a NUL */
    bool allows_empty;           /* sources with no document at all are no failure */
    /* If this is foreign, an _id in this shape is a target of its id, in the wrong type. */
    enum id_shape mended_shape;
    /* Unless it is NULL, this is told of every fault once the targets are known, on one thread, by
     * row and then by value. The row's counts are not final yet. */
    void (*on_fault)(void *context, const struct ref_row *row, const struct ref_fault *fault);
    void *context;
};

/* It refers to the catalog, which must outlive it. */
struct graph {
    struct buffer rows; /* of the selected collections, by database, name and path */
    skip_array skips;
    struct buffer cut_short; /* of size_t: the collections that have more paths than the limit */
    uint64_t unchecked;      /* DBRefs into a database that is not among the sources */
    bool is_complete;        /* all was read and checked that the user did not leave out */
    struct span idle_rules;  /* those of the options */
};

/* Whether references are sought in the collection, and to it. */
bool refs_takes_part(const struct collection *collection);

/* Reads one declaration, COLLECTION.PATH=TARGET[,TARGET] or COLLECTION.PATH=none, and adds it. It
 * replaces an earlier one for that path. A collection that is absent counts as empty. */
bool refs_declare(struct refs_options *options, const struct catalog *catalog, struct span text,
                  struct failure *failure);

/* The same, but its collections must exist, and graph_infer fails unless some document has its
 * path.
 */
bool refs_require(struct refs_options *options, const struct catalog *catalog, struct span text,
                  struct failure *failure);

/* Appends the declaration that refs_declare would read as this row. */
void refs_append_declaration(struct buffer *out, const struct catalog *catalog,
                             const struct ref_row *row);

void refs_options_free(struct refs_options *options);

/* Targets are sought in every collection of a database that has a selected one. In a live source,
 * each value that seems to dangle is looked up again. The caller frees the result, also after a
 * failure. */
bool graph_infer(const struct job *job, const struct refs_options *options, struct graph *refs,
                 struct failure *failure);
void graph_free(struct graph *refs);

/* The same in steps, for a command that has a scan of its own. That scan reads each collection that
 * graph_wants, and passes every batch on, after it has taken the documents itself. The job and the
 * options must outlive the reading, and the job's memory is the graph's alone. */
struct graph_reading;
struct graph_reading *graph_start(const struct job *job, const struct refs_options *options);
bool graph_wants(const struct graph_reading *reading, size_t collection);
bool graph_take_batch(struct graph_reading *reading, struct task *task, struct failure *failure);
bool graph_finish(struct graph_reading *reading, struct graph *graph, struct failure *failure);
void graph_reading_free(struct graph_reading *reading);

/* `index` is below examples_count(&row->examples). */
struct ref_fault refs_example(const struct ref_row *row, size_t index);

static inline size_t refs_count(const struct graph *refs)
{
    return BUFFER_COUNT(refs->rows, struct ref_row);
}

static inline const struct ref_row *refs_at(const struct graph *refs, size_t index)
{
    return &BUFFER_ITEMS(refs->rows, struct ref_row)[index];
}

static inline uint64_t refs_faults_of(const struct ref_row *row)
{
    return row->counts[REF_WRONG_TYPE] + row->counts[REF_DANGLING];
}

static inline size_t refs_target_count(const struct ref_row *row)
{
    return BUFFER_COUNT(row->targets, size_t);
}

static inline size_t refs_target(const struct ref_row *row, size_t index)
{
    return BUFFER_ITEMS(row->targets, size_t)[index];
}

#endif
