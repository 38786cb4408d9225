"""--apply and --undo on real servers. MEND_KILLS sets how many runs are killed."""
import base64
import contextlib
import functools
import itertools
import json
import os
import random
import subprocess
import sys
import threading
import time
import uuid

import bson
import pymongo
from bson import Int64, ObjectId, Timestamp
from bson.raw_bson import RawBSONDocument

import mongodb
import repairs
import tap
from tap import oid, same

RAW = bson.CodecOptions(document_class=RawBSONDocument)
ANY_CASE = {"locale": "en", "strength": 2}
numbers = itertools.count()


def fresh(address, options=""):
    name = f"db{next(numbers)}"
    return pymongo.MongoClient(address)[name], f"{address}{name}{options}"


def on_a_set(options=""):
    member = mongodb.lone_member()
    # So that a killed run's transaction ends soon.
    member.client.admin.command("setParameter", transactionLifetimeLimitSeconds=3)
    return fresh(f"mongodb://{member.host}/", options)


def on_a_standalone():
    return fresh(mongodb.server())


def contents(database):
    found = {name: sorted(document.raw for document in database.get_collection(name, RAW).find())
             for name in database.list_collection_names()}
    return {name: documents for name, documents in found.items() if documents}


def id_of(n):
    return ObjectId(f"65abcdef{n:016x}")


def fill(database, count, user_id=str):
    """Users, and posts that refer to them by strings."""
    database.users.insert_many({"_id": user_id(id_of(n)), "n": n} for n in range(count))
    database.posts.insert_many({"_id": n, "user": str(id_of(n)), "n": n} for n in range(count))


def applying(uri, *options):
    return ["mend", uri, "--apply", "--journal", uri.split("/")[3].split("?")[0], *options]


def undo(uri, status=0):
    return oid("mend", uri, "--undo", applying(uri)[-1], status=status)


def there_and_back(database, uri, *options):
    """Returns what the mend made, once the undo has given back every byte."""
    before = contents(database)
    oid(*applying(uri, *options))
    after = contents(database)
    assert after != before
    paths = json.loads(oid("refs", "--json", uri, status=None).stdout)["paths"]
    same([row for row in paths if row.get("wrong_type") and "set_aside" not in row["collection"]],
         [])
    undo(uri)
    same(contents(database), before)
    return after


def mended(count):
    return {"users": sorted(bson.encode({"_id": id_of(n), "n": n}) for n in range(count)),
            "posts": sorted(bson.encode({"_id": n, "user": id_of(n), "n": n})
                            for n in range(count))}


def load_shop(database):
    subprocess.run([sys.executable, tap.ROOT / "tests/data/make-shop.py", "1000", "made", "bson"],
                   check=True)
    for file in os.scandir("made/shop"):
        if file.name.endswith(".bson"):
            with open(file, "rb") as stream:
                database[file.name[:-5]].insert_many(bson.decode_file_iter(stream, RAW))


def test_the_shop_on_a_replica_set():
    database, uri = on_a_set("?w=1&readPreference=secondaryPreferred&readConcernLevel=available")
    load_shop(database)
    there_and_back(database, uri)


def test_the_shop_moves_to_uuids_and_back():
    database, uri = on_a_set()
    load_shop(database)
    there_and_back(database, uri, "--to", "uuid")


def test_twins_beside_a_unique_index():
    database, uri = on_a_set()
    fill(database, 20)
    database.users.create_index("n", unique=True)
    database.users.insert_one({"_id": id_of(3), "n": -3})
    after = there_and_back(database, uri, "--twins", "keep-string")
    same(after, {**mended(20), "users.set_aside": [bson.encode({"_id": id_of(3), "n": -3})]})
    same(sorted(database.list_collection_names()), ["posts", "users"])


def test_hundreds_of_twins_change_together():
    database, uri = on_a_set()
    spellings = ["".join(letters) + "0" * 15
                 for letters in itertools.product(*zip("abcdefabc", "ABCDEFABC"))]
    database.users.insert_many({"_id": spelling, "n": spelling} for spelling in spellings)
    database.users.insert_one({"_id": ObjectId(spellings[0])})
    after = there_and_back(database, uri, "--twins", "keep-objectid")
    same({name: len(documents) for name, documents in after.items()},
         {"users": 1, "users.set_aside": 512})


