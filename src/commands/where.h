/* Finds every place that holds one of some keys, in any form.
 *
 *     where_new      once
 *     where_add_key  for each key; one that is repeated counts once
 *     where_search   once
 *     where_free
 *
 * Memory stays within the job's budget. */
#ifndef COMMANDS_WHERE_H
#define COMMANDS_WHERE_H

#include "exec/scan.h"

/* In the order in which a key's places come. */
enum where_role {
    WHERE_NOWHERE,  /* the key has no place, and only `key` is set */
    WHERE_DOCUMENT, /* the key is the document's own _id */
    WHERE_REFERRER
};

enum where_form { WHERE_AS_IT_IS, WHERE_AS_STRING, WHERE_AS_OBJECT, WHERE_AS_NAME, WHERE_IN_TEXT };

struct where_place {
    struct value key;
    bool is_first; /* of this key */
    enum where_role role;
    enum where_form form;
    size_t collection;        /* its number in the catalog */
    struct value document_id; /* missing if the document has no _id */
    struct span path;         /* as document/path.h describes */
};

typedef void where_handler(void *context, const struct where_place *place);

/* The job must outlive it. */
struct where *where_new(const struct job *job);
void where_free(struct where *where);

bool where_add_key(struct where *where, struct value key, struct failure *failure);

/* Reads the selected collections to their ends, and then hands over the places: by key, role,
 * database, collection, _id and path. An array that holds a key twice gives its path twice. */
bool where_search(struct where *where, where_handler *on_place, void *context,
                  struct failure *failure);

#endif
