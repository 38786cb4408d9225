"""References in a store file, or with the argument `server` in a mongod and a sharded cluster."""
import contextlib
import datetime
import itertools
import re
import subprocess
import sys
import threading
from pathlib import Path

import bson
import pymongo
from bson.raw_bson import RawBSONDocument

import mongodb
import tap
from databases import COUNTS, dump, ids, listed, rows, summary, with_ids

A, B, C = (ids(3000, series) for series in range(3))


def make_shop():
    subprocess.run([sys.executable, tap.ROOT / "tests/data/make-shop.py", "1000", "dump"],
                   check=True)
    return {file.stem: bson.decode_all(file.read_bytes()) for file in Path("dump/shop").iterdir()}


def load(server, name, database):
    with pymongo.MongoClient(server) as client:
        for collection, documents in database.items():
            client[name][collection].insert_many(
                RawBSONDocument(bson.encode(document)) for document in documents)
    return server + name


def store(folder):
    for file in Path(folder).iterdir():
        tap.oid("insert", "--db", "store.db", file.stem, stdin=file.read_bytes())
    return "store.db"


def without_database(found):
    """A dump that was made by hand also lists no indexes."""
    return [{key: value for key, value in row.items() if key not in ("database", "indexed")}
            for row in found]


def examples(*arguments):
    """The ids that the report shows."""
    return re.findall("[0-9a-f]{24}", tap.oid("refs", *arguments, status=1).stdout.decode())


def same_as_dump(live, folder, *options):
    shown = examples(folder, *options)
    assert shown
    tap.same(examples(live, *options), shown)
    tap.same(without_database(rows(live, *options).values()),
             without_database(rows(folder, *options).values()))
    tap.same(without_database(listed(live, "--memory", "1M", *options)),
             without_database(listed(folder, *options)))


def same_after_a_second_look(live, write, *options):
    arguments = "refs", "--list", live, *options
    tap.same(tap.during_the_reading(write, *arguments, status=1).stdout,
             tap.oid(*arguments, status=1).stdout)


def touch(collection):
    return lambda: collection.delete_one({"_id": collection.insert_one({}).inserted_id})


def awkward_database():
    """Every value dangles, and no filter may take an _id or a value for more than data."""
    owns = [1, 2.5, "a", None, {"k": [1]}, {"": 1}, {"k": bson.Regex(".")}, bson.MinKey(),
            bson.Binary(b"x", 5), bson.Timestamp(1, 1), datetime.datetime(2020, 1, 1), A[0]]
    keys = [bson.Regex("."), {"$ne": 1}, {"": 1}, bson.Code("x"), 7, "ANN", {"k": [1]}, B[0]]
    odd_names = {"": [[B[1]]], "*": {str(B[2]): {"user": B[3]}}}
    return {"users": with_ids(["ann", A[1]]),
            "posts": [{"_id": own, "key": keys, "a.b": odd_names} for own in owns]}


AWKWARD_PATHS = ("--ref", "posts.key=users", "--ref", r"posts.a\.b.=users",
                 "--ref", r"posts.a\.b.\*.$key=users")


def test_file_a_store_gives_what_its_dump_does():
    make_shop()
    same_as_dump(store("dump/shop"), "dump/shop")


def test_file_awkward_ids_and_values_stay_data():
    same_as_dump(store(dump("app", awkward_database())), "app", *AWKWARD_PATHS)
    same_after_a_second_look("store.db", lambda: tap.oid("insert", "--db", "store.db", "log", "{}"),
                             *AWKWARD_PATHS)


def test_server_counts_are_those_of_lookup():
    mongodb.require("mongorestore")
    make_shop()
    subprocess.run(["mongorestore", "--quiet", mongodb.server(), "dump"], check=True)
    uri = mongodb.server() + "shop"
    same_as_dump(uri, "dump/shop")

    found = rows(uri)
    shop = pymongo.MongoClient(uri).shop
    for name, path, target in [("orders", "userId", "users"), ("users", "org", "orgs"),
                               ("orders", "items.product", "products"),
                               ("invoices", "orderId", "orders"),
                               ("fs.chunks", "files_id", "fs.files")]:
        forms = {"same": "$value", "id": {"$toObjectId": "$value"}, "text": {"$toString": "$value"}}
        joined = shop[name].aggregate([
            {"$project": {"value": "$" + path}}, {"$unwind": "$value"}, {"$project": forms},
            *({"$lookup": {"from": target, "localField": form, "foreignField": "_id", "as": form}}
              for form in forms)])
        verdicts = ["matched" if one["same"] else "wrong_type" if one["id"] + one["text"]
                    else "dangling" for one in joined]
        tap.same([found["shop", name, path][count] for count in COUNTS],
                 [verdicts.count(count) for count in COUNTS])


