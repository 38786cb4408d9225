"""What `oid subset` takes, leaves out and refuses."""
import datetime
import json
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import bson
import pymongo
from bson import ObjectId

import mongodb
import tap
from tap import oid, same

RANDOM = random.Random(1)


def new_ids(count):
    return [ObjectId(b"\x65\xab\xcd\xef" + RANDOM.randbytes(8)) for _ in range(count)]


def write(**collections):
    Path("dump/app").mkdir(parents=True, exist_ok=True)
    for name, documents in collections.items():
        Path(f"dump/app/{name}.bson").write_bytes(b"".join(map(bson.encode, documents)))


def subset(*options):
    shutil.rmtree("new", ignore_errors=True)
    oid("subset", "dump", "--out", "new", *options)
    return {path.stem: bson.decode_all(path.read_bytes()) for path in Path("new").glob("*/*.bson")}


def refusals(*options):
    plan = json.loads(oid("subset", "dump", "--json", "--out", "no", *options, status=1).stdout)
    assert not Path("no").exists()
    return plan["refusals"]


def ids_of(documents):
    return [document["_id"] for document in documents]


ORGS, USERS, POSTS, TAGS = new_ids(3), new_ids(6), new_ids(12), new_ids(4)
FIRST = f"--select=orgs={ORGS[0]}"


def tenants():
    """The first org has users 0 and 3, and posts 0, 3, 6 and 9. All orgs use tag 0."""
    return {
        "orgs": [{"_id": org, "n": n} for n, org in enumerate(ORGS)],
        "users": [{"_id": user, "orgId": ORGS[n % 3], "mail": f"{n}@x",
                   "logins": [{"at": n, "token": "t"}, {"token": "u"}]}
                  for n, user in enumerate(USERS)],
        "posts": [{"_id": post, "userId": USERS[n % 6], "tagIds": [TAGS[0], TAGS[1 + n % 3]]}
                  for n, post in enumerate(POSTS)],
        "tags": [{"_id": tag} for tag in TAGS],
    }


def first_tenant():
    data = tenants()
    return {name: documents[:2] if name == "tags" else documents[::3]
            for name, documents in data.items()}


def test_it_goes_down_and_then_up_and_not_down_again():
    write(**tenants())
    same(subset(FIRST), first_tenant())
    same(subset("--select", "orgs={n: 0}"), first_tenant())
    same(subset("--select", "orgs=100%"), tenants())
    plan = json.loads(oid("subset", "dump", FIRST, "--json").stdout)
    same({(p["collection"], p["path"]): (p["down"], p["up"]) for p in plan["paths"]
          if p["down"] + p["up"]},
         {("users", "orgId"): (2, 0), ("posts", "userId"): (4, 0), ("posts", "tagIds"): (0, 2)})
    lines = map(json.loads, oid("subset", "dump", FIRST, "--list").stdout.splitlines())
    same(sorted((line["collection"], line["_id"]["$oid"], line["action"]) for line in lines),
         sorted((name, str(key), "copy") for name, documents in first_tenant().items()
                for key in ids_of(documents)))


def test_another_tenant_is_refused_until_it_is_stopped_or_forced():
    data = tenants()
    for n, post in enumerate(data["posts"]):
        post["editorId"] = USERS[1] if n == 0 else post["userId"]
    write(**data)
    same([refusal["reason"] for refusal in refusals(FIRST)], ["beyond_selection"])
    same(ids_of(subset(FIRST, "--force")["orgs"]), ORGS[:2])
    for option in ("--stop", "--omit"):
        new = subset(FIRST, option, "posts.editorId")
        same((ids_of(new["users"]), "editorId" in new["posts"][0]),
             (USERS[::3], option == "--stop"))


def test_a_share_takes_files_with_their_chunks_and_what_shares_an_id():
    users, files, chunks = new_ids(400), new_ids(400), iter(new_ids(800))
    write(users=[{"_id": user, "avatarId": file} for user, file in zip(users, files)],
          preferences=[{"_id": user, "dark": True} for user in users],
          **{"fs.files": [{"_id": file, "length": 2, "chunkSize": 1} for file in files],
             "fs.chunks": [{"_id": next(chunks), "files_id": file, "n": n, "data": b"x"}
                           for file in files for n in range(2)]})
    new = subset("--select", "users=5%")
    taken = ids_of(new["users"])
    assert 8 <= len(taken) <= 40
    same(ids_of(new["preferences"]), taken)
    same(ids_of(new["fs.files"]), [user["avatarId"] for user in new["users"]])
    same([chunk["files_id"] for chunk in new["fs.chunks"]],
         [file for file in ids_of(new["fs.files"]) for _ in range(2)])
    more = subset("--select", "users=20%", "--stop", "preferences._id")
    assert set(taken) < set(ids_of(more["users"]))
    same(more["preferences"], [])


def test_whole_numbers_that_coincide_are_not_shared_ids():
    write(users=[{"_id": n} for n in range(50)], products=[{"_id": n} for n in range(50)])
    same(subset("--select", "users=7"), {"users": [{"_id": 7}], "products": []})


