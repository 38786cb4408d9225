/* Gives each id of a document the form that a mend has for it. */
#ifndef COMMANDS_MEND_VALUES_H
#define COMMANDS_MEND_VALUES_H

#include "change/editor.h"
#include "commands/mend/paths.h"
#include "document/id_key.h"
#include "exec/table.h"
#include "graph/links.h"

/* What decides the form of the ids at one path of the plan. */
struct path_form {
    uint32_array keys; /* the label of each key of its row */
    bool has_listed_key;
    bool needs_links; /* each value has a rule of its own, or lies within text */
};

/* A reference takes the form that its key will have. */
struct mend_forms {
    const struct mend_paths *paths;
    struct path_form *of_path;
    ARRAY(bool) is_listed; /* by label: a key whose values may each end in a form of their own */
    struct table *listed_keys; /* NULL unless some key is listed */
    struct links *links;
    bool *needs_links; /* for each collection */
};

/* It tells the plan if ids within text are to change. The caller frees the forms, also after a
 * failure. */
bool mend_forms_start(struct mend_forms *forms, struct change_plan *plan,
                      const struct mend_paths *paths, struct failure *failure);
void mend_forms_free(struct mend_forms *forms);

/* One for each thread. Start it as all zeros. */
struct mend_scratch {
    struct buffer key;
    struct buffer block;
    struct buffer text;
    struct buffer twin; /* what the twins' table says of the document in hand */
    struct id_key id_key;
    struct link_reader links;
    bool has_new_compound_id;
    bool wants_every_id; /* set this to hear also of the ObjectIds that plainly stay */
};

void mend_scratch_free(struct mend_scratch *scratch);

/* An id in a document, and what becomes of it. */
struct mend_value {
    struct value_change change; /* `after` is as `before` unless it changes */
    objectid_t id;
    enum mend_skip skip;
    size_t dbref; /* as catalog_follow_dbref gives it */
    bool changes;
    bool is_in_new_form; /* afterwards */
};

typedef bool mend_value_visitor(void *context, const struct mend_value *value,
                                struct failure *failure);

/* Visits the ids of the task's document in order. The plan's tree must have labelled it. */
bool mend_visit_values(const struct mend_forms *forms, struct mend_scratch *scratch,
                       struct task *task, mend_value_visitor *visit, void *context,
                       struct failure *failure);

/* Reads the links of the task's document into the scratch, if its collection needs them. */
bool mend_read_links(const struct mend_forms *forms, struct mend_scratch *scratch,
                     struct task *task, struct failure *failure);

/* After that: the link if the node is a reference whose id follows a prefix, and otherwise NULL. */
const struct link *mend_prefixed_link(const struct mend_scratch *scratch, const struct node *node);

/* Like id_key_set, but it also knows an id that has a foreign shape. */
void mend_set_key(struct id_key *key, struct value value, enum id_shape shape);

#endif
