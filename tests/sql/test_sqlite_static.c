/* The SQLite extension, linked into the program. */
#include "testing.h"

#include <objectid_sqlite.h>

static void assert_gives(sqlite3 *db, const char *sql, int code, const char *expected)
{
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), code);
    const char *got =
        code == SQLITE_ROW ? (const char *)sqlite3_column_text(statement, 0) : sqlite3_errmsg(db);
    require(strstr(got, expected), "%s gave %s", sql, got);
    sqlite3_finalize(statement);
}

TEST(one_connection_takes_the_functions)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    assert_int_equal(sqlite3_objectid_init(db, NULL, NULL), SQLITE_OK);
    assert_gives(db, "SELECT objectid_time(objectid_last_at('2012-10-17'))", SQLITE_ROW,
                 "2012-10-17 00:00:00");
    assert_gives(db, "SELECT objectid_hex(objectid_from_uuid(objectid_to_uuid('" KNOWN_HEX "')))",
                 SQLITE_ROW, KNOWN_HEX);
    assert_gives(db, "SELECT objectid(hex(zeroblob(9999)))", SQLITE_ERROR, "...' is no ObjectId");
    assert_gives(db, "SELECT objectid(zeroblob(12)) = x'000000000000000000000000'", SQLITE_ROW,
                 "1");
    sqlite3_close(db);
}

TEST(every_connection_takes_them_from_an_auto_extension)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_auto_extension((void (*)(void))sqlite3_objectid_init), SQLITE_OK);
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    assert_gives(db, "SELECT length(objectid_new())", SQLITE_ROW, "12");
    sqlite3_close(db);
    sqlite3_reset_auto_extension();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_connection_takes_the_functions),
        cmocka_unit_test(every_connection_takes_them_from_an_auto_extension),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
