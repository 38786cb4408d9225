"""The real mongorestore takes the dumps that we write, and gives back the same database."""
import os
import subprocess
from pathlib import Path

import bson
import pymongo

import mongodb
import tap

LONG_NAME = "用户" * 20  # 360 bytes once escaped
NAMES = ["a/b c", "a+b", "50%", LONG_NAME + "1", LONG_NAME + "2", "x" * 238, "oplog"]


def tool(name, *options):
    mongodb.require(name)
    subprocess.run([name, "--quiet", "--uri", mongodb.server(), *options], check=True, timeout=120)


def copy(*arguments):
    subprocess.run([Path(os.environ["BUILD"], "tests/copy_source"), *arguments], check=True)


def restore(path):
    if ".archive" in path:
        tool("mongorestore", f"--archive={path}", *["--gzip"] * path.endswith(".gz"))
    else:
        tool("mongorestore", path)


def state_of(db):
    raw = bson.CodecOptions(document_class=bson.raw_bson.RawBSONDocument)
    return {
        info["name"]: (
            info["options"],
            None if info["type"] == "view" else db[info["name"]].index_information(),
            sorted(document.raw for document in db.get_collection(info["name"], raw).find()))
        for info in db.list_collections() if info["name"] != "system.views"}


def fill(db):
    for name in NAMES:
        db[name].insert_one({"name": name})
    for name in "bcdefg":  # more than mongorestore has workers
        db[name].insert_many({"_id": n, "pad": name * 2000} for n in range(300))
    db.create_collection("empty", capped=True, size=4096)
    db.create_collection("people", collation={"locale": "fr", "strength": 2},
                         validator={"mail": {"$regex": "@", "$type": "string"}})
    db.people.insert_one({"mail": "a@b", "age": 40})
    db.people.create_index([("mail", 1), ("age", -1)], unique=True,
                           partialFilterExpression={"age": {"$gt": bson.Int64(2**40)}})
    db.b.create_index("at", expireAfterSeconds=60)
    db.command("create", "view", viewOn="b", pipeline=[{"$match": {"_id": {"$lt": 2.5}}}])


def test_documents_indexes_options_and_views_survive_in_every_form():
    client = pymongo.MongoClient(mongodb.server())
    fill(client.d)
    before = state_of(client.d)
    tool("mongodump", "--db=d", "--out=dump")
    copy("dump", "folder", "interleave")
    copy("dump", "jumbled.archive.gz", "interleave")
    copy(mongodb.server() + "d", "live.archive")
    tap.same(*({path.name[:211] for path in Path(folder, "d").glob("*.bson")}
               for folder in ("folder", "dump")))
    for path in "folder", "jumbled.archive.gz", "live.archive":
        client.drop_database("d")
        restore(path)
        tap.same(state_of(client.d), before)
    client.drop_database("d")


def test_users_and_roles_survive_wherever_they_are_listed():
    client = pymongo.MongoClient(mongodb.server())
    client.aaa.first.insert_one({})
    client.aaa.command("createUser", "ann", pwd="secret", roles=["read"])
    tool("mongodump", "--out=whole")
    copy("whole", "whole.archive")
    client.aaa.command("dropUser", "ann")
    client.drop_database("aaa")
    restore("whole.archive")
    tap.same(len(client.aaa.command("usersInfo")["users"]), 1)
    tap.same(client.aaa.first.count_documents({}), 1)


def test_a_file_with_no_metadata_is_restored():
    copy(tap.SAMPLES / "users.bson", "lone.archive")
    restore("lone.archive")
    tap.same(pymongo.MongoClient(mongodb.server()).test.users.count_documents({}), 44)


tap.run(tap.functions_in(globals()))
