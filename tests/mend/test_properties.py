"""What every `oid mend --out` must keep, on random databases. ROUNDS asks for more of them."""
import collections
import functools
import json
import os
import random
import shutil
import uuid
from pathlib import Path

import bson

import tap

FIRST = int(os.environ.get("FIRST", 0))
ROUNDS = int(os.environ.get("ROUNDS", 80))
SHAPES = ["objectid", "hex", "uuid", "uuid-zeros-after", "uuid-zeros-before", "base64"]
NAMES = ["users", "orgs", "notes", "profiles"]
FIELDS = ["userId", "org_id", "note", "x", "id"]
POOLS = [[bson.ObjectId(f"65ab{series:04x}{n:016x}") for n in range(6)] for series in range(5)]
IDS = sum(POOLS, [])

Use = collections.namedtuple("Use", "path value is_key pin")


# ---- Ids in their forms

def spellings(value):
    return [value, str(value), str(value).upper(), f'ObjectId("{value}")',
            {"_bsontype": "ObjectID", "id": str(value)}]


@functools.cache
def new_forms():
    """Each id as `oid rewrite` gives it as a UUID or in base64, and as the text of that."""
    forms = {}
    for shape in SHAPES[2:]:
        done = tap.oid("rewrite", "--to", shape, "--output", "bson", "-",
                       stdin=bson.encode({"ids": IDS}))
        for old, new in zip(IDS, bson.decode(done.stdout, OPAQUE)["ids"]):
            forms[repr(new)] = forms[repr(text_of(new))] = old
    return forms


OPAQUE = bson.CodecOptions(uuid_representation=bson.binary.UuidRepresentation.STANDARD)
OLD_FORMS = {repr(form): value for value in IDS for form in spellings(value)}


def text_of(value):
    return str(value) if isinstance(value, uuid.UUID) else value


def id_of(value):
    return OLD_FORMS.get(repr(value)) or new_forms().get(repr(value))


def uniform(value):
    """The same for two values that differ only in the form of their ids."""
    if id_of(value):
        return id_of(value)
    if isinstance(value, dict):
        return tuple((uniform(name), uniform(field)) for name, field in value.items())
    return ("array", *map(uniform, value)) if isinstance(value, list) else value


def uses_in(value, path=(), pin=None):
    if id_of(value):
        if path != ("_id",):
            yield Use(".".join(path), value, False, pin)
    elif isinstance(value, list):
        for item in value:
            yield from uses_in(item, path)
    elif isinstance(value, dict):
        for name, field in value.items():
            if id_of(name):
                yield Use(".".join((*path, "$key")), name, True, None)
            yield from uses_in(field, (*path, "*" if id_of(name) else name),
                               value["$ref"] if name == "$id" else None)


def keys_in(document, path):
    if path == "_id":
        return [document["_id"]] if "_id" in document else []
    return [use.value for use in uses_in(document) if use.path == path]


def joins(use, row, database):
    """A key is text, so it matches by its digits, or by the text of a UUID."""
    keys = row["keys"]
    if use.pin and row["basis"] == "convention":
        keys = [{"collection": use.pin, "path": "_id"}]
    held = [value for key in keys for document in database.get(key["collection"], [])
            for value in keys_in(document, key["path"])]
    if use.is_key and repr(use.value) in OLD_FORMS:
        return id_of(use.value) in [OLD_FORMS.get(repr(one)) for one in held]
    return use.value in (map(text_of, held) if use.is_key else held)


# ---- A random database

def spell(chance, value):
    return chance.choices(spellings(value), [12, 6, 1, 1, 1])[0]


