"""`oid refs` on random databases, beside the plain version in model.py."""
import collections
import json
import os
import random

from bson import json_util

import tap
from databases import FAULTS, dump, ids, listed, rows
from model import NAMED, ZERO, Model, Rule, verdicts_of

ROUNDS = int(os.environ.get("ROUNDS", 30))
COLLECTIONS = [*NAMED.values(), "profiles"]
FIELDS = [*NAMED, "x", "a.b", "id", "_id"]
OTHER_VALUES = [2, 3.5, "ann"]
POOLS = [ids(6, series) for series in range(len(COLLECTIONS) + 2)]


def spell(chance, value):
    forms = [value, str(value), str(value).upper(), f'ObjectId("{value}")',
             {"_bsontype": "ObjectID", "id": str(value)}]
    return chance.choices(forms, [20, 5, 1, 1, 1])[0]


def random_maker(chance, depth, others):
    """Gives a function that makes one field's values, which have a shape and targets in common."""
    pool = sum(chance.sample(POOLS, chance.choice([1, 1, 2])), [])
    shape = chance.choice(["id", "id", "id", "dbref"] + ["array", "object", "map"] * (depth < 3))
    inner = shape in ("array", "map") and random_maker(chance, depth + 1, others)
    fields = shape == "object" and random_fields(chance, FIELDS, depth + 1)
    names = chance.sample([*COLLECTIONS, "gone"], 2)

    def make():
        if chance.random() < 0.15:
            return chance.choice([None, "", ZERO, *others])
        if shape == "array":
            return [inner() for _ in range(chance.randrange(4))]
        if shape == "map":
            return {str(key): inner() for key in chance.sample(pool, chance.randrange(3))}
        if shape == "object":
            return {name: maker() for name, maker in fields.items()}
        value = spell(chance, chance.choice(pool))
        if shape == "id":
            return value
        other = {"$db": chance.choice(["one", "two", "far"])} if chance.random() < 0.2 else {}
        return {"$ref": chance.choice(names), "$id": value, **other}
    return make


