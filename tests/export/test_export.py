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
from bson import Binary, DBRef, Decimal128, Int64, ObjectId, json_util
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
        script = b"PRAGMA foreign_keys = ON;\n" + script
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
            FROM sqlite_master t, pragma_foreign_key_list(t.name) k
            WHERE t.type = 'table' AND k.on_delete <> 'CASCADE'""")


class PostgreSQL:
    numbers = itertools.count()

    def __init__(self, which="system"):
        self.server = postgresql.server(which)
        self.name = f"db{next(self.numbers)}"
        self.server.sql(f"CREATE DATABASE {self.name}")

    def feed(self, script, *options):
        """With settings that a script must not lean on."""
        command = ["psql", "-Xq", "-v", "var=1", *options, self.name]
        return subprocess.run(command, input=script, env={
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
            JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
            WHERE confdeltype <> 'c'""")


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


def index(*fields, **options):
    return {"key": dict.fromkeys(fields, 1), "name": "_".join(fields), "unique": True, **options}


def set_indexes(collection, *indexes):
    Path(f"app/{collection}.metadata.json").write_text(json_util.dumps({"indexes": indexes}))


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
        if f"{child} has no foreign key: its key lies in an array" in db.export.stderr:
            continue
        table, column = (child, "ref") if child in tables else (path["collection"], path["path"])
        key = quoted(path["key"])
        joins = " OR ".join(f"t.{quoted(column)} IN (SELECT {key} FROM {quoted(target)})"
                            for target in path["targets"] if target in tables) or "false"
        queries.append(f"""SELECT {len(queries)} AS n, count(t.{quoted(column)}) AS a,
                           count(*) FILTER (WHERE {joins}) AS b FROM {quoted(table)} t""")
        has_others = f"{child} has no foreign key: it also holds" in db.export.stderr
        counts.append([len(counts), path["values"] + has_others * path["other"],
                       path["matched"] + path["wrong_type"]])
        if len(path["targets"]) == 1 and path["targets"][0] in tables and not has_others:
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
    assert {("users.seen.$key", "ref"), ("users.seen.*.by", "ref"), ("users", "owner.$id"),
            ("teams.any", "ref"), ("empty", "doc")} <= {(t, c) for t, c, _ in db.columns()}


def test_another_key_gets_a_unique_column_and_its_foreign_keys():
    token = uuid.UUID("3f2c1a9e-7b4d-4c1e-9a55-0d6e8f7a1b2c")
    dump({"users": [{"_id": 1, "uid": A, "n": 7, "card": {"token": Binary(token.bytes, 4)}},
                    {"_id": 2, "uid": B, "n": 8}, {"_id": 3}, {"_id": 4}],
          "cards": [{"_id": 1, "uid": A}],
          "items": [{"_id": 1, "user": A, "ns": [7, "8", 9], "token": str(token), "card": A,
                     "by_day": {"2024-01-01": {"user": B}}, "votes": {"7": True}}]})
    arguments = ["app", *(f"--ref={rule}" for rule in (
        "items.user=users:uid", "items.ns=users:n", "items.token=users:card.token",
        "items.by_day.*.user=users:uid", "items.votes.$key=users:n", "cards.uid=users:uid",
        "items.card=cards:uid"))]
    db = load(*arguments)
    check_references(db, *arguments)
    assert b"unique" in db.feed(b"UPDATE users SET n = 7 WHERE _id = 3;").stderr.lower()
    assert b"foreign key" in db.feed(b"DELETE FROM users WHERE _id = 2;").stderr.lower()


