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
    tap.same((plan["out"]["is_snapshot"], count_joins(db)), (False, 60))
    tap.same(settings_of(db), settings)

    db.create_collection("readings", timeseries={"timeField": "at"})
    done = tap.oid("mend", mongodb.server() + "app", "--out", "other", status=2)
    assert "app.readings cannot be copied" in done.stderr, done.stderr


def test_a_time_series_and_users_come_through():
    db = fresh_database()
    db.create_collection("readings", timeseries={"timeField": "at"})
    db.readings.insert_many({"at": user.generation_time, "n": n} for n, user in enumerate(USERS))
    db.command("createUser", "ann", pwd="secret", roles=["read"])
    db.client.admin.system.version.update_one(  # mongorestore wants it, and newer servers have none
        {"_id": "authSchema"}, {"$set": {"currentVersion": 5}}, upsert=True)
    settings = settings_of(db)
    tool("mongodump", "--out=dump")
    tool("mongodump", "--archive=dump.archive")
    for source, out in ("dump", "new.archive"), ("dump.archive", "new"):
        db.command("dropUser", "ann")
        mend_and_restore(db, source, "--keep", "readings", "--out", out)
        tap.same(settings_of(db), settings)
        tap.same(len(db.command("usersInfo")["users"]), 1)


def test_an_oplog_is_replayed_where_nothing_changes():
    db = pymongo.MongoClient(mongodb.server()).log
    db.events.insert_one({"_id": 1})
    tool("mongodump", "--db=log", "--out=dump")
    Path("dump/oplog.bson").write_bytes(bson.encode(
        {"ts": bson.Timestamp(1, 1), "v": 2, "op": "i", "ns": "log.events", "o": {"_id": 2}}))
    for source, out in ("dump", "new.archive"), ("new.archive", "new"):
        mend_and_restore(db, source, "--out", out)
        tap.same(db.events.distinct("_id"), [1, 2])
    db.client.drop_database(db)


def test_the_users_of_one_database_come_through():
    db = fresh_database()
    db.command("createUser", "bob", pwd="secret", roles=["read"])
    db.client.admin.system.version.update_one(
        {"_id": "authSchema"}, {"$set": {"currentVersion": 5}}, upsert=True)
    tool("mongodump", "--db=app", "--dumpDbUsersAndRoles", "--out=dump")
    for source, out in ("dump", "new"), ("dump", "new.archive"):
        db.command("dropUser", "bob")
        mend_and_restore(db, source, "--out", out)
        tap.same([user["user"] for user in db.command("usersInfo")["users"]].count("bob"), 1)
        tap.same(count_joins(db), 60)


def test_exports_are_restored():
    db = pymongo.MongoClient(mongodb.server()).test
    plan = mend_and_restore(db, tap.shared("databases/notes"), "--out", "new")
    tap.same({name: db[name].count_documents({}) for name in db.list_collection_names()},
             {row["collection"]: row["documents"] for row in plan["collections"]})


tap.run(tap.functions_in(globals()))
