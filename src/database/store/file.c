/* The file keeps SQLite's rollback journal. With a write-ahead log, readers would leave files
 * beside it, and an import would write everything twice. Readers hold their lock only for one batch
 * of results, so they do not keep writers waiting. */
#include "database/store/file.h"

#include "database/back_end.h"

#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

#define APPLICATION_ID 0x6f696462 /* "oidb" */
#define FORMAT_VERSION 1
#define TEXT(tokens) #tokens
#define SET_PRAGMA(name, value) "PRAGMA " #name " = " TEXT(value) ";"

#define MAX_WAIT_SECONDS 600
#define RETRY_MS 2

/* clang-format off */
static const char schema[] =
    SET_PRAGMA(application_id, APPLICATION_ID)
    SET_PRAGMA(user_version, FORMAT_VERSION)
    "CREATE TABLE collections (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);"
    "CREATE TABLE documents (collection INTEGER NOT NULL REFERENCES collections,"
    " key BLOB NOT NULL, bson BLOB NOT NULL, UNIQUE (collection, key));";
/* clang-format on */

/* EXTRA also syncs the folder once the journal is gone, which is the moment of commit. */
static const char settings[] = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;"
                               "PRAGMA trusted_schema = OFF;";

static const char large_cache[] = "PRAGMA cache_size = -49152";

#define SCAN "SELECT key, bson FROM documents WHERE collection = ?1 AND key BETWEEN ?2 AND ?3"

static const char *const statement_texts[STORE_STATEMENT_COUNT] = {
    [STORE_FIND_COLLECTION] = "SELECT id FROM collections WHERE name = ?1",
    [STORE_ADD_COLLECTION] = "INSERT OR IGNORE INTO collections (name) VALUES (?1)",
    [STORE_LIST_COLLECTIONS] = "SELECT name FROM collections ORDER BY name",
    [STORE_INSERT_DOCUMENT] = "INSERT OR IGNORE INTO documents VALUES (?1, ?2, ?3)",
    [STORE_UPDATE_DOCUMENT] = "UPDATE documents SET bson = ?3 WHERE collection = ?1 AND key = ?2",
    [STORE_DELETE_DOCUMENT] = "DELETE FROM documents WHERE collection = ?1 AND key = ?2",
    [STORE_COMPARE_DOCUMENT] = ("SELECT bson = ?3, bson FROM documents"
                                " WHERE collection = ?1 AND key = ?2"),
    [STORE_DROP_EMPTY_COLLECTION] = ("DELETE FROM collections WHERE name = ?1 AND NOT EXISTS"
                                     " (SELECT 1 FROM documents WHERE collection = id)"),
    [STORE_COUNT_DOCUMENTS] = "SELECT count(*) FROM documents WHERE collection = ?1",
    [STORE_SCAN_UP] = (SCAN " ORDER BY key"),
    [STORE_SCAN_DOWN] = (SCAN " ORDER BY key DESC"),
    [STORE_DATA_VERSION] = "PRAGMA data_version",
    [STORE_FIND_DAMAGE] = ("SELECT 1 FROM pragma_integrity_check(1) WHERE integrity_check <> 'ok'"
                           " UNION ALL SELECT 1 FROM pragma_foreign_key_check"),
};

/* The start of any SQLite file. */
struct store_header {
    char magic[16];
    uint8_t unused[44];
    uint8_t user_version[4];
    uint8_t more_unused[4];
    uint8_t application_id[4];
};

static bool read_header(struct store_header *header, const char *path)
{
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!stream)
        return false;
    bool whole = fread(header, sizeof *header, 1, stream) == 1;
    fclose(stream);
    return whole && memcmp(header->magic, "SQLite format 3", sizeof header->magic) == 0;
}

bool store_is_at(const char *path)
{
    struct store_header header;
    return read_header(&header, path);
}

static int64_t big_endian(const uint8_t bytes[4])
{
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static bool check_format(const char *path, int64_t application, int64_t version,
                         struct failure *failure)
{
    if (application != APPLICATION_ID || version < 1)
        failure_set(failure, FAILURE_INPUT,
                    "this SQLite database belongs to another application; name another file");
    else if (version > FORMAT_VERSION)
        failure_set(failure, FAILURE_INPUT,
                    "its format version is %lld, which is newer than this oid's %d; upgrade oid",
                    (long long)version, FORMAT_VERSION);
    else
        return true;
    return store_file_blame(path, failure);
}

static enum failure_kind kind_of(int code)
{
    switch (code) {
    case SQLITE_BUSY:
    case SQLITE_CANTOPEN:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_PERM:
    case SQLITE_READONLY:
        return FAILURE_SYSTEM;
    default:
        return FAILURE_INPUT;
    }
}

static bool sqlite_failed(const struct store_file *file, struct failure *failure)
{
    int code = sqlite3_errcode(file->connection);
    if (code == SQLITE_NOMEM)
        memory_exhausted();
    int system_error = sqlite3_system_errno(file->connection);
    const char *message = sqlite3_errmsg(file->connection);
    if (code == SQLITE_BUSY)
        failure_set(failure, kind_of(code), "another program has held it for %d seconds",
                    MAX_WAIT_SECONDS);
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error)
        failure_set(failure, kind_of(code), "%s: %s", message, strerror(system_error));
    else
        failure_set(failure, kind_of(code), "%s", message);
    return store_file_blame(file->path, failure);
}

static bool execute(struct store_file *file, const char *sql, struct failure *failure)
{
    return sqlite3_exec(file->connection, sql, NULL, NULL, NULL) == SQLITE_OK ||
           sqlite_failed(file, failure);
}

