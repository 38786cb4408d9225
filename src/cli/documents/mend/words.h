/* The words of a mend's plan, which its text and its JSON share. */
#ifndef CLI_DOCUMENTS_MEND_WORDS_H
#define CLI_DOCUMENTS_MEND_WORDS_H

#include "commands/mend/plan.h"

struct mend_stay_words {
    const char *name; /* for JSON, or NULL for STAY_NEVER */
    const char *why;  /* part of a sentence */
};

struct mend_stay_words mend_stay_words(enum mend_stay stay);

/* The message follows the name of its place. The cure has a sentence on each line. Both hold users'
 * text as it is. */
struct mend_refusal_words {
    const char *reason; /* for JSON */
    struct buffer message;
    struct buffer cure;
};

/* It exits if memory runs out. */
struct mend_refusal_words mend_refusal_words(const struct mend_plan *plan,
                                             const struct mend_refusal *refusal);
void mend_refusal_words_free(struct mend_refusal_words *words);

/* The path that a refusal concerns, or NULL if that is whole documents or a whole collection. */
const char *mend_refusal_path(const struct mend_refusal *refusal);

/* Over the whole plan. */
struct mend_totals {
    uint64_t changes;
    uint64_t stays;
    uint64_t references;
    uint64_t matched_before;
    uint64_t matched_after;
    struct mend_collection documents; /* only its counts of documents */
};

struct mend_totals mend_totals_of(const struct mend_plan *plan);

#endif
