"""oid diff on files, and beside a plain version of its rules."""
import base64
import collections
import decimal
import itertools
import json
import random
import re
import shutil
import uuid
from pathlib import Path

import bson
from bson import Decimal128, Int64, ObjectId, json_util
from bson.binary import Binary

import tap
from tap import oid, same

OPTIONS = ORDER, NUMBERS, IDS = "--ignore-order", "--ignore-number-type", "--ignore-id-form"
STATUSES = "same", "changed", "only_in_a", "only_in_b"
ID = ObjectId("65f1c2a4e4b0a1b2c3d4e5f6")


def encode(document):
    """Unlike bson.encode, this leaves the _id where it is."""
    return bson.encode({"": document})[6:-1]


def write(path, documents, **metadata):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(encode, documents)))
    if metadata:
        path.with_suffix(".metadata.json").write_text(json_util.dumps(metadata))
    return path


def report(*arguments, status=1):
    return json.loads(oid("diff", "--json", *arguments, status=status).stdout)


def counts(*arguments):
    return [(row["name"], *(row[status] for status in STATUSES))
            for row in report(*arguments)["collections"]]


def are_same(a, b, *options):
    write("a.bson", [{"_id": 1, "v": a}])
    write("b.bson", [{"_id": 1, "v": b}])
    return report("a.bson", "b.bson", *options, status=None)["same"]


def test_every_form_of_the_samples_is_the_same():
    for name in "users.bson.gz", "users.canonical.jsonl":
        oid("diff", tap.SAMPLES / "users.bson", tap.SAMPLES / name)
    oid("diff", tap.SAMPLES / "dump", "-", stdin=(tap.SAMPLES / "dump.archive").read_bytes())


def test_the_report_shows_types_and_the_cure():
    write("a.bson", [{"_id": 1, "n": [Int64(5)], "x": 1, "y": 2}])
    write("b.bson", [{"_id": 1, "n": [5.0], "y": 2, "x": 1}])
    text = oid("diff", "a.bson", "b.bson", status=1).stdout.decode()
    assert re.search(r"n\.0: .*\(long\) in A, .*\(double\) in B", text), text
    assert "another order" in text and f"left with {ORDER} {NUMBERS}.\n" in text, text


def test_paths_are_those_of_ids():
    write("a.bson", [{"_id": 1, "a.b": 1, "l": [{"q": 1}, {"q": 1}], "m": {str(ID): 1}, "x": 1}])
    write("b.bson", [{"_id": 1.0, "a.b": 2, "l": [{"q": 2}, {"q": 3}], "m": {str(ID): 2}}])
    same(json.loads(oid("diff", "--list", "a.bson", "b.bson", status=1).stdout), {
        "collection": "a", "database": None, "_id": 1, "status": "changed",
        "paths": ["_id", "a\\.b", "l.q", "m.*", "x"]})


def test_numbers_must_be_exactly_equal():
    large = 2**53 + 1
    for a, b in [(1, Decimal128("1.00")), (Int64(large), Decimal128(f"{large}.0")), (0, -0.0),
                 (0.5, Decimal128("0.5")), (float("nan"), Decimal128("NaN"))]:
        assert are_same(a, b, NUMBERS) and not are_same(a, b), (a, b)
    for a, b in [(Int64(large), float(large)), (0.1, Decimal128("0.1")), (1, True), (1, "1"),
                 (Int64(2**63 - 1), 2.0**63), (float("inf"), Decimal128("1E+400"))]:
        assert not are_same(a, b, *OPTIONS), (a, b)


def test_all_that_rewrite_writes_is_one_id():
    ids = ID, ObjectId("650000000000000000000000"), ObjectId("000000001a57454443450cdc")
    write("a.bson", [{"_id": id, "to": [id], "map": {str(id): 1}} for id in ids])
    for form in "hex", "uuid", "uuid-zeros-after", "uuid-zeros-before", "base64":
        Path("b.bson").write_bytes(oid("rewrite", "a.bson", "--to", form, "--output=bson").stdout)
        same(report("a.bson", "b.bson")["same_with"], [IDS])
        oid("diff", "a.bson", "b.bson", IDS)
    text = str(uuid.UUID(bytes=ID.binary + bytes(4)))
    for form in str(ID).upper(), f'ObjectId("{ID}")', {"buffer": ID.binary}, text:
        assert are_same(ID, form, IDS), form
    assert are_same({str(ID): 1}, {text: 1}, IDS)


def test_what_is_no_id_keeps_its_form():
    other = uuid.UUID("3f2c1a9e-7b4d-4c1e-9a55-0d6e8f7a1b2c")
    for a, b in [("abcdefgh+jklmnop", "abcdefgh-jklmnop"), ("abcdefghijklmnop", "abcdefghijklmnoP"),
                 (str(other), Binary(other.bytes, 4)), ([1, 2], [2, 1]), ({}, [])]:
        assert not are_same(a, b, *OPTIONS), (a, b)


