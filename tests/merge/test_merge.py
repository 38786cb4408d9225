"""oid merge, as a user runs it. Results are compared byte for byte."""
import itertools
import json
import subprocess
import uuid
from pathlib import Path

import bson
import pymongo
from bson import Binary, DBRef, Int64, ObjectId, json_util

import mongodb
import tap
from tap import oid, same

OLD, NEW, CAT, DAN = (ObjectId(f"65000000000000000000000{n}") for n in range(1, 5))
PAIR = ("--in", "users", "--pair", f"{OLD}={NEW}")
USERS = [{"_id": OLD}, {"_id": NEW}, {"_id": CAT}, {"_id": DAN}]
numbers = itertools.count()


def dump(unique=None, **collections):
    folder = Path(f"dump{next(numbers)}", "app")
    folder.mkdir(parents=True)
    for name, documents in collections.items():
        (folder / f"{name}.bson").write_bytes(b"".join(map(bson.encode, documents)))
    for name, fields in (unique or {}).items():
        index = {"v": 2, "name": "one", "key": dict.fromkeys(fields, 1), "unique": True}
        (folder / f"{name}.metadata.json").write_text(json.dumps({"indexes": [index]}))
    return str(folder.parent)


def declare(*rules):
    return [word for rule in rules for word in ("--ref", rule)]


def merged(source, *options):
    out = f"out{next(numbers)}"
    oid("merge", source, *options, "--out", out)
    assert b"Nothing to merge" in oid("merge", out, *options).stdout
    return out


def holds(out, name, documents):
    found = Path(out, "app", f"{name}.bson").read_bytes()
    same(bson.decode_all(found), [bson.decode(bson.encode(item)) for item in documents])
    same(found, b"".join(map(bson.encode, documents)))


def refusals(source, *options):
    plan = json.loads(oid("merge", source, *options, "--json", status=1).stdout)
    oid("merge", source, *options, "--out", "never", status=1)
    assert not Path("never").exists()
    return sorted(refusal["reason"] for refusal in plan["refusals"])


def test_every_form_of_a_reference_keeps_its_form():
    def posts(user):
        return [{"_id": 1, "user": user, "text": str(user), "grant": f"user:{user}",
                 "votes": {str(user): {"by": user}, str(CAT): {"by": CAT}},
                 "link": DBRef("users", user), "deep": [{"users": [CAT, user]}], "note": "x"}]
    rules = declare("posts.text=users as-text", 'posts.grant=users prefix "user:"')
    out = merged(dump(users=USERS, posts=posts(OLD)), *PAIR, *rules)
    holds(out, "posts", posts(NEW))
    holds(out, "users", USERS[1:])
    holds(out, "users.set_aside", USERS[:1])


def test_every_kind_of_id():
    ids = [uuid.UUID(int=n * 3 ** 70) for n in (1, 2)]
    for old, new, pair in ((7, 12345, "7=12345"), (Int64(7), Int64(2 ** 40), f"7={2 ** 40}"),
                           ("ann", "a=b", 'ann="a=b"'), (str(OLD), NEW, f"{OLD}={NEW}"),
                           (*map(Binary.from_uuid, ids), f"{ids[0]}={ids[1]}"),
                           ({"a": 1}, {"a": 2}, "{a: 1}={a: 2}")):
        source = dump(users=[{"_id": old}, {"_id": new}], posts=[{"_id": CAT, "user": old}])
        out = merged(source, "--in", "users", "--pair", pair, *declare("posts.user=users"))
        holds(out, "posts", [{"_id": CAT, "user": new}])


def test_a_number_keeps_its_type():
    def posts(user):
        return [{"_id": CAT, "user": [kind(user)]} for kind in (int, Int64, float, str)]
    source = dump(users=[{"_id": 1}, {"_id": 20}], posts=posts(1))
    holds(merged(source, "--in", "users", "--pair", "1=20", "--ref", "posts.user=users"), "posts",
          posts(20))


def test_numbers_of_another_collection_stay():
    rows = [{"_id": n} for n in range(1, 40)]
    orders = [{"_id": n, "user_id": n, "product_id": 40 - n, "buyer": {"user_id": n}}
              for n in range(1, 40)]
    out = merged(dump(users=rows, products=rows, orders=orders), "--in", "users", "--pair", "1=2")
    holds(out, "products", rows)
    holds(out, "orders", [{**orders[0], "user_id": 2, "buyer": {"user_id": 2}}, *orders[1:]])


def test_other_keys_follow():
    users = [{"_id": OLD, "mail": "a@x"}, {"_id": NEW, "mail": "ann@x"}]
    options = (*PAIR, *declare("posts.by=users:mail"))
    posts = [{"_id": 1, "by": "a@x"}]
    holds(merged(dump(users=users, posts=posts), *options), "posts", [{"_id": 1, "by": "ann@x"}])
    third = {"_id": CAT, "mail": "a@x"}
    holds(merged(dump(users=[*users, third], posts=posts), *options), "posts", posts)
    lacking = dump(users=[users[0], {"_id": NEW}], posts=posts)
    same(refusals(lacking, *options), ["breaks_references"])


