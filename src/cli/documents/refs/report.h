/* Prints references, for `oid refs` and as a part of `oid audit`. */
#ifndef CLI_DOCUMENTS_REFS_REPORT_H
#define CLI_DOCUMENTS_REFS_REPORT_H

#include "cli/command.h"
#include "graph/graph.h"

struct refs_totals {
    size_t references;
    size_t broken;  /* of those references, how many have a bad value */
    size_t unknown; /* paths with no known target, which no rule explains */
    uint64_t values;
    uint64_t unlike_keys; /* malformed and missing ones, which are not among the values */
    uint64_t faults;
    uint64_t counts[REF_VERDICTS]; /* of the faults */
    uint64_t kept;                 /* dangling values that a rule keeps */
    struct baseline_counts baseline;
};

struct refs_totals refs_totals_of(const struct graph *refs);

static inline bool refs_have_faults(struct refs_totals totals, bool is_strict)
{
    return totals.broken > 0 || (is_strict && totals.unknown > 0);
}

/* A line of the verdict, a section, and lines on stderr, on the paths with no known target. Each
 * prints nothing if there is none. */
void refs_output_unknown_count(struct refs_totals totals, bool is_strict);
void refs_output_unknown_paths(const struct graph *refs, const struct catalog *catalog);
void refs_complain_of_unknown_paths(const struct graph *refs, const struct catalog *catalog);

/* One sentence on the broken references, such as "563 of 849 ...", with no newline. */
void refs_output_verdict(struct refs_totals totals);

/* The audit's section: the worst broken references with their examples, what could not be checked,
 * and what to run next on the call's sources. It prints nothing if there is nothing to say. */
void refs_output_problems(const struct graph *refs, const struct catalog *catalog,
                          const struct call *call);

/* The whole report of `oid refs`. */
void refs_output_text(const struct graph *refs, const struct catalog *catalog,
                      const struct call *call, bool is_strict);

/* Tells on stderr what was cut short or went unchecked, and which declared paths have no value. It
 * is for output that has no room for that. */
void refs_complain_of_gaps(const struct graph *refs, const struct catalog *catalog);

/* The rules that --refs reads. With them, the verdict is what it was without. */
void refs_append_rules(struct buffer *out, const struct graph *refs, const struct catalog *catalog);

struct more_clauses {
    enum on_delete on_delete;
    bool is_as_text;
};

/* One of the row's rules, by its number. A row that was inferred has one, which declares it. */
void refs_append_rule(struct buffer *out, const struct catalog *catalog, const struct ref_row *row,
                      size_t number, struct more_clauses more);

/* A createIndex line for each reference that no index serves. */
void refs_append_indexes(struct buffer *out, const struct graph *refs,
                         const struct catalog *catalog);

enum diagram_language { DIAGRAM_MERMAID, DIAGRAM_DOT };

/* It draws the rows that are given, and with `has_loners` also the collections that
 * none touches. */
void refs_append_diagram(struct buffer *out, const row_array *rows, const struct catalog *catalog,
                         enum diagram_language which, bool has_loners);

/* One page of HTML that needs nothing else. It runs Graphviz's dot, and prints nothing if that
 * fails. */
bool refs_output_page(const struct graph *refs, const struct catalog *catalog, bool is_strict,
                      struct failure *failure);

/* What people are told of each kind of fault. */
struct fault_words {
    const char *name;
    const char *of_one; /* "points at nothing" */
    const char *of_many;
    const char *meaning;
};
extern const struct fault_words refs_fault_words[REF_VERDICTS];

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_FAULT(verdict)                                                                    \
    for (const enum ref_verdict *verdict = refs_fault_order; *verdict != REF_MATCHED; verdict++)
/* NOLINTEND(bugprone-macro-parentheses) */
extern const enum ref_verdict refs_fault_order[];

/* Its name in JSON, or NULL for BASIS_NONE. */
const char *refs_basis_name(enum ref_basis basis);

/* Members for the object that json_writer.h has open: "paths"; "cut_short" and "unchecked_dbrefs";
 * and a row's "kind", "targets" and "basis". */
void refs_json_paths(const struct graph *graph, const struct catalog *catalog);
void refs_json_gaps(const struct graph *graph, const struct catalog *catalog);
void refs_json_kind(const struct catalog *catalog, const struct ref_row *row);

/* A line of --list. It suits refs_options.on_fault, with the catalog as its context. */
void refs_output_fault(void *catalog, const struct ref_row *row, const struct ref_fault *fault);

#endif
