"""A replica set or a cluster is read at one moment, however it is written to meanwhile."""
import contextlib
import functools
import json
import subprocess
import threading
from pathlib import Path

import bson
import pymongo

import mongodb
import repairs
import tap

USERS = 120  # This is more than a cursor's first batch.
OF_OID = {"appName": "oid"}


def replace_user(db, number, session):
    """A reference is whole before and after, and a mixture of the two has a broken one."""
    user = bson.ObjectId()
    db.users.delete_one({"n": number}, session=session)
    db.users.insert_one({"_id": user, "n": number}, session=session)
    db.orders.update_one({"n": number}, {"$set": {"userId": user}}, session=session)


def fill(client):
    db = client.app
    db.users.delete_many({})
    db.orders.delete_many({})
    users = [{"_id": bson.ObjectId(), "n": n} for n in range(USERS)]
    db.users.insert_many(users)
    db.orders.insert_many({"userId": user["_id"], "n": user["n"]} for user in users)
    return db


@contextlib.contextmanager
def writer(db):
    stop, errors, began = threading.Event(), [], threading.Event()

    def write():
        try:
            with db.client.start_session() as session:
                for count in range(10**9):
                    session.with_transaction(lambda own: replace_user(db, count % USERS, own))
                    began.set()
                    if stop.wait(0.03):
                        return
        except pymongo.errors.PyMongoError as error:
            errors.append(error)
            began.set()

    thread = threading.Thread(target=write)
    thread.start()
    began.wait()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert not errors, errors


def check_refs(source):
    rows = json.loads(tap.oid("refs", "--json", "--threads=1", source).stdout)["paths"]
    tap.same([(row["values"], row["matched"]) for row in rows], [(USERS, USERS)])


def check_all_commands(uri, runs):
    for _ in range(runs):
        check_refs(uri)
        out = f"{bson.ObjectId()}"
        tap.oid("mend", uri, "--out", out)
        users, orders = (bson.decode_all(Path(out, "app", name).read_bytes())
                         for name in ("users.bson", "orders.bson"))
        tap.same(len(users), USERS)
        tap.same(sorted(order["userId"] for order in orders), sorted(u["_id"] for u in users))
        script = tap.oid("export", "--to=sqlite", uri).stdout
        script += b"SELECT count(*) FROM orders JOIN users ON orders.userId = users._id;"
        joins = subprocess.run(["sqlite3"], input=script, check=True, stdout=subprocess.PIPE).stdout
        tap.same(joins.split()[-1], b"%d" % USERS)


@contextlib.contextmanager
def history_window(members, seconds):
    for member in members:
        member.client.admin.command("setParameter", minSnapshotHistoryWindowInSeconds=seconds)
    try:
        yield
    finally:
        for member in members:
            member.client.admin.command("setParameter", minSnapshotHistoryWindowInSeconds=300)


def slow_get_more(member, seconds):
    return mongodb.fail_point(member.client, "failCommand", {"times": 1}, failCommands=["getMore"],
                              blockConnection=True, blockTimeMS=seconds * 1000, **OF_OID)


def wait_for_fail_point(member, entered):
    member.client.admin.command("waitForFailPoint", "failCommand", timesEntered=entered + 1,
                                maxTimeMS=60000)


def change_streams_on(client):
    return client.admin.command("serverStatus")["metrics"]["aggStageCounters"]["$changeStream"]


def test_a_primary_and_a_secondary_are_read_at_one_moment():
    members = mongodb.replica_set()
    with writer(fill(members.client)):
        check_all_commands(members.uri("app"), 20)
        check_all_commands(members.uri("app", "readPreference=secondary"), 20)


def test_the_writer_is_one_that_would_show_in_a_read_with_no_moment():
    members = mongodb.replica_set()
    with writer(fill(members.client)), slow_get_more(members.primary(), 1):
        output = tap.oid("rewrite", "--to=hex", "--threads=1", "-c", "orders", "-c", "users",
                         members.uri("app", "readConcernLevel=local")).stdout
    documents = [json.loads(line) for line in output.splitlines()]
    assert {each["userId"] for each in documents if "userId" in each} != \
        {each["_id"] for each in documents if "userId" not in each}


