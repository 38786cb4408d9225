"""Writes while servers fail, while signals come, and where a server's equality is not ours."""
import contextlib
import datetime
import json
import os
import signal
import subprocess
import time

import bson
import pymongo

import mongodb
import tap

BATCH = 50000  # the most documents that oid sends at once
ANY_CASE = {"locale": "en", "strength": 2}


def standalone(database):
    return mongodb.server() + database, pymongo.MongoClient(mongodb.server())[database]


def fail_command(client, command, mode="alwaysOn", **data):
    return mongodb.fail_point(client, "failCommand", mode, failCommands=[command], **data)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def numbered(count):
    """A file of documents without _id, so that a repeated insert would show."""
    with open("numbered.jsonl", "w") as file:
        file.writelines(f'{{"n":{n}}}\n' for n in range(count))
    return file.name


@contextlib.contextmanager
def importing(store, *arguments, ignored=()):
    def set_signals():
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)

    with subprocess.Popen(["oid", "insert", "--db", store, "c", "--quiet", *arguments], bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          preexec_fn=set_signals) as process:
        try:
            yield process
        finally:
            process.kill()


def outcome_of(process):
    status = process.wait(120)
    return status, json.loads(process.stdout.read() or process.stderr.read())


def count_in(store):
    return int(tap.oid("find", "--db", store, "c", "--count", status=None).stdout or 0)


@contextlib.contextmanager
def insert_held(client, namespace):
    """Lets a few groups of documents in, and gives a function that waits for the next to hang."""
    def held():
        return next(client.admin.aggregate([{"$currentOp": {}}, {"$match": {
            "ns": namespace, "failpointMsg": "hangDuringBatchInsert"}}]), None)

    client.admin.command("configureFailPoint", "hangDuringBatchInsert", mode={"skip": 2},
                         data={"nss": namespace, "shouldCheckForInterrupt": True})
    try:
        yield lambda: wait_until(held)
    finally:
        with contextlib.suppress(pymongo.errors.ConnectionFailure):
            client.admin.command("configureFailPoint", "hangDuringBatchInsert", mode="off")


def test_a_signal_ends_an_import_that_waits_for_a_pipe_after_the_count():
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        for store in f"{number.name}.db", mongodb.server() + number.name:
            with importing(store) as process:
                process.stdin.write(b'{"n": 1}\n{"n": 2}\n{"n": 3')
                wait_until(lambda: count_in(store) == 2)
                process.send_signal(number)
                tap.same(outcome_of(process), (-number, {"insertedCount": 2, "writeErrors": []}))
            assert not os.path.exists(f"{number.name}.db-wal")
            tap.same(count_in(store), 2)


def test_a_signal_ends_a_busy_import_after_the_exact_count():
    with importing("busy.db") as process:
        process.stdin.write(b"{}\n" * 4 * BATCH)
        process.terminate()
        status, result = outcome_of(process)
    tap.same((status, result["insertedCount"]), (-signal.SIGTERM, count_in("busy.db")))
    assert result["insertedCount"] >= BATCH


def test_an_ignored_signal_stays_ignored():
    with importing("nohup.db", ignored=[signal.SIGHUP]) as process:
        process.stdin.write(b"{}\n")
        wait_until(lambda: count_in("nohup.db") == 1)
        process.send_signal(signal.SIGHUP)
        process.stdin.write(b"{}\n")
        process.stdin.close()
        tap.same(outcome_of(process), (0, {"insertedCount": 2, "writeErrors": []}))


def test_a_signal_waits_for_the_write_under_way_and_a_second_does_not():
    for name in "once", "twice":
        uri, database = standalone(name)
        with importing(uri, "--file", numbered(5000)) as process:
            with insert_held(database.client, f"{name}.c") as wait_for_hang:
                wait_for_hang()
                process.terminate()
                assert b"second signal" in process.stderr.readline()
                if name == "twice":
                    process.terminate()
                    tap.same(process.wait(120), -signal.SIGTERM)
                    continue
            tap.same(outcome_of(process),
                     (-signal.SIGTERM, {"insertedCount": 5000, "writeErrors": []}))


