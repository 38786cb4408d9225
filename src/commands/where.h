/* Finds every place that holds one of some ids, in any form.
 *
 *     where_new      once
 *     where_add_id   for each id; one that is repeated counts once
 *     where_search   once
 *     where_free
 *
 * Memory stays within the job's budget. */
#ifndef COMMANDS_WHERE_H
#define COMMANDS_WHERE_H

#include "exec/scan.h"

/* In the order in which an id's places come. */
enum where_role {
    WHERE_NOWHERE,  /* the id has no place, and only `id` is set */
    WHERE_DOCUMENT, /* the id is the document's own _id */
    WHERE_REFERRER
};

struct where_place {
    objectid_t id;
    bool is_first; /* of this id */
    enum where_role role;
    enum id_form form;        /* ID_NONE for the key of a map */
    size_t collection;        /* its number in the catalog */
    struct value document_id; /* missing if the document has no _id */
    struct span path;         /* as document/path.h describes */
};

typedef void where_handler(void *context, const struct where_place *place);

/* The job must outlive it. */
struct where *where_new(const struct job *job);
void where_free(struct where *where);

bool where_add_id(struct where *where, const objectid_t *id, struct failure *failure);

/* Reads the selected collections to their ends, and then hands over the places: by id, role,
 * database, collection, _id and path. An array that holds an id twice gives its path twice. */
bool where_search(struct where *where, where_handler *on_place, void *context,
                  struct failure *failure);

#endif