def test_server_awkward_ids_and_values_stay_data_under_a_collation():
    database = awkward_database()
    database["users"].append({"_id": str(B[3]).upper()})
    for name in database:
        pymongo.MongoClient(mongodb.server()).awkward.create_collection(
            name, collation={"locale": "en", "strength": 2})
    same_as_dump(load(mongodb.server(), "awkward", database), dump("awkward", database),
                 *AWKWARD_PATHS)
    same_after_a_second_look(mongodb.server() + "awkward",
                             touch(pymongo.MongoClient(mongodb.server()).awkward.users),
                             *AWKWARD_PATHS)


def test_server_a_time_series_is_reported_as_it_was_read():
    database = pymongo.MongoClient(mongodb.server()).series
    database.users.insert_many(with_ids(A[:2]))
    database.create_collection("visits", timeseries={"timeField": "at"})
    database.visits.insert_many({"at": datetime.datetime(2020, 1, 1), "user": user}
                                for user in A[:3])
    tap.same(summary(rows(mongodb.server() + "series")["series", "visits", "user"]),
             ("values", ["users"], 2, 0, 1))
    same_after_a_second_look(mongodb.server() + "series", touch(database.users))


def test_server_a_sharded_cluster_gives_what_its_dump_does():
    shop = make_shop()
    admin = pymongo.MongoClient(mongodb.cluster()).admin
    admin.command("enableSharding", "shop")
    for name, key in ("users", "_id"), ("orders", "userId"):
        admin.command("shardCollection", f"shop.{name}", key={key: "hashed"})
    same_as_dump(load(mongodb.cluster(), "shop", shop), "dump/shop")


def lookups(database):
    return sum("$in" in str(entry["command"]) for entry in database.system.profile.find())


def test_server_values_are_looked_up_in_batches_and_only_if_bad():
    uri = load(mongodb.server(), "batches", {"users": with_ids(A), "posts": [{"user": A}]})
    database = pymongo.MongoClient(uri).batches
    database.command("profile", 2)
    tap.during_the_reading(touch(database.users), "refs", uri, status=0)
    tap.same(lookups(database), 0)
    database.posts.insert_one({"user": B})
    tap.same(rows(uri)["batches", "posts", "user"]["dangling"], len(B))
    tap.same(lookups(database), 0)
    same_after_a_second_look(uri, touch(database.users))
    assert 2 <= lookups(database) <= 5, lookups(database)


@contextlib.contextmanager
def writer(database):
    """Keeps every reference whole at each moment, while documents come, change and go."""
    is_over = threading.Event()

    def write():
        for series in itertools.count(100):
            parents = ids(5, series)
            for name in "authors", "users":
                database[name].insert_many(with_ids(parents))
            database.posts.insert_many({"_id": parent, "user": parent, "author": parent}
                                       for parent in parents)
            old = {"_id": {"$in": ids(4, series - 1)}}  # the fifth stays
            if series % 2:
                database.posts.delete_many(old)
            else:
                database.posts.update_many(old, {"$set": {"user": A[0], "author": A[0]}})
            for name in "authors", "users":
                database[name].delete_many(old)
            if is_over.is_set():
                return

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
        assert thread.is_alive()
    finally:
        is_over.set()
        thread.join()


def test_server_beside_a_writer_only_the_planted_value_dangles():
    """One target is read before the posts and one after, and a fail point draws the reads apart."""
    uri = load(mongodb.server(), "busy", {
        "authors": with_ids(A), "users": with_ids(A),
        "posts": [{"_id": 0, "user": [A[0], C[0]], "author": A[0]}]})
    client = pymongo.MongoClient(uri)
    with writer(client.busy), mongodb.fail_point(client, "failCommand", "alwaysOn",
                                                 failCommands=["find"], blockConnection=True,
                                                 blockTimeMS=20):
        for threads in 1, 1, 2:
            faults = listed(uri, "--threads", threads)
            tap.same([(one["_id"], one["value"]) for one in faults], [(0, {"$oid": str(C[0])})])
            tap.same({*examples(uri, "--threads", threads)}, {str(C[0])})
            found = rows(uri, "--threads", threads)
            for path, dangling in ("author", 0), ("user", 1):
                row = found["busy", "posts", path]
                tap.same([row[count] for count in COUNTS], [row["values"] - dangling, 0, dangling])


[KIND] = sys.argv[1:]
tap.run((name.removeprefix(KIND + " "), test) for name, test in tap.functions_in(globals())
        if name.startswith(KIND + " "))