def check_bounds(process, collection):
    status, result = outcome_of(process)
    stored = sorted(document["n"] for document in collection.find())
    sure = result["insertedCount"]
    tap.same((status, result["writeErrors"], stored[:sure]), (2, [], list(range(sure))))
    assert stored and stored[-1] < sure + result["uncertainCount"], (result, len(stored))


def test_an_insert_that_is_killed_says_how_many_more_may_be_in():
    for name, flags in ("ordered", []), ("unordered", ["--unordered"]):
        uri, database = standalone(name)
        with insert_held(database.client, f"{name}.c") as wait_for_hang, \
                importing(uri, "--file", numbered(5000), *flags) as process:
            database.client.admin.command("killOp", op=wait_for_hang()["opid"])
            check_bounds(process, database.c)


def test_only_the_last_batch_is_uncertain():
    uri, database = standalone("cut")
    with fail_command(database.client, "insert", {"skip": 1}, closeConnection=True):
        done = tap.oid("insert", "--db", uri, "c", "-q", "-f", numbered(BATCH + 7), status=2)
    tap.same(json.loads(done.stdout),
             {"insertedCount": BATCH, "uncertainCount": 7, "writeErrors": []})


def test_a_refused_command_leaves_nothing_uncertain():
    uri, database = standalone("refused")
    with fail_command(database.client, "insert", errorCode=13):
        done = tap.oid("insert", "--db", uri, "c", "-q", "{}", status=1)
    tap.same(json.loads(done.stdout), {"insertedCount": 0, "writeErrors": []})


def test_writes_that_an_election_may_undo_are_uncertain():
    uri, database = standalone("undone")
    with fail_command(database.client, "insert",
                      writeConcernError={"code": 189, "errmsg": "stepped down"}):
        done = tap.oid("insert", "--db", uri, "c", "[{}, {}]", status=2)
    tap.same(json.loads(done.stdout),
             {"insertedCount": 0, "uncertainCount": 2, "insertedIds": [], "writeErrors": []})


def test_a_change_of_unknown_outcome_is_no_refusal():
    uri, database = standalone("unknown")
    for command, call in (("update", ["update", "{}", "{$set: {a: 1}}"]),
                          ("update", ["replace", "{}", "{}"]), ("delete", ["delete", "{}"]),
                          ("delete", ["delete", "{}", "--many"])):
        database.c.insert_one({})
        for fault in ({"errorCode": 11601}, {"errorCode": 11602}, {"closeConnection": True},
                      {"writeConcernError": {"code": 91, "errmsg": "shutting down"}}):
            with fail_command(database.client, command, **fault):
                done = tap.oid(call[0], "--db", uri, "c", *call[1:], status=2)
            assert "is unknown" in done.stderr and not done.stdout, done.stderr


def test_a_blank_message_gets_no_invented_cause():
    uri, database = standalone("blank")
    database.c.create_index("email", unique=True)
    # In pairs, since each further clash on one key takes the server longer.
    documents = "".join(f'{{"_id":{n},"email":{n // 2}}}\n' for n in range(2 * 29999))
    done = tap.oid("insert", "--db", uri, "c", "--unordered", stdin=documents.encode(), status=1)
    messages = [error["errmsg"] for error in json.loads(done.stdout)["writeErrors"]]
    tap.same(len(messages), 29999)
    tap.same([text for text in messages if "_id" in text or "E11000" not in text][:1], [])
    if all("dup key" in text for text in messages):
        raise tap.Skip("this server blanks no message, as 4.2 does")


def test_a_time_series_may_repeat_an_id():
    uri, database = standalone("series")
    database.create_collection("c", timeseries={"timeField": "t", "metaField": "m"})
    tap.oid("insert", "--db", uri, "c", stdin=b"{_id: 1, m: 'a', t: new Date(5)}\n" * 3)
    done = tap.oid("update", "--db", uri, "c", "{m: 'a'}", "{$set: {m: 'b'}}", status=None)
    assert "shard" not in done.stderr and "code 61" not in done.stderr, done.stderr
    tap.same(tap.oid("delete", "--db", uri, "c", "{_id: 1}").stdout, b'{"deletedCount":1}\n')
    tap.same(count_in(uri), 2)


