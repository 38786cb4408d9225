"""What mongodump and mongoexport write, and what mongoimport and mongorestore take."""
import datetime
import json
import subprocess
from pathlib import Path

import bson
import pymongo

import mongodb
import tap

LONG_NAME = "用户" * 20  # 360 bytes once escaped


def tool(name, database, *options, stdin=None):
    mongodb.require(name)
    return subprocess.run([name, "--quiet", "--uri", mongodb.server() + database, *options],
                          input=stdin, stdout=subprocess.PIPE, check=True).stdout


def database(name):
    return pymongo.MongoClient(mongodb.server())[name]


def audited(*arguments):
    done = tap.oid("audit", "--json", *arguments, status=None)
    report = json.loads(done.stdout)
    tap.same(done.returncode, 2 if report["skipped"] else 0)
    return report


def counts(*arguments):
    report = audited(*arguments)
    return {collection["name"]: collection["documents"] for collection in report["collections"]}


def skipped(*arguments):
    return json.dumps(audited(*arguments)["skipped"])


def blocks_of(archive):
    """The collection of each block that holds documents."""
    names, at, header = [], archive.index(b"\xff" * 4) + 4, None
    while at < len(archive):
        size = int.from_bytes(archive[at:at + 4], "little", signed=True)
        if size < 0:
            header, size = None, 4
        elif header is None:
            header = bson.decode(archive[at:at + size])
            names += [] if header["EOF"] else [header["collection"]]
        at += size
    return names


def test_a_large_archive_interleaves_and_its_checksums_hold():
    db = database("large")
    for name in "abcd":
        db[name].insert_many({"_id": n, "pad": name * 2000} for n in range(20000))
    for _ in range(10):  # the order of blocks is a race within mongodump
        archive = tool("mongodump", "large", "--archive")
        names = blocks_of(archive)
        if len(names) > len(set(names)):
            break
    assert len(names) > len(set(names)), names

    path = Path("large.archive")
    path.write_bytes(archive)
    tap.same(counts(path), dict.fromkeys("abcd", 20000))
    path.write_bytes(archive.replace(b"c" * 2000, b"C" + b"c" * 1999, 1))
    assert "checksum of large.c is wrong" in tap.oid("audit", path, status=2).stderr


def test_views_time_series_and_odd_names_in_every_kind_of_dump():
    db = database("odd")
    db["a/b c"].insert_one({})
    db["a+b"].insert_one({})
    db[LONG_NAME].insert_one({})
    db["oplog"].insert_one({})
    db.create_collection("empty")
    db.command("create", "view", viewOn="oplog", pipeline=[])
    for name in "series", LONG_NAME + "2":
        db.command("create", name, timeseries={"timeField": "at"})
        db[name].insert_one({"at": datetime.datetime(1990, 1, 1)})
    for number, options in enumerate([["--out"], ["--gzip", "--out"], ["--archive"],
                                      ["--gzip", "--archive"]]):
        tool("mongodump", "odd", *options[:-1], f"{options[-1]}=dump{number}")
        expected = {"a/b c": 1, "a+b": 1, LONG_NAME: 1, "oplog": 1, "empty": 0, "series": 1}
        if "--archive" in options:
            expected[LONG_NAME + "2"] = 1
        else:  # the long name's buckets are hashed apart from their metadata
            tap.same(skipped(f"dump{number}").count("dumped as buckets"), 1)
        tap.same(counts(f"dump{number}"), expected)
        refusal = tap.oid("rewrite", f"dump{number}", "-c", "series", "--to", "uuid", status=2)
        assert "buckets" in refusal.stderr, refusal.stderr