def test_a_standalone_changes_references_and_refuses_new_ids():
    database, uri = on_a_standalone()
    fill(database, 1500, ObjectId)
    same(there_and_back(database, uri), mended(1500))
    database, uri = on_a_standalone()
    fill(database, 5)
    before = contents(database)
    for command in (["mend", uri, "--json"], applying(uri, "--json")):
        refusals = json.loads(oid(*command, status=1).stdout)["refusals"]
        same([each["reason"] for each in refusals], ["no_transactions"])
    same(contents(database), before)
    oid("mend", uri, "--out", "from-a-standalone")


def test_ids_that_cannot_change_in_place_refuse():
    capped, capped_uri = on_a_set()
    capped.create_collection("users", capped=True, size=100000)
    sharded, sharded_uri = fresh(mongodb.cluster())
    sharded.client.admin.command("shardCollection", f"{sharded.name}.users", key={"_id": 1})
    for database, uri in (capped, capped_uri), (sharded, sharded_uri):
        fill(database, 5)
        before = contents(database)
        refused = tap.oid(*applying(uri, "--json"), status=1)
        same([each["reason"] for each in json.loads(refused.stdout)["refusals"]], ["fixed_id"])
        tap.oid(*applying(uri, "--keep", "users._id"))
        same(contents(database), before)


def test_a_sharded_cluster():
    database, uri = fresh(mongodb.cluster())
    fill(database, 300)
    database.users.insert_one({"_id": id_of(3), "n": 1000})
    for name in ("users", "posts"):
        database[name].create_index([("n", "hashed")])
        admin, namespace = database.client.admin, f"{database.name}.{name}"
        admin.command("shardCollection", namespace, key={"n": "hashed"})
        admin.command("split", namespace, middle={"n": Int64(0)})
        admin.command("moveChunk", namespace, find={"n": 0}, to="shard0", _waitForDelete=True)
        admin.command("moveChunk", namespace, find={"n": 2}, to="shard1", _waitForDelete=True)
    after = there_and_back(database, uri, "--twins", "keep-string")
    same(after, {**mended(300), "users.set_aside": [bson.encode({"_id": id_of(3), "n": 1000})]})

    database, uri = fresh(mongodb.cluster())
    database.client.admin.command("shardCollection", f"{database.name}.posts", key={"user": 1})
    fill(database, 5)
    before = contents(database)
    assert b"shard" in oid(*applying(uri), status=1).stdout
    same(contents(database), before)


def awkward_documents(ids, reference):
    """What a plain insert, replacement or $set would alter or refuse."""
    extras = [{"at": Timestamp(0, 0)}, {"$price": 1, "at": Timestamp(0, 0)}, {"a.b": 1, "": 2},
              {"in": {"$x": {"a.b": Int64(1)}}, "nan": float("nan")}, {"text": "BAD!"},
              {"twin1": 1, "twin2": 2.0}]
    for n, extra in enumerate(extras):
        document = {"_id": ids(n), "user": reference(id_of(n)), **extra,
                    "seen": {str(id_of(1)): 1, str(id_of(0)): {"$y": 2}, "z": 3},
                    "by.user": reference(id_of(n))}
        if n % 2 == 0:
            del document["by.user"]
        yield RawBSONDocument(
            bson.encode(document).replace(b"BAD!", b"\xff\xfe\xc0!").replace(b"twin2", b"twin1"))


def test_every_byte_arrives():
    for place, before, after in ((on_a_standalone, int, int), (on_a_set, int, int),
                                 (on_a_set, lambda n: str(id_of(100 + n)),
                                  lambda n: id_of(100 + n))):
        database, uri = place()
        database.users.insert_many({"_id": id_of(n)} for n in range(10))
        database.command("insert", "posts", documents=list(awkward_documents(before, str)),
                         bypassEmptyTsReplacement=True)
        same(contents(database)["posts"], sorted(d.raw for d in awkward_documents(before, str)))
        same(there_and_back(database, uri)["posts"],
             sorted(document.raw for document in awkward_documents(after, ObjectId)))