def test_what_sql_cannot_say_gets_no_foreign_key():
    dump({"users": [{"_id": A, "code": "x", "keys": [{"id": 1}]}, {"_id": B, "code": "x"}],
          "t": [{"_id": 1, "on": A, "kind": "user", "grant": f"u:{A}", "log": C, "code": "x",
                 "key": 1, "by": "local:admin"}, {"_id": 2, "on": D, "by": A}]})
    Path("rules").write_text("""t.on=users when {kind: "user"}
        t.grant=users prefix "u:"
        t.log=users on-delete keep
        t.code=users:code
        t.key=users:keys.id
        t.by=users allow "local:admin"
        """)
    db = load("app", "--refs", "rules")
    same(db.foreign_keys(), [["t", "by", "users", True]])
    same(sorted(re.findall(r"t\.(\w+) has no foreign key", db.export.stderr)),
         ["code", "grant", "key", "log", "on"])
    same(db.rows('SELECT "grant", "key" FROM t WHERE _id = 1'), [[f"u:{A}", 1]])
    assert "NULL stands" not in db.export.stderr, db.export.stderr


def test_rota():
    folder = tap.shared("databases/rota")
    check_references(load(folder), folder)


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
        "mixed": ([B, 1, "1", float("nan"), 2.5, Decimal128("0.1")],
                  [str(B), Int64(1), 1.0, Decimal128("2.50"), Decimal128("0.10")], "text", "TEXT"),
        "pairs": ([{"a": C, "b": "'\\"}, {"a": C, "b": 2}], [{"a": str(C), "b": Int64(2)}],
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
    db = Database()
    db.export = export(SHOP)
    script = db.export.stdout
    middle = len(script) // 2
    for length in (middle, script.index(b"\n", middle) + 1, script.rindex(b"CREATE INDEX"),
                   script.rindex(b"\n", 0, -1) + 1):
        for options in [[]] if IS_SQLITE else [[], ["-1"]]:
            done = db.feed(script[:length], *options)
            assert IS_SQLITE or done.returncode != 0, done
            same(db.columns(), [])
    if not IS_SQLITE:
        # Before version 15, psql -1 sends a COMMIT even after it has failed.
        done = db.feed(script[:script.rindex(b"CREATE INDEX")] + b"COMMIT;\n")
        assert b"the script is cut short" in done.stderr, done
        same(db.columns(), [])
        same(db.feed(script, "-1").returncode, 0)
        check_references(db, SHOP)


def test_the_timeouts_of_the_newest_postgresql_are_off():
    if IS_SQLITE:
        raise tap.Skip("SQLite has none")
    db = Database("newest")
    db.export = export(SHOP, "--ids", "uuid")
    script = db.export.stdout
    limits = b"SET transaction_timeout = 400; SET statement_timeout = 400;\n"
    done = db.feed(limits + script.replace(b"COPY ", b"SELECT pg_sleep(0.5);\nCOPY ", 1))
    same((done.returncode, done.stderr), (0, b""))
    check_references(db, SHOP)


def test_the_rows_of_an_array_go_with_their_owner():
    dump({"users": [{"_id": A}], "tasks": [{"_id": 1, "users": [A, A]}, {"_id": 2, "users": [A]}]})
    db = load("app")
    same(db.feed(b"DELETE FROM tasks WHERE _id = 1;").stderr, b"")
    same(db.rows('SELECT _id FROM "tasks.users"'), [[2]])
    assert b"foreign key" in db.feed(b'UPDATE "tasks.users" SET _id = 3;').stderr.lower()


def test_an_array_or_a_map_is_a_table_however_few_its_values():
    def schema(folder, *ids):
        task = {"_id": 1, "users": ids, "items": [{"by": {"user": id}} for id in ids],
                "seen": {str(id): {"user": id} for id in ids}, "user": A, "tags": ["a", "b"],
                "either": ids[1:]}
        dump({"users": [{"_id": A}, {"_id": B}], "tasks": [task, {"_id": 2, "either": A}]}, folder)
        return sorted(load(folder).columns())

    rehearsal = schema("rehearsal", A)
    same(rehearsal, schema("cutover", A, B))
    same([name for table, name, _ in rehearsal if table == "tasks"], ["_id", "doc", "user"])


def test_ids_in_a_document_join_uuids():
    ids = [A, ZERO, ObjectId("f" * 24), ObjectId("507f1f77bcf86cd799439011")]
    dump({"t": [{"_id": id, "hex": str(id).upper(), "word": "guest"} for id in ids]})
    db = load("app", "--ids", "uuid")
    if IS_SQLITE:
        same(db.rows("SELECT count(*) FROM t a JOIN t b ON a.doc -> '_id' = b.doc -> '_id'"), [[4]])
        return
    same(db.rows("""SELECT count(*) FROM t WHERE _id = uuid_from_objectid(doc ->> '_id')
        AND _id = uuid_from_objectid(doc ->> 'hex') AND uuid_from_objectid(doc ->> 'word') IS NULL
        """), [[4]])
    same(db.feed(export(dump({"u": [{"_id": A}]}, "more"), "--ids", "uuid").stdout).stderr, b"")


def test_unique_indexes_refuse_what_mongodb_refuses():
    def partial(**filter):
        return index("v", partialFilterExpression=filter)

    cases = [  # an index, its documents, and new ones that it takes and that it refuses
        (index("v"), [{"v": "a"}, {"v": 1}, {"v": Int64(2)}, {"v": A}, {}],
         [{"v": "A"}, {"v": "1"}, {"v": 1.5}],
         [{"v": "a"}, {"v": Int64(1)}, {"v": 2.0}, {"v": A}, {"v": None}, {}]),
        (index("v", "it's.é", unique=1.0), [{"v": 1, "it's": {"é": 1}}, {"v": 1}],
         [{"v": 1, "it's": {"é": 2}}], [{"v": 1, "it's": {"é": 1}}, {"v": 1, "it's": 5}]),
        (index("v", "w", sparse=True), [{}, {}, {"v": None}], [{}, {"w": 1}], [{"w": None}]),
        (partial(v={"$type": "string", "$exists": True}), [{"v": 1}, {"v": 1}, {"v": "a"}],
         [{"v": 1}, {}], [{"v": "a"}]),
        (partial(w={"$type": "objectId"}), [{"v": 1}, {"v": 1, "w": C}],
         [{"v": 1, "w": "a"}], [{"v": 1, "w": B}]),
        (partial(gone=None, on=True, n=3, kind={"$eq": "it's"}),
         [{"v": 1}, {"v": 1}, (live := {"v": 1, "on": True, "n": 3, "kind": "it's"})],
         [{**live, name: 7} for name in ("gone", "on", "n", "kind")],
         [{**live, "gone": None, "n": Int64(3)}]),
    ]
    dump({f"t{n}": [{"_id": i, **document} for i, document in enumerate(case[1])]
          for n, case in enumerate(cases)})
    for n, case in enumerate(cases):
        set_indexes(f"t{n}", case[0], index("w", unique=False))
    for options in [[]] if IS_SQLITE else [[], ["--doc", "json"]]:
        db = load("app", *options)
        assert "unique" not in db.export.stderr, db.export.stderr
        inserts, expected = [], []
        for n, (_, _, taken, refusals) in enumerate(cases):
            for document in taken + refusals:
                text = json_util.dumps(document, ensure_ascii=False).replace("'", "''")
                if isinstance(long := document.get("v"), Int64):
                    text = f'{{"v": {{"$numberLong": "{long}"}}}}'
                id = 100 + len(inserts)
                inserts.append(f"INSERT INTO t{n} VALUES ({id}, '{text}') ON CONFLICT DO NOTHING;")
                expected += [[id]] * any(document is other for other in taken)
        prelude = "" if IS_SQLITE else "SET client_encoding = UTF8;"
        same(db.feed("\n".join([prelude, *inserts]).encode()).stderr, b"")
        same(sorted(db.rows(" UNION ".join(f"SELECT _id FROM t{n} WHERE _id >= 100"
                                           for n in range(len(cases))))), expected)


def test_a_unique_reference_is_unique_in_its_column():
    dump({"users": [{"_id": A}, {"_id": B}],
          "t": [{"_id": 1, "user": A, "n": 1}, {"_id": 2, "n": 1}]})
    set_indexes("t", index("user", "n", sparse=True))
    db = load("app")
    for user, is_taken in [("(SELECT \"user\" FROM t WHERE _id = 1)", False), ("NULL", False),
                           ("(SELECT max(_id) FROM users)", True)]:
        done = db.feed(f"""INSERT INTO t VALUES (3, {user}, '{{"n": 1}}');""".encode())
        same((user, b"unique" not in done.stderr.lower()), (user, is_taken))
    same(db.rows("SELECT count(*) FROM t"), [[3]])


def test_each_other_unique_index_is_named():
    noise = "".join(str(uuid.uuid5(uuid.NAMESPACE_DNS, str(n))) for n in range(80))
    dump({"users": [{"_id": A}],
          "t": [{"_id": "a", "list": [{"x": 1}], "sub": {"a": 1}, "user": A, "long": noise, "n": 1},
                {"_id": "b", "user": str(A), "n": Int64(1)}],
          "nul": [{"_id": 1, "text": "\0"}]})
    case_blind = {"locale": "en", "strength": 2}
    set_indexes("t", {"key": {"_id": 1}, "name": "_id_", "collation": case_blind},
                index("email", collation=case_blind), index("place", key={"place": "2dsphere"}),
                index('a"b'), index("age", partialFilterExpression={"age": {"$gt": 5}}),
                index("list.x"), index("sub"), index("user"), index("n"), index("long"),
                index("absent", "_id"))
    set_indexes("nul", index("other"))
    db = load("app", "--doc", "json")
    reasons = dict(re.findall(r"the unique index (.*) is not carried over: (.*)", db.export.stderr))
    expected = {"_id_": "collation", "email": "collation", "place": "no plain", 'a"b': "a quote",
                "age": "filter", "list.x": "array", "sub": "subdocument", "user": "same key",
                "n": "same key", **({} if IS_SQLITE else {"long": "too long", "other": "jsonb"})}
    same(sorted(reasons), sorted(expected))
    assert all(word in reasons[name] for name, word in expected.items()), reasons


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


def test_an_incomplete_reading_prints_nothing():
    def stopped(*arguments, **options):
        done = export(*arguments, status=2, **options)
        same(done.stdout, b"")
        return done.stderr

    same(stopped("-"), "oid export: there is no document to read in stdin: the file is empty\n")
    assert "no document" in stopped("-", stdin=b"[]")
    dump({"users": [{"_id": A}], "t": [{"_id": 1, "userId": A}],
          "system.buckets.ticks": [{"_id": B}],
          "wide": [{"_id": 1, "m": {f"k{n}": {"userId": A} for n in range(60000)}}]})
    Path("app/ticks.metadata.json").write_text(
        '{"options":{"timeseries":{"timeField":"at"}},"type":"timeseries"}')
    Path("app/system%2Ebuckets%2Eticks.bson").rename("app/system.buckets.ticks.bson")
    Path("app/README.md").write_text("A dump.\n")
    assert re.search("ticks.*--exclude", stopped("app", "--exclude", "wide"))
    assert re.search("wide.*limit.*--exclude", stopped("app", "--exclude", "ticks"))
    db = load("app", "--exclude", "ticks", "--exclude", "wide", "--exclude", "users")
    same({table for table, _, _ in db.columns()}, {"t"})
    assert "no collection or file 'tick'" in stopped("app", "--exclude", "tick")


def test_a_pipe_gives_the_same_script():
    archive = tap.SAMPLES / "dump.archive"
    piped = export("-", "-c", "orders", stdin=archive.read_bytes()).stdout
    assert piped.endswith(b"COMMIT;\n")
    same(piped, export(archive, "-c", "orders").stdout)


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
