"""oid prune and oid erase. Each case is done as a new dump and in place, and is then undone."""
import itertools
import json
import os
import random
import shutil
import struct
import subprocess
import uuid
from pathlib import Path

import bson
import pymongo
from bson import DBRef, ObjectId, json_util

import mongodb
import tap
from tap import oid, same

ANN, BOB, DEAD, ONE, TWO = (ObjectId(f"65abcdef{n:016x}") for n in range(1, 6))
USERS = [{"_id": ANN}, {"_id": BOB}]
numbers = itertools.count()


def store(**collections):
    for name in ("app.db", "journal"):
        Path(name).unlink(missing_ok=True)
    shutil.rmtree("new", ignore_errors=True)
    for name, documents in collections.items():
        oid("insert", "--db", "app.db", name, stdin=json_util.dumps(documents).encode())


def words(command, rules):
    return [*command.split(" ", 2), *(word for rule in rules for word in ("--ref", rule))]


def plan(command, *rules, status=0, **collections):
    store(**collections)
    name, *options = words(command, rules)
    return json.loads(oid(name, "app.db", *options, "--json", status=status).stdout)


def refusals(command, *rules, **collections):
    return [(each["reason"], each["collection"], each["path"])
            for each in plan(command, *rules, status=1, **collections)["refusals"]]


def after(command, *rules, **collections):
    store(**collections)
    shutil.copy("app.db", "before.db")
    name, *options = words(command, rules)
    oid(name, "app.db", *options, "--out", "new")
    oid(name, "app.db", *options, "--apply", "--journal", "journal")
    result = {path.stem: bson.decode_all(path.read_bytes())
              for path in Path("new").glob("*/*.bson")}
    for collection, documents in result.items():
        same(oid("find", "--db", "app.db", collection).stdout.count(b"\n"), len(documents))
    oid("diff", "app.db", "new")
    if Path("journal").exists():
        oid(name, "app.db", "--undo", "journal")
    oid("diff", "app.db", "before.db")
    return result


def ids(documents):
    return [document["_id"] for document in documents]


# ---- Actions

def test_null_and_remove_spare_the_neighbours():
    task = {"_id": 1, "assignees": [ANN, DEAD, BOB], "seen": {str(ANN): 1, str(DEAD): 2},
            "by": {"7": {"user": DEAD}, "8": {"user": BOB}},
            "members": [{"user": DEAD, "role": "a"}, {"user": ANN, "role": "b"}], "owner": DEAD}
    paths = ["assignees", "by.*.user", "members.user", "owner"]
    rules = [f"tasks.{path}=users on-delete remove" for path in [*paths, "seen.$key"]]
    same(after("prune", *rules, users=USERS, tasks=[task])["tasks"],
         [{"_id": 1, "assignees": [ANN, BOB], "seen": {str(ANN): 1}, "by": {"8": {"user": BOB}},
           "members": [{"user": ANN, "role": "b"}]}])
    rules = [f"tasks.{path}=users on-delete null" for path in paths]
    same(after("prune", *rules, users=USERS, tasks=[task])["tasks"],
         [{**task, "assignees": [ANN, None, BOB], "by": {"7": {"user": None}, "8": {"user": BOB}},
           "members": [{"user": None, "role": "a"}, task["members"][1]], "owner": None}])
    same(refusals("prune", "tasks.seen.$key=users on-delete null", users=USERS, tasks=[task]),
         [("cannot_apply", "tasks", "seen.$key")])


def test_a_copy_of_the_target_goes_with_its_id():
    posts = [{"_id": 1, "author": {"_id": DEAD, "name": "Ann"}, "by": DBRef("users", DEAD)}]
    same(after("prune", "posts.author._id=users on-delete null",
               "posts.by.$id=users on-delete remove", users=USERS, posts=posts)["posts"],
         [{"_id": 1, "author": None}])


def test_only_what_dangles_is_pruned():
    values = [None, "local:admin", "undefined", str(ANN), BOB, ObjectId("0" * 24), DEAD, str(DEAD)]
    tokens = [{"_id": n, "user": value} for n, value in enumerate(values)]
    same(ids(after("prune", "tokens.user=users where {gone: null} on-delete delete", tokens=tokens,
                   users=[{"_id": ANN}, {"_id": BOB, "gone": True}])["tokens"]), [*range(6)])


