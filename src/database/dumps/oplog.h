/* The oplog of mongodump --oplog: the changes that were made while the dump was taken. */
#ifndef DATABASE_DUMPS_OPLOG_H
#define DATABASE_DUMPS_OPLOG_H

#include "database/source.h"

/* Lists a dump. If it has an oplog, this reads that, and gives the dump as mongorestore
 * --oplogReplay would leave it. It takes the dump over, also on failure. */
struct source *oplog_replay(struct source *dump, struct failure *failure);

#endif