def test_collections_pair_by_name():
    write("a/one/users.bson", [{"_id": 1}])
    write("b/two/users.bson", [{"_id": 1}])
    oid("diff", "a", "b")
    write("b/two/empty.bson", [])
    same(counts("a", "b"), [("empty", 0, 0, 0, 0), ("users", 1, 0, 0, 0)])
    oid("diff", "a", "b", "--collection", "two.users")
    oid("diff", "-", "b", "--collection", "users", stdin=b'{"_id": 1}')
    assert "no collection 'user'" in oid("diff", "a", "b", "-c", "user", status=2).stderr
    write("a/two/orders.bson", [{"_id": 1}])
    write("b/one/orders.bson", [{"_id": 1}])
    same(counts("a", "b", "-c", "users"), [("users", 0, 0, 1, 0), ("users", 0, 0, 0, 1)])


def test_metadata():
    def index(*fields, number=1, **rest):
        return {"key": dict.fromkeys(fields, number), "name": "_".join(sorted(fields)), **rest}

    write("a/app/c.bson", [{}], uuid="00", indexes=[index("x", v=1, ns="a.c"), index("y", "z")])
    write("b/app/c.bson", [{}], uuid="11", indexes=[index("y", "z"), index("x", number=1.0, v=2)])
    oid("diff", "a", "b")
    write("b/app/c.bson", [{}], options={"capped": True},
          indexes=[index("z", "y"), index("x", unique=True), index("w")])
    Path("b/app/v.metadata.json").write_text('{"options": {"viewOn": "c", "pipeline": []}}')
    found = report("a", "b")
    same([(row["kind"], row["name"]) for row in found["metadata"]],
         [("option", "capped"), ("index", "x"), ("index", "y_z"), ("index", "w"), ("view", "v")])
    same(found["same_with"], ["--ignore-metadata"])
    oid("diff", "a", "b", "--ignore-metadata")


def test_shard_keys_of_dumps():
    def cluster(folder, database, **keys):
        for name in "cde":
            write(f"{folder}/{database}/{name}.bson", [{"_id": 1}], indexes=[])
        write(f"{folder}/config/collections.bson", [
            {"_id": f"{database}.{name}", **layout} for name, layout in keys.items()])

    cluster("a", "app", c={"key": {"x": 1, "y": 1}}, d={"key": {"x": 1}},
            e={"key": {"_id": 1}, "unsplittable": True})
    cluster("b", "app", c={"key": {"y": 1, "x": 1}}, d={"key": {"x": 1.0}},
            e={"key": {"x": 1}, "dropped": True})
    only = ["-c", "c", "-c", "d", "-c", "e"]
    same([(row["collection"], row["kind"], list(row["b"])) for row in report("a", "b", *only)[
        "metadata"]], [("c", "shard_key", ["y", "x"])])
    assert b"app.c: shard key\n" in oid("diff", "a", "b", *only, status=1).stdout
    assert "c: the shard key differs" in oid("diff", "--list", "a", "b", *only, status=1).stderr
    oid("diff", "a", "b", *only, "--ignore-metadata")
    oid("diff", "a", "b/app", "-c", "app.c")  # this side does not say


def test_what_is_not_read_withholds_the_verdict():
    write("a/app/c.bson", [{"_id": 1}], indexes=[])
    write("a/lost.dat", [{"op": "n"}])
    text = oid("diff", "a", "a", status=2).stdout.decode()
    assert "the same" not in text and "lost.dat" in text, text
    assert not report("a", "a", status=2)["complete"]
    assert report("a", "a", "--exclude", "lost.dat", status=0)["complete"]
    write("other/app/c.bson", [{"_id": 2}], indexes=[])
    assert not report("a", "other")["complete"]
    shutil.copytree("a/app", "b")
    Path("b/c.bson").unlink()
    write("b/d.bson", [])
    done = oid("diff", "a/app", "b", status=2)
    assert not done.stdout and "c.metadata.json" in done.stderr, done


def test_what_is_excluded_or_holds_no_documents_is_not_missed():
    for side in "ab":
        write(f"{side}/{side}/users.bson", [{"_id": 1}])
        write(f"{side}/{side}/log.bson", [{"_id": side}])
    Path("a/a/README.md").write_text("A dump.\n")
    for name in "log", "a.log", "b/log.bson":
        found = report("a", "b", "--exclude", name, status=0)
        same((found["complete"], [row["name"] for row in found["collections"]]), (True, ["users"]))
    for arguments in ["--exclude", "logs"], ["--exclude", "log", "--exclude", "users"]:
        same(oid("diff", "a", "b", *arguments, status=2).stdout, b"")


def test_two_empty_inputs_prove_nothing():
    oid("diff", "-", write("a.bson", []), status=2)
    Path("a.json").write_text("[]")
    done = oid("diff", "-", "a.json", stdin=b"[]", status=2)
    assert not done.stdout and "no document" in done.stderr, done


def test_bad_input_has_a_place_and_no_verdict():
    Path("a.json").write_text('{"_id": 1}\n')
    Path("b.json").write_text('{"_id": 2}\n{"_id": }\n')
    for options in [], ["--json"], ["--list"]:
        done = oid("diff", "a.json", "b.json", *options, status=2)
        assert not done.stdout and "b.json: line 2" in done.stderr, done
    oid("diff", "-", "-", status=2)