def test_with_no_action_nothing_changes_and_rules_are_suggested():
    report = plan("prune", users=USERS, audit=[{"_id": 1, "userId": [ANN, DEAD]}],
                  posts=[{"_id": 1, "userId": DEAD, "likes": [ANN, DEAD]},
                         {"_id": 2, "userId": ANN}])
    same(report["changes"], 0)
    same([path["suggested_rules"] for path in report["paths"] if path["stays"]],
         ["audit.userId=users on-delete keep", "posts.likes=users on-delete remove",
          "posts.userId=users on-delete delete"])


def test_a_suggested_rule_allows_the_words_among_the_keys():
    posts = [{"_id": n, "userId": value} for n, value in enumerate([ANN, BOB, DEAD, "guest"])]
    same([path["suggested_rules"] for path in plan("prune", users=USERS, posts=posts)["paths"]
          if path["stays"]], ["posts.userId=users allow 'guest' on-delete delete"])


def test_chunks_go_with_their_file_but_not_during_an_upload():
    files = {"fs.files": [{"_id": ONE}],
             "fs.chunks": [{"_id": n, "files_id": owner, "n": 0}
                           for n, owner in enumerate((ONE, DEAD, ObjectId()))]}
    same(ids(after("prune", **files)["fs.chunks"]), [0, 2])
    same(ids(after("prune --min-age 0", **files)["fs.chunks"]), [0])
    same(ids(after(f"erase --select fs.files={ONE}", **files)["fs.chunks"]), [1, 2])
    young = [{"_id": ObjectId(), "user": DEAD}]
    same(after("prune", "posts.user=users on-delete delete", users=USERS, posts=young)["posts"],
         young)


def test_a_cascade_needs_an_action_for_all_that_it_would_break():
    data = {"users": USERS, "tasks": [{"_id": ONE, "user": DEAD}, {"_id": TWO, "user": ANN}],
            "comments": [{"_id": 1, "task": str(ONE)}, {"_id": 2, "task": TWO}],
            "log": [{"_id": 1, "taskId": ONE}]}
    rules = ["tasks.user=users on-delete delete"]
    same(refusals("prune", *rules, **data),
         [("no_action", "comments", "task"), ("no_action", "log", "taskId")])
    rules.append("comments.task=tasks on-delete delete")
    same(refusals("prune", *rules, "log.taskId=tasks on-delete refuse", **data),
         [("on_delete_refuse", "log", "taskId")])
    result = after("prune", *rules, "log.taskId=tasks on-delete keep", **data)
    same([ids(result[name]) for name in ("tasks", "comments", "log")], [[TWO], [2], [1]])


def test_a_wrong_source_is_refused_unless_forced():
    rule = "posts.user=users on-delete delete"
    posts = [{"_id": n, "user": ANN if n < 49 else DEAD} for n in range(100)]
    same(refusals("prune", rule, users=USERS, posts=posts), [("over_half", "posts", None)])
    same(len(after("prune --force", rule, users=USERS, posts=posts)["posts"]), 49)
    store(posts=posts[:1])
    Path("rules").write_text(rule)
    report = json.loads(oid("prune", "app.db", "--refs", "rules", "--json", status=1).stdout)
    same([each["reason"] for each in report["refusals"]], ["empty_target"])
    assert "--min-age takes" in oid("prune", "app.db", "--min-age", "1", status=2).stderr


def test_a_long_chain_and_a_cycle_within_a_small_budget():
    """The chain runs through the file in no order, so that no pass can follow much of it."""
    count = 60_000 if "SANITIZED" in os.environ else 1_000_000
    order = random.Random(1).sample(range(count), count)
    node = struct.Struct("<i5si8six")
    Path("nodes.bson").write_bytes(b"".join(
        node.pack(node.size, b"\x10_id", n, b"\x10parent", (n - 1) % count) for n in order))
    report = json.loads(oid("erase", "nodes.bson", "--select", "nodes=7", "--memory", "1M",
                            "--ref", "nodes.parent=nodes on-delete delete", "--json").stdout)
    same(report["collections"][0]["deleted"], count)


