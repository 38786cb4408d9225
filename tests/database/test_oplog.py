"""A dump with an oplog is read as mongorestore --oplogReplay leaves it."""
import datetime
import functools
import json
import os
import random
import resource
import shutil
import subprocess
import threading
from pathlib import Path

import bson
import pymongo
from bson.raw_bson import RawBSONDocument

import mongodb
import tap
from tap import oid, same

# ---- Real dumps


@functools.cache
def source():
    # Small entries make a transaction a chain of several.
    member = mongodb.Mongod("--replSet", "one", "--oplogSize", "128", "--setParameter",
                            "maxNumberOfTransactionOperationsInSingleOplogEntry=2")
    mongodb.initiate_alone(one=member)
    return member


def random_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 2 else 3)
    if kind == 3:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    if kind == 4:
        return {name: random_value(rng, depth + 1) for name in rng.sample("abc", rng.randrange(4))}
    return [rng.randrange(9), "x" * rng.randrange(60), bson.ObjectId(rng.randbytes(12))][kind]


def random_document(rng, number):
    # The padding makes a diff smaller than a replacement, so that the server records one.
    return {"_id": number, "pad": "p" * 300, **{name: random_value(rng) for name in "abc"}}


def write_once(rng, collection, session=None):
    """Documents below 40 are never deleted, since mongorestore cannot update a missing one."""
    path = ".".join([rng.choice("abc"), *rng.choices("abc012", k=rng.randrange(3))])
    update = rng.choice([
        {"$set": {path: random_value(rng)}}, {"$unset": {path: 1}}, {"$pop": {path: 1}},
        {"$push": {path: random_value(rng)}}, {"$rename": {rng.choice("ab"): "c"}},
        [{"$set": {rng.choice("abc"): {"$literal": random_value(rng)}}}]])
    lasting, passing = rng.randrange(40), rng.randrange(40, 60)
    kind = rng.randrange(10)
    if kind == 0:
        collection.replace_one({"_id": lasting}, random_document(rng, lasting), session=session)
    elif kind == 1:
        collection.delete_many({"_id": {"$gte": passing}}, session=session)
    elif kind == 2:
        collection.insert_many([random_document(rng, n) for n in range(passing, passing + 3)],
                               session=session)
    else:
        collection.update_one({"_id": lasting}, update, session=session)


def write_randomly(rng, client, is_over):
    while not is_over():
        collections = [client.app[name] for name in rng.choices(["a", "b", "c"], k=5)]
        try:
            if rng.randrange(4):
                write_once(rng, collections[0])
                continue
            with client.start_session() as session, session.start_transaction():
                for collection in collections:
                    write_once(rng, collection, session)
        except pymongo.errors.OperationFailure:
            pass  # a path that leads nowhere, or a duplicate


def dump_under_writes(seed, *options):
    client, rng = source().client, random.Random(seed)
    client.drop_database("app")
    for name in "abc":
        client.app[name].insert_many([random_document(rng, n) for n in range(50)])
    is_over = threading.Event()
    writer = threading.Thread(target=write_randomly, args=(rng, client, is_over.is_set))
    writer.start()
    try:
        # The oplog's start is taken before each collection is read, so slow reads meet later forms.
        with mongodb.fail_point(client, "failCommand", "alwaysOn", failCommands=["find"],
                                blockConnection=True, blockTimeMS=60):
            run_tool("mongodump", source().host, "--oplog", "-j1", *options)
    finally:
        is_over.set()
        writer.join()


