"""What `oid refs --format refs` writes, --refs reads back as the same references."""
import json
import random
from pathlib import Path

import tap
from odd_names import NAMES, new_id, ring, write_dump
from tap import oid, same


def paths(*arguments):
    done = oid("refs", "--json", *arguments, status=None)
    same(done.stderr, "")
    return json.loads(done.stdout)["paths"]


def round_trip(*sources):
    """Returns the rules in force, and the rows that they give."""
    rules = oid("refs", "--format", "refs", *sources, status=None).stdout
    Path("rules").write_bytes(rules)
    found, declared = paths(*sources), paths(*sources, "--refs", "rules")
    same([row | {"basis": None} for row in declared], [row | {"basis": None} for row in found])
    same(oid("refs", "--format", "refs", "--refs", "rules", *sources, status=None).stdout, rules)
    lines = [line for line in rules.decode().split("\n")[:-1] if not line.startswith("#")]
    same(len(lines), sum(row["basis"] == "declared" for row in declared))
    return lines, declared


def test_any_name_as_collection_path_and_target():
    write_dump(ring("app", NAMES))
    lines, rows = round_trip("dump")
    same(len(lines), len(NAMES))
    same({row["collection"]: row["targets"] for row in rows},
         {name: [NAMES[(i + 1) % len(NAMES)]] for i, name in enumerate(NAMES)})
    assert not any(control in line for line in lines for control in "\r\t\x1b\u202e")


def test_names_made_of_the_syntax_itself():
    chance = random.Random(11)
    words = sorted({"".join(chance.choices('ab..\\"=,# *', k=chance.randint(1, 4)))
                    for _ in range(150)})
    names = [word for word in words if not word.startswith(".")]
    write_dump({(database, name): [{"_id": new_id(i + 1),
                                    first: {second: new_id(chance.randrange(len(names)) + 1)}}]
                for database in ("a", "b") for i, name in enumerate(names)
                for first, second in [chance.choices(["", *words], k=2)]})
    same(len(round_trip("dump")[0]), 2 * len(names))


def test_a_collection_whose_name_goes_on_as_the_path_of_another():
    write_dump({("app", "a"): [{"_id": new_id(1), "b": {"c": new_id(2)}, "d": new_id(1)}],
                ("app", "a.b"): [{"_id": new_id(2), "c": new_id(1)}], ("app", "a.d"): []})
    same(round_trip("dump")[0], ['"a".b.c=a.b', "a.d=a", "a.b.c=a"])


def test_one_name_in_two_databases_and_among_loose_files():
    write_dump(ring("app", ["orders", "none"]) | ring("test", ["orders", "users"]))
    Path("orders.jsonl").write_text(json.dumps({"_id": str(new_id(5)), "next": str(new_id(5))}))
    same(round_trip("dump", "orders.jsonl")[0],
         [".orders.next=orders", "none.none=orders", 'app.orders.orders="none"',
          "test.orders.orders=users", "users.users=orders"])
    refused = oid("refs", "dump", "--ref", "orders.orders=users", status=2)
    assert "write DATABASE.NAME" in refused.stderr
    row, = paths("dump", "-c", "app.orders", "--ref", "app.orders.orders=test.users")
    same((row["targets"], row["matched"], row["dangling"]), (["test.users"], 1, 1))


def test_a_rule_takes_no_key_that_only_looks_like_its_path():
    write_dump({("app", "t"): [{"_id": new_id(1), "a": {"b": new_id(1)}, "a.b": new_id(7),
                                "m": {str(new_id(1)): new_id(1), "*": new_id(8),
                                      "$key": new_id(9)}}]})
    lines, rows = round_trip("dump")
    same(lines, ["t.a.b=t"])
    same([row["path"] for row in rows if row["kind"] == "unknown"], ["a\\.b", "m.\\$key", "m.\\*"])


def test_dbrefs_keep_their_own_targets():
    def dbref(name, number, **more):
        return {"to": {"$ref": name, "$id": new_id(number), **more}}

    users = {("app", "users"): [{"_id": new_id(1)}], ("app", "teams"): [{"_id": new_id(2)}]}
    write_dump(users | {("app", "links"): [dbref("users", 1), dbref("teams", 2)]})
    same(round_trip("dump")[0], ["links.to.$id=teams,users"])
    for odd in dbref("teams", 1), dbref("users", 3, **{"$db": "elsewhere"}):
        write_dump({("app", "links"): [dbref("users", 1), odd]})
        assert b"\n# links.to.$id=" in oid("refs", "dump", "--format", "refs", status=None).stdout


def test_notes():
    assert round_trip(tap.shared("databases/notes"))[0]


def test_cms():
    assert round_trip(tap.shared("databases/cms"))[0]


tap.run(tap.functions_in(globals()))