def test_memory_follows_what_is_reached_and_not_the_database():
    if "SANITIZED" in os.environ:
        raise tap.Skip("a sanitizer takes memory of its own")
    Path("big").mkdir()
    user, order = struct.Struct("<i5six"), struct.Struct("<i5si8six")
    Path("big/users.bson").write_bytes(b"".join(
        user.pack(user.size, b"\x10_id", -n) for n in range(1, 1000)))
    Path("big/orders.bson").write_bytes(b"".join(
        order.pack(order.size, b"\x10_id", n, b"\x10userId", -1 - n % 1000)
        for n in range(1_500_000)))
    for command, counts in (("prune", {"deleted": 1500}),
                            ("subset --select users=-5", {"left_out": 1_498_500})):
        run = subprocess.run(["time", "-f%M", "oid", *command.split(), "big", "--memory=8M",
                              "--ref=orders.userId=users on-delete delete", "--json"],
                             capture_output=True, check=True)
        assert counts.items() <= json.loads(run.stdout)["collections"][0].items(), run.stdout
        assert int(run.stderr) < (8 + 40) * 1024, (command, run.stderr)


# ---- Erasing

def test_an_erased_key_is_sought_everywhere():
    token = str(uuid.uuid5(uuid.NAMESPACE_DNS, "example.com"))
    data = {"users": USERS, "keys": [{"_id": token, "user": ANN}], "prefs": [{"_id": ANN}],
            "mail": [{"_id": 1, "text": f"see /u/{ANN}.", "to": {f"k-{token}": 1}}]}
    command, rules = f"erase --select users={ANN}", ["keys.user=users on-delete delete"]
    same(refusals(command, *rules, **data),
         [("held_elsewhere", "mail", "text"), ("held_elsewhere", "mail", "to.$key"),
          ("held_elsewhere", "prefs", "_id")])
    rules += "prefs._id=users on-delete delete", "mail.text=none", "mail.to.$key=none"
    held = plan(command, *rules, **data)["still_held"]
    same([(each["collection"], each["path"]) for each in held],
         [("mail", "text"), ("mail", "to.$key")])
    same(after(command, *rules, **data), {**data, "users": USERS[1:], "keys": [], "prefs": []})


def test_erasing_goes_by_any_key():
    result = after('erase --select products={sku: "A-1"}', "orders.sku=products:sku on-delete null",
                   'tags.on=products prefix "p:" on-delete delete',
                   products=[{"_id": 1, "sku": "A-1"}, {"_id": 2, "sku": "B-2"}],
                   orders=[{"_id": 1, "sku": "A-1"}, {"_id": 2, "sku": "C-3"}],
                   tags=[{"_id": 1, "on": "p:1"}, {"_id": 2, "on": "p:2"}])
    same((result["orders"], ids(result["tags"])),
         ([{"_id": 1, "sku": None}, {"_id": 2, "sku": "C-3"}], [2]))


def test_a_bad_selection_writes_nothing():
    store(users=USERS)
    for which in (f"users={DEAD}", f"user={ANN}", "users={a: "):
        oid("erase", "app.db", "--select", which, "--apply", "--journal", "journal", status=2)
    assert not Path("journal").exists()


# ---- Servers

RULES = ["posts.user=users on-delete delete", "likes.post=posts on-delete delete",
         "lists.posts=posts on-delete remove"]


def fill(address):
    database = pymongo.MongoClient(address)[f"removal{next(numbers)}"]
    database.users.insert_many(USERS)
    database.posts.insert_many([{"_id": ONE, "user": DEAD}, {"_id": TWO, "user": ANN}])
    database.likes.insert_many([{"_id": 1, "post": ONE}, {"_id": 2, "post": TWO}])
    database.lists.insert_one({"_id": 1, "posts": [ONE, TWO]})
    return database, address + database.name


