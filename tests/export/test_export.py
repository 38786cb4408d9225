"""Loads the scripts of `oid export` with the real shell: test_export.py sqlite|postgresql."""
import datetime
import itertools
import json
import os
import re
import sqlite3
import struct
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import bson
import postgresql
import tap
from bson import Binary, DBRef, Decimal128, Int64, ObjectId
from tap import oid, same

DIALECT = sys.argv[1]
IS_SQLITE = DIALECT == "sqlite"
SHOP = tap.ROOT / "examples/shop"
A, B, C, D = (ObjectId(f"65{digit * 22}") for digit in "abcd")
ZERO = ObjectId("0" * 24)
HOSTILE = ["it's", 'a"b', "back\\slash", "x\n\\.\ny", "\\.", "x\n\\q\n", ":var", ":'var'",
           "`touch made`", "x\n.quit\n", ".quit", "x\ngo\n", "a\rb", "tab\t", "\\N", "a;--", "é@%s"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class SQLite:
    numbers = itertools.count()

    def __init__(self):
        self.file = f"{next(self.numbers)}.db"

    def feed(self, script):
        return subprocess.run(["sqlite3", self.file], input=script, capture_output=True)

    def rows(self, query):
        with closing(sqlite3.connect(self.file)) as db:
            return [list(row) for row in db.execute(query)]

    def columns(self):
        return self.rows("""SELECT t.name, c.name, c.type
            FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'""")

    def foreign_keys(self):
        return self.rows("""SELECT t.name, k."from", k."table", NOT EXISTS (
                SELECT 1 FROM pragma_foreign_key_check(t.name) c WHERE c.fkid = k.id)
            FROM sqlite_master t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'""")


class PostgreSQL:
    numbers = itertools.count()

    def __init__(self):
        self.server = postgresql.server("system")
        self.name = f"db{next(self.numbers)}"
        self.server.sql(f"CREATE DATABASE {self.name}")

    def feed(self, script):
        """With settings that a script must not lean on."""
        return subprocess.run(["psql", "-Xq", "-v", "var=1", self.name], input=script, env={
            **os.environ, **self.server.environment, "PGCLIENTENCODING": "LATIN1",
            "PGTZ": "Asia/Tokyo", "PGDATESTYLE": "SQL, DMY"}, capture_output=True)

    def rows(self, query):
        text = self.server.run("psql", "-XqAt", self.name, "-c",
                               f"SELECT coalesce(json_agg(q), '[]') FROM ({query}) q")
        return json.loads(text, object_pairs_hook=lambda pairs: [value for _, value in pairs])

    def columns(self):
        return self.rows("""SELECT table_name, column_name, udt_name FROM information_schema.columns
            WHERE table_schema = 'public' ORDER BY ordinal_position""")

    def foreign_keys(self):
        return self.rows("""SELECT t.relname, attname, f.relname AS target, convalidated
            FROM pg_constraint JOIN pg_class t ON t.oid = conrelid
            JOIN pg_class f ON f.oid = confrelid
            JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]""")


Database = SQLite if IS_SQLITE else PostgreSQL


def export(*arguments, **options):
    return oid("export", "--to", DIALECT, *arguments, **options)


def load(*arguments):
    db = Database()
    db.export = export(*arguments)
    done = db.feed(db.export.stdout)
    same((done.returncode, done.stderr), (0, b""))
    return db


def dump(collections, folder="app"):
    """Documents are dictionaries, or BSON."""
    os.makedirs(folder)
    for name, documents in collections.items():
        file = "".join(c if c.isalnum() or c == "_" else f"%{ord(c):02X}" for c in name)
        Path(folder, f"{file}.bson").write_bytes(
            b"".join(d if isinstance(d, bytes) else bson.encode(d) for d in documents))
    return folder


def raw(fields):
    """A document with the _id A, and these encoded fields."""
    body = b"\x07_id\0" + A.binary + fields + b"\0"
    return struct.pack("<i", len(body) + 4) + body


def refused(collections, message, *options):
    folder = dump(collections, f"app{len(os.listdir())}")
    done = export(folder, *options, status=1)
    same(done.stdout, b"")
    assert re.search(message, done.stderr), done.stderr
    return folder


def check_references(db, *arguments):
    """Values, joins and foreign keys are those that `oid refs` gives."""
    paths = json.loads(oid("refs", "--json", *arguments, status=None).stdout)["paths"]
    tables = {table for table, _, _ in db.columns()}
    queries, counts, keys = [], [], []
    for path in (path for path in paths if path["kind"] == "reference"):
        child = f"{path['collection']}.{path['path']}"
        table, column = (child, "ref") if child in tables else (path["collection"], path["path"])
        joins = " OR ".join(f"t.{quoted(column)} IN (SELECT _id FROM {quoted(target)})"
                            for target in path["targets"] if target in tables) or "false"
        queries.append(f"""SELECT {len(queries)} AS n, count(t.{quoted(column)}) AS a,
                           count(*) FILTER (WHERE {joins}) AS b FROM {quoted(table)} t""")
        counts.append([len(counts), path["values"], path["matched"] + path["wrong_type"]])
        if len(path["targets"]) == 1 and path["targets"][0] in tables:
            keys.append([table, column, path["targets"][0], path["dangling"] == 0])
    assert counts
    same(sorted(db.rows(" UNION ALL ".join(queries))), counts)
    same(sorted(db.foreign_keys()), sorted(keys))


def check_documents(db, files):
    for file in files:
        rows = db.rows(f"SELECT CAST(doc AS text) FROM {quoted(file.stem)}")
        Path("back.jsonl").write_text("".join(f"{text}\n" for text, in rows))
        if rows or file.stat().st_size:
            oid("diff", "--ignore-order", file, "back.jsonl")


def check_database(folder):
    for ids in "objectid", "uuid":
        db = load(folder, "--ids", ids)
        same(b"CREATE EXTENSION" in db.export.stdout, ids == "objectid" and not IS_SQLITE)
        check_references(db, folder)
    check_documents(db, sorted(Path(folder).iterdir()))


def test_the_example_shop():
    check_database(SHOP)


def test_notes():
    check_database(tap.shared("databases/notes"))


def test_cms():
    check_database(tap.shared("databases/cms"))


def test_a_larger_shop_is_the_same_for_any_threads_and_memory():
    subprocess.run([sys.executable, tap.ROOT / "tests/data/make-shop.py", "6000", "d"], check=True,
                   stdout=subprocess.DEVNULL)
    db = load("d/shop", "--threads", 1)
    check_references(db, "d/shop")
    for threads, memory in (1, "1M"), (3, "1M"), (8, "1G"):
        done = export("d/shop", "--threads", threads, "--memory", memory)
        assert (done.stdout, done.stderr) == (db.export.stdout, db.export.stderr)


def test_ids_have_their_stated_form():
    dump({"t": [{"_id": str(A).upper()}]})
    as_uuid = oid("convert", "--to", "uuid", A).stdout.decode().strip()
    same(load("app").rows("SELECT _id FROM t"), [[A.binary if IS_SQLITE else str(A)]])
    same(load("app", "--ids", "uuid").rows("SELECT _id FROM t"),
         [[uuid.UUID(as_uuid).bytes if IS_SQLITE else as_uuid]])


def test_cycles_map_keys_dbrefs_and_several_targets():
    dump({"users": [{"_id": A, "boss": B, "team": C, "seen": {str(C): {"by": B}, str(D): {}}},
                    {"_id": B, "boss": str(B), "team": None, "owner": DBRef("teams", C)}],
          "teams": [{"_id": C, "lead": A, "any": [[A], [C]]}, {"_id": D, "lead": ZERO}],
          "empty": []})
    db = load("app")
    check_references(db, "app")
    assert {("users.seen.$key", "ref"), ("users", "seen.*.by"), ("users", "owner.$id"),
            ("teams.any", "ref"), ("empty", "doc")} <= {(t, c) for t, c, _ in db.columns()}


def test_none_and_misfits_are_null_and_keep_their_position():
    dump({"users": [{"_id": A}], "teams": [{"_id": B, "users": [None, A, "n/a", ZERO, str(A)]}]})
    db = load("app")
    same(db.rows('SELECT "position", ref IS NULL AS n FROM "teams.users" ORDER BY 1'),
         [[0, True], [1, False], [2, True], [3, True], [4, False]])
    assert "teams.users: NULL stands for 1 value " in db.export.stderr, db.export.stderr


def test_the_zero_id_joins_a_target_that_has_it():
    dump({"users": [{"_id": A}, {"_id": ZERO}], "teams": [{"_id": B, "users": [A, ZERO]}]})
    check_references(load("app"), "app")


def test_each_kind_of_key_gets_its_type_and_joins():
    day = datetime.datetime
    kinds = {  # _ids, references that equal them or dangle, and the two types
        "longs": ([1, Int64(2), Int64(-2**63), 2**63 - 1], [1.0, Decimal128("2.00"), 7],
                  "int8", "INTEGER"),
        "reals": ([0.1, -0.0, 3, 1e300], [0, Decimal128("3.0")], "float8", "REAL"),
        "decimals": ([Decimal128(x) for x in ("1.50", "1E+6000", "-0.002", "100")], [1.5, 100],
                     "numeric", "TEXT"),
        "dates": ([day(1, 1, 1), day(1969, 12, 31, 23, 59, 59, 999000), day(2024, 3, 5)], [],
                  "timestamptz", "TEXT"),
        "uuids": ([Binary(b"u" * 16, 4)], [Binary(b"v" * 16, 4)], "uuid", "BLOB"),
        "bytes": ([b"", b"\0\\"], [], "bytea", "BLOB"),
        "flags": ([True, False], [], "bool", "INTEGER"),
        "words": ([*HOSTILE, "a\r\nb", "a\nb", str(A)], [A, "absent"], "text", "TEXT"),
        "nuls": (["a\0b", "a"], [], "text", "TEXT"),
        "mixed": ([B, 1, "1", float("nan")], [str(B)], "text", "TEXT"),
        "pairs": ([{"a": C, "b": "'\\"}, {"a": C, "b": 2}], [{"a": str(C), "b": 2}],
                  "text", "TEXT"),
    }
    collections = {name: [{"_id": key} for key in kind[0]] for name, kind in kinds.items()}
    collections["uses"] = [{"_id": 1, **{name: [*k[0], *k[1]] for name, k in kinds.items()}}]
    arguments = [dump(collections), *(f"--ref=uses.{name}={name}" for name in kinds)]
    db = load(*arguments, "--doc", "json")
    assert b"CREATE EXTENSION" not in db.export.stdout
    check_references(db, *arguments)
    same({table: kind for table, name, kind in db.columns() if name == "_id" and table in kinds},
         {name: kind[2 + IS_SQLITE] for name, kind in kinds.items()})
    same(sorted(db.rows("SELECT _id FROM words")), sorted([word] for word in kinds["words"][0]))
    same(db.rows("SELECT _id FROM mixed WHERE _id LIKE '%Int%'"), [['{"$numberInt":"1"}']])
    same(db.rows("SELECT count(*) FROM dates WHERE _id = '1969-12-31T23:59:59.999Z'"), [[1]])


def test_documents_read_back_the_same():
    dump({"t": [{"_id": A, "n": [-0.0, 1e15, 1e300, 5e-324, 1e-7, 1.0, Int64(1), 2**60, -1e22],
                 "text": [*HOSTILE, '"1E+20', "\\u0000", "-0.0\\"], **dict.fromkeys(HOSTILE, 1)}]})
    check_documents(load("app"), [Path("app/t.bson")])
    exact = oid("rewrite", "app/t.bson", "--to", "objectid", "--field", "_id").stdout.decode()
    same(load("app", "--doc", "json").rows("SELECT CAST(doc AS text) FROM t"), [[exact[:-1]]])


def test_hostile_names_stay_text():
    fields = [name for name in HOSTILE if "." not in name and "\\" not in name]
    dump({"users": [{"_id": A, **dict.fromkeys(fields, A)}],
          **{name: [{"_id": 1, "user": A}] for name in HOSTILE}})
    db = load("app")
    same({table for table, _, _ in db.columns()}, {"users", *HOSTILE})
    check_references(db, "app")
    assert not os.path.exists("made")


def test_names_that_cannot_stay_are_changed_and_reported():
    long = "é" * 40
    fields = ["doc", "doc_2", "xmin", "Case", "case", long + "a", long + "b", "cr\r\nlf"]
    others = ["Users", "users_pkey", "users_doc_2_idx", "pg_class", "sqlite_x", "objectid",
              "users.list"]
    dump({"users": [{"_id": A, "list": [A, A], **dict.fromkeys(fields, A)}],
          **{name: [{"_id": 1}] for name in others}})
    db = load("app")
    reported = re.findall(r'becomes the \w+ "(.*)"', db.export.stderr)
    own = ["_sqlite_x", "cr_\\x0alf"] if IS_SQLITE else [
        "_pg_class", "objectid_2", "xmin_2", "é" * 31, "é" * 30 + "_2"]
    same(sorted(reported), sorted(["users_2", "users.list_2", "doc_3", "case_2", *own]))
    same(len({table for table, _, _ in db.columns()}), len(others) + 2)
    same(len(db.foreign_keys()), len(fields) + 1)


def test_a_target_that_is_left_out_has_no_foreign_key():
    db = load(SHOP, "--collection", "orders", "--collection", "products")
    same([key[:3] for key in db.foreign_keys()], [["orders.items.product", "ref", "products"]])
    assert ["orders", "customerId"] in [column[:2] for column in db.columns()]


def test_an_existing_table_stops_the_script_and_nothing_changes():
    db = Database()
    db.feed(b"CREATE TABLE reviews (n integer); INSERT INTO reviews VALUES (7);")
    done = db.feed(export(SHOP).stdout)
    assert done.returncode != 0 and b"already exists" in done.stderr, done
    same([column[:2] for column in db.columns()], [["reviews", "n"]])
    same(db.rows("SELECT n FROM reviews"), [[7]])


def test_a_script_that_is_cut_short_commits_nothing():
    script = export(SHOP).stdout
    db = Database()
    for length in len(script) // 2, script.rindex(b"COMMIT"):
        db.feed(script[:length])
        same(db.columns(), [])


def test_what_would_not_load_is_refused():
    refused({"t": [{"_id": A}, {"_id": str(A)}]}, f"t: 1 _id with a twin .*{A}.*oid mend")
    refused({"t": [{"_id": {"a": A}}, {"_id": {"a": str(A)}}]}, "with a twin")
    refused({"t": [{"_id": 0}, {"_id": -0.0}]}, "with a twin")
    refused({"t": [{"_id": A}, {"_id": A, "n": 1}]}, "that several documents have")
    refused({"t": [{"_id": A}, {}, {}]}, r"2 documents with no _id .*t\.bson: .*byte 22")
    refused({"t": [raw(b"\x02s\0\2\0\0\0\xff\0")]}, "not UTF-8")
    refused({"t": [{"_id": A, "when": {"$date": 1}}]}, "cannot tell from a typed value")
    refused({"users": [{"_id": A, **{f"f{n}": A for n in range(1999)}}]}, "2001 columns.*=none")


def test_the_limits_of_postgresql_are_its_own():
    noise = "".join(str(uuid.uuid5(uuid.NAMESPACE_DNS, str(n))) for n in range(80))
    for collections, message, has_cure in [
        ({"t": [{"_id": A, "s": "a\0b"}]}, "NUL.*--doc json", True),
        ({"t": [raw(b"\x0an\0\x0an\0")]}, "two fields of one name.*--doc json", True),
        ({"t": [{"_id": noise[:2689]}]}, "longer than the 2688 bytes", False),
        ({"users": [{"_id": A, **{f"f{n}": A for n in range(700)}}]}, "fit in a row", False),
    ]:
        if IS_SQLITE:
            load(dump(collections, f"app{len(os.listdir())}"))
            continue
        folder = refused(collections, message)
        if has_cure:
            load(folder, "--doc", "json")
    load(dump({"users": [{"_id": A}], "t": [{"_id": noise[:2688], "users": [A, A]}]}))


def test_one_database_at_a_time_and_skips_are_named():
    dump({"t": [{"_id": A}], "system.js": [{"_id": "f"}]}, "d/one")
    dump({"u": [{"_id": B}]}, "d/two")
    Path("d/one/v.metadata.json").write_text('{"options":{"viewOn":"t"},"type":"view"}')
    done = export("d", status=2)
    assert not done.stdout and "--collection DATABASE.NAME" in done.stderr, done.stderr
    same({table for table, _, _ in load("d", "-c", "two.u").columns()}, {"u"})
    same(set(re.findall(r"(\S+) is skipped", export("d/one").stderr)), {"one.system.js", "one.v"})
    assert "--to postgresql" in oid("export", "d/one", status=2).stderr


def test_a_pipe_gives_the_same_script():
    archive = tap.SAMPLES / "dump.archive"
    piped = export("-", "-c", "orders", stdin=archive.read_bytes()).stdout
    assert piped.endswith(b"COMMIT;\n")
    same(piped, export(archive, "-c", "orders").stdout)


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