def test_an_import_reads_a_server_and_takes_the_namesake():
    uri, database = standalone("read_from")
    database.c.insert_many({"_id": n} for n in range(3))
    database.other.insert_one({"_id": "x"})
    tap.oid("insert", "--db", "copy.db", "c", "--file", uri)
    assert count_in("copy.db") == 3
    tap.oid("insert", "--db", uri, "back", "--file", "copy.db")
    tap.oid("insert", "--db", uri, "back", "--file", uri, "--collection", "other")
    assert [document["_id"] for document in database.back.find()] == [0, 1, 2, "x"]
    assert "holds no" in tap.oid("insert", "--db", uri, "c", "--file", uri + "_mistyped",
                                 status=2).stderr


def test_a_time_series_that_is_imported_into_itself_is_copied_once():
    uri, database = standalone("self_fed")
    series = database.create_collection("c", timeseries={"timeField": "at"})
    count = 2 * BATCH + 1
    start = datetime.datetime(2024, 1, 1)
    series.insert_many({"at": start + datetime.timedelta(seconds=n)} for n in range(count))
    with importing(uri, "--file", uri) as process:
        assert outcome_of(process) == (0, {"insertedCount": count, "writeErrors": []})
    assert series.count_documents({}) == 2 * count


def test_the_advice_for_a_new_id_suits_a_unique_index():
    for store in "advice.db", mongodb.server() + "advice":
        tap.oid("insert", "--db", store, "c", "{_id: 1}")
        for call in ("update", "{$set: {_id: 2}}"), ("replace", "{_id: 2}"):
            advice = tap.oid(call[0], "--db", store, "c", "{}", call[1], status=1).stderr
            assert advice.index("delete") < advice.index("insert") < advice.index("transaction")


def test_an_unmet_write_concern_is_told_beside_a_refusal():
    members = mongodb.replica_set()
    members.client.concern.c.insert_one({"_id": 1})
    where = "--db", members.uri("concern", "w=5"), "c"
    done = tap.oid("insert", *where, "[{_id: 2}, {_id: 1}]", status=2)
    result = json.loads(done.stdout)
    tap.same((result["insertedIds"], [error["code"] for error in result["writeErrors"]],
              "uncertainCount" in result), ([2], [11000], False))
    assert "E11000" in done.stderr and "write concern" in done.stderr, done.stderr
    told = tap.oid("update", *where, "{_id: 1}", "{$set: {_id: 3}}", status=2).stderr
    assert "code 66" in told and "write concern" in told, told
    told = tap.oid("delete", *where, "{_id: 1}", status=2).stderr
    assert "1 changed" in told and "write concern" in told, told


def test_a_write_picks_its_target_on_the_primary():
    members = mongodb.replica_set()
    primary = members.primary()
    collection = members.client.lag.c
    collection.with_options(write_concern=pymongo.WriteConcern(w=3)).insert_many(
        [{"_id": n, "state": "new"} for n in range(4)])
    with contextlib.ExitStack() as lag:
        for member in members.members:
            if member is not primary:
                member.client.admin.command("fsync", lock=True)
                lag.callback(member.client.admin.command, "fsyncUnlock")
        collection.with_options(write_concern=pymongo.WriteConcern(w=1)).delete_one({"_id": 0})
        for option in "readPreference=secondaryPreferred", "readConcernLevel=majority":
            tap.oid("update", "--db", members.uri("lag", "w=1", option), "c", "{state: 'new'}",
                    "{$set: {state: 'done'}}")
    tap.same([document["state"] for document in collection.find()], ["done", "done", "new"])


