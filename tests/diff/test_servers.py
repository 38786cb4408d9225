"""oid diff on real servers, and on what the real tools make of them."""
import contextlib
import datetime
import json
import subprocess
import threading
import time

import pymongo
from bson import Int64

import mongodb
import tap
from tap import oid, same


def fresh(name, uri=None):
    uri = uri or mongodb.server()
    return pymongo.MongoClient(uri)[name], f"{uri.rstrip('/')}/{name}"


def tool(*command):
    mongodb.require(command[0])
    subprocess.run([*command, "--quiet"], check=True)


def report(*arguments, status=1):
    return json.loads(oid("diff", "--json", *arguments, status=status).stdout)


def counts(*arguments):
    return [(row["same"], row["changed"], row["only_in_a"], row["only_in_b"])
            for row in report(*arguments)["collections"]]


def test_a_dump_its_server_and_its_restored_copy_are_the_same():
    database, uri = fresh("first")
    database.create_collection("log", capped=True, size=100000)
    database.create_collection("users", collation={"locale": "en", "strength": 2},
                               validator={"$jsonSchema": {"required": ["n"], "bsonType": "object"}})
    database.create_collection("clustered", clusteredIndex={"key": {"_id": 1}, "unique": True})
    database.create_collection("sorted", viewOn="users", pipeline=[{"$sort": {"n": 1, "a": -1}}])
    database.users.insert_many({"_id": f"user{n}", "n": Int64(n)} for n in range(100))
    database.users.create_index([("n", -1), ("a", 1)], unique=True, background=True)
    database.users.create_index("at", expireAfterSeconds=60, partialFilterExpression={"n": 1})
    database.log.create_index([("z", "text"), ("a", "text")], weights={"z": 2})
    database.log.create_index([("place", "2dsphere")])
    tool("mongodump", uri, "--out=dump")
    tool("mongodump", mongodb.server(), "--archive=all.archive")
    copy, copy_uri = fresh("copy", mongodb.start_server())
    tool("mongorestore", copy_uri, "dump/first")
    for sides in [("dump", uri), (uri, copy_uri), (copy_uri, "dump"),
                  ("all.archive", mongodb.server())]:
        same(report(*sides, status=None) | {"collections": []},
             {"same": True, "complete": True, "collections": [], "metadata": [], "same_with": [],
              "moment": None, "moment_a": None, "moment_b": None, "skipped": []})

    copy.users.drop_index("at_1")
    copy.command("collMod", "sorted", viewOn="users", pipeline=[{"$sort": {"a": -1, "n": 1}}])
    copy.users.update_one({"_id": "user1"}, {"$set": {"n": 1.0}})
    found = report(uri, copy_uri)
    same([row["name"] for row in found["metadata"]], ["sorted", "at_1"])
    same(found["same_with"], ["--ignore-number-type", "--ignore-metadata"])
    copy.users.delete_one({"_id": "user2"})
    copy.users.insert_one({"_id": "USER2", "n": Int64(2)})
    same(counts(uri, copy_uri, "-c", "users"), [(98, 1, 1, 1)])


def test_ids_that_no_filter_takes_are_still_reported():
    database, uri = fresh("odd")
    database.c.insert_one({"_id": "a"})
    stdin = b'{"_id": /a/}\n{"_id": {"$gt": 1}}\n{"_id": [1]}\n{"x": 1}\n{"_id": null}\n'
    done = oid("diff", "--list", "-", uri, stdin=stdin, status=1)
    same(sorted(json.loads(line)["status"] for line in done.stdout.splitlines()),
         ["only_in_a"] * 5 + ["only_in_b"])


def test_a_time_series_in_a_dump_is_named():
    database, uri = fresh("series")
    database.create_collection("ticks", timeseries={"timeField": "at"})
    database.plain.insert_one({})
    database.ticks.insert_one({"at": datetime.datetime(2024, 1, 1)})
    tool("mongodump", uri, "--out=dump")
    assert "ticks" in [skip["name"] for skip in report("dump", uri, status=2)["skipped"]]
    oid("diff", "dump", uri, "--exclude", "ticks")


@contextlib.contextmanager
def running(write):
    stop = threading.Event()
    rounds = []

    def loop():
        while not stop.is_set():
            write(len(rounds))
            rounds.append(1)

    writer = threading.Thread(target=loop)
    writer.start()
    try:
        yield
        assert writer.is_alive() and rounds
    finally:
        stop.set()
        writer.join()


def test_a_writer_that_keeps_both_sides_alike_makes_no_difference():
    (a, a_uri), (b, b_uri) = fresh("a"), fresh("b")
    for database in a, b:
        database.c.insert_many({"_id": n, "v": 0} for n in range(5000))
    a.c.update_one({"_id": 4999}, {"$set": {"v": -1}})

    def write(n):
        for database in a, b:
            database.c.bulk_write([pymongo.UpdateOne({"_id": n % 4000}, {"$inc": {"v": 1}}),
                                   pymongo.InsertOne({"_id": 10000 + n}),
                                   pymongo.DeleteOne({"_id": 10000 + n - 50})])
        time.sleep(0.002)

    with running(write):
        for _ in range(3):
            same([row[1:] for row in counts(a_uri, b_uri)], [(1, 0, 0)])


def test_through_mongos():
    database, uri = fresh("spread", mongodb.cluster())
    database.client.admin.command("enableSharding", "spread")
    database.client.admin.command("shardCollection", "spread.c", key={"_id": "hashed"})
    database.c.insert_many({"_id": n} for n in range(2000))
    tool("mongodump", uri, "--out=dump")
    oid("diff", "dump", uri)
    database.c.update_many({"_id": {"$lt": 700}}, {"$set": {"v": 1}})
    database.c.delete_one({"_id": 1999})
    same(counts("dump", uri), [(1299, 700, 1, 0)])


def test_shard_keys():
    cluster = mongodb.cluster()
    (a, a_uri), (b, b_uri) = fresh("by_x", cluster), fresh("by_y", cluster)
    plain, plain_uri = fresh("unsharded")
    for database in a, b, plain:
        database.keyed.create_index("x")
        database.keyed.create_index("y")
        database.keyed.insert_one({"_id": 1, "x": 1, "y": 1})
    a.client.admin.command("shardCollection", "by_x.keyed", key={"x": 1})
    a.client.admin.command("shardCollection", "by_y.keyed", key={"y": 1})

    def keys(*arguments, **options):
        found = json.loads(oid("diff", "--json", *arguments, status=1, **options).stdout)
        return [(row["kind"], row["a"], row["b"]) for row in found["metadata"]]

    same(keys(a_uri, b_uri), [("shard_key", {"x": 1}, {"y": 1})])
    same(keys(a_uri, plain_uri), [("shard_key", {"x": 1}, None)])
    oid("diff", a_uri, b_uri, "--ignore-metadata")
    with mongodb.fail_point(a.client, "failCommand", "alwaysOn", failCommands=["find"],
                            namespace="config.collections", errorCode=13):
        assert "may not read" in report(a_uri, b_uri, status=2)["skipped"][0]["reason"]
    tool("mongodump", cluster, "--archive=all.archive")
    oid("diff", "all.archive", cluster)
    with open("all.archive", "rb") as archive:
        same(keys("-", b_uri, "-c", "by_x.keyed", stdin=archive.read()),
             [("shard_key", {"x": 1}, {"y": 1})])


tap.run(tap.functions_in(globals()))