def test_an_order_does_not_get_another_address():
    def source(*homes):
        users = [{"_id": OLD, "homes": [{"_id": CAT}]},
                 {"_id": NEW, "homes": [{"_id": home} for home in homes]}]
        return dump(users=users, orders=[{"_id": 1, "home": CAT}])
    options = (*PAIR, *declare("orders.home=users:homes._id"))
    same(refusals(source(DAN), *options), ["breaks_references"])
    holds(merged(source(DAN, CAT), *options), "orders", [{"_id": 1, "home": CAT}])


def test_a_parse_pointer_keeps_its_class():
    old, new = "xK3dP9qLm2", "Zt7Wb4Hn8R"
    source = dump(_User=[{"_id": old}, {"_id": new}], Post=[{"_id": 1, "_p_by": f"_User${old}"}])
    holds(merged(source, "--in", "_User", "--pair", f"{old}={new}"), "Post",
          [{"_id": 1, "_p_by": f"_User${new}"}])


def test_a_value_with_two_targets_stays():
    source = dump(users=[{"_id": n} for n in (1, 2, 3)], teams=[{"_id": 1}],
                  posts=[{"_id": CAT, "by": [1, 2]}])
    out = merged(source, "--in", "users", "--pair", "1=3", "--pair", "2=3",
                 *declare("posts.by=users,teams"))
    holds(out, "posts", [{"_id": CAT, "by": [1, 3]}])


def test_no_member_is_listed_twice_and_no_role_is_lost():
    def teams(lists, user):
        return [{"_id": n, "members": members,
                 "roles": [{"user": user, "role": "admin"}, {"user": NEW, "role": "guest"}]}
                for n, members in enumerate(lists)]
    before = teams([[OLD, CAT, NEW], [CAT, CAT, OLD], [OLD, OLD], [DAN, OLD], [NEW, NEW]], OLD)
    after = teams([[CAT, NEW], [CAT, CAT, NEW], [NEW, NEW], [NEW], [NEW, NEW]], NEW)
    holds(merged(dump(users=USERS, teams=before), *PAIR, "--pair", f"{DAN}={NEW}"), "teams", after)
    teams = [{"_id": 1, "roles": {str(OLD): "admin", str(NEW): "guest"}}]
    same(refusals(dump(users=USERS, teams=teams), *PAIR), ["keys_collide"])


def test_nobody_becomes_their_own_manager():
    users = [{"_id": OLD}, {"_id": NEW, "manager": OLD}]
    same(refusals(dump(users=users), *PAIR), ["self_reference"])


def test_a_unique_index_is_met_before_anything_goes():
    seats = [{"_id": 1, "user": OLD, "team": 1}, {"_id": 2, "user": NEW, "team": 1}]
    source = dump({"seats": ("user", "team")}, users=USERS, seats=seats)
    same(refusals(source, *PAIR), ["unique_index"])


def test_a_document_that_shares_the_id_moves_or_is_set_aside():
    options = (*PAIR, "--pair", f"{DAN}={NEW}", *declare("profiles._id=users", "a.p=profiles"))
    profiles = [{"_id": OLD, "n": 1}, {"_id": DAN, "n": 2}]
    out = merged(dump(users=USERS, profiles=profiles, a=[{"_id": 1, "p": DAN}]), *options)
    holds(out, "profiles", [{"_id": NEW, "n": 1}])
    holds(out, "profiles.set_aside", profiles[1:])
    holds(out, "a", [{"_id": 1, "p": NEW}])
    out = merged(dump(users=USERS, profiles=[*profiles, {"_id": NEW}], a=[{"_id": 1, "p": OLD}]),
                 *options)
    holds(out, "profiles", [{"_id": NEW}])
    holds(out, "profiles.set_aside", profiles)


def test_a_shared_id_needs_no_rule():
    source = dump(users=USERS, profiles=[{"_id": OLD}, {"_id": CAT}], a=[{"_id": 1, "user": OLD}])
    holds(merged(source, *PAIR), "profiles", [{"_id": NEW}, {"_id": CAT}])


def test_bad_pairs_are_refused():
    source = dump(users=[{"_id": n} for n in (1, 2, 3, 4, "4")])
    for pairs, reasons in (("1=2 2=3", ["chain"]), ("1=2 2=1", ["chain"]), ("1=1", ["chain"]),
                           ("1=2 1=3", ["old_twice"]), ("8=9", ["no_new", "no_old"]),
                           ("4=1", ["twins"])):
        same(refusals(source, "--in", "users", *(f"--pair={pair}" for pair in pairs.split())),
             reasons)