def check_failover(name, depose):
    members = mongodb.replica_set()
    primary = members.primary()
    with importing(members.uri(name), "--file", numbered(5000)) as process:
        with insert_held(pymongo.MongoClient(primary.host, directConnection=True,
                                             serverSelectionTimeoutMS=2000),
                         f"{name}.c") as wait_for_hang:
            wait_for_hang()
            depose(primary)
        tap.same(outcome_of(process), (0, {"insertedCount": 5000, "writeErrors": []}))
    assert members.primary() is not primary
    tap.same(sorted(document["n"] for document in members.client[name].c.find()), list(range(5000)))


def test_an_import_rides_out_a_stepdown():
    check_failover("stepdown", lambda primary: primary.client.admin.command(
        "replSetStepDown", 60, secondaryCatchUpPeriodSecs=50))


def test_an_import_rides_out_the_end_of_the_primary():
    def stop(primary):
        # With time to spare, it steps down first, as it does by default.
        primary.client.admin.command("setParameter", shutdownTimeoutMillisForSignaledShutdown=5000)
        primary.process.terminate()
        primary.process.wait()

    check_failover("shutdown", stop)


def sharded(name, **options):
    """A collection whose documents with k below 0 are on one shard, and the rest on the other."""
    client = pymongo.MongoClient(mongodb.cluster())
    client.admin.command("enableSharding", name, primaryShard="shard0")
    client[name].create_collection("c", **options)
    client.admin.command("shardCollection", f"{name}.c", key={"k": 1},
                         collation={"locale": "simple"})
    client.admin.command("split", f"{name}.c", middle={"k": 0})
    client.admin.command("moveChunk", f"{name}.c", find={"k": 0}, to="shard1")
    return mongodb.cluster() + name, client[name].c


def test_copies_of_an_id_are_those_that_the_collation_calls_equal():
    uri, collection = sharded("collated", collation={**ANY_CASE, "numericOrdering": True})
    pairs = [("ann@x", "Ann@x"), ({"org": "a", "n": 1}, {"org": "A", "n": 1.0}),
             ({"tags": ["b"]}, {"tags": ["B"]}), ("no7", "no007"), ("\u00e9", "e\u0301")]
    for number, (one, other) in enumerate(pairs):
        collection.insert_many([{"_id": one, "k": -1, "pair": number},
                                {"_id": other, "k": 1, "pair": number}])
    before = list(collection.find().sort([("pair", 1), ("k", 1)]))
    for number, (one, _) in enumerate(pairs):
        for query in json.dumps({"_id": one}), f"{{pair: {number}}}":
            for call in ["delete"], ["update", "{$set: {a: 1}}"], ["replace", "{k: 1}"]:
                told = tap.oid(call[0], "--db", uri, "c", query, *call[1:], status=1).stderr
                assert "code 61" in told and "shard key { k: 1 }" in told, told
    tap.same(list(collection.find().sort([("pair", 1), ("k", 1)])), before)

    tap.oid("delete", "--db", uri, "c", "{_id: 'ann@x', k: 1}")
    tap.same([document["_id"] for document in collection.find({"pair": 0})], ["ann@x"])
    collection.insert_many([{"_id": "bob", "k": -1, "b": 1}, {"_id": "cy", "k": 1, "b": 1}])
    tap.oid("delete", "--db", uri, "c", "{b: 1}")
    tap.same([document["_id"] for document in collection.find({"b": 1})], ["cy"])


def test_an_insert_that_is_killed_on_a_shard_is_no_refusal():
    uri, collection = sharded("killed")
    host = collection.database.client.config.shards.find_one({"_id": "shard0"})["host"]
    shard = pymongo.MongoClient(host.split("/")[1], directConnection=True)
    with open("halves.bson", "wb") as file:
        file.writelines(bson.encode({"n": n, "k": 1 if n < 10 else -1}) for n in range(5000))
    for flags in [], ["--unordered"]:
        collection.delete_many({})
        with insert_held(shard, "killed.c") as wait_for_hang, \
                importing(uri, "--file", file.name, *flags) as process:
            shard.admin.command("killOp", op=wait_for_hang()["opid"])
            check_bounds(process, collection)


tap.run(tap.functions_in(globals()))