def test_a_time_series_in_a_dump_is_checked_by_its_meta():
    db = database("meta")
    sensors = [bson.ObjectId() for _ in range(20)]
    at = datetime.datetime(2024, 1, 1)
    db.sensors.insert_many({"_id": sensor} for sensor in sensors[1:])
    db.create_collection("readings", timeseries={"timeField": "at", "metaField": "about"})
    db.readings.insert_many({"at": at, "about": {"sensor": sensor}, "n": n}
                            for sensor in sensors for n in range(3))

    def check(status):
        dump = subprocess.run(["mongodump", "--quiet", "--archive", mongodb.server() + "meta"],
                              stdout=subprocess.PIPE, check=True).stdout
        report = json.loads(tap.oid("refs", "--json", "-", stdin=dump, status=status).stdout)
        audit = json.loads(tap.oid("audit", "--json", "-", stdin=dump, status=status).stdout)
        tap.same(audit["complete"], report["complete"])
        faults = {row["path"]: row["dangling"] for row in report["paths"] if row.get("dangling")}
        return faults, report["complete"], [skip["name"] for skip in report["skipped"]]

    tap.same(check(1), ({"about.sensor": 1}, True, []))
    db.sensors.insert_one({"_id": sensors[0]})
    tap.same(check(0), ({}, True, []))
    tool("mongodump", "meta", "--out=dump")
    assert b"about.sensor" in tap.oid("where", "dump", sensors[3]).stdout
    refusal = tap.oid("refs", "dump", "--ref", "sensors.last=readings", status=2)
    assert "buckets" in refusal.stderr, refusal.stderr

    db.alarms.insert_many({"reading_id": each["_id"]} for each in db.readings.find())
    tap.same(check(2), ({}, False, ["readings"]))
    db.alarms.drop()
    db.alarms.insert_one({"cause": bson.DBRef("readings", db.readings.find_one()["_id"])})
    tap.same(check(2)[:2], ({}, False))
    db.alarms.drop()
    db.readings.insert_one({"at": at, "about": {"sensor": sensors[0]}, "by": [bson.ObjectId()]})
    tap.same(check(2), ({}, False, ["readings"]))


def test_views_that_are_dumped_as_collections_are_read():
    db = database("views")
    db.base.insert_many({"n": n} for n in range(5))
    db.command("create", "some", viewOn="base", pipeline=[{"$match": {"n": {"$lt": 3}}}])
    for option in "--out=views", "--archive=views.archive":
        tool("mongodump", "views", "--viewsAsCollections", option)
        tap.same(counts(option.split("=")[1]), {"some": 3})


def test_ids_survive_csv_export_rewrite_and_import():
    db = database("csv")
    documents = [{"_id": bson.ObjectId(), "boss": bson.ObjectId(), "zip": "007", "n": n,
                  "team": {"id": bson.ObjectId()}} for n in range(100)]
    db.before.insert_many({**document, "boss": str(document["boss"])} for document in documents)
    csv = tool("mongoexport", "csv", "-c", "before", "--type=csv", "-f", "_id,boss,zip,n,team.id")
    mended = tap.oid("rewrite", "-", "--to", "objectid", "--field", "boss", stdin=csv).stdout
    tool("mongoimport", "csv", "-c", "after", stdin=mended)
    tap.same(list(db.after.find().sort("n")), documents)


def test_mongoimport_reads_the_default_output_exactly():
    original = (tap.SAMPLES / "users.bson").read_bytes() + bson.encode(
        {"_id": 0, "v": [bson.Int64(1), 2**40, 2**63 - 1, 1.0, 1e21, 1 / 3, -0.0]})
    text = tap.oid("rewrite", "--to", "hex", "--field", "absent", stdin=original).stdout
    tool("mongoimport", "exact", "-c", "users", "--maintainInsertionOrder", stdin=text)
    tap.same(tool("mongodump", "exact", "-c", "users", "--out=-"), original)


def test_export_in_parallel_by_time_range():
    ids = tap.oid("range", "--from", "2020-01", "--to", "2021-01", "--split", 365).stdout.split()
    database("split").events.insert_many({"_id": bson.ObjectId(i.decode())} for i in ids[::2])
    queries = tap.oid("range", "--from", "2020-01", "--to", "2021-01", "--split", 5, "-f", "mongo")
    for number, query in enumerate(queries.stdout.splitlines()):
        tool("mongoexport", "split", "-c", "events", "--query", query, "--out", f"{number}.json")
    tap.same(counts(*Path().glob("*.json")), dict.fromkeys("01234", 73))


tap.run(tap.functions_in(globals()))
