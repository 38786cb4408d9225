/* Finds the documents that hold an _id which a mend gives. An undo takes such _ids away, so it must
 * know who would be left pointing at nothing. It goes by the values alone, at any path, and so
 * infers nothing from half-changed data. */
#ifndef COMMANDS_MEND_TIES_H
#define COMMANDS_MEND_TIES_H

#include "commands/mend/in_place.h"
#include "exec/sorter.h"
#include "exec/table.h"

/* What becomes of a document, or of an _id, in an undo. */
enum course {
    COURSE_STAYS, /* as for any document that is not added */
    COURSE_GOES_BACK,
    COURSE_IS_BACK /* a document is as before the mend, so what it holds is of no concern */
};

struct ties {
    enum id_shape to;
    struct table *documents;
    struct table *ids;
    struct sorter *contents;
    uint32_t id_types; /* a bit for each that an added _id has, by its low five bits */
    struct buffer key;
};

/* The caller frees them, also after a failure. */
bool ties_start(struct ties *ties, enum id_shape to, size_t memory, struct failure *failure);
void ties_free(struct ties *ties);

/* Of several courses for one document, the first in the enum holds. */
bool ties_add_document(struct ties *ties, struct collection_name name, struct value id,
                       enum course course, struct failure *failure);
bool ties_add_id(struct ties *ties, struct value id, enum course course, struct failure *failure);

/* Adds a document that is not in the source now, but that the undo will leave there. */
bool ties_add_content(struct ties *ties, struct collection_name name, struct span document,
                      struct failure *failure);

/* A document that holds an _id whose course is not its own. */
struct tie {
    struct collection_name name;
    struct value id;
    enum course course;
    struct span holder; /* the name, the document's _id and the _id that it holds, as bytes */
};

/* Is called on several threads at once. With STEP_END it hears no more of that document. */
typedef enum step ties_visitor(void *context, size_t worker, const struct tie *tie,
                               struct failure *failure);

/* Reads every collection that is not excluded. Call it once, after all has been added. */
bool ties_find(struct ties *ties, const struct job *job, ties_visitor *visit, void *context,
               struct failure *failure);

/* Appends the bytes that stand for a document. No other document's start with them. */
void ties_append_document(struct buffer *out, struct collection_name name, struct value id);

#endif