def random_maker(chance, depth=0):
    """Gives a function that makes one field's values, which have a shape and targets in common."""
    pool = sum(chance.sample(POOLS, chance.choice([1, 1, 1, 2])), [])
    shape = chance.choice(["id"] * 4 + ["dbref"] + ["array", "object", "map"] * (depth < 2))
    inner = shape in ("array", "map") and random_maker(chance, depth + 1)
    fields = shape == "object" and {name: random_maker(chance, depth + 1)
                                    for name in chance.sample([*FIELDS, "_id"], 2)}
    names = chance.sample([*NAMES, "gone"], 2)
    number = hash(chance.getstate()[1]) % 10 ** 9  # Each path has its own: only ids join.

    def make():
        if chance.random() < 0.1:
            return chance.choice([None, "", number, f"ann{number}"])
        if shape == "array":
            return [inner() for _ in range(chance.randrange(4))]
        if shape == "map":
            return {str(key).upper() if chance.random() < 0.1 else str(key): inner()
                    for key in chance.sample(pool, chance.randrange(3))}
        if shape == "object":
            return {name: maker() for name, maker in fields.items()}
        value = spell(chance, chance.choice(pool))
        return value if shape == "id" else {"$ref": chance.choice(names), "$id": value}
    return make


def random_collection(chance, pool):
    """Each document has its number in `n`, except a twin that says the same as another."""
    fields = {name: random_maker(chance) for name in chance.sample(FIELDS, 2)}
    documents = []
    for own in chance.sample(pool, chance.choice([0, 2, 4, 5])):
        forms = [spell(chance, own)]
        if chance.random() < 0.15:
            forms = chance.sample([own, str(own), spell(chance, own)], chance.choice([2, 2, 3]))
        for number, form in enumerate(forms):
            if number == 0 or chance.random() < 0.5:
                body = {"n": len(documents), **{name: make() for name, make in fields.items()}}
            documents.append({"_id": form, **body})
    if chance.random() < 0.3:
        own = chance.choice([{}, {"_id": 1}, {"_id": {"k": spell(chance, pool[0])}}])
        documents.append({**own, "n": len(documents)})
    chance.shuffle(documents)
    return documents


def write_sources(chance, database):
    """One dump, or two that each have some of every collection."""
    count = chance.choice([1, 1, 2])
    for part in range(count):
        Path(f"round/{part}/app").mkdir(parents=True)
        for name, documents in database.items():
            Path(f"round/{part}/app/{name}.bson").write_bytes(
                b"".join(map(bson.encode, documents[part::count])))
    return [f"round/{part}" for part in range(count)]


def random_options(chance, database):
    options = ["--to", chance.choice(["objectid"] * 3 + SHAPES)]
    if chance.random() < 0.9:
        options += "--twins", chance.choice(["keep-objectid", "keep-string"])
    paths = sorted({f"{name}.{use.path}" for name in NAMES for use in uses_in(database[name])
                    if use.path != "_id"})
    for option, values, odds in [("--keep", NAMES, 0.25), ("--keep", paths, 0.25),
                                 ("--keep", [f"{name}._id" for name in NAMES], 0.1),
                                 ("--field", paths, 0.3)]:
        if values and chance.random() < odds:
            options += option, chance.choice(values)
    if chance.random() < 0.15:
        options += [word for name in chance.sample(NAMES, 3) for word in ("--collection", name)]
    if paths and chance.random() < 0.2:
        options += "--ref", f"{chance.choice(paths)}={chance.choice([*NAMES, 'none'])}"
    return options


# ---- The properties

