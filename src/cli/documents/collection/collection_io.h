/* What the commands on a collection share. */
#ifndef CLI_DOCUMENTS_COLLECTION_COLLECTION_IO_H
#define CLI_DOCUMENTS_COLLECTION_COLLECTION_IO_H

#include "cli/documents/document_io.h"
#include "commands/collection/modify.h"
#include "database/live.h"

/* It is the first option of each. */
#define DB_OPTION                                                                                  \
    {                                                                                              \
        "db", 'd', "DB", "a file or a mongodb:// URI; else $OID_DB, else oid.db"                   \
    }

#define FILTER_HELP                                                                                \
    "Arguments are JSON or shell syntax. A FILTER that is only ObjectId(...) means\n"              \
    "that _id. A file knows equality, $eq $ne $gt $gte $lt $lte $in $nin $type and\n"              \
    "$exists; a server knows all its own operators.\n"

/* Opens the collection that is the first argument, in what the first option names. */
bool collection_open(struct collection_target *target, const struct call *call, enum source_use use,
                     struct failure *failure);

/* Appends the filter that is the second argument, or one that matches all. */
bool collection_read_filter(struct buffer *out, const struct call *call, struct failure *failure);

/* Tells on stderr why nothing matched, if a reason is known. */
void collection_print_miss(const struct collection_target *target, const struct filter_miss *miss);

/* The whole of update and replace. */
enum exit_status collection_run_change(const struct call *call, enum change_kind kind);

/* The same for a request that says more. Its filter and document are read from the call. */
enum exit_status collection_run_request(const struct call *call, struct modify_request request);

#endif
