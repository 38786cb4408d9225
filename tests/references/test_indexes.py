"""`oid refs --format indexes` is judged by mongod's explain; and a baseline fits a server."""
import json
import re
import subprocess
from pathlib import Path

import bson
import pymongo

import mongodb
import tap
from tap import oid, same

STRING = r'"(?:[^"\\]|\\.)*"'
LINE = re.compile(rf"db\.getSiblingDB\(({STRING})\)\.getCollection\(({STRING})\)"
                  rf"\.createIndex\((\{{{STRING}: -?1(?:, \"_id\": 1)?\}})\);")
USER = bson.ObjectId("507f1f77bcf86cd799439011")
PARTIAL = {"partialFilterExpression": {"n": {"$gt": 1}}}
FRENCH = {"collation": {"locale": "fr"}}

# Each collection's indexes, as pairs of a key and options.
INDEXES = {
    "bare": [],
    "plain": [({"a.user": 1}, {})],
    "sparse": [({"a.user": -1}, {"sparse": True})],
    "hashed": [({"a.user": "hashed"}, {})],
    "first": [({"a.user": 1, "n": 1}, {})],
    "later": [({"n": 1, "a.user": 1}, {})],
    "outer": [({"a": 1}, {})],
    "hidden": [({"a.user": 1}, {"hidden": True})],
    "partial": [({"a.user": 1}, PARTIAL)],
    "both_taken": [({"a.user": 1}, PARTIAL), ({"a.user": -1}, {"hidden": True})],
    "words": [({"a.user": 1, "t": "text"}, {})],
    "collated": [({"a.user": 1}, FRENCH)],
    "collated_text": [({"a.user": 1}, FRENCH)],
    "wild": [({"$**": 1}, {})],
    "wild_below": [({"a.$**": 1}, {})],
    "wild_beside": [({"a.u.$**": 1}, {})],
    "wild_with": [({"$**": 1}, {"wildcardProjection": {"a": 1}})],
    "wild_with_other": [({"$**": 1}, {"wildcardProjection": {"n": 1}})],
    "wild_without": [({"$**": 1}, {"wildcardProjection": {"a.user": 0}})],
    'x"); db.dropDatabase(); //\n\\': [],
}


def connect():
    mongodb.require("mongod", "mongodump")
    return mongodb.server(), pymongo.MongoClient(mongodb.server())


def value_in(name):
    return str(USER) if name == "collated_text" else USER


def scanning(database):
    return {name for name in INDEXES if "COLLSCAN" in str(
        database[name].find({"a.user": value_in(name)}).explain()["queryPlanner"]["winningPlan"])}


def printed(source):
    lines = oid("refs", source, "--format", "indexes", status=1).stdout.decode().splitlines()
    return [[json.loads(part) for part in LINE.fullmatch(line).groups()] for line in lines]


def dump(uri, folder):
    subprocess.run(["mongodump", "--quiet", "--uri", uri, "--out", folder], check=True)
    return folder


def test_the_lines_are_just_those_that_end_the_scans():
    server, client = connect()
    database = client.app
    database.users.insert_one({"_id": USER})
    for name, indexes in INDEXES.items():
        database[name].insert_one({"a": {"user": value_in(name)}, "n": 1})
        for key, options in indexes:
            database[name].create_index(list(key.items()), **options)
    slow = scanning(database)
    lines = printed(server + "app")
    same({name for _, name, _ in lines}, slow)
    same(printed(dump(server + "app", "dump")), lines)
    rows = json.loads(oid("refs", server + "app", "--json", status=1).stdout)["paths"]
    same({row["collection"]: row["indexed"] for row in rows},
         {name: name not in slow for name in INDEXES})

    for database_name, name, key in lines:
        client[database_name][name].create_index(list(key.items()))
    same((scanning(database), printed(server + "app")), (set(), []))


def test_the_baseline_of_a_dump_fits_a_server_under_another_name():
    server, client = connect()
    for name in "night", "day":
        client[name].users.insert_many([{"_id": USER}, {"_id": bson.ObjectId(b"x" * 12)}])
        client[name].posts.insert_many({"_id": bson.Int64(i), "user": bson.ObjectId(user)}
                                       for i, user in enumerate([USER, b"x" * 12, b"y" * 12]))
    Path("known").write_bytes(oid("refs", dump(server + "night", "old"), "--list", status=1).stdout)
    oid("refs", server + "day", "--baseline", "known")
    client.day.users.delete_one({"_id": USER})
    report = oid("refs", server + "day", "--baseline", "known", "--json", status=1).stdout
    same(json.loads(report)["baseline"], {"new": 1, "known": 1, "fixed": 0})


tap.run(tap.functions_in(globals()))
