/* Gives a document the form that a plan has for it. */
#ifndef COMMANDS_MEND_MENDER_H
#define COMMANDS_MEND_MENDER_H

#include "base/names_cache.h"
#include "commands/mend/plan.h"

enum mend_fate {
    FATE_SAME,
    FATE_CHANGED,
    FATE_MERGED,   /* it is dropped, since its twin says the same */
    FATE_SET_ASIDE /* it goes, as it is, to NAME.set_aside */
};

/* An id in the document, and what becomes of it. */
struct mend_value {
    uint32_t place;
    enum mend_stay stay;
    bool is_key;
    size_t dbref; /* as catalog_follow_dbref gives it */
    objectid_t id;
    struct value before; /* a key is given as a string */
    struct value after;
};

/* One for each thread and plan. Start it as all zeros. */
struct mender {
    /* Unless it is NULL, this is told of each id of a document that stays in its collection. */
    bool (*on_value)(void *context, const struct mend_value *value, struct failure *failure);
    void *context;

    /* These last until the next document. */
    enum mend_fate fate;
    struct span result; /* the document itself, unless its fate is FATE_CHANGED */
    bool has_new_keys;  /* the name of some field has changed */

    struct names_cache *cache;
    struct splice splice;
    struct buffer out;
    struct buffer branches;
    struct buffer key;
    struct buffer block;
    struct id_key id_key;
};

/* `collection` is the document's number in the catalog, as a task has it. */
bool mender_apply(struct mender *mender, const struct mend_plan *plan, size_t collection,
                  const struct document *document, const struct outline *outline,
                  struct failure *failure);

/* Gives a twin that loses the form that it would have if it were kept. */
bool mender_apply_as_kept(struct mender *mender, const struct mend_plan *plan, size_t collection,
                          const struct outline *outline, struct failure *failure);

void mender_free(struct mender *mender);

#endif
