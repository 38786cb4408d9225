"""A real mongod and a real sharded cluster, and the store file beside them."""
import datetime
import functools
import json
import os
import random
import socket
import subprocess
import time
from unittest import mock

import bson
import bson.raw_bson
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
        # A store file lists no indexes, and the server has none on a reference.
        return [(result.returncode, result.stdout.replace(b'"indexed":null', b'"indexed":false'),
                 result.stderr) for result in done]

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
                f"mongodb://secret:1/x@{host}", f"mongo://me:secret@{host}",
                f"mongodb://secret:1/x?y@{host}", f"mongodb://me:1/x?secret=y@{host}"):
        for call in ["find", "c", "--db", uri], ["audit", uri], ["find", uri], ["insert", "c", uri]:
            if uri.startswith("mongodb:") or call[-2] in ("--db", "audit"):
                done = tap.oid(*call, status=2)
                assert "secret" not in done.stderr and b"secret" not in done.stdout, done.stderr


def audited(*arguments, status=0):
    return json.loads(tap.oid("audit", "--json", *arguments, status=status).stdout)


def test_replacements_count_the_same_in_both_stores():
    replacements = ["{a: 1}", "{a: 1, _id: 1}", "{_id: 1, a: 1}", "{}", "{}", "{_id: 1}",
                    "{_id: 1.0}", "{}"]
    counts = []
    for store in both_stores("replaced"):
        tap.oid("insert", "--db", store, "c", "{_id: 1, a: 1}")
        counts.append([tap.oid("replace", "--db", store, "c", "{}", replacement).stdout
                       for replacement in replacements])
    tap.same(*counts)


def test_two_servers_are_audited_in_one_run():
    uris = [mongodb.server() + name for name in ("first", "second")]
    for uri in uris:
        tap.oid("insert", "--db", uri, "c", "{}")
    tap.same([found["database"] for found in audited(*uris)["collections"]], ["first", "second"])


def test_trouble_in_a_read_is_no_refusal():
    client = pymongo.MongoClient(mongodb.server())
    client.dying.c.insert_many({"_id": n} for n in range(200))
    where = "--db", mongodb.server() + "dying?retryReads=false", "c"
    for code in 6, 43, 50, 91, 175, 189, 237, 262, 11600, 11601, 11602, 13436:
        for command, options in ("getMore", ()), ("aggregate", ("--count",)):
            with mongodb.fail_point(client, "failCommand", {"times": 1}, failCommands=[command],
                                    errorCode=code, appName="oid"):
                assert f"code {code}:" in tap.oid("find", *where, *options, status=2).stderr
    assert "code 2:" in tap.oid("find", *where, "{a: {$nonsense: 1}}", status=1).stderr


