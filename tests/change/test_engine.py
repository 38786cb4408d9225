"""The change engine under an edit that is not mend: sweep.c, which says what it does."""
import itertools
import json
import os
import random
import subprocess
from pathlib import Path

import bson
import pymongo
from bson import ObjectId, json_util

import mongodb
import tap
from tap import oid, same

ANN, BOB = ObjectId("650000000000000000000001"), ObjectId("650000000000000000000002")
numbers = itertools.count()


def sweep(*words, status=0):
    run = subprocess.run([f"{os.environ['BUILD']}/tests/sweep", *words], capture_output=True)
    assert run.returncode == status, run
    return run.stdout


def store(**collections):
    for name, documents in collections.items():
        oid("insert", "--db", "app.db", name, stdin=json_util.dumps(documents).encode())
    return "app.db"


def server(address, **collections):
    database = pymongo.MongoClient(address)[f"engine{next(numbers)}"]
    for name, documents in collections.items():
        database[name].insert_many(documents)
    return address + database.name


def member(**collections):
    return server(f"mongodb://{mongodb.lone_member().host}/", **collections)


def standalone(**collections):
    return server(mongodb.server(), **collections)


def found(source, collection):
    return [json_util.loads(line)
            for line in oid("find", "--db", source, collection).stdout.splitlines()]


def without_x(value):
    if isinstance(value, dict):
        return {name: without_x(item) for name, item in value.items() if item != "x"}
    if isinstance(value, list):
        return [without_x(item) for item in value if item != "x"]
    return value


def test_removing_gives_the_bytes_that_an_encoder_would():
    chance = random.Random(1)

    def make(depth):
        kind = chance.randrange(5 if depth else 3)
        if kind < 3:
            return ("x", "y", 7)[kind]
        items = [make(depth - 1) for _ in range(chance.choice((0, 1, 3, 13)))]
        return items if kind == 3 else {f"f{n}": item for n, item in enumerate(items)}

    documents = [{"_id": n, "a": make(3), "b": make(3)} for n in range(300)]
    Path("things.bson").write_bytes(b"".join(map(bson.encode, documents)))
    sweep("things.bson", "--out", "new")
    same(Path("new/test/things.bson").read_bytes(),
         b"".join(bson.encode(without_x(document)) for document in documents))


def test_a_target_goes_only_with_its_referrers_and_after_them():
    users = [{"_id": ANN, "move": 0}, {"_id": BOB, "tags": ["x", "y"]}]
    for held in (ANN, str(ANN)):
        Path("app.db").unlink(missing_ok=True)
        source = store(users=users, writings=[{"_id": 1, "userId": held}])
        refusals = json.loads(sweep(source, "--json", status=1))["refusals"]
        same([refusal["reason"] for refusal in refusals], ["breaks_references"])

    Path("app.db").unlink()
    writings = [{"_id": 1, "userId": ANN, "drop": 1}]
    for number, place in enumerate((store, member)):
        source, journal = place(users=users, writings=writings), f"j{number}"
        same(json.loads(sweep(source, "--apply", "--journal", journal, "--json"))["swept"], 3)
        same([found(source, name) for name in ("users", "users.set_aside", "writings")],
             [[{"_id": BOB, "tags": ["y"]}], users[:1], []])
        stored = Path(journal).read_bytes()
        order = [stored.index(bson.encode(each)) for each in (users[1], writings[0], users[0])]
        same(order, sorted(order))
        assert "written by sweep" in oid("mend", source, "--undo", journal, status=2).stderr
        sweep(source, "--undo", journal)
        same([found(source, name) for name in ("users", "writings")], [users, writings])


def test_a_guard_that_fails_leaves_its_document():
    guards = [{"needs": 1}, {"needs": 2}, {"shuns": 1}, {"shuns": 2}]
    things = [{"_id": n, "a": "x", **guard} for n, guard in enumerate(guards)]
    for number, place in enumerate((store, member, standalone)):
        source = place(things=things, flags=[{"_id": 1}])
        report = json.loads(sweep(source, "--apply", "--journal", f"j{number}", "--json", status=1))
        same((report["swept"], report["left"], report["skipped_documents"]), (2, 2, 2))
        same(["a" in thing for thing in found(source, "things")], [False, True, True, False])
        sweep(source, "--undo", f"j{number}")
        same(found(source, "things"), things)


tap.run(tap.functions_in(globals()))