def test_a_long_chain_and_a_cycle_end_whatever_the_threads_and_memory():
    keys = new_ids(20000)
    write(posts=[{"_id": post} for post in POSTS],
          replies=[{"_id": key, "parentId": keys[(n + 1) % 15000 if n < 15000 else n],
                    "postId": POSTS[n > 0]} for n, key in enumerate(keys)])
    for options in (["--threads=1"], ["--threads=5", "--memory=16M"]):
        new = subset(f"--select=posts={POSTS[0]}", "--force", *options)
        same((ids_of(new["posts"]), ids_of(new["replies"])), (POSTS[:2], keys[:15000]))


def test_fields_are_omitted_at_any_depth():
    write(**tenants())
    same(subset(FIRST, "--omit=users.mail", "--omit=users.logins.token")["users"],
         [{"_id": USERS[n], "orgId": ORGS[0], "logins": [{"at": n}, {}]} for n in (0, 3)])
    same(subset(FIRST, "--omit=users.logins", "--omit=users.logins.at")["users"],
         [{"_id": USERS[n], "orgId": ORGS[0], "mail": f"{n}@x"} for n in (0, 3)])


def test_a_field_that_is_needed_is_not_omitted():
    index = {"v": 2, "key": {"mail": 1}, "name": "mail_1", "unique": True}
    write(**tenants())
    for reason, metadata in [
            ("unique_index", {"indexes": [index]}),
            ("validator", {"options": {"validator": {"$jsonSchema": {"required": ["mail"]}}}})]:
        Path("dump/app/users.metadata.json").write_text(json.dumps(metadata))
        same([refusal["reason"] for refusal in refusals(FIRST, "--omit=users.mail")], [reason])
    Path("dump/app/users.metadata.json").unlink()
    write(invites=[{"_id": key, "to": "0@x"} for key in new_ids(2)])
    rule = "--ref=invites.to=users:mail"
    same(len(subset(FIRST, rule)["invites"]), 2)
    same([refusal["reason"] for refusal in refusals(FIRST, rule, "--omit=users.mail")],
         ["breaks_references"])


def test_what_is_excluded_or_private_is_left_out():
    write(**tenants(), **{"users.set_aside": tenants()["users"]})
    expected = first_tenant()
    del expected["tags"]
    same(subset(FIRST, "--exclude=tags"), expected)


def test_a_wrong_request_writes_nothing():
    write(**tenants())
    for options in ([], ["--select=orgs"], ["--select=org=1%"], ["--select=orgs={n:"],
                    ["--select=orgs={n: 9}"], ["--select=orgs=0%"], ["--select=orgs=101%"],
                    [FIRST, f"--select=orgs={TAGS[0]}"], [FIRST, "--stop=users.mail"],
                    [FIRST, "--omit=users.mial"], [FIRST, "--omit=users._id"],
                    [FIRST, "--exclude=orgs"], [FIRST, "--apply"]):
        done = oid("subset", "dump", "--out=new", *options, status=2)
        same((done.stdout, [path.name for path in Path().iterdir()]), (b"", ["dump"]))


def tool(name, *options):
    mongodb.require(name)
    subprocess.run([name, "--quiet", "--uri", mongodb.server(), *options], check=True, timeout=120)


def test_mongorestore_loads_it_and_mongod_finds_every_join():
    db = pymongo.MongoClient(mongodb.server()).app
    for name, documents in tenants().items():
        db[name].insert_many(documents)
    for post in POSTS:
        file = db.fs.files.insert_one({"length": 3, "chunkSize": 1}).inserted_id
        db.fs.chunks.insert_many({"files_id": file, "n": n, "data": b"x"} for n in range(3))
        db.posts.update_one({"_id": post}, {"$set": {"fileId": file}})
    db.users.create_index("mail", unique=True)
    db.create_collection("log", capped=True, size=4096)
    db.command("create", "mails", viewOn="users", pipeline=[{"$project": {"mail": 1}}])
    db.create_collection("visits", timeseries={"timeField": "at", "metaField": "userId"})
    db.visits.insert_many({"at": datetime.datetime(2024, 1, 1), "userId": user} for user in USERS)
    db.command("createUser", "ann", pwd="secret", roles=["read"])
    tool("mongodump", "--out=dump")
    for source, out in [(mongodb.server() + "app", "1"), ("dump", "2.archive.gz")]:
        plan = json.loads(oid("subset", source, FIRST, "--json", "--out", out).stdout)
        db.command("dropAllUsersFromDatabase")
        db.client.drop_database(db)
        tool(*shlex.split(plan["out"]["restore"]))
        joins = [stage for name, field in [("users", "userId"), ("orgs", "users.orgId"),
                                           ("tags", "tagIds")]
                 for stage in ({"$lookup": {"from": name, "localField": field,
                                            "foreignField": "_id", "as": name}},
                               {"$unwind": f"${name}"})]
        same(len(list(db.posts.aggregate(joins))), 8)
        same([db.fs.chunks.count_documents({"files_id": post["fileId"]})
              for post in db.posts.find()], [3] * 4)
        same([db[name].count_documents({}) for name in ("mails", "fs.chunks", "visits")],
             [2, 12, 0])
        assert db.users.index_information()["mail_1"]["unique"] and db.log.options()["capped"]
        same((db.visits.options()["timeseries"]["timeField"], db.command("usersInfo")["users"]),
             ("at", []))


tap.run(tap.functions_in(globals()))