def test_a_server_that_dies_during_a_find_is_trouble():
    mongod = mongodb.Mongod()
    mongod.client.app.c.insert_many({"pad": "x" * 10000} for _ in range(200))
    with subprocess.Popen(["oid", "find", "c", "--db", f"mongodb://{mongod.host}/app"],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as find:
        find.stdout.read(1)  # the first batch does not fit in the pipe
        mongod.kill()
        assert b"MongoDB server" in find.communicate()[1]
    tap.same(find.returncode, 2)


def test_options_may_hold_an_at_sign_and_unknown_ones_are_named():
    client = pymongo.MongoClient(mongodb.server())
    client.options_.c.insert_one({})
    uri = mongodb.server() + "options_?"
    with mongodb.fail_point(client, "failCommand", {"times": 1}, failCommands=["find"],
                            errorCode=2, appName="@acct@"):
        assert "failCommand" in tap.oid("find", "c", "--db", uri + "appName=@acct@",
                                        status=1).stderr
    known = "w=1&TLS=false&authSource=x&readPreference=nearest&readConcernLevel=local"
    tap.same(tap.oid("find", "c", "--db", uri + known).stderr, "")
    for call in ("find", "c", "--db"), ("audit",):
        warnings = tap.oid(*call, uri + "tsl=true&w=1&pasword=secret").stderr
        assert "'tsl'" in warnings and "'pasword'" in warnings, warnings
        assert "secret" not in warnings, warnings


def test_a_missing_collection_or_database_gets_a_note():
    pymongo.MongoClient(mongodb.server()).present.create_collection("empty")
    uri = mongodb.server() + "present"
    tap.same(tap.oid("find", "empty", "--db", uri).stderr, "")
    assert "no collection 'emtpy'" in tap.oid("find", "emtpy", "--db", uri).stderr
    assert "no database 'present2'" in tap.oid("find", "empty", "-c", "--db", uri + "2").stderr


def test_a_time_series_is_audited_and_its_ids_may_repeat():
    series = pymongo.MongoClient(mongodb.server()).series
    series.create_collection("c", timeseries={"timeField": "t"})
    series.create_collection("view", viewOn="c", pipeline=[])
    series.c.insert_many({"_id": i, "t": datetime.datetime(2024, 1, 1)}
                         for i in [1, 1, bson.ObjectId(ID), ID])
    uri = mongodb.server() + "series"
    [found] = audited(uri, status=1)["collections"]
    tap.same([found[key] for key in ("documents", "hex_strings", "duplicates", "string_twins")],
             [4, 1, 0, 0])
    series.plain.insert_one({})
    assert "time series" in audited("--as-one", uri, status=2)["skipped"][0]["reason"]
    series.c.delete_many({"_id": ID})
    assert b"All clear" in tap.oid("audit", uri).stdout


def test_text_that_is_not_utf8_is_copied_and_counted():
    data = bson.encode({"_id": 1, "name": "cafe"}).replace(b"cafe", b"caf\xe9")
    pymongo.MongoClient(mongodb.server()).latin.c.insert_one(bson.raw_bson.RawBSONDocument(data))
    uri = mongodb.server() + "latin"
    tap.same(tap.oid("find", "c", "--db", uri, "-o", "bson").stdout, data)
    assert "name" in tap.oid("find", "c", "--db", uri, status=2).stderr
    tap.same(audited(uri, status=None)["collections"][0]["bad_text"], 1)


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


def test_duplicates_are_those_of_the_collation():
    client = pymongo.MongoClient(mongodb.cluster())
    client.admin.command("enableSharding", "collated", primaryShard="shard0")
    client.collated.create_collection("c", collation={"locale": "en", "strength": 2})
    client.admin.command("shardCollection", "collated.c", key={"k": 1},
                         collation={"locale": "simple"})
    client.admin.command("split", "collated.c", middle={"k": 1})
    client.admin.command("moveChunk", "collated.c", find={"k": 1}, to="shard1")
    pairs = [("ann@x", "Ann@x"), ({"a": "b"}, {"a": "B"}), ("same", "same"), ("e", "é"), (1, 2)]
    client.collated.c.insert_many({"_id": i, "k": k} for pair in pairs for k, i in enumerate(pair))

    uri = mongodb.cluster() + "collated"
    [found] = audited(uri, status=1)["collections"]
    tap.same((found["documents"], found["duplicates"]), (10, 3))
    example = found["examples"]["duplicates"][0]
    tap.same((example["_id"].lower(), sorted(p["shard_key"]["k"] for p in example["places"])),
             ("ann@x", [0, 1]))
    assert "collation" in audited("--as-one", uri, status=1)["skipped"][0]["reason"]


def test_the_report_says_when_orphans_may_count():
    uri = mongodb.cluster() + "orphans"
    tap.oid("insert", "--db", uri, "c", "{}")
    assert b"orphans that" not in tap.oid("audit", uri).stdout
    assert b"orphans that" in tap.oid("audit", uri + "?readConcernLevel=available").stdout


@functools.cache
def guarded_server():
    """Its host, and a client with every right."""
    admin = pymongo.MongoClient(mongodb.start_server("--auth")).admin
    admin.command("createUser", "root", pwd="secret", roles=["root"])
    host = "%s:%d" % admin.client.address
    return host, pymongo.MongoClient(f"mongodb://root:secret@{host}/")


def test_the_password_may_come_from_the_environment():
    host, root = guarded_server()
    root.env.command("createUser", "me", pwd="p@ss/%41", roles=["read"])
    with mock.patch.dict(os.environ, OID_PASSWORD="p@ss/%41"):
        tap.oid("find", "c", "--db", f"mongodb://me@{host}/env")
        tap.oid("find", "c", "--db", f"mongodb://root:secret@{host}/")
    for user in "me", "me:":
        done = tap.oid("find", "c", "--db", f"mongodb://{user}@{host}/env", status=2)
        assert "OID_PASSWORD" in done.stderr, done.stderr


def test_an_audit_names_what_the_user_may_not_list():
    host, root = guarded_server()
    for collection in root.part.open, root.part.closed, root.admin.stray:
        collection.insert_one({})
    root.part.command("createRole", "one", roles=[], privileges=[
        {"resource": {"db": "part", "collection": "open"}, "actions": ["find"]}])
    root.admin.command("createUser", "one", pwd="x", roles=[{"role": "one", "db": "part"}])

    uri = f"mongodb://one:x@{host}/"
    report = audited(uri, status=2)
    tap.same([found["name"] for found in report["collections"]], ["open"])
    tap.same([skip["database"] for skip in report["skipped"]], [None, "part"])
    assert b"All clear" not in tap.oid("audit", uri + "part?authSource=admin", status=2).stdout
    tap.same(audited(uri, "-c", "open")["skipped"], [])
    tap.oid("audit", uri + "other?authSource=admin", status=2)
    tap.same(audited(f"mongodb://root:secret@{host}/", "-c", "stray")["skipped"], [])


def test_an_export_takes_what_the_user_may_list():
    host, root = guarded_server()
    root.moved.users.insert_one({"email": "a"})
    root.moved.users.create_index("email", unique=True, sparse=True)
    root.moved.users.create_index("name", unique=True, collation={"locale": "en", "strength": 2})
    root.moved.closed.insert_one({})
    root.moved.command("createRole", "mover", roles=[], privileges=[
        {"resource": {"db": "moved", "collection": "users"}, "actions": ["find"]}])
    root.moved.command("createUser", "mover", pwd="x", roles=["mover"])

    export = "export", "--to", "sqlite"
    done = tap.oid(*export, f"mongodb://mover:x@{host}/moved", status=2)
    assert not done.stdout and "may not list" in done.stderr, done
    done = tap.oid(*export, f"mongodb://mover:x@{host}/moved", "-c", "users", status=2)
    assert not done.stdout and "needs the action collStats" in done.stderr, done
    root.moved.command("grantPrivilegesToRole", "mover", privileges=[
        {"resource": {"db": "moved", "collection": "users"}, "actions": ["collStats"]}])
    done = tap.oid(*export, f"mongodb://mover:x@{host}/moved", "-c", "users")
    assert "users: no unique index is carried over" in done.stderr, done

    done = tap.oid(*export, f"mongodb://root:secret@{host}/moved?authSource=admin")
    assert "unique index name_1 is not carried over" in done.stderr, done
    again = b"INSERT INTO users SELECT x'00', doc FROM users;"
    loaded = subprocess.run(["sqlite3"], input=done.stdout + again, capture_output=True)
    assert b"UNIQUE constraint failed: index 'users_email_key'" in loaded.stderr, loaded


def test_a_target_that_the_user_may_not_read_must_be_excluded():
    host, root = guarded_server()
    user = root.half.users.insert_one({}).inserted_id
    root.half.orders.insert_one({"user": user})
    root.half.command("createRole", "clerk", roles=[], privileges=[
        {"resource": {"db": "half", "collection": ""}, "actions": ["listCollections"]},
        {"resource": {"db": "half", "collection": "orders"}, "actions": ["find"]}])
    root.half.command("createUser", "clerk", pwd="x", roles=["clerk"])

    uri = f"mongodb://clerk:x@{host}/half"
    refusal = tap.oid("audit", uri, "-c", "orders", status=2).stderr
    assert "half.users" in refusal and "not authorized" in refusal, refusal
    report = audited(uri, "--exclude", "users")
    tap.same([report["collections"][0]["documents"], report["complete"]], [1, True])


def test_an_audit_needs_only_to_read():
    host, root = guarded_server()
    root.app.command("createUser", "reader", pwd="secret", roles=["read"])
    ids = [bson.ObjectId() for _ in range(2500)]
    root.app.c.insert_many([{"_id": str(i)} for i in ids] + [{"_id": i} for i in ids[::2]])

    uri = f"mongodb://reader:secret@{host}/app"
    [found] = json.loads(tap.oid("audit", "--json", uri, status=1).stdout)["collections"]
    tap.same((found["hex_strings"], found["string_twins"]), (2500, 1250))
    assert b"secret" not in tap.oid("audit", uri, status=1).stdout
    assert "code 13" in tap.oid("insert", "--db", uri, "c", "{}", status=1).stderr
    assert "cannot log in" in tap.oid("audit", uri.replace("secret", "wrong"), status=2).stderr


def ids_of_every_type():
    """So many of most types that a range may well end at any of them."""
    ids = [bson.MinKey(), bson.MaxKey(), None, True, False, float("nan"), float("inf"), "", {}]
    for n in range(1, 301):
        ids += [n, n + 0.5, bson.Int64(n << 40), bson.Decimal128(f"-{n}.1"), f"{'aB'[n % 2]}{n}",
                {"k": f"{'cD'[n % 2]}{n}"}, n.to_bytes(2, "big"), bson.ObjectId(f"{n:024x}"),
                datetime.datetime(1969 + n, 1, 1), bson.Timestamp(n, 1)]
    random.Random(3).shuffle(ids)
    return ids


PAD = "x" * 12000  # with which those make 36 MB


def read_in_parts(uri, collection, status=0):
    """Checks that threads change nothing. Returns the documents, and how often each number of
    threads made the server use the index on _id."""
    def index_uses():
        return sum(index["accesses"]["ops"] for index in collection.aggregate([{"$indexStats": {}}])
                   if index["name"] == "_id_")

    outputs, reports, uses = [], [], []
    for threads in 1, 4:
        where = uri, "--collection", collection.name, "--threads", threads
        before = index_uses()
        outputs.append(tap.oid("rewrite", *where, "--to", "hex", "-o", "bson").stdout)
        uses.append(index_uses() - before)
        reports.append(audited(*where, status=status) | {"moment": None})
    assert outputs[0] == outputs[1], "the documents or their order differ"
    tap.same(*reports)
    documents = bson.decode_all(outputs[1])
    tap.same(reports[1]["collections"][0]["documents"], len(documents))
    return documents, uses


def test_parallel_cursors_cover_every_id_once():
    host, root = guarded_server()
    root.large.command("createUser", "reader", pwd="secret", roles=["read"])
    uri = f"mongodb://reader:secret@{host}/large"
    for name, options, is_divided in (
            ("plain", {}, True), ("collated", {"collation": {"locale": "en", "strength": 2}}, True),
            ("capped", {"capped": True, "size": 1 << 26}, False),
            ("clustered", {"clusteredIndex": {"key": {"_id": 1}, "unique": True}}, False)):
        collection = root.large.create_collection(name, **options)
        collection.insert_many({"_id": i, "n": n, "pad": PAD}
                               for n, i in enumerate(ids_of_every_type()))
        documents, uses = read_in_parts(uri, collection, status=None)
        tap.same([found["n"] for found in documents],
                 [found["n"] for found in collection.find({}, ["n"]).sort("_id")])
        assert uses[1] >= 3 * uses[0] > 0 if is_divided else uses[1] == uses[0], (name, uses)
        collection.drop()


def test_parallel_cursors_give_both_copies_of_an_id_and_no_orphan():
    _, uri, name = shard("large", {"k": 1}, {"k": 1})
    client = pymongo.MongoClient(mongodb.cluster())
    ids = ids_of_every_type()
    copies = [(n, k) for n in range(len(ids)) for k in (0, 1)]
    # In order, each change of shard would be a write of its own, and wait for the disk.
    client.app.large.insert_many(({"_id": ids[n], "n": n, "k": k, "pad": PAD[:6000]}
                                  for n, k in copies), ordered=False)
    shard0 = client.config.shards.find_one("shard0")["host"].partition("/")[2]
    pymongo.MongoClient(shard0, directConnection=True).app.large.insert_many(
        {"_id": -n - 1000, "n": -1, "k": 1} for n in range(100))

    documents, uses = read_in_parts(uri, client.app[name], status=1)
    tap.same(sorted((found["n"], found["k"]) for found in documents), copies)
    assert uses[1] >= 3 * uses[0] > 0, uses
    tap.same(audited(uri, "-c", name, status=1)["collections"][0]["duplicates"], len(ids))
    client.app.large.drop()


tap.run(tap.functions_in(globals()))
