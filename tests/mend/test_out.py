"""The real mongorestore loads what `oid mend --out` writes, and mongod then finds the joins."""
import json
import shlex
import subprocess
from pathlib import Path

import bson
import pymongo

import mongodb
import tap

USERS = [bson.ObjectId(f"65ab0000{n:016x}") for n in range(20)]


def tool(name, *options):
    mongodb.require(name)
    subprocess.run([name, "--quiet", "--uri", mongodb.server(), *options], check=True, timeout=120)


def fresh_database():
    client = pymongo.MongoClient(mongodb.server())
    client.drop_database("app")
    db = client.app
    db.users.insert_many({"_id": str(user) if n % 2 else user, "mail": f"{n}@x"}
                         for n, user in enumerate(USERS))
    db.users.create_index("mail", unique=True)
    db.create_collection("orders", validator={"total": {"$gte": 0}})
    db.orders.insert_many({"total": n, "userId": str(user) if n % 3 else user}
                          for n, user in enumerate(USERS * 3))
    db.orders.create_index([("userId", 1), ("total", -1)])
    db.create_collection("empty", capped=True, size=4096)
    db.command("create", "large", viewOn="orders", pipeline=[{"$match": {"total": {"$gt": 9}}}])
    db["system.js"].insert_one({"_id": "f", "value": bson.Code("function () {}")})
    return db


def settings_of(db):
    return {info["name"]: (info["options"], db[info["name"]].count_documents({}),
                           info["type"] == "view" or db[info["name"]].index_information())
            for info in db.list_collections()}


def count_joins(db):
    return len(list(db.orders.aggregate([
        {"$lookup": {"from": "users", "localField": "userId", "foreignField": "_id", "as": "by"}},
        {"$unwind": "$by"}])))


def mend_and_restore(db, *arguments):
    """Runs the very command that is printed."""
    plan = json.loads(tap.oid("mend", "--json", *arguments).stdout)
    db.client.drop_database(db)
    tool(*shlex.split(plan["out"]["restore"]))
    return plan


def test_every_form_is_restored_with_its_settings_and_the_joins_that_were_promised():
    db = fresh_database()
    settings, joins = settings_of(db), count_joins(db)
    tool("mongodump", "--db=app", "--out=dump")
    tool("mongodump", "--db=app", "--archive=dump.archive")
    for source, out, shape in [("dump", "new folder", "objectid"), ("dump", "a.archive", "hex"),
                               ("dump.archive", "b c.archive.gz", "uuid")]:
        plan = mend_and_restore(db, source, "--to", shape, "--out", out)
        tap.same((plan["matched_before"], plan["matched_after"], count_joins(db)), (joins, 60, 60))
        tap.same(settings_of(db), settings)
        tap.oid("diff", "--ignore-id-form", source, out)
        tap.oid("diff", source, out, status=1)


def test_a_server_is_a_source_and_is_no_snapshot():
    db = fresh_database()
    settings = settings_of(db)
    plan = mend_and_restore(db, mongodb.server() + "app", "--out", "new")
    tap.same((plan["out"]["is_snapshot"], count_joins(db)), (True, 60))
    tap.same(settings_of(db), settings)


def empty_the_server(client):
    for name in set(client.list_database_names()) - {"admin", "config", "local"}:
        client[name].command("dropAllUsersFromDatabase")
        client.drop_database(name)


def test_a_time_series_and_users_come_through():
    db = fresh_database()
    db.create_collection("readings", timeseries={"timeField": "at", "metaField": "sensor"})
    db.readings.insert_many({"at": USERS[0].generation_time, "sensor": n % 3, "n": n}
                            for n in range(20))
    db.readings.create_index("n")
    db.command("createUser", "ann", pwd="secret", roles=["read"])
    readings = list(db.readings.find().sort("n"))
    tool("mongodump", "--out=dump")
    tool("mongodump", "--gzip", "--out=packed")
    tool("mongodump", "--archive=dump.archive")
    empty_the_server(db.client)
    tool("mongorestore", "dump")  # It does not give the buckets the very settings that they had.
    settings = settings_of(db)
    live = mongodb.server() + "app"
    for sources, out in [(["dump"], "1.archive"), (["dump.archive"], "2"), (["packed"], "3"),
                         (["dump/admin", "dump/app"], "4"), ([live], "5"), ([live], "6.archive")]:
        plan = json.loads(
            tap.oid("mend", "--json", *sources, "--keep", "readings", "--out", out).stdout)
        empty_the_server(db.client)
        tool(*shlex.split(plan["out"]["restore"]))
        tap.same((settings_of(db), list(db.readings.find().sort("n"))), (settings, readings))
        tap.same(len(db.command("usersInfo")["users"]), 0 if live in sources else 1)
    tap.same(json.loads(Path("5/prelude.json").read_text())["ServerVersion"],
             db.client.server_info()["version"])


