/* Finds the matches of a query in a store file, a batch at a time. Between batches it keeps only
 * the key at which to go on, so each may have a transaction of its own. */
#ifndef DATABASE_STORE_SEARCH_H
#define DATABASE_STORE_SEARCH_H

#include "database/live.h"
#include "database/store/file.h"
#include "database/store/plan.h"

struct store_search {
    const char *name;
    struct query query;
    struct filter filter;
    struct store_plan plan;
    bool checks_documents; /* it does if it has a filter, and a caller may ask for it */

    int64_t collection;
    size_t stretches_done;
    struct buffer resume; /* the key at which the current stretch goes on, if it was interrupted */
    uint64_t matches;
    size_t bytes_read; /* for this batch, with those that did not match */
};

/* The name and the query's documents must outlive the search. Free it even if this fails. */
bool store_search_start(struct store_search *search, const char *name, struct query query,
                        struct failure *failure);
void store_search_free(struct store_search *search);

bool store_search_is_done(const struct store_search *search);

/* Replaces the batch's documents with the next matches, which may be none. It needs
 * a transaction. */
bool store_search_read(struct store_search *search, struct store_file *file, struct batch *batch,
                       struct failure *failure);

#endif
