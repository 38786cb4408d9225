/* Finds the references between a database's collections, with no schema, and checks every one. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "document/id_shape.h"
#include "exec/bloom.h"
#include "exec/scan.h"
#include "graph/baseline.h"

/* What is found out about the faults, beside their counts. */
enum graph_depth {
    GRAPH_DETAILS, /* the rows get examples, times and distinct values */
    GRAPH_COUNTS,  /* the rows get only the words among their keys */
    GRAPH_DANGLING_KEYS
};

struct graph_options {
    struct rules rules;
    enum graph_depth depth;
    bool allows_empty; /* sources with no document at all are no failure */
    /* If this is foreign, an _id in this shape is a target of its id, in the wrong type. */
    enum id_shape mended_shape;
    /* Unless it is NULL, this is told of every fault once the targets are known, on one thread, by
     * row and then by value. The row's counts are not final yet. */
    void (*on_fault)(void *context, const struct ref_row *row, const struct ref_fault *fault);
    void *context;
    struct baseline *baseline; /* unless it is NULL, the faults that it has count as none */
};

struct graph_collection {
    uint64_t documents;
    bool has_twins;  /* two of its _ids are one key, in any spelling */
    bool shares_ids; /* another collection has one of them too */
    size_t owner;    /* the collection whose _ids it shares and that more paths name, or NO_NAME */
};

/* It refers to the catalog and to the options' rules, which must outlive it. */
struct graph {
    row_array rows;        /* of the selected collections, by database, name and path */
    row_array suggestions; /* references that are too doubtful to check, with only their keys */
    struct graph_collection *collections; /* for each entry of the catalog */
    uint64_t documents;                   /* in all of those */
    skip_array skips;
    size_array cut_short;  /* the collections that have more paths than the limit */
    uint64_t unchecked;    /* DBRefs into a database that is not among the sources */
    bool is_complete;      /* all was read and checked that the user did not leave out */
    struct bloom dangling; /* for GRAPH_DANGLING_KEYS: from graph_new_filter, with those keys */
    struct baseline_counts baseline;
    string_array idle_rules; /* those of the options */
};

/* Targets are sought in every collection of a database that has a selected one. In a live source,
 * each value that seems bad is looked up again. The caller frees the graph, also after
 * a failure. */
bool graph_infer(const struct job *job, const struct graph_options *options, struct graph *graph,
                 struct failure *failure);
void graph_free(struct graph *graph);

/* An empty filter, with room for the keys of half the documents, and for each value
 * that dangles. */
struct bloom graph_new_filter(const struct graph *graph, const struct job *job);

/* graph_infer in steps, for a command that has a scan of its own. That scan reads each collection
 * that graph_wants, and passes every batch on, after it has taken the documents itself. The job and
 * the options must outlive the reading, and the job's memory is the graph's alone. */
struct graph_reading;
struct graph_reading *graph_start(const struct job *job, const struct graph_options *options);
bool graph_wants(const struct graph_reading *reading, size_t collection);
bool graph_take_batch(struct graph_reading *reading, struct task *task, struct failure *failure);
bool graph_finish(struct graph_reading *reading, struct graph *graph, struct failure *failure);
void graph_reading_free(struct graph_reading *reading);

#endif