def test_a_read_that_outlasts_the_history_catches_up():
    members = mongodb.replica_set()
    primary = members.primary()
    streams = change_streams_on(primary.client)
    with history_window(members.members, 5), writer(fill(members.client)), \
            slow_get_more(primary, 8):
        check_refs(members.uri("app"))
    assert change_streams_on(primary.client) > streams


def test_a_catch_up_fails_if_a_collection_was_made_meanwhile():
    members = mongodb.replica_set()
    db = fill(members.client)
    client = members.primary().client
    with writer(db), mongodb.fail_point(client, "failCommand", {"times": 1}, errorCode=239,
                                        failCommands=["getMore"], blockConnection=True,
                                        blockTimeMS=1000, **OF_OID) as entered:
        thread = threading.Thread(target=lambda: (
            wait_for_fail_point(members.primary(), entered), db.late.insert_one({})))
        thread.start()
        done = tap.oid("refs", members.uri("app"), status=2)
        thread.join()
    db.late.drop()
    assert "app.late was made, dropped or renamed meanwhile" in done.stderr, done.stderr


def test_a_cursor_that_dies_and_a_primary_that_steps_down_are_outlived():
    members = mongodb.replica_set()
    with writer(fill(members.client)):
        for death in {"errorCode": 43}, {"closeConnection": True}:
            with mongodb.fail_point(members.primary().client, "failCommand", {"times": 2},
                                    failCommands=["getMore"], **OF_OID, **death):
                check_refs(members.uri("app"))
        primary = members.primary()
        with slow_get_more(primary, 2) as entered:
            thread = threading.Thread(target=lambda: (
                wait_for_fail_point(primary, entered), primary.client.admin.command(
                    "replSetStepDown", 30, secondaryCatchUpPeriodSecs=20)))
            thread.start()
            check_refs(members.uri("app"))
            thread.join()
    assert members.primary() is not primary


def test_repairs_on_three_members_outlive_a_kill_a_full_disk_and_a_step_down():
    members = mongodb.replica_set()
    raw = bson.CodecOptions(document_class=bson.raw_bson.RawBSONDocument)

    def contents(db):
        found = {name: sorted(each.raw for each in db.get_collection(name, raw).find())
                 for name in db.list_collection_names()}
        return {name: documents for name, documents in found.items() if documents}

    repair = repairs.Repair("prune", members.uri("pruned"),
                            functools.partial(contents, members.client.pruned))
    repairs.check_interruptions(repair)
    repair.begin()
    primary = members.primary()
    for member in members.members:
        if member is not primary:
            member.client.admin.command("replSetFreeze", 0)
    with mongodb.fail_point(primary.client, "failCommand", {"times": 1}, blockConnection=True,
                            failCommands=["commitTransaction"], blockTimeMS=1000,
                            **OF_OID) as entered:
        thread = threading.Thread(target=lambda: (
            wait_for_fail_point(primary, entered), primary.client.admin.command(
                "replSetStepDown", 30, secondaryCatchUpPeriodSecs=20)))
        thread.start()
        repair.finish_and_undo()
        thread.join()
    assert members.primary() is not primary


def test_two_shards_are_read_at_one_moment_and_catch_up():
    for member in mongodb.replica_set().members:
        member.kill()
    client = pymongo.MongoClient(mongodb.cluster())
    for name, shards in ("app.users", "01"), ("app.orders", "10"):
        client.admin.command("shardCollection", name, key={"n": 1})
        client.admin.command("split", name, middle={"n": USERS // 2})
        for number, shard in zip((0, USERS), shards):
            client.admin.command("moveChunk", name, find={"n": number}, to=f"shard{shard}")
    uri = mongodb.cluster() + "app"
    with writer(fill(client)):
        check_all_commands(uri, 20)
        streams = change_streams_on(client)
        with mongodb.fail_point(client, "failCommand", {"times": 1}, failCommands=["getMore"],
                                errorCode=239, blockConnection=True, blockTimeMS=500, **OF_OID):
            check_refs(uri)
    assert change_streams_on(client) > streams


tap.run(tap.functions_in(globals()))
