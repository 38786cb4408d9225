"""The loadable extension, in the stock shell and in Python's sqlite3."""
import itertools
import math
import os
import sqlite3
import subprocess

import tap
from tap import same

MODULE = f"{os.environ['BUILD']}/lib/sqlite3/objectid"
HEX = "507f1f77bcf86cd799439011"
ID = bytes.fromhex(HEX)


def connect(*pragmas):
    db = sqlite3.connect(":memory:")
    db.enable_load_extension(True)
    db.load_extension(MODULE)
    for pragma in "trusted_schema = OFF", *pragmas:
        db.execute(f"PRAGMA {pragma}")
    return db


DB = connect()


def call(function, *arguments, db=DB):
    marks = ", ".join("?" * len(arguments))
    return db.execute(f"SELECT {function}({marks})", arguments).fetchone()[0]


def refuses(message, function, *arguments):
    try:
        result = call(function, *arguments)
    except sqlite3.OperationalError as error:
        assert str(error).startswith(f"{function}: ") and message in str(error), error
    else:
        raise AssertionError(f"{function}{arguments} gave {result}")


def test_ids_are_read_from_text_and_blobs_in_any_encoding():
    for db in DB, connect("encoding = 'UTF-16be'"):
        for spelling in HEX, HEX.upper(), f"ObjectId({HEX})", ID:
            same(call("objectid", spelling, db=db), ID)
            same(call("objectid_hex", spelling, db=db), HEX)
            same(call("objectid_time", spelling, db=db), "2012-10-17 21:13:27")
    same(call("objectid_time", b"\xff" * 12), call("datetime", 2**32 - 1, "unixepoch"))


def test_anything_else_is_an_error():
    for function in "objectid", "objectid_hex", "objectid_time", "objectid_to_uuid":
        for text in "", "twelve chars", f" {HEX}", f"{HEX}\0", HEX[:-1] + "g", f"ObjectId({HEX}]":
            refuses("24 hex digits", function, text)
        for blob in b"", HEX.encode():
            refuses(f"this one has {len(blob)}", function, blob)
        for number in 1, 6.5e23:
            refuses("a number is no ObjectId", function, number)
    refuses(r"'\x1b[2J'", "objectid", "\x1b[2J")


def test_null_gives_null():
    names = DB.execute("SELECT name, narg FROM pragma_function_list "
                       "WHERE name LIKE 'objectid%' AND narg > 0").fetchall()
    same(len(names), 13)
    for name, count in names:
        same(call(name, *[ID, 0][:count - 1], None), None)


def test_is_valid_and_extract_never_fail():
    for value, valid, found in ((HEX, 1, ID), (ID, 1, ID), (f"ObjectId({HEX})", 0, ID),
                                (HEX.encode(), 0, ID), ("twelve chars", 0, None), (b"", 0, None),
                                ("", 0, None), (123456789012, 0, None), (f"a\0{HEX}", 0, ID)):
        same((call("objectid_is_valid", value), call("objectid_extract", value)), (valid, found))


def test_times_are_iso_text_or_unix_seconds():
    for time in (1350508407, 1350508407.9, "1350508407", "2012-10-17 21:13:27",
                 "2012-10-17T21:13:27.999Z", "2012-10-17T23:13:27+02:00"):
        same(call("objectid_first_at", time), ID[:4] + bytes(8))
        same(call("objectid_last_at", time), ID[:4] + b"\xff" * 8)
    same(call("objectid_first_at", 0), bytes(12))
    same(call("objectid_last_at", 2**32 - 1), b"\xff" * 12)
    for time, cause in ((1350508407000, "milliseconds"), ("1350508407000", "milliseconds"),
                        (1e300, "milliseconds"), (2**32, "1970 to 2106"), (-0.5, "1970 to 2106"),
                        ("infinity", "1970 to 2106"), (-math.inf, "1970 to 2106"),
                        ("1969-12-31", "1970 to 2106"), (2456218.4, "Julian day"), (ID, "BLOB"),
                        ("now", "datetime('now')"), ("2021", "YYYY"), ("03/04/2021", "YYYY"),
                        ("2021-02-30", "day")):
        refuses(cause, "objectid_first_at", time)
        refuses(cause, "objectid_new_at", time)


def test_numbers_that_are_dates_are_not_taken_for_seconds_of_1970():
    db = connect()
    db.execute("CREATE TABLE t (day DATETIME)")
    db.execute("INSERT INTO t VALUES (julianday('2024-03-05 12:00'))")
    stored, = db.execute("SELECT day FROM t").fetchone()
    same((type(stored), stored), (int, 2460375))
    for function in "objectid_first_at", "objectid_last_at":
        for time in stored, call("julianday", "1969-07-20"), call("julianday", "9999-12-31"):
            refuses("Julian day", function, time)
        for time in 2024, 2024.0, 202403, 20240305, 19691231:
            refuses("a year or a date", function, time)
        for time in "2460375", "2460375.5", "20240305", "@", "@-1", "@1e3":
            refuses("YYYY", function, time)
        for time in 0, 1, 86400, 31536000, 20241305, "@2460375", "@2024", "@1350508407":
            same(int.from_bytes(call(function, time)[:4], "big"), int(str(time).lstrip("@")))
        refuses("milliseconds", function, "@1350508407000")