def test_a_view_is_refused_just_if_a_server_would_give_it_other_documents():
    def join(local, foreign):
        return [{"$lookup": {"from": "orders", "localField": local, "foreignField": foreign,
                             "as": "o"}}, {"$unwind": "$o"}]

    def join_by(variable, test):
        return [{"$lookup": {"from": "orders", "let": {"u": variable}, "as": "o",
                             "pipeline": [{"$match": {"$expr": {"$eq": [test, "$$u"]}}}]}},
                {"$unwind": "$o"}]

    def match(condition):
        return "orders", [{"$match": {"userId": condition}}]

    user = str(USERS[1])
    views = [
        match(user), match({"$nin": [user]}), match({"$type": "string"}), match({"$gt": ""}),
        match({"$regex": "^65ab0"}), match({"$exists": True}), match({"$ne": None}),
        match({"$not": {"$type": "int"}}), match({"$ne": "guest"}),
        ("users", [{"$match": {"_id": USERS[1]}}]),
        ("users", [{"$set": {"hex": {"$toString": "$_id"}}}, *join("hex", "userId")]),
        ("users", join_by({"$toString": "$_id"}, "$userId")),
        ("users", join_by("$_id", {"$toObjectId": "$userId"})),
        ("users", join_by({"$toString": "$_id"}, {"$toString": "$userId"})),
        ("users", join("mail", "mail")),
        ("orders", [{"$match": {"$expr": {"$eq": [{"$type": "$userId"}, "string"]}}}]),
        ("orders", [{"$group": {"_id": "$userId", "n": {"$sum": 1}}}]),
        ("orders", [{"$group": {"_id": "$userId"}}, {"$match": {"_id": user}}]),
        ("orders", [{"$project": {"a": {"b": "$$ROOT"}}}, {"$replaceWith": "$a.b"},
                    {"$match": {"$or": [{"userId": user}]}}]),
        ("orders", [{"$set": {"userId": "$mail"}}, {"$match": {"userId": {"$type": "string"}}}]),
        ("orders", [{"$project": {"owner": "$userId"}}]),
        ("v20", [{"$match": {"owner": user}}]),
        ("users", [{"$unionWith": {"coll": "orders", "pipeline": match(user)[1]}}]),
    ]
    db = pymongo.MongoClient(mongodb.server()).app
    empty_the_server(db.client)
    db.users.insert_many({"_id": user, "mail": n} for n, user in enumerate(USERS))
    db.orders.insert_many({"userId": str(user), "mail": n} for n, user in enumerate(USERS))
    for n, (collection, pipeline) in enumerate(views):
        db.command("create", f"v{n}", viewOn=collection, pipeline=pipeline)

    def counts():
        for n in range(len(views)):
            try:
                yield len(list(db[f"v{n}"].find()))
            except pymongo.errors.OperationFailure:
                yield None

    before = list(counts())
    tool("mongodump", "--db=app", "--out=dump")
    for shape in "objectid", "hex", "uuid":
        plan = json.loads(tap.oid("mend", "dump", "--json", "--to", shape, status=1).stdout)
        mend_and_restore(db, "dump", "--to", shape, "--bypass-filters", "--out", shape)
        altered = {f"v{n}" for n, count in enumerate(counts()) if count != before[n]}
        refused = {refusal["collection"] for refusal in plan["refusals"]}
        # A server gives a UUID a string too, so there a join of two strings would go on working.
        tap.same((shape, refused), (shape, altered | ({"v13"} if shape == "uuid" else set())))


def test_a_view_that_sorts_by_ids_is_refused_only_for_base64():
    db = pymongo.MongoClient(mongodb.server()).app
    empty_the_server(db.client)
    db.users.insert_many({"_id": bson.ObjectId(f"65ab0000{n:016x}"), "n": n} for n in range(64))
    db.command("create", "latest", viewOn="users", pipeline=[{"$sort": {"_id": -1}}, {"$limit": 1}])
    tool("mongodump", "--db=app", "--out=dump")
    for shape in "hex", "uuid", "base64":
        plan = json.loads(tap.oid("mend", "dump", "--json", "--to", shape, status=None).stdout)
        mend_and_restore(db, "dump", "--to", shape, "--bypass-filters", "--out", shape)
        is_altered = db.latest.find_one()["n"] != 63
        tap.same((shape, is_altered, bool(plan["refusals"])), (shape, *[shape == "base64"] * 2))


def test_the_users_of_one_database_come_through():
    db = fresh_database()
    db.command("createUser", "bob", pwd="secret", roles=["read"])
    tool("mongodump", "--db=app", "--dumpDbUsersAndRoles", "--out=dump")
    for source, out in ("dump", "new"), ("dump", "new.archive"):
        db.command("dropAllUsersFromDatabase")
        mend_and_restore(db, source, "--out", out)
        tap.same([user["user"] for user in db.command("usersInfo")["users"]].count("bob"), 1)
        tap.same(count_joins(db), 60)


def test_exports_are_restored():
    db = pymongo.MongoClient(mongodb.server()).test
    plan = mend_and_restore(db, tap.shared("databases/notes"), "--out", "new")
    tap.same({name: db[name].count_documents({}) for name in db.list_collection_names()},
             {row["collection"]: row["documents"] for row in plan["collections"]})


tap.run(tap.functions_in(globals()))
