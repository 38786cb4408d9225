/* Finds twins in a collection that can be asked for _ids. The usual suspect, a string of lower-case
 * digits, is settled in batches. Any other _id that holds a misspelt id is kept until the end. */
#ifndef JOBS_AUDIT_TWIN_SEARCH_H
#define JOBS_AUDIT_TWIN_SEARCH_H

#include "base/failure.h"
#include "base/names.h"
#include "jobs/audit/tally.h"

/* Asks the collection for the _ids in a BSON array, and adds the key of each document that it finds
 * to `held`, in scope 0. */
typedef bool id_lookup(void *context, struct span ids, struct names *held, struct failure *failure);

/* Fill in the first part and zero the rest. */
struct twin_search {
    struct audit_tally *tally; /* gives the places, and takes the findings */
    id_lookup *look_up;
    void *context;

    struct buffer usual; /* suspects, each a document {_id, plain, place} */
    struct buffer unusual;
    struct names plain_keys; /* of the unusual ones */
    struct buffer families;  /* one for each of those keys */
    struct buffer plain;     /* scratch space */
    struct buffer key;       /* likewise */
};

/* Takes the _id of the tally's current document. */
bool twin_search_add(struct twin_search *search, struct value id, struct failure *failure);
bool twin_search_finish(struct twin_search *search, struct failure *failure);
void twin_search_free(struct twin_search *search);

#endif
