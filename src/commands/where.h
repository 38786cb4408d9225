/* Finds every place that holds one of some ids, in any form.
 *
 *     where_new      once
 *     where_add_id   for each id; one that is repeated counts once
 *     where_search   once
 *     where_next     until the end
 *     where_free
 *
 * Time grows with the ids plus the data, and memory stays within the job's budget. */
#ifndef COMMANDS_WHERE_H
#define COMMANDS_WHERE_H

#include "exec/scan.h"

/* In the order in which an id's places come. */
enum where_role {
    WHERE_DOCUMENT, /* the id is the document's own _id */
    WHERE_REFERRER,
    WHERE_NOWHERE /* the id has no place, and only `id` is set */
};

enum where_form { WHERE_AS_OBJECTID, WHERE_AS_STRING, WHERE_AS_OBJECT, WHERE_AS_KEY };

struct where_place {
    objectid_t id;
    bool is_first; /* of this id */
    enum where_role role;
    enum where_form form;
    size_t collection;        /* its number in the catalog */
    struct value document_id; /* missing if the document has no _id */
    struct span path;         /* as document/path.h describes */
};

struct where;

/* NULL on failure. The job must outlive it. */
struct where *where_new(const struct job *job, struct failure *failure);
void where_free(struct where *where);

bool where_add_id(struct where *where, const objectid_t *id, struct failure *failure);

/* Reads the selected collections to their ends. */
bool where_search(struct where *where, struct failure *failure);

/* Gives the next place, which lasts until the next call. They come by id, role, database,
 * collection, _id and path. An array that holds an id twice gives its path twice. */
enum step where_next(struct where *where, struct where_place *place, struct failure *failure);

#endif
