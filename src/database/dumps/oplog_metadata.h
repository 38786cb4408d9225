/* Keeps a collection's options and indexes as mongodump would write them after an oplog's command.
 * `file` is the oplog's. */
#ifndef DATABASE_DUMPS_OPLOG_METADATA_H
#define DATABASE_DUMPS_OPLOG_METADATA_H

#include "database/overlay.h"

/* A collection that is neither in the dump nor created was dropped before the dump reached it, or
 * else its file is missing. So this defines it as lost, until the drop comes. */
bool oplog_expect_collection(struct overlay *overlay, struct collection_name name, const char *file,
                             struct failure *failure);

/* Applies create, collMod, createIndexes, commitIndexBuild or dropIndexes, and fails on others. */
bool oplog_change_metadata(struct overlay *overlay, struct collection_name name,
                           struct span command, const char *file, struct failure *failure);

/* `view` is its document in system.views. */
bool oplog_define_view(struct overlay *overlay, struct collection_name name, struct span view,
                       const char *file, struct failure *failure);

/* The collection has its new name already. */
bool oplog_note_rename(struct overlay *overlay, struct collection_name name, struct span command,
                       struct failure *failure);

#endif