def plain(value):
    """pymongo makes a class of its own of a DBRef."""
    if isinstance(value, bson.DBRef):
        value = value.as_doc()
    if isinstance(value, dict):
        return {name: plain(field) for name, field in value.items()}
    return list(map(plain, value)) if isinstance(value, list) else value


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*/*")}


def read_dump(folder):
    return {name.removesuffix(".bson"): plain(bson.decode_all(data, OPAQUE))
            for name, data in files_in(folder).items() if name.endswith(".bson")}


def values_of(options, name):
    return [options[at + 1] for at in range(0, len(options), 2) if options[at] == name]


def check_documents(plan, before, after, options):
    for counts in plan["collections"]:
        name = counts["collection"]
        old, new, aside = before[name], after[name], after.get(f"{name}.set_aside", [])
        tap.same(set(map(uniform, new + aside)), set(map(uniform, old)))
        tap.same((len(new) + len(aside) + counts["merged"], len(aside)),
                 (len(old), counts["set_aside"]))
        assert all(document in old for document in aside), "what is set aside has changed"
        tap.same(sum(document not in old for document in new) <= counts["changed"], True)
        chosen = values_of(options, "--collection") or NAMES
        if name in values_of(options, "--keep") or name not in chosen:
            tap.same(sorted(map(repr, new)), sorted(map(repr, old)))
        elif f"{name}._id" not in values_of(options, "--keep"):
            for documents in new, aside:
                held = [repr(document["_id"]) for document in documents if "_id" in document]
                tap.same(len(set(held)), len(held))


def is_kept(row, options):
    place = f"{row['collection']}.{row['path']}."
    return any(place.startswith(f"{kept}.") for kept in values_of(options, "--keep"))


def check_reference(row, before, after, options):
    def verdicts(document, database):
        return [joins(use, row, database) for use in uses_in(document) if use.path == row["path"]]

    old, new = before[row["collection"]], after[row["collection"]]
    tap.same((row, sum(sum(verdicts(document, before)) for document in old),
              sum(sum(verdicts(document, after)) for document in new)),
             (row, row["matched_before"], row["matched_after"]))
    heirs = {document["n"]: document for document in new}
    for document in old:
        if document["n"] in heirs and not is_kept(row, options):
            pairs = zip(verdicts(document, before), verdicts(heirs[document["n"]], after))
            assert (True, False) not in pairs, f"{row} stops matching in {document}"


def mend(*arguments):
    done = tap.oid("mend", "--json", *arguments, status=None)
    assert done.returncode < 2, done.stderr
    plan = json.loads(done.stdout)
    tap.same(done.returncode, bool(plan["refusals"]))
    return plan


def means_the_same_again(options):
    """A UUID or base64 is no id to a later run. So * no longer stands for such a key, and what was
    kept no longer shares its _ids, which can make a reference of a path that was none."""
    if options[1] in ("objectid", "hex"):
        return True
    places = [value for name in ("--keep", "--ref") for value in values_of(options, name)]
    return "--collection" not in options and not any(
        "*" in place or place.removesuffix("._id") in NAMES for place in places)


def reading_of(row):
    """A second mend may infer a reference that the first did not, and then has more to change."""
    return row["collection"], row["path"], row.get("keys")


def check_round(seed):
    """Returns words for what came up."""
    chance = random.Random(seed)
    shutil.rmtree("round", ignore_errors=True)
    before = {name: random_collection(chance, POOLS[0] if chance.random() < 0.15 else pool)
              for name, pool in zip(NAMES, POOLS)}
    sources = write_sources(chance, before)
    options = random_options(chance, before)
    plan = mend(*sources, *options, "--out", "round/out", "--threads", 1)
    other = mend(*sources, *options, "--out", "round/other", "--threads", 3, "--memory", "1M")
    tap.same({**other, "out": None}, {**plan, "out": None})
    tap.same(files_in("round/other"), files_in("round/out"))
    if plan["refusals"]:
        assert not Path("round/out").exists()
        return {"refused"}

    after = read_dump("round/out")
    check_documents(plan, before, after, options)
    for row in plan["paths"]:
        if row["kind"] == "reference":
            check_reference(row, before, after, options)
    if means_the_same_again(options):
        again = mend("round/out", *options)
        known = [reading_of(row) for row in plan["paths"]]
        tap.same([row for row in again["paths"] if row["changes"] and reading_of(row) in known], [])
        tap.same(again["refusals"], [])
    return {options[1], *options[2::2], *(fate for fate in ("merged", "set_aside")
                                          for counts in plan["collections"] if counts[fate])}


def test_no_document_is_lost_no_join_breaks_and_a_second_mend_changes_nothing():
    seen = collections.Counter()
    failures = []
    for seed in range(FIRST, FIRST + ROUNDS):
        try:
            seen.update(check_round(seed))
        except AssertionError as failure:
            failures.append(f"seed {seed}: {failure}")
    print(f"# {dict(seen)}")
    assert not failures, f"{len(failures)} rounds failed:\n" + "\n".join(failures[:8])
    tap.same({*SHAPES, "--keep", "--field", "--collection", "--ref", "merged", "set_aside",
              "refused"} - seen.keys(), set())


tap.run(tap.functions_in(globals()))