def test_threads_memory_and_pipes_change_nothing():
    def documents(step):
        return [{"n": n * step} if n % 10 == 0 else {"_id": n, "pad": "x" * 60, "n": n % step}
                for n in range(30000)]

    write("a.bson", documents(2))
    data = write("b.bson", documents(4)).read_bytes()
    same(counts("a.bson", "b.bson", "--memory=1M"), [("a", 15000, 15000, 0, 0)])
    expected = oid("diff", "--list", "a.bson", "b.bson", "--threads=1", status=1).stdout
    for side in "b.bson", "-":
        same(oid("diff", "--list", "a.bson", side, "--threads=3", "--memory=1M", stdin=data,
                 status=1).stdout, expected)


def test_documents_that_one_side_lacks_are_counted_and_the_first_are_shown():
    write("a.bson", [{"_id": n} for n in range(30000, 0, -1)] + [{}, {}])
    write("b.bson", [{"_id": n, **({"x": 1} if n % 20 else {})} for n in range(10, 30011, 10)])
    same(counts("a.bson", "b.bson", "--memory=1M"), [("a", 1500, 1500, 27002, 1)])
    text = oid("diff", "a.bson", "b.bson", "--threads=3", "--memory=1M", status=1).stdout.decode()
    assert "differ in 28503 of 30003 documents" in text, text
    same(re.findall(r"a (.+) is only in (.)", text),
         [("{}", "A"), ("{}", "A"), ("1", "A"), ("30010", "B")])


# ---- The rules again, in plain Python

SOME_IDS = [ObjectId(f"65f1c2a4e4b0a1b2c3d4e5f{digit}") for digit in "ab"]
FORMS = {form: id for id in SOME_IDS for form in (
    id, str(id), str(id).upper(), base64.urlsafe_b64encode(id.binary).decode(),
    Binary(bytes(4) + id.binary, 4))}


def normal(value, options):
    if isinstance(value, dict):
        fields = [(str(FORMS.get(name, name)) if IDS in options else name, normal(item, options))
                  for name, item in value.items()]
        return "object", tuple(sorted(fields) if ORDER in options else fields)
    if isinstance(value, list):
        return "array", tuple(normal(item, options) for item in value)
    if type(value) in (int, Int64, float, Decimal128):
        return "number", decimal.Decimal(str(value)), NUMBERS in options or type(value)
    return "other", encode({"": FORMS.get(value, value) if IDS in options else value})


def plain_counts(sides, options):
    groups = collections.defaultdict(lambda: (collections.Counter(), collections.Counter()))
    for side, documents in enumerate(sides):
        for document in documents:
            key = normal(document["_id"], {NUMBERS, *options}) if "_id" in document else None
            groups[key][side][normal(document, options)] += 1
    rows = []
    for a, b in groups.values():
        left, right = (a - b).total(), (b - a).total()
        changed = min(left, right)
        rows.append(((a & b).total(), changed, left - changed, right - changed))
    return tuple(map(sum, zip(*rows)))


def make_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 2 else 3)
    if kind == 3:
        return [make_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    if kind == 4:
        return {name: make_value(rng, depth + 1)
                for name in rng.sample(["a", "b", str(SOME_IDS[0])], 2)}
    return rng.choice(([0, 1, 2], SOME_IDS, [None, "a", True])[kind])


def vary(rng, value, options):
    if isinstance(value, dict):
        fields = [(name.upper() if name in FORMS and IDS in options else name,
                   vary(rng, item, options)) for name, item in value.items()]
        return dict(rng.sample(fields, len(fields)) if ORDER in options else fields)
    if isinstance(value, list):
        return [vary(rng, item, options) for item in value]
    if type(value) is int and NUMBERS in options:
        return rng.choice([value, Int64(value), float(value), Decimal128(f"{value}.0")])
    if value in SOME_IDS and IDS in options:
        return rng.choice([form for form, id in FORMS.items() if id == value])
    return value


def test_random_collections_agree_with_the_plain_rules():
    sets = [set(chosen) for size in range(4) for chosen in itertools.combinations(OPTIONS, size)]
    for seed in range(64):
        rng = random.Random(seed)
        a = [{name: make_value(rng) for name in ("_id", "x", "y") if rng.random() < 0.8}
             for _ in range(40)]
        b = [vary(rng, document, sets[seed % 8]) for document in rng.sample(a, len(a))]
        if seed % 3 == 0:
            b = b[4:] + [{**document, "x": 7} for document in b[:2]] + b[-1:]
        options = sets[seed // 8]
        expected = plain_counts((a, b), options)
        found = report(write("a.bson", a), write("b.bson", b), *options,
                       status=int(any(expected[1:])))
        same((seed, *(found["collections"][0][status] for status in STATUSES)), (seed, *expected))
        cures = [more for more in sets if not any(plain_counts((a, b), options | more)[1:])]
        same((seed, set(found["same_with"])), (seed, cures[0] if cures else set()))


tap.run(tap.functions_in(globals()))
