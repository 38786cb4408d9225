/* Finds the documents that hold an _id which a change gives. An undo takes such _ids away, so it
 * must know what would be left pointing at nothing. It goes by the values alone, at any path, and
 * so infers nothing from half-changed data. */
#ifndef CHANGE_REFERRERS_H
#define CHANGE_REFERRERS_H

#include "document/id_shape.h"
#include "exec/scan.h"
#include "exec/sorter.h"
#include "exec/table.h"

/* What becomes of a document, or of an _id, in an undo. */
enum undo_action {
    UNDO_STAYS, /* as for any document that is not added */
    UNDO_GOES_BACK,
    UNDO_IS_BACK /* a document is as before the change, so what it holds is of no concern */
};

struct referrers {
    enum id_shape shape;
    struct table *documents;
    struct table *ids;
    struct sorter *contents;
    uint32_t id_types; /* a bit for each that an added _id has, by its low five bits */
    struct buffer key;
};

void referrers_start(struct referrers *referrers, enum id_shape shape, size_t memory);
void referrers_free(struct referrers *referrers);

/* Of several actions for one document, the first in the enum holds. */
bool referrers_add_document(struct referrers *referrers, struct collection_name name,
                            struct value id, enum undo_action action, struct failure *failure);
bool referrers_add_id(struct referrers *referrers, struct value id, enum undo_action action,
                      struct failure *failure);

/* Adds a document that is not in the source now, but that the undo will leave there. */
bool referrers_add_content(struct referrers *referrers, struct collection_name name,
                           struct span document, struct failure *failure);

/* A document that holds an _id whose action is not its own. */
struct referrer {
    struct collection_name name;
    struct value id;
    enum undo_action action;
    struct span link;     /* the name, the document's _id and the _id that it holds, as bytes */
    struct buffer *block; /* for the visitor's own use of table_find */
};

/* Is called on several threads at once. With STEP_END it hears no more of that document. */
typedef enum step referrer_visitor(void *context, const struct referrer *referrer,
                                   struct failure *failure);

/* Reads every collection, selected or not. Call it once, after all has been added. */
bool referrers_find(struct referrers *referrers, const struct job *job, referrer_visitor *visit,
                    void *context, struct failure *failure);

/* Appends the bytes that stand for a document. No other document's start with them. */
void referrers_append_document(struct buffer *out, struct collection_name name, struct value id);

#endif