def random_fields(chance, names, depth):
    return {name: random_maker(chance, depth, [] if name in ("id", "_id") else OTHER_VALUES)
            for name in chance.sample(names, 3 - depth // 2)}


def random_collection(chance, name, pool):
    if chance.random() < 0.35:
        pool = chance.choice(POOLS[:2])
    # An id of the collection's own would be a key.
    fields = random_fields(chance, [field for field in FIELDS[:-2] if NAMED.get(field) != name], 0)
    documents = []
    for _ in range(chance.choice([0, 2, 5, 8])):
        own = chance.choices([spell(chance, chance.choice(pool)), ZERO, None], [20, 0.5, 1])[0]
        documents.append({**({} if own is None else {"_id": own}),
                          **{field: maker() for field, maker in fields.items()}})
    return documents


def write_sources(chance, folder, world):
    """One dump, or two that each have some of every collection."""
    count = chance.choice([1, 1, 2])
    for part in range(count):
        for name, database in world.items():
            dump(f"{folder}/{part}/{name}",
                 {name: documents[part::count] for name, documents in database.items()})
    return [f"{folder}/{part}" for part in range(count)]


def as_json(value):
    return json.loads(json_util.dumps(value))


def check_round(seed):
    """Returns the rows."""
    chance = random.Random(seed)
    world = {database: {name: random_collection(chance, name, pool)
                        for name, pool in zip(COLLECTIONS, POOLS)}
             for database in ["one", "two"][:chance.choice([1, 1, 2])]}
    every = [(database, name) for database in world for name in COLLECTIONS]
    arguments = write_sources(chance, seed, world)

    selected = chance.sample(every, 2) if chance.random() < 0.3 else []
    for collection in selected:
        arguments += "--collection", ".".join(collection)
    paths = sorted(Model(world, {}, every).uses)
    declared = {}
    for key in chance.sample(paths, min(chance.choice([0, 0, 3]), len(paths))):
        declared[key] = chance.sample(every, chance.randrange(3))
        targets = ",".join(map(".".join, declared[key])) or "none"
        arguments += "--ref", f"{'.'.join(key)}={targets}"
    model = Model(world, declared, selected or every)

    found = rows(*arguments, "--threads", chance.choice([1, 2, 5]))
    tap.same((seed, found.keys() ^ model.rows.keys()), (seed, set()))
    for key, row in model.rows.items():
        found[key]["targets"].sort()
        tap.same((seed, key, {name: found[key].get(name) for name in row}), (seed, key, row))

    faults = listed(*arguments, "--threads", 1)
    names = "database", "collection", "path", "_id", "value", "problem"
    tap.same((seed, sorted(json.dumps([fault.get(name) for name in names]) for fault in faults)),
             (seed, sorted(json.dumps(as_json(fault)) for fault in model.faults)))
    tap.same(listed(*arguments, "--threads", 3, "--memory", "1M"), faults)
    return found.values()


def test_random_databases_give_what_the_plain_version_does():
    seen = collections.Counter((row["kind"], row.get("basis"))
                               for seed in range(ROUNDS) for row in check_round(seed))
    assert len(seen) >= 7 and min(seen.values()) >= 3, seen


def random_rule(chance, when, prefix):
    def sometimes(value, otherwise=None):
        return value if chance.random() < 0.4 else otherwise

    return Rule(chance.choice(["users", "orgs"]), chance.choice(["_id", "number"]), when,
                sometimes(("gone", False)), sometimes("tenant"), prefix, sometimes(True),
                sometimes(["guest", 19], []), sometimes(True))


def text_of(rule):
    clauses = [f"{name} {json.dumps(dict([condition]))}"
               for name, condition in [("when", rule.when), ("where", rule.where)] if condition]
    clauses += [f"allow {json.dumps(value)}" for value in rule.allow]
    clauses += [clause for clause, is_given in [
        (f"same {rule.same}", rule.same), (f"prefix '{rule.prefix}'", rule.prefix),
        ("required", rule.required), ("as-text", rule.as_text)] if is_given]
    return " ".join([f"posts.x={rule.target}:{rule.key}", *clauses])


def check_clauses(seed):
    """Returns the counts."""
    chance = random.Random(seed)
    database = {name: [{"_id": own, "number": 10 + n, "tenant": chance.randrange(2),
                        "gone": chance.random() < 0.3} for n, own in enumerate(pool[:4])]
                for name, pool in zip(["users", "orgs"], POOLS)}

    def value():
        key = chance.choice([*POOLS[0], *POOLS[1], *range(10, 20)])
        return chance.choices([key, str(key), f"a:{key}", f"a:b:{key}", "guest", None, ""],
                              [8, 3, 3, 3, 1, 1, 1])[0]

    database["posts"] = [
        {"_id": n, "kind": chance.randrange(3), "tenant": chance.randrange(2), **chance.choice(
            [{"x": value()}, {"x": [value() for _ in range(chance.randrange(4))]}, {}])}
        for n in range(80)]
    branches = [(when, prefix) for when in (None, ("kind", 0), ("kind", 1))
                for prefix in ("", "a:", "a:b:")]
    rules = [random_rule(chance, *branch)
             for branch in chance.sample(branches, chance.randint(1, 4))]
    expected = collections.Counter(verdict for post in database["posts"]
                                   for verdict in verdicts_of(post, "x", rules, database))
    arguments = [dump(f"{seed}/app", database), *(f"--ref={text_of(rule)}" for rule in rules)]
    row = rows(*arguments)["app", "posts", "x"]
    names = "matched", *FAULTS, "other"
    tap.same((arguments, {name: row[name] for name in names}),
             (arguments, {name: expected[name] for name in names}))
    tap.same(sorted(fault["problem"] for fault in listed(*arguments)),
             sorted(verdict for verdict in expected.elements() if verdict in FAULTS))
    return expected


def test_random_clauses_give_what_the_plain_version_does():
    seen = sum(map(check_clauses, range(ROUNDS)), collections.Counter())
    assert all(seen[name] > 5 for name in ("matched", *FAULTS, "other")), seen


def test_a_database_larger_than_the_memory_gives_the_same():
    users = ids(60000, 1)
    source = dump("app", {
        "users": [{"_id": user} for user in users[::2]],
        "posts": [{"_id": n, "by": users[n:n + 100]} for n in range(0, len(users), 50)]})
    outputs = {tap.oid("refs", source, "--list", "--threads", threads, "--memory", memory,
                       status=1).stdout for threads, memory in [(1, "1G"), (1, "1M"), (4, "1M")]}
    tap.same([output.count(b"\n") for output in outputs], [len(users) - 25])


tap.run(tap.functions_in(globals()))
