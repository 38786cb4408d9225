/* What the commands on a collection share. */
#ifndef CLI_DOCUMENTS_COLLECTION_IO_H
#define CLI_DOCUMENTS_COLLECTION_IO_H

#include "cli/documents/document_io.h"
#include "jobs/inserter.h"

/* It is the first option of each. */
#define DB_OPTION                                                                                  \
    {                                                                                              \
        "db", 'd', "DB", "a file or a mongodb:// URI; else $OID_DB, else oid.db"                   \
    }

#define FILTER_HELP                                                                                \
    "Arguments are JSON or shell syntax. A FILTER that is only ObjectId(...) means\n"              \
    "that _id. A file knows equality, $eq $ne $gt $gte $lt $lte $in $nin $type and\n"              \
    "$exists; a server knows all its own operators.\n"

/* Like store_open, with the password from OID_PASSWORD and warnings on stderr. */
struct store *open_store(const char *location, struct failure *failure);

/* Opens the collection that is the first argument. Close it with store_close. */
bool open_collection(struct collection *collection, const struct call *call,
                     struct failure *failure);

/* Appends the filter that is the second argument, or one that matches all. */
bool read_filter(struct buffer *out, const struct call *call, struct failure *failure);

/* Tells on stderr why a query may have found nothing, if there is a likely reason. */
void explain_no_match(struct collection collection, const struct call *call,
                      const struct query *query);

/* The whole of update, replace and delete. */
enum exit_status run_change(const struct call *call, enum change_kind kind);

#endif
