/* What a command adds to the reports of its edit. */
#ifndef CLI_DOCUMENTS_CHANGE_WORDS_H
#define CLI_DOCUMENTS_CHANGE_WORDS_H

#include "change/plan.h"
#include "cli/documents/shell_word.h"

/* A message follows the count, if it has a form for one and a form for many. */
struct refusal_wording {
    const char *reason; /* for JSON */
    const char *one;
    const char *many;
    const char *cure; /* lines, or "" */
};

#define OWN_REFUSAL(kind) [(kind)-REFUSAL_OF_EDIT]

/* The message follows the name of its collection and path, and has no full stop yet. The cure has a
 * sentence on each line. Both hold users' text as it is. */
struct refusal_words {
    const char *reason;
    struct buffer message;
    struct shell_command cure;
};

/* All but the first two may be NULL. */
struct change_words {
    const char *done;       /* as in "mended": a key of JSON, and the name of a suggested dump */
    const char *done_title; /* as in "Mended" */
    const char *deleted;    /* the key of JSON for deleted documents, if that is not "deleted" */

    const struct refusal_wording *own_refusals; /* by OWN_REFUSAL */
    /* Adds to the words of any refusal, such as the options that would cure it. */
    void (*extend_refusal)(const struct change_plan *plan, const struct refusal *refusal,
                           struct refusal_words *words);

    /* Prints on stderr, before a plan in any format. */
    void (*complain_of_plan)(const struct change_plan *plan);
    /* The first sentences of a plan that is not refused, in a colour, with no newline. */
    void (*output_verdict)(const struct change_plan *plan);
    /* The sections after the table of changes. */
    void (*output_details)(const struct change_plan *plan);
    /* Each adds members to an open object. */
    void (*json_plan)(const struct change_plan *plan);
    void (*json_path)(const struct change_plan *plan, const struct change_path *path);

    /* Advice: sentences on documents that --apply has left; a further cure for an undo that would
     * break references; and what follows "3 references " if the plan has any unfixable. */
    const char *if_left;
    const char *if_undo_breaks;
    const char *if_unfixable;
};

struct refusal_words refusal_words_of(const struct change_words *words,
                                      const struct change_plan *plan,
                                      const struct refusal *refusal);
void refusal_words_free(struct refusal_words *words);

#endif
