/* Prints a checked plan. */
#ifndef CLI_DOCUMENTS_CHANGE_PLAN_REPORT_H
#define CLI_DOCUMENTS_CHANGE_PLAN_REPORT_H

#include "cli/documents/change/words.h"

/* A section of the text lists no more than this many paths. */
#define PLAN_MAX_ROWS 60

struct plan_totals {
    uint64_t changes;
    uint64_t left;
    uint64_t references;
    uint64_t matched_before;
    uint64_t matched_after;
    struct change_documents documents;
};

struct plan_totals plan_totals_of(const struct change_plan *plan);

/* The verdict, what stands in the way, what changes, and the command's own sections. */
void plan_output_text(const struct change_words *words, const struct change_plan *plan);

/* The members of an open object. */
void plan_json(const struct change_words *words, const struct change_plan *plan);

/* Prints a line of JSON for each value that changes, and each document that goes. */
bool plan_output_list(struct change_plan *plan, struct failure *failure);

/* For the command's own sections. The path may be NULL. */
void plan_output_heading(const char *heading);
void plan_append_path(struct buffer *out, const struct change_plan *plan, size_t collection,
                      const char *path);
void plan_output_path(const struct change_plan *plan, size_t collection, const char *path);
void plan_output_rest(size_t count, size_t limit);

#endif
