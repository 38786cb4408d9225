/* ObjectIds in SQLite, for a program that links the extension statically.
 *
 * SPDX-License-Identifier: MIT */
#ifndef OBJECTID_SQLITE_H
#define OBJECTID_SQLITE_H

#include <sqlite3.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds the objectid functions to a connection, and returns an SQLite result code. When linked
 * statically, `error` and `api` may be NULL. To serve every connection, give it to
 * sqlite3_auto_extension. */
int sqlite3_objectid_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