def test_a_renamed_key_keeps_its_place():
    for database, uri in (on_a_standalone(), on_a_set()):
        ids = [id_of(2), id_of(0), id_of(1)]
        database.posts.insert_one({"_id": 1, "seen": {str(key): 1 for key in ids}, "z": 1})
        after = there_and_back(database, uri, "--to", "base64", "--field", "posts.seen.$key")
        seen = {base64.b64encode(key.binary).decode(): 1 for key in ids}
        same(after["posts"], [bson.encode({"_id": 1, "seen": seen, "z": 1})])


def test_a_validator_is_bypassed():
    for database, uri in (on_a_standalone(), on_a_set()):
        database.create_collection("posts", validator={"user": {"$type": "string"}})
        fill(database, 5, ObjectId)
        same(there_and_back(database, uri, "--bypass-validation"), mended(5))


@contextlib.contextmanager
def held_at(command, database, uri, *options):
    """Runs the body once a mend has read its documents, and just before it sends the command."""
    admin = database.client.admin
    count = admin.command("configureFailPoint", "failCommand", mode={"times": 1}, data={
        "failCommands": [command], "appName": "oid", "blockConnection": True,
        "blockTimeMS": 700})["count"]
    with subprocess.Popen(["oid", *applying(uri, *options)], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as run:
        admin.command("waitForFailPoint", "failCommand", timesEntered=count + 1, maxTimeMS=60000)
        yield run


def wide(number):
    return {**{f"f{n}": n for n in range(150)}, "n": number}


def test_a_change_that_a_server_calls_equal_is_kept():
    """A name with a dot makes the mend replace the whole document, so only the guard saves it."""
    changes = [("ann", "ANN"), (Int64(1), 1.0), (wide(Int64(1)), wide(1.0)),
               ([*range(5000), Int64(1)], [*range(5000), 1.0]),
               ({"a.b": [{"$c": Int64(1)}]}, {"a.b": [{"$c": 1.0}]})]

    def posts(side, form):
        return [{"_id": key(n), "by.user": form(id_of(0)), "value": change[side]}
                for n, change in enumerate(changes) for key in (int, str)]

    updates = [{"q": {"_id": post["_id"]}, "u": post} for post in posts(1, str)]
    for database, uri in (on_a_standalone(), on_a_set()):
        database.create_collection("posts", collation=ANY_CASE)
        database.users.insert_one({"_id": id_of(0)})
        database.command("insert", "posts", documents=posts(0, str))
        with held_at("update", database, uri) as run:
            database.command("update", "posts", updates=updates)
        same(run.returncode, 0)
        same(contents(database)["posts"], sorted(map(bson.encode, posts(1, ObjectId))))
        undo(uri)
        same(contents(database)["posts"], sorted(map(bson.encode, posts(1, str))))


def test_a_standalone_guards_the_deepest_document():
    database, uri = on_a_standalone()
    deep = wide(1)
    for _ in range(95):
        deep = {"in": deep}
    database.users.insert_one({"_id": id_of(0)})
    database.posts.insert_one({"_id": 1, "user": str(id_of(0)), "deep": deep})
    there_and_back(database, uri)


def test_an_undo_outlasts_the_batch_of_a_killed_run():
    for (database, uri), command in ((on_a_standalone(), "update"),
                                     (on_a_set(), "commitTransaction")):
        fill(database, 3000, ObjectId)
        before = contents(database)
        with held_at(command, database, uri) as run:
            run.kill()
        undo(uri)
        same(database.client.admin.command("currentOp", appName="oid", active=True)["inprog"], [])
        same(contents(database), before)


def as_uuid(n):
    text = oid("convert", "--to", "uuid", str(id_of(n))).stdout.decode().strip()
    return bson.Binary(uuid.UUID(text).bytes, 4)


def test_a_document_that_is_updated_meanwhile_is_mended_whole():
    database, uri = on_a_set()
    database.users.insert_many({"_id": id_of(n)} for n in range(5))
    database.orders.insert_many({"_id": id_of(10 + n), "userId": str(id_of(n))} for n in range(5))
    with held_at("delete", database, uri, "--to", "uuid") as run:
        database.orders.update_one({"_id": id_of(13)}, {"$set": {"paid": True}})
        written = contents(database)
    same(run.returncode, 0)
    order = {"_id": as_uuid(13), "userId": as_uuid(3), "paid": True}
    assert bson.encode(order) in contents(database)["orders"]
    for _ in range(2):
        undo(uri)
        same(contents(database), written)


def test_a_collection_or_a_field_that_comes_meanwhile_is_mended_too():
    for (database, uri), to, new_id in ((on_a_standalone(), "objectid", id_of(1)),
                                        (on_a_set(), "objectid", id_of(1)),
                                        (on_a_set(), "uuid", as_uuid(1))):
        fill(database, 5, ObjectId)
        with held_at("update", database, uri, "--to", to) as run:
            database.likes.insert_one({"_id": 1, "who": str(id_of(1))})
            database.posts.update_one({"_id": 2}, {"$set": {"editor": str(id_of(1))}})
            written = contents(database)
        same(run.returncode, 0)
        same(contents(database)["likes"], [bson.encode({"_id": 1, "who": new_id})])
        same(database.posts.count_documents({"editor": new_id}), 1)
        undo(uri)
        same(contents(database), written)


def test_an_old_id_that_comes_where_it_cannot_be_mended():
    for to in ("objectid", "uuid"):
        database, uri = on_a_set()
        fill(database, 5)
        database.create_collection("log", capped=True, size=10000)
        with held_at("update", database, uri, "--to", to) as run:
            database.log.insert_one({"_id": 1, "user": str(id_of(1))})
        same(run.returncode, 1)
        same(json.loads(oid(*applying(uri, "--to", to, "--json"), status=1).stdout)["stranded"], 1)
        database.log.drop()
        oid(*applying(uri, "--to", to))


def test_a_duplicate_key_blocks_only_its_own_document():
    database, uri = on_a_set()
    fill(database, 50)
    with held_at("delete", database, uri) as run:
        database.users.insert_one({"_id": id_of(7), "n": -1})
    same(run.returncode, 1)
    same(list(database.users.find({"_id": {"$type": "string"}})), [{"_id": str(id_of(7)), "n": 7}])
    same(database.users.count_documents({}), 51)
    report = json.loads(oid(*applying(uri, "--json"), status=1).stdout)
    same([each["reason"] for each in report["last_plan"]["refusals"]], ["twins"])
    database.users.delete_one({"n": -1})
    oid(*applying(uri))
    same(contents(database), mended(50))

    for database, uri in (on_a_standalone(), on_a_set()):
        fill(database, 50, ObjectId)
        database.posts.create_index("user", unique=True)
        with held_at("update", database, uri) as run:
            database.posts.insert_one({"_id": -1, "user": id_of(7)})
        same(run.returncode, 1)
        same([post["_id"] for post in database.posts.find({"user": {"$type": "string"}})], [7])


def test_a_writer_loses_nothing():
    for (database, uri), user_id in ((on_a_standalone(), ObjectId), (on_a_set(), str)):
        fill(database, 1000, user_id)
        stop, written = threading.Event(), {"users": 0, "posts": 0}

        def write(database=database, stop=stop, written=written, chance=random.Random(1)):
            while not stop.is_set():
                n = chance.randrange(1000)
                for name, keys in (("users", [id_of(n), str(id_of(n))]), ("posts", [n])):
                    written[name] += database[name].update_one(
                        {"_id": {"$in": keys}}, {"$inc": {"hits": 1}}).modified_count

        writer = threading.Thread(target=write)
        writer.start()
        try:
            assert oid(*applying(uri), status=None).returncode in (0, 1)
        finally:
            stop.set()
            writer.join()
        oid(*applying(uri))
        for name, count in written.items():
            documents = list(database[name].find())
            same(sorted(document["n"] for document in documents), list(range(1000)))
            same(sum(document.get("hits", 0) for document in documents), count)
        same(database.posts.count_documents({"user": {"$type": "string"}}), 0)


def test_killed_at_random():
    chance, kills = random.Random(1), 0
    wanted = int(os.environ.get("MEND_KILLS", 4))
    longest = 0.5
    for place, user_id in itertools.cycle(((on_a_set, str), (on_a_standalone, ObjectId))):
        database, uri = place()
        fill(database, 2500, user_id)
        before = contents(database)
        for command, expected in ((applying(uri), mended(2500)),
                                  (["mend", uri, "--undo", database.name], before)):
            with subprocess.Popen(["oid", *command], stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL) as run:
                time.sleep(chance.uniform(0, longest))
                run.kill()
            kills += run.returncode < 0
            longest *= 1.1 if run.returncode < 0 else 0.5
            oid(*command)
            same(contents(database), expected)
        if kills >= wanted:
            break
    print(f"# survived {kills} kills")


def test_a_stepdown():
    database, uri = on_a_set()
    fill(database, 50)
    with held_at("insert", database, uri) as run:
        database.client.admin.command("replSetStepDown", 1, force=True)
    same(run.returncode, 0)
    same(contents(database), mended(50))


def test_errors_that_pass_and_commits_of_unknown_outcome():
    commit = {"failCommands": ["commitTransaction"]}
    for fault in ({**commit, "closeConnection": True},
                  {**commit, "writeConcernError": {"code": 64, "errmsg": "timed out"}},
                  {**commit, "errorCode": 251},
                  {"failCommands": ["insert"], "errorCode": 112},
                  {"failCommands": ["update"], "closeConnection": True}):
        database, uri = on_a_set()
        fill(database, 50)
        with mongodb.fail_point(database.client, "failCommand", {"times": 3}, appName="oid",
                                **fault):
            oid(*applying(uri))
        same(contents(database), mended(50))


def test_a_journal_is_for_one_server():
    database, uri = on_a_standalone()
    fill(database, 5, ObjectId)
    oid(*applying(uri))
    member = mongodb.lone_member()
    fill(member.client[database.name], 5, ObjectId)
    oid("mend", f"mongodb://{member.host}/{database.name}", "--undo", database.name, status=2)
    database.added.insert_one({})
    undo(uri.replace("127.0.0.1", "localhost"))
    same(database.posts.count_documents({"user": {"$type": "string"}}), 5)


def test_a_user_with_only_read_write():
    address = mongodb.start_server("--auth")
    pymongo.MongoClient(address).admin.command("createUser", "root", pwd="root", roles=["root"])
    database = pymongo.MongoClient(address, username="root", password="root").app
    database.command("createUser", "ann", pwd="ann", roles=["readWrite"])
    database.create_collection("posts", validator={"n": {"$type": "int"}})
    fill(database, 5, ObjectId)
    same(there_and_back(database, address.replace("//", "//ann:ann@") + "app"), mended(5))


def on_two_shards():
    """The referrers are spread over both."""
    database, uri = fresh(mongodb.cluster())
    admin, namespace = database.client.admin, f"{database.name}.lines"
    admin.command("shardCollection", namespace, key={"_id": "hashed"})
    same(len(database.command("collStats", "lines")["shards"]), 2)
    return database, uri


def repair_on(place, command):
    database, uri = place()
    return repairs.Repair(command, uri, functools.partial(contents, database))


def test_repairs_outlive_a_kill_and_a_full_disk():
    for place, command in (on_a_standalone, "erase"), (on_two_shards, "merge"):
        repairs.check_interruptions(repair_on(place, command))


def test_repairs_under_a_writer():
    for place, command in (on_a_standalone, "prune"), (on_a_set, "prune"), (on_a_set, "merge"):
        new_repair = functools.partial(repair_on, place, command)
        assert repairs.check_under_a_writer(new_repair) > 0, command


tap.run(tap.functions_in(globals()))