def run_tool(tool, host, *options):
    mongodb.require(tool)
    done = subprocess.run([tool, "--host", host, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


def restore(*options):
    """Returns the URI of a server that holds nothing else."""
    client = pymongo.MongoClient(mongodb.server())
    for name in set(client.list_database_names()) - {"admin", "config", "local"}:
        client.drop_database(name)
    run_tool("mongorestore", mongodb.server().split("/")[2], *options)
    return mongodb.server()


def dump_of(uri, folder):
    run_tool("mongodump", uri.split("/")[2], "--out", folder)
    return folder


def check_same(a, b, *options, **how):
    done = oid("diff", a, b, *options, status=None, **how)
    assert done.returncode == 0, done.stdout.decode() + done.stderr


def dump_with_a_diff(seed, folder):
    """On a busy machine the writer may get no turn during a dump."""
    for _ in range(20):
        dump_under_writes(seed, f"--out={folder}")
        if any("diff" in entry["o"]
               for entry in bson.decode_all(Path(folder, "oplog.bson").read_bytes())):
            return
        shutil.rmtree(folder)
    raise AssertionError("no dump met a write")


def test_a_folder_under_random_writes():
    for seed in range(int(os.environ.get("SEEDS", 3))):
        dump_with_a_diff(seed, f"dump{seed}")
        check_same(f"dump{seed}", dump_of(restore("--oplogReplay", f"dump{seed}"), f"right{seed}"))


def test_an_archive_from_a_file_and_a_pipe_and_the_dump_that_mend_makes_of_it():
    dump_under_writes("archive", "--archive=archive", "--gzip")
    right = dump_of(restore("--oplogReplay", "--archive=archive", "--gzip"), "right")
    check_same("archive", right, "--threads", 4)
    check_same("-", right, stdin=Path("archive").read_bytes())
    same(oid("find", "app.a", "--db", "-", stdin=Path("archive").read_bytes()).stdout,
         oid("find", "app.a", "--db", right).stdout)
    oid("mend", "archive", "--out", "mended")
    assert not Path("mended/oplog.bson").exists()
    check_same(dump_of(restore("mended"), "restored"), right)


def change_collections(client):
    db = client.app
    db.create_collection("made", validator={"n": {"$gt": 0}}, collation={"locale": "fr"})
    db.made.create_index("n", unique=True)
    db.made.insert_many([{"n": n} for n in range(1, 4)])
    db.create_collection("clustered", clusteredIndex={"key": {"_id": 1}, "unique": True})
    db.create_collection("capped", capped=True, size=4096, max=2).insert_many([{}, {}, {}])
    db.kept.create_index([("a", 1), ("b", -1)], sparse=True)
    db.kept.drop_index("old_1")
    db.command("collMod", "kept", validator={"a": {"$exists": False}},
               index={"name": "a_1_b_-1", "hidden": True})
    db.gone.drop()
    db.again.drop()
    db.again.insert_one({"_id": "second"})
    db.moved.insert_one({"_id": "later"})
    db.moved.rename("replaced", dropTarget=True)
    db.kept.aggregate([{"$out": "copied"}])
    db.command("create", "view", viewOn="kept", pipeline=[])
    db.command("collMod", "view", viewOn="made", pipeline=[{"$limit": 1}])
    db.old_view.drop()
    client.drop_database("other")
    db.create_collection("new_series", timeseries={"timeField": "t", "metaField": "m"})
    for name in "series", "new_series":
        for second in range(1, 6):
            db[name].insert_one({"t": datetime.datetime(2024, 1, 1, 0, 0, second), "m": 1, "v": 2})


def test_collections_and_indexes_that_come_and_go():
    """mongodump refuses a rename meanwhile, so the server's own entries are added afterwards."""
    client = source().client
    client.drop_database("app")
    for name in "kept", "gone", "again", "moved", "replaced":
        client.app[name].insert_one({"_id": name})
    client.app.kept.create_index("old")
    client.app.create_collection("series", timeseries={"timeField": "t", "metaField": "m"})
    client.app.series.insert_one({"t": datetime.datetime(2024, 1, 1), "m": 1, "v": 1})
    client.other.c.insert_one({})
    for db in client.app, client.other:
        db.command("create", "old_view", viewOn="kept", pipeline=[])
    run_tool("mongodump", source().host, "--oplog", "--out=dump")

    start = client.admin.command("ping")["operationTime"]
    change_collections(client)
    oplog = client.local.get_collection("oplog.rs", bson.CodecOptions(RawBSONDocument))
    entries = oplog.find({"ts": {"$gt": start}})
    Path("dump/oplog.bson").write_bytes(b"".join(entry.raw for entry in entries))
    dump_of(f"mongodb://{source().host}/", "right")
    series = ["series", "new_series"]
    check_same("dump", "right", *[f"--exclude={name}" for name in series])

    oid("mend", "dump", "--out", "mended", *[f"--keep={name}" for name in series])
    restored = pymongo.MongoClient(restore("mended"))
    for name in series:
        same(list(restored.app[name].find()), list(client.app[name].find()))
        same(list(restored.app[name].list_indexes()), list(client.app[name].list_indexes()))


# ---- Entries that a server writes rarely, or never


def write_dump(documents, entries):
    Path("dump/app").mkdir(parents=True, exist_ok=True)
    Path("dump/app/c.bson").write_bytes(b"".join(map(bson.encode, documents)))
    with open("dump/oplog.bson", "wb") as oplog:
        for number, entry in enumerate(entries, 1):
            oplog.write(bson.encode({"ts": bson.Timestamp(7, number), "ns": "app.c", **entry}))


def replay(documents, *entries):
    write_dump(documents, entries)
    return [json.loads(line) for line in oid("find", "c", "--db", "dump").stdout.splitlines()]


def update(diff, number=1):
    return {"op": "u", "o2": {"_id": number}, "o": {"$v": 2, "diff": diff}}


def command(body, **rest):
    return {"op": "c", "ns": "app.$cmd", "o": body, **rest}


def test_a_diff_that_meets_a_later_form():
    for before, diff, after in [
            ({"a": 1}, {"sb": {"u": {"x": 1}}}, {"a": 1}),
            ({"a": 1}, {"sa": {"u": {"x": 1}}}, {"a": None}),
            ({"a": {}}, {"sa": {"a": True, "u0": 1}}, {"a": None}),
            ({"a": 1, "b": 2}, {"u": {"c": 3}, "i": {"a": 4}}, {"b": 2, "c": 3, "a": 4}),
            ({"a": [1]}, {"sa": {"a": True, "u2": 3}}, {"a": [1, None, 3]}),
            ({"a": [1]}, {"sa": {"a": True, "l": 3, "s1": {}}}, {"a": [1, None, None]}),
            ({"a": [1, 2, 3]}, {"sa": {"a": True, "l": 2, "u0": 0}}, {"a": [0, 2]})]:
        [found] = replay([{"_id": 1, **before}], update(diff))
        same(list(found.items()), [("_id", 1), *after.items()])


def test_updates_of_a_server_before_5_0():
    entry = {"op": "u", "o2": {"_id": 1}, "o": {"$v": 1, "$set": {"a.1": 2}, "$unset": {"b": True}}}
    same(replay([{"_id": 1, "a": [1], "b": 1}], entry), [{"_id": 1, "a": [1, 2]}])


def test_a_document_or_collection_that_was_gone_before_the_dump_reached_it():
    same(replay([{"_id": 2}], update({"u": {"a": 1}}), {"op": "d", "o": {"_id": 1}},
                {**update({}), "ns": "app.d"}, command({"drop": "d"})), [{"_id": 2}])
    report = json.loads(oid("audit", "dump", "--json").stdout)
    same(report["moment"], {"$timestamp": {"t": 7, "i": 4}})


def test_a_part_of_the_dump_is_incomplete_without_the_oplog():
    write_dump([{"_id": 1}], [{"op": "d", "o": {"_id": 1}}])
    Path("dump/app/c.metadata.json").write_text('{"indexes": []}')
    for part in "dump/app", "dump/app/", "dump/app/c.bson":
        assert b"whole dump is named" in oid("audit", part, status=2).stdout
        oid("audit", part, "--exclude", "oplog.bson")


def test_only_transactions_that_commit_count():
    def part(session, **body):
        insert = {"op": "i", "ns": "app.c", "o": {"_id": session}}
        return command({"applyOps": [insert], **body}, lsid={"id": session}, txnNumber=1)

    def end(session, verb):
        return command({verb: 1}, lsid={"id": session}, txnNumber=1)

    same(replay([], part(1, prepare=True), part(2, prepare=True), part(3, prepare=True),
                part(4, partialTxn=True), end(2, "abortTransaction"), end(1, "commitTransaction")),
         [{"_id": 1}])


def test_what_cannot_be_applied_is_an_error():
    for entry, words in [
            ({"op": "x"}, "oplog.bson: byte 0: the oplog cannot be applied: the operation 'x'"),
            (command({"emptycapped": "c"}), "the command 'emptycapped'"),
            (command({"collMod": "c", "novel": 1}), "collMod of 'novel'"),
            (command({"renameCollection": "app.d", "to": "app.c"}), "app.d is renamed, but is not"),
            ({"op": "i", "o": {"a": 1}}, "names no _id"),
            ({"op": "i", "ns": "app.d", "o": {"_id": 1}}, "changes app.d, which the dump lacks"),
            (update({"z": {}}), "the document with _id 1: an update has the part 'z'"),
            (update({"sa": {"a": True, "l": 2**31 - 1}}), "larger than the limit"),
            (update({}, 2), "the document with _id 2 is updated, but is not there")]:
        write_dump([{"_id": 1, "a": []}], [entry])
        said = oid("audit", "dump", status=2).stderr
        assert words in said, said
    shutil.copy("dump/app/c.bson", "dump/oplog.bson")
    assert "no entry of an oplog" in oid("refs", "dump", status=2).stderr
    shutil.copytree("dump", "both/a")
    shutil.copytree("dump", "both/b")
    assert "name one dump" in oid("refs", "both", status=2).stderr


def test_a_large_oplog_takes_little_memory_and_any_threads_give_the_same():
    count = 30000
    write_dump([{"_id": n, "a": "x" * 40} for n in range(count)],
               (update({"u": {"a": "y" * 8000}}, n) for n in range(0, count, 2)))
    outputs = [oid("rewrite", "dump", "--to=hex", "-o", "bson", "--threads", n).stdout
               for n in (1, 4)]
    assert outputs[0] == outputs[1]
    same(sorted((found["_id"], len(found["a"])) for found in bson.decode_all(outputs[0])),
         [(n, 40 if n % 2 else 8000) for n in range(count)])
    if os.environ.get("SANITIZED"):
        return
    limit = 60 << 20  # the oplog has twice as much
    subprocess.run(["oid", "audit", "dump", "--memory=1M", "--threads=2"], check=True,
                   stdout=subprocess.DEVNULL,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))


tap.run(tap.functions_in(globals()))
