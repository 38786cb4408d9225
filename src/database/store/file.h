/* The embedded store's SQLite file: its format, its transactions and its errors. */
#ifndef DATABASE_STORE_FILE_H
#define DATABASE_STORE_FILE_H

#include "base/failure.h"
#include "base/span.h"

#include <sqlite3.h>

enum statement {
    FIND_COLLECTION,
    ADD_COLLECTION,
    NEXT_COLLECTION,
    INSERT_DOCUMENT,
    UPDATE_DOCUMENT,
    DELETE_DOCUMENT,
    COUNT_DOCUMENTS,
    SCAN_UP,
    SCAN_DOWN,
    FIND_DAMAGE,
    STATEMENT_COUNT
};

struct store_file {
    const char *path;
    sqlite3 *connection; /* NULL while there is no file */
    bool has_tables;     /* as of the current transaction */
    sqlite3_stmt *statements[STATEMENT_COUNT];
};

bool is_sqlite_file(const char *path);

/* Opens the file if it exists. One that is not ours, or is newer, is refused untouched. */
bool file_open(struct store_file *file, const char *path, struct failure *failure);
void file_close(struct store_file *file);

enum access {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_CREATE /* writes, and makes the file and its tables if need be */
};

/* file_end commits if `ok` and otherwise rolls back, and returns whether all went well. Call it
 * even if file_begin failed. */
bool file_begin(struct store_file *file, enum access access, struct failure *failure);
bool file_end(struct store_file *file, bool ok, struct failure *failure);

/* The statement, reset and ready for its parameters, or NULL on failure. It needs the tables. */
sqlite3_stmt *file_statement(struct store_file *file, enum statement which,
                             struct failure *failure);
enum step file_step(struct store_file *file, sqlite3_stmt *statement, struct failure *failure);

#endif