def test_mistakes_in_the_call():
    source = dump(users=USERS)
    Path("three.csv").write_text("a,b\n1,2,3\n")
    Path("empty.csv").write_text("\n")
    Path("above.csv").write_text("1,2\nold,new\n3,4\n")
    for options, words in ((("--in", "user", "--pair", "1=2"), "did you mean"),
                           (("--in", "users", "--pair", "1"), "expected OLD=NEW"),
                           (("--in", "users", "--pair", "1="), "NEW: it is empty"),
                           (("--in", "users", "--pair", f"{str(OLD)[1:]}=2"), "OLD: "),
                           (("--in", "users", "--pairs", "three.csv"), "line 2: expected two"),
                           (("--in", "users", "--pairs", "above.csv"), "line 1: this row is above"),
                           (("--in", "users", "--pairs", "empty.csv"), "holds no pair"),
                           (("--in", "users"), "--pair OLD=NEW"), (PAIR[2:], "--in COLLECTION")):
        said = oid("merge", source, *options, "--out", "never", status=2).stderr
        assert words in said and not Path("never").exists(), said


def test_pairs_from_a_file():
    source = dump(users=USERS)
    for text in (f"{OLD},{NEW}\n{DAN},{NEW}",
                 f'\ufeffold;new\r\n"{OLD}"; {NEW}\r\n\r\n{DAN};{NEW};',
                 f"why,newId,Old ID\nsame,{NEW},{OLD}\n,{NEW},{DAN}\n",
                 f"sep=;\nTwins, by hand\n\n# 2026; checked\nnew;old\n{NEW};{OLD}\n{NEW};{DAN}",
                 f"from\tto\nObjectId('{OLD}')\t{NEW}\n{DAN}\t{NEW}\n{DAN}\t{NEW}\n"):
        Path("pairs.csv").write_bytes(text.encode())
        holds(merged(source, "--in", "users", "--pairs", "pairs.csv"), "users", USERS[1:3])


def test_the_list_has_each_change():
    source = dump(users=USERS, teams=[{"_id": 1, "users": [OLD, NEW], "user": OLD}])
    lines = map(json.loads, oid("merge", source, *PAIR, "--list").stdout.splitlines())
    same([(line["action"], line.get("at")) for line in lines],
         [("remove", "users.0"), ("set", "user"), ("set_aside", None)])


def application():
    return {"users": [{**user, "mail": f"{n}@x"} for n, user in enumerate(USERS)],
            "profiles": [{"_id": OLD, "n": 1}, {"_id": CAT, "n": 2}],
            "posts": [{"_id": n, "user": user["_id"], "by": f"{n}@x", "likes": [OLD, NEW]}
                      for n, user in enumerate(USERS)]}


def check_in_place(source, unique=None):
    options = (*PAIR, "--ref", "posts.by=users:mail")
    before = dump(unique, **application())
    out = merged(before, *options)
    journal = f"journal{next(numbers)}"
    oid("merge", source, *options, "--apply", "--journal", journal)
    oid("diff", source, f"{out}/app")
    assert b"Nothing to merge" in oid("merge", source, *options).stdout
    oid("merge", source, *options, "--undo", journal)
    oid("diff", source, f"{before}/app")


def test_apply_and_undo_in_a_store():
    for name, documents in application().items():
        oid("insert", "--db", "app.db", name, stdin=json_util.dumps(documents).encode())
    check_in_place("app.db")


def test_apply_and_undo_on_a_server():
    member = mongodb.lone_member()
    for name, documents in application().items():
        member.client.merging[name].insert_many(documents)
    member.client.merging.users.create_index("mail", name="one", unique=True)
    check_in_place(f"mongodb://{member.host}/merging", {"users": ("mail",)})


def test_what_cannot_change_is_refused():
    posts = [{"_id": 1, "user": OLD}]
    assert "cannot_change" in refusals(dump(users=USERS, posts=posts), *PAIR, "--exclude", "posts",
                                       "--ref", "posts.user=users")
    member = mongodb.lone_member()
    member.client.capping.users.insert_many(USERS)
    member.client.capping.create_collection("posts", capped=True, size=4096).insert_many(posts)
    source = f"mongodb://{member.host}/capping"
    assert b"cannot_change" in oid("merge", source, *PAIR, "--json", status=1).stdout
    oid("merge", source, *PAIR, "--out", "capped")


def test_a_server_finds_every_target_of_the_new_dump():
    mongodb.require("mongorestore")
    out = merged(dump({"users": ("mail",)}, **application()), *PAIR, "--ref", "posts.by=users:mail")
    subprocess.run(["mongorestore", "--quiet", "--uri", mongodb.server(), out], check=True)
    posts = pymongo.MongoClient(mongodb.server()).app.posts
    for field, key in (("user", "_id"), ("by", "mail")):
        lookup = {"from": "users", "localField": field, "foreignField": key, "as": "found"}
        same([post["found"][0]["_id"] for post in posts.aggregate([{"$lookup": lookup}])],
             [NEW, NEW, CAT, DAN])


tap.run(tap.functions_in(globals()))