def test_ids_made_for_one_time_never_repeat():
    for time, second in (0, 0), ("2012-10-17T23:13:27.9+02:00", 1350508407), (2**32 - 1, 2**32 - 1):
        same(call("objectid_new_at", time)[:4], second.to_bytes(4, "big"))
    script = f""".load {MODULE}
        PRAGMA trusted_schema = OFF;
        CREATE TABLE IF NOT EXISTS t (id BLOB PRIMARY KEY DEFAULT (objectid_new_at('2020-01-01')),
                                      n INT) WITHOUT ROWID;
        INSERT INTO t SELECT objectid_new_at('2020-01-01'), value FROM generate_series(1, 100000);
        INSERT INTO t (n) SELECT value FROM generate_series(1, 100000);
        SELECT count(*), objectid_time(min(id)), objectid_time(max(id)) FROM t;"""
    for rows in 200000, 400000, 600000:
        same(subprocess.check_output(["sqlite3", "-bail", "ids.db"], input=script, text=True),
             f"{rows}|2020-01-01 00:00:00|2020-01-01 00:00:00\n")


def test_created_between_is_half_open_and_takes_any_bounds():
    seconds = 0, 1, 1350508407, 2**32 - 1
    bounds = {second + part: second + part
              for second in seconds for part in (-1, -0.25, 0, 0.25, 1)}
    bounds |= {math.inf: math.inf, "infinity": math.inf, "9999-12-31": math.inf,
               -math.inf: -math.inf, "-Infinity": -math.inf, "0001-01-01": -math.inf,
               "1969-12-31 23:59:59.5": -0.5, "2012-10-17 21:13:27.000": 1350508407,
               "2012-10-17T23:13:27.000001+02:00": 1350508407.000001, "@1": 1}
    for second, tail, start, end in itertools.product(seconds, (bytes(8), b"\xff" * 8), bounds,
                                                      bounds):
        got = call("objectid_created_between", second.to_bytes(4, "big") + tail, start, end)
        assert got == (bounds[start] <= second < bounds[end]), (second, start, end)
    for bad, cause in (1350508407000, "milliseconds"), (2024, "a year"), ("soon", "YYYY"):
        refuses(cause, "objectid_created_between", ID, bad, 0)
        refuses(cause, "objectid_created_between", ID, "infinity", bad)
    refuses("24 hex digits", "objectid_created_between", "xyz", 0, 1)


def test_uuids_map_both_ways():
    for mapping, uuid in (([], "013a7092-e8d8-7bcf-a1b3-5e650e404400"),
                          (["uuid-zeros-after"], "507f1f77-bcf8-6cd7-9943-901100000000"),
                          (["uuid-zeros-before"], "00000000-507f-1f77-bcf8-6cd799439011")):
        same(call("objectid_to_uuid", ID, *mapping), uuid)
        for spelling in uuid, uuid.upper(), bytes.fromhex(uuid.replace("-", "")):
            same(call("objectid_from_uuid", spelling, *mapping), ID)
        refuses("no ObjectId maps", "objectid_from_uuid", "f" * 32, *mapping)
    refuses("the UUID mappings are", "objectid_to_uuid", ID, "v4")
    refuses("is no UUID", "objectid_from_uuid", HEX)


def test_functions_serve_in_an_untrusted_schema():
    db = connect()
    db.executescript("""
        CREATE TABLE t (id BLOB PRIMARY KEY NOT NULL DEFAULT (objectid_new())
                            CHECK (objectid_is_valid(id)),
                        n INT, hex TEXT AS (objectid_hex(id)) STORED) STRICT;
        CREATE INDEX by_time ON t (objectid_time(id));
        WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT 10000)
        INSERT INTO t (n) SELECT n FROM numbers""")
    same(db.execute("SELECT count(DISTINCT hex) FROM t").fetchone(), (10000,))
    for condition, index in (("objectid_time(id) > '2020'", "by_time"),
                             ("id >= objectid_first_at(datetime('now', '-1 day'))", "autoindex")):
        plan = db.execute(f"EXPLAIN QUERY PLAN SELECT * FROM t WHERE {condition}").fetchone()[3]
        assert plan.startswith("SEARCH") and index in plan, plan
        same(db.execute(f"SELECT count(*) FROM t WHERE {condition}").fetchone(), (10000,))


def test_ids_that_look_like_numbers_survive_in_the_shell():
    ids = ["5e8454301455190020332049", "650123456789012345678901", "650000000000000000e12345"]
    script = f".load {MODULE}\nCREATE TABLE t (id BLOB);"
    script += "".join(f"INSERT INTO t VALUES (objectid('{id}'));" for id in ids)
    same(subprocess.check_output(["sqlite3"], input=script + "SELECT objectid_hex(id) FROM t;",
                                 text=True).split(), ids)


def test_no_name_can_clash():
    def defined(*arguments):
        return subprocess.check_output(["nm", "-gj", "--defined-only", *arguments], text=True)

    exported = defined("-D", f"{MODULE}.so").split()
    if "__gcov_master" in exported:
        raise tap.Skip("a build for coverage exports names of its own")
    same(exported, ["sqlite3_objectid_init"])
    names = defined(f"{os.environ['BUILD']}/lib/libobjectid_sqlite.a").split()
    same([name for name in names if not name.startswith("objectid_")], ["sqlite3_objectid_init"])


tap.run(tap.functions_in(globals()))
