"""A standalone server and a store file have no snapshots: what happens if they are written to."""
import datetime
import itertools
import json
import os
import time

import pymongo
from bson import ObjectId

import mongodb
import tap
from tap import during_the_reading, oid, same

NUMBERS = itertools.count()
EXPORT = "export", "--to", "sqlite"
OUT = "mend", "--out", "new"


def shop():
    """It has one reference of the wrong type, and one that dangles."""
    db = pymongo.MongoClient(mongodb.server())[f"standalone{next(NUMBERS)}"]
    users = db.users.insert_many({} for _ in range(5)).inserted_ids
    db.orders.insert_many({"userId": id} for id in [*users, str(users[0]), ObjectId()])
    db.log.insert_one({"_id": 1})
    return db, f"{mongodb.server()}{db.name}?appName=reader"


def finds(db, *arguments, status=0):
    """The collection of each find that oid sends."""
    db.command("profile", 2)
    oid(*arguments, status=status)
    db.command("profile", 0)
    entries = db.system.profile.find({"appName": "reader", "command.find": {"$exists": True}})
    names = sorted(entry["command"]["find"] for entry in entries)
    db.system.profile.drop()
    return names


def test_a_quiet_server_is_read_once():
    db, uri = shop()
    db.create_collection("system.profile", capped=True, size=1 << 20)
    for arguments, status in (("refs",), 1), (EXPORT, 0), (("mend",), 0), (OUT, 0):
        same((arguments, finds(db, *arguments, uri, status=status)),
             (arguments, ["log", "orders", "users"]))
        db.create_collection("system.profile", capped=True, size=1 << 20)
    same(json.loads(oid("refs", "--json", "new", status=1).stdout)["paths"][0]["wrong_type"], 0)


def test_a_copy_fails_after_any_kind_of_write():
    db, uri = shop()
    db.log.create_index("at", expireAfterSeconds=0)
    db.client.admin.command("setParameter", ttlMonitorEnabled=False)
    db.client.admin.command("setParameter", ttlMonitorSleepSecs=1)
    db.log.insert_one({"at": datetime.datetime(2000, 1, 1)})

    def expire():
        db.client.admin.command("setParameter", ttlMonitorEnabled=True)
        while db.log.count_documents({}) > 1:
            time.sleep(0.05)

    def pipe(*stages):
        return lambda: db.log.aggregate(list(stages))

    for command, write, culprit in [
        (EXPORT, lambda: db.orders.update_one({}, {"$set": {"n": 1}}), "orders"),
        (OUT, lambda: db.orders.update_one({}, {"$set": {"n": 2}}), "orders"),
        (OUT, expire, "log"),
        (EXPORT, pipe({"$set": {"n": 1}}, {"$merge": "log"}), "log"),
        (OUT, pipe({"$set": {"n": 2}}, {"$out": "log"}), "collections"),
        (EXPORT, lambda: db.fresh.insert_one({}), "collections"),
        (OUT, lambda: db.fresh.rename("renamed"), "fresh"),
    ]:
        done = during_the_reading(write, *command, uri, status=2)
        assert f"{culprit} changed during the reading" in done.stderr, done.stderr
        same((done.stdout, os.listdir()), (b"", []))


def test_a_write_to_what_is_left_out_does_no_harm():
    db, uri = shop()
    for command in EXPORT, OUT:
        during_the_reading(lambda: db.log.insert_one({}), *command, uri, "--exclude=log", status=0)


def test_a_check_looks_again_after_a_write():
    db, uri = shop()
    db.create_collection("system.profile", capped=True, size=1 << 20)
    db.command("profile", 2)
    done = during_the_reading(lambda: db.log.insert_one({}), "refs", "--json", uri, status=1)
    report = json.loads(done.stdout)
    same((report["paths"][0]["dangling"], report["moment"]), (1, None))
    assert db.system.profile.count_documents({"command.find": "users"}) > 1


def test_a_copy_of_a_store_file_fails_after_a_write():
    def insert():
        oid("insert", "--db", "app.db", "users", "{}")

    insert()
    for command in EXPORT, OUT:
        done = during_the_reading(insert, *command, "app.db", status=2)
        assert not done.stdout and "app.db changed during the reading" in done.stderr, done
        oid(*command, "app.db")


tap.run(tap.functions_in(globals()))