def contents(database):
    return {name: list(database[name].find().sort("_id"))
            for name in database.list_collection_names()}


def each_server():
    return map(fill, (mongodb.server(), f"mongodb://{mongodb.lone_member().host}/"))


def test_the_result_restores_and_joins():
    mongodb.require("mongorestore")
    for database, uri in each_server():
        before = contents(database)
        name, *options = words("prune", RULES)
        folder, journal = f"{database.name}.out", f"{database.name}.journal"
        oid(name, uri, *options, "--out", folder)
        oid(name, uri, *options, "--apply", "--journal", journal)
        subprocess.run(["mongorestore", "--quiet", "--uri", mongodb.server(), "--nsFrom",
                        f"{database.name}.*", "--nsTo", f"{database.name}r.*", folder], check=True)
        restored = pymongo.MongoClient(mongodb.server())[f"{database.name}r"]
        same(contents(restored), contents(database))
        for source, field, target in (("posts", "user", "users"), ("likes", "post", "posts"),
                                      ("lists", "posts", "posts")):
            same([len(each["found"]) for each in restored[source].aggregate([
                {"$unwind": f"${field}"},
                {"$lookup": {"from": target, "localField": field, "foreignField": "_id",
                             "as": "found"}}])], [1])
        oid(name, uri, "--undo", journal)
        same(contents(database), before)


def applied_after(database, uri, command, write, rules=RULES):
    """Makes the journal with a run that may not write, lets the application write, and resumes."""
    name, *options = words(command, rules)
    line = [name, uri, *options, "--apply", "--journal", f"{database.name}.journal"]
    with mongodb.fail_point(database.client, "failCommand", "alwaysOn", appName="oid",
                            errorCode=13, failCommands=["delete", "update"]):
        oid(*line, status=2)
    write()
    oid(*line)
    return contents(database)


def test_a_target_that_comes_back_keeps_all_below_it():
    for database, uri in each_server():
        before = contents(database)
        result = applied_after(database, uri, "prune",
                               lambda: database.users.insert_one({"_id": DEAD}))
        same(result, {**before, "users": [*USERS, {"_id": DEAD}]})


def test_a_target_comes_back_under_any_key_and_in_any_form():
    token = uuid.UUID(int=7 << 100)
    cases = [("sku", "A-1", "B-2", "B-2"), ("parts.code", ANN, str(DEAD), DEAD),
             ("_id", 1, "7", 7), ("_id", bson.Binary.from_uuid(uuid.UUID(int=1 << 100)),
                                  str(token), bson.Binary.from_uuid(token))]
    for (key, there, value, back), (database, uri) in (
            (case, server) for case in cases for server in each_server()):
        def target(value):
            return {"parts": [{"code": value}]} if "." in key else {key: value}

        gone = ObjectId("65abcdef" + "f" * 16) if key == "parts.code" else "C-3" if key == "sku" \
            else "9" if there == 1 else str(uuid.UUID(int=9 << 100))
        database.things.insert_one(target(there))
        database.uses.insert_many([{"_id": 1, "thing": value}, {"_id": 2, "thing": gone}])
        result = applied_after(database, uri, "prune",
                               lambda: database.things.insert_one(target(back)),
                               [f"uses.thing=things:{key} on-delete delete"])
        same((key, ids(result["uses"])), (key, [1]))


def test_a_document_that_finds_a_new_target_keeps_all_below_it():
    for database, uri in each_server():
        before = contents(database)
        result = applied_after(database, uri, "prune", lambda: database.posts.update_one(
            {"_id": ONE}, {"$set": {"user": BOB}}))
        same(result, {**before, "posts": [{"_id": ONE, "user": BOB}, before["posts"][1]]})


def test_a_referrer_that_comes_meanwhile_goes_too_however_young():
    for command, post in (("prune", ONE), (f"erase --select users={ANN}", TWO)):
        for database, uri in each_server():
            result = applied_after(database, uri, command, lambda: database.likes.insert_one(
                {"_id": ObjectId(), "post": post}))
            same(ids(result["likes"]), [2 if post == ONE else 1])


tap.run(tap.functions_in(globals()))
