/* What the reports of prune and erase share. */
#ifndef CLI_DOCUMENTS_REMOVAL_WORDS_H
#define CLI_DOCUMENTS_REMOVAL_WORDS_H

#include "cli/documents/change/words.h"

extern const struct refusal_wording removal_refusals[];

void removal_extend_refusal(const struct change_plan *plan, const struct refusal *refusal,
                            struct refusal_words *words);

/* The plan's first sentence, after one of the caller's or with none. */
void removal_output_extent(const struct change_plan *plan);

/* Sections on the values that stay, and on the rules that would give them an action. */
void removal_output_details(const struct change_plan *plan);

void removal_json_path(const struct change_plan *plan, const struct change_path *path);

#endif
