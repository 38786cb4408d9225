/* SQLite's loosely typed values as ids, times and UUIDs. Each reader takes a value that is not
 * NULL, and if it fails, sets the call's error. */
#ifndef SQLITE_ARGUMENTS_H
#define SQLITE_ARGUMENTS_H

#include "base/failure.h"
#include "base/span.h"

#include <objectid.h>
#include <sqlite3ext.h>

/* One call of an SQL function. */
struct sql_call {
    sqlite3_context *context;
    const char *name;
    sqlite3_value **values;
    int count;
};

/* Sets the call's error unless the status is OBJECTID_OK. */
bool sql_check(const struct sql_call *call, objectid_status_t status);

/* Copies the first argument if it is a BLOB of this size. It sets no error. */
bool sql_take_blob(void *bytes, size_t size, const struct sql_call *call);

/* These read the first argument. */
bool sql_read_text(struct span *text, const struct sql_call *call);
bool sql_read_id(objectid_t *id, const struct sql_call *call);
bool sql_read_uuid(uint8_t uuid[OBJECTID_UUID_SIZE], const struct sql_call *call);

/* A time far from those of ids, or an infinite one, may be moved to a nearer second beyond them. */
struct sql_time {
    int64_t second; /* the Unix second in which it lies */
    bool has_fraction;
};

bool sql_read_time(struct sql_time *time, const struct sql_call *call, int argument);

/* Reads the second argument, which is optional. */
bool sql_read_mapping(objectid_uuid_mapping_t *mapping, const struct sql_call *call);

#endif
