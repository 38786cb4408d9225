"""A real mongod and a real sharded cluster, and the embedded store beside them."""
import json
import os
import random
import socket
import time

import bson
import pymongo

import mongodb
import tap

ID = "65a1b2c3d4e5f60718293a4b"
ROUNDS = int(os.environ.get("ROUNDS", 150))


def both_stores(database):
    return f"{database}.db", mongodb.server() + database


def random_value(chance, depth=0):
    kind = chance.randrange(8 if depth < 3 else 4)
    if kind < 4:
        return chance.choice([None, 0, 1, 1.0, 2, "a", True, float("nan"), bson.MaxKey()])
    if kind < 6:
        return [random_value(chance, depth + 1) for _ in range(chance.randint(0, 2))]
    return {name: random_value(chance, depth + 1) for name in chance.sample("ab0", 2)}


def random_path(chance):
    return ".".join([chance.choice("ab")] + chance.choices("ab01", k=chance.randint(0, 2)))


def text_of(value):
    return json.dumps(value, default=lambda _: {"$maxKey": 1})


def test_random_filters_find_the_same_in_both_stores():
    chance = random.Random(1)
    stores = both_stores("filters")
    documents = [{"_id": n, "a": random_value(chance), "b": random_value(chance)}
                 for n in range(300)]
    for store in stores:
        tap.oid("insert", "--db", store, "c", stdin=text_of(documents).encode())
    for _ in range(ROUNDS):
        value = random_value(chance, 2)
        operator, operand = chance.choice(
            [(name, value) for name in ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte")]
            + [("$in", [value, 2]), ("$nin", [value]), ("$exists", chance.random() < 0.5),
               ("$type", chance.choice(["array", "null", "number", "object"]))])
        query = text_of({random_path(chance): {operator: operand}})
        ours, theirs = (set(tap.oid("find", "--db", store, "c", query).stdout.splitlines())
                        for store in stores)
        assert ours == theirs, (query, ours - theirs, theirs - ours)


def test_random_updates_do_the_same_in_both_stores():
    chance = random.Random(2)
    stores = both_stores("updates")
    documents = [{"_id": n, "a": random_value(chance)} for n in range(ROUNDS)]
    updates = [{"$set": {random_path(chance): random_value(chance, 2) for _ in range(2)},
                "$unset": {random_path(chance): 1}} for _ in documents]
    outcomes = []
    for store in stores:
        tap.oid("insert", "--db", store, "c", stdin=text_of(documents).encode())
        results = [tap.oid("update", "--db", store, "c", f"{{_id: {n}}}", text_of(update),
                           status=None) for n, update in enumerate(updates)]
        outcomes.append(zip([done.stdout or done.stderr.split(":")[1] for done in results],
                            tap.oid("find", "--db", store, "c").stdout.splitlines(), strict=True))
    for document, update, ours, theirs in zip(documents, updates, *outcomes):
        assert ours == theirs, (document, update, ours, theirs)


def test_both_stores_print_the_same():
    ids = (f"ObjectId('{ID}'), 'a', 1.5, 2.0, Long(3), null, true, {{a: 1, b: [1, 'x']}}, MinKey, "
           "new Date(5), Timestamp(1, 5), BinData(0, 'UH8='), Decimal128('7.50'), "
           "UUID('2379d398-0226-4232-9b98-9a053271cf41')")
    tap.oid("insert", "--db", "ids.db", "c", f"{{_id: 1, v: [{ids}]}}")
    values = bson.decode(tap.oid("find", "--db", "ids.db", "c", "-o", "bson").stdout,
                         bson.CodecOptions(uuid_representation=4))["v"]
    data = b"".join(bson.encode({"_id": value}, codec_options=bson.CodecOptions(
        uuid_representation=4)) for value in values)

    def session(store):
        calls = [("insert", "c", "--unordered"), ("insert", "users", "-f", tap.SAMPLES / "dump"),
                 ("find", "c", f"{{_id: '{ID}'}}"), ("find", "users", "-c", "--since=2021-01"),
                 ("find", "users", "--until=2019-01", "--sort=-1", "-n3"),
                 ("update", "users", "{active: false}", "{$set: {_id: 5}}"),
                 ("update", "users", "{active: false}", "{name: 'x'}"),
                 ("update", "users", "{active: false}", "{$set: {name: 'x'}}"),
                 ("delete", "users", "{active: true}"), ("find", "users")]
        done = [tap.oid(*call, "--db", store, stdin=data * 2, status=None) for call in calls]
        done.append(tap.oid("audit", "--json", store, status=1))
        return [(result.returncode, result.stdout, result.stderr) for result in done]

    for ours, theirs in zip(*map(session, both_stores("same"))):
        tap.same(ours, theirs)


def test_a_server_keeps_its_own_operators():
    uri = mongodb.server() + "own"
    tap.oid("insert", "--db", uri, "c", "{_id: 1, name: 'Alice', n: 1}")
    tap.oid("update", "--db", uri, "c", "{$or: [{name: /^al/i}]}", "{$inc: {n: 2}}")
    tap.same(tap.oid("find", "--db", uri, "c").stdout, b'{"_id":1,"name":"Alice","n":3}\n')


def test_errors_keep_their_index_across_batches():
    uri = mongodb.server() + "batches"
    ids = list(range(60000)) + [[0]] + list(range(50000, 70000))
    result = json.loads(tap.oid("insert", "--db", uri, "c", "--unordered", status=1,
                                stdin=text_of([{"_id": n} for n in ids]).encode()).stdout)
    tap.same(result["insertedIds"], list(range(70000)))
    tap.same([error["index"] for error in result["writeErrors"]], list(range(60000, 70001)))
    assert result["writeErrors"][-1]["errmsg"].endswith("dup key: { _id: 59999 }")


def test_a_server_that_does_not_answer_is_an_error_within_seconds():
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for port in silent.getsockname()[1], closed.getsockname()[1]:
            start = time.monotonic()
            done = tap.oid("insert", "c", "{}", f"--db=mongodb://me:secret@127.0.0.1:{port}/app",
                           status=2)
            assert "cannot reach" in done.stderr and "secret" not in done.stderr, done.stderr
            assert time.monotonic() - start < 25  # well short of a driver's usual wait
            tap.same(json.loads(done.stdout)["insertedCount"], 0)


def test_no_message_shows_a_password():
    host = mongodb.server().removeprefix("mongodb://")
    for uri in (f"mongodb://me:secret@{host}app", f"mongodb://me:secret%zz@{host}",
                f"mongodb://me:a@secret@{host}", f"mongodb://me:secret@{host}?w=0",
                f"mongodb://secret:1/x@{host}", f"mongo://me:secret@{host}"):
        for call in ["find", "c", "--db", uri], ["audit", uri], ["find", uri], ["insert", "c", uri]:
            if uri.startswith("mongodb:") or call[-2] in ("--db", "audit"):
                done = tap.oid(*call, status=2)
                assert "secret" not in done.stderr and b"secret" not in done.stdout, done.stderr


def shard(name, key, middle):
    client = pymongo.MongoClient(mongodb.cluster())
    client.admin.command("enableSharding", "app", primaryShard="shard0")
    client.admin.command("shardCollection", f"app.{name}", key=key)
    client.admin.command("split", f"app.{name}", middle=middle)
    client.admin.command("moveChunk", f"app.{name}", find=middle, to="shard1")
    return "--db", mongodb.cluster() + "app", name


TWO_COPIES = f"[{{_id: ObjectId('{ID}'), region: 'eu'}}, {{_id: ObjectId('{ID}'), region: 'us'}}]"


def test_sharding_on_id_refuses_a_duplicate():
    where = shard("by_id", {"_id": 1}, {"_id": bson.ObjectId(ID)})
    done = tap.oid("insert", *where, TWO_COPIES, status=1)
    assert "E11000" in done.stderr and "warning" not in done.stderr, done.stderr


def test_two_shards_can_hold_one_id_and_we_say_so():
    where = shard("users", {"region": 1}, {"region": "m"})
    tap.same(tap.oid("insert", *where, "[{region: 'eu'}, {region: 'us'}]").stderr, "")
    done = tap.oid("insert", *where, TWO_COPIES)
    tap.same((done.stderr.count("warning"), "{ region: 1 }" in done.stderr), (1, True))
    tap.oid("insert", *where, "[{_id: 1, region: 'eu'}, {_id: 1.0, region: 'us'}, {_id: 2}]")

    report = json.loads(tap.oid("audit", "--json", "-c", "users", where[1], status=1).stdout)
    [users] = report["collections"]
    tap.same((users["documents"], users["duplicates"], users["conflicting_duplicates"]), (7, 2, 2))
    example = users["examples"]["duplicates"][1]
    tap.same((example["_id"], sorted(place["shard_key"]["region"] for place in example["places"])),
             ({"$oid": ID}, ["eu", "us"]))
    assert b"shard key { region: 'us' }" in tap.oid("audit", mongodb.cluster(), status=1).stdout

    query = f"ObjectId('{ID}')"
    for call in ("delete", query), ("update", query, "{$set: {a: 1}}"), ("replace", query, "{}"):
        assert "shard key { region: 1 }" in tap.oid(call[0], *where, *call[1:], status=1).stderr
    tap.same(tap.oid("find", *where, query, "--count").stdout, b"2\n")
    tap.oid("update", *where, "{_id: 2}", "{$set: {a: 1}}")
    tap.oid("delete", *where, f"{{_id: {query}, region: 'us'}}")
    tap.same(json.loads(tap.oid("find", *where, query).stdout)["region"], "eu")


def test_an_audit_needs_only_to_read():
    admin = pymongo.MongoClient(mongodb.start_server("--auth")).admin
    admin.command("createUser", "root", pwd="secret", roles=["root"])
    host = "%s:%d" % admin.client.address
    root = pymongo.MongoClient(f"mongodb://root:secret@{host}/")
    root.app.command("createUser", "reader", pwd="secret", roles=["read"])
    ids = [bson.ObjectId() for _ in range(2500)]
    root.app.c.insert_many([{"_id": str(i)} for i in ids] + [{"_id": i} for i in ids[::2]])

    uri = f"mongodb://reader:secret@{host}/app"
    [found] = json.loads(tap.oid("audit", "--json", uri, status=1).stdout)["collections"]
    tap.same((found["hex_strings"], found["string_twins"]), (2500, 1250))
    assert b"secret" not in tap.oid("audit", uri, status=1).stdout
    assert "code 13" in tap.oid("insert", "--db", uri, "c", "{}", status=1).stderr
    assert "cannot log in" in tap.oid("audit", uri.replace("secret", "wrong"), status=2).stderr


tap.run(tap.functions_in(globals()))