/* SQLite's own handler backs off to 100 ms, and so would miss the gaps in an import. */
static int wait_for_lock(void *context, int attempts)
{
    (void)context;
    sqlite3_sleep(RETRY_MS);
    return attempts < MAX_WAIT_SECONDS * 1000 / RETRY_MS;
}

static bool connect_to(struct store_file *file, int flags, struct failure *failure)
{
    /* A leading ./ keeps names such as :memory: and file:x from being special. */
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s%s", *file->path == '/' ? "" : "./", file->path) >=
        sizeof path) {
        errno = ENAMETOOLONG;
        return failure_errno(failure, file->path);
    }
    /* Readers ask to write too, so that they can roll back what a crash left. */
    if (sqlite3_open_v2(path, &file->connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | flags, NULL) != SQLITE_OK)
        return sqlite_failed(file, failure);
    sqlite3_busy_handler(file->connection, wait_for_lock, NULL);
    if (file->has_large_cache && !execute(file, large_cache, failure))
        return false;
    return execute(file, settings, failure);
}

bool store_file_inspect(const char *path, bool *exists, struct failure *failure)
{
    struct stat status;
    *exists = stat(path, &status) == 0;
    if (!*exists && errno == ENOENT && *path)
        return true;
    if (!*exists)
        return failure_system(failure, "'%s': %s", path, strerror(errno));
    if (S_ISREG(status.st_mode) && status.st_size == 0)
        return true;

    /* SQLite would recover another program's journal, so a plain read comes first. */
    struct store_header header;
    errno = 0;
    if (read_header(&header, path))
        return check_format(path, big_endian(header.application_id),
                            big_endian(header.user_version), failure);
    if (errno)
        return failure_errno(failure, path);
    failure_set(failure, FAILURE_INPUT, "this is not a database file");
    return store_file_blame(path, failure);
}

bool store_file_connect(struct store_file *file, struct failure *failure)
{
    return connect_to(file, 0, failure);
}

void store_file_close(struct store_file *file)
{
    for (size_t i = 0; i < STORE_STATEMENT_COUNT; i++)
        sqlite3_finalize(file->statements[i]);
    sqlite3_close(file->connection);
}

enum step store_file_step(struct store_file *file, sqlite3_stmt *statement, struct failure *failure)
{
    int result = sqlite3_step(statement);
    if (result == SQLITE_ROW || result == SQLITE_DONE)
        return result == SQLITE_ROW ? STEP_OK : STEP_END;
    sqlite_failed(file, failure);
    return STEP_FAILED;
}

/* Another process may be making the tables, so this is asked under a lock. */
static bool look_for_tables(struct store_file *file, struct failure *failure)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(
            file->connection,
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version",
            -1, &statement, NULL) != SQLITE_OK)
        return sqlite_failed(file, failure);
    bool ok = store_file_step(file, statement, failure) == STEP_OK;
    file->has_tables = ok && sqlite3_column_int(statement, 2) > 0;
    if (file->has_tables)
        ok = check_format(file->path, sqlite3_column_int64(statement, 0),
                          sqlite3_column_int64(statement, 1), failure);
    sqlite3_finalize(statement);
    return ok;
}

bool store_file_begin(struct store_file *file, enum store_access access, struct failure *failure)
{
    if (!file->connection && access != STORE_TO_CREATE)
        return true;
    if (!file->connection && !connect_to(file, SQLITE_OPEN_CREATE, failure))
        return false;
    /* A transaction that only later turns to writing could not wait for its lock. */
    if (!execute(file, access == STORE_TO_READ ? "BEGIN" : "BEGIN IMMEDIATE", failure))
        return false;
    if (!file->has_tables && !look_for_tables(file, failure))
        return false;
    if (file->has_tables || access != STORE_TO_CREATE)
        return true;

    /* The tables are committed alone, so the header is on disk before any other page can be. */
    if (!execute(file, schema, failure) || !execute(file, "COMMIT", failure))
        return false;
    return store_file_begin(file, access, failure);
}

bool store_file_end(struct store_file *file, bool ok, struct failure *failure)
{
    if (!file->connection)
        return ok;
    for (size_t i = 0; i < STORE_STATEMENT_COUNT; i++)
        sqlite3_reset(file->statements[i]);
    if (ok && execute(file, "COMMIT", failure))
        return true;
    sqlite3_exec(file->connection, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

sqlite3_stmt *store_file_statement(struct store_file *file, enum store_statement which,
                                   struct failure *failure)
{
    sqlite3_stmt **statement = &file->statements[which];
    if (*statement)
        sqlite3_reset(*statement);
    else if (sqlite3_prepare_v2(file->connection, statement_texts[which], -1, statement, NULL) !=
             SQLITE_OK)
        sqlite_failed(file, failure);
    return *statement;
}

enum step store_file_step_with_name(struct store_file *file, enum store_statement which,
                                    const char *name, struct failure *failure)
{
    sqlite3_stmt *statement = store_file_statement(file, which, failure);
    if (!statement)
        return STEP_FAILED;
    sqlite3_bind_text(statement, 1, name, -1, SQLITE_STATIC);
    return store_file_step(file, statement, failure);
}

bool store_file_find_collection(struct store_file *file, const char *name, int64_t *id,
                                struct failure *failure)
{
    *id = STORE_NO_COLLECTION;
    if (!file->has_tables)
        return true;
    enum step step = store_file_step_with_name(file, STORE_FIND_COLLECTION, name, failure);
    if (step == STEP_OK)
        *id = sqlite3_column_int64(file->statements[STORE_FIND_COLLECTION], 0);
    return step != STEP_FAILED;
}
