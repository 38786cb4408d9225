/* Writes a new dump, which appears whole at writer_commit or not at all. After a failure, only
 * writer_close may follow. All calls are for one thread at a time. */
#ifndef DATABASE_WRITER_H
#define DATABASE_WRITER_H

#include "base/failure.h"
#include "database/collection.h"

struct dump_writer;

/* Starts a mongodump folder, or an archive if the path ends in .archive or .archive.gz. It gives
 * NULL if the path exists, and then writer_commit fails too. The version may be "". Both texts must
 * outlive the writer. */
struct dump_writer *writer_create(const char *path, const char *server_version,
                                  struct failure *failure);

/* Adds a collection, a view or buckets, with its metadata. They are numbered from 0, and all come
 * before any document. A time series takes buckets as its documents. */
bool writer_define(struct dump_writer *writer, const struct collection *collection,
                   struct failure *failure);

/* Appends whole documents, one after another, to the collection with this number. */
bool writer_append(struct dump_writer *writer, size_t collection, struct span documents,
                   struct failure *failure);

bool writer_commit(struct dump_writer *writer, struct failure *failure);

/* Removes what has not been committed. The writer may be NULL. */
void writer_close(struct dump_writer *writer);

#endif
