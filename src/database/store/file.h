/* A connection to a store file: its format, its transactions and its errors. */
#ifndef DATABASE_STORE_FILE_H
#define DATABASE_STORE_FILE_H

#include "base/failure.h"
#include "base/span.h"

#include <sqlite3.h>

enum store_statement {
    STORE_FIND_COLLECTION,
    STORE_ADD_COLLECTION,
    STORE_LIST_COLLECTIONS,
    STORE_INSERT_DOCUMENT,
    STORE_UPDATE_DOCUMENT,
    STORE_DELETE_DOCUMENT,
    STORE_COMPARE_DOCUMENT,
    STORE_DROP_EMPTY_COLLECTION,
    STORE_COUNT_DOCUMENTS,
    STORE_SCAN_UP,
    STORE_SCAN_DOWN,
    STORE_FIND_DAMAGE,
    STORE_DATA_VERSION,
    STORE_STATEMENT_COUNT
};

struct store_file {
    const char *path;
    sqlite3 *connection; /* NULL while there is no file */
    bool has_large_cache;
    bool has_tables; /* as of the current transaction */
    sqlite3_stmt *statements[STORE_STATEMENT_COUNT];
};

/* Tells whether the file exists. One that is not ours, or is newer, is refused untouched. Call it
 * before any connection is made: it opens the file, and to close that drops the process's locks. */
bool store_file_inspect(const char *path, bool *exists, struct failure *failure);

/* Set `path` and `has_large_cache`, and the rest to zero. Unconnected, the file reads as empty. */
bool store_file_connect(struct store_file *file, struct failure *failure);
void store_file_close(struct store_file *file);

enum store_access {
    STORE_TO_READ,
    STORE_TO_WRITE,
    STORE_TO_CREATE /* writes, and makes the file and its tables if need be */
};

/* store_file_end commits if `ok` and otherwise rolls back, and returns whether all went well. If
 * store_file_begin fails, close the file. */
bool store_file_begin(struct store_file *file, enum store_access access, struct failure *failure);
bool store_file_end(struct store_file *file, bool ok, struct failure *failure);

/* The statement, reset and ready for its parameters, or NULL on failure. It needs the tables. */
sqlite3_stmt *store_file_statement(struct store_file *file, enum store_statement which,
                                   struct failure *failure);
enum step store_file_step(struct store_file *file, sqlite3_stmt *statement,
                          struct failure *failure);

/* Takes the first step of a statement whose parameter is a collection's name. */
enum step store_file_step_with_name(struct store_file *file, enum store_statement which,
                                    const char *name, struct failure *failure);

#define STORE_NO_COLLECTION (-1)

/* Gives the collection's number in the file, or STORE_NO_COLLECTION. It needs a transaction. */
bool store_file_find_collection(struct store_file *file, const char *name, int64_t *id,
                                struct failure *failure);

/* Makes the file the place of the failure that has just been set, and returns false. */
static inline bool store_file_blame(const char *path, struct failure *failure)
{
    failure_at(failure, (struct place){path, PLACE_FILE, 0});
    return false;
}

static inline void store_bind_span(sqlite3_stmt *statement, int parameter, struct span bytes)
{
    sqlite3_bind_blob64(statement, parameter, bytes.data, bytes.length, SQLITE_STATIC);
}

static inline struct span store_column_span(sqlite3_stmt *statement, int column)
{
    const char *bytes = sqlite3_column_blob(statement, column);
    return bytes ? (struct span){bytes, (size_t)sqlite3_column_bytes(statement, column)} : SPAN("");
}

#endif
