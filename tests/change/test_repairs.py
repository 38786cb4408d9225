"""prune, erase, merge and subset beside their plain models, on random databases.

REPAIR_SEEDS sets how many databases each command is given.
"""
import collections
import functools
import json
import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import bson
from bson import json_util

import repair_model as model
import tap

SEEDS = range(int(os.environ.get("REPAIR_SEEDS", 12)))
OPTIONS = "--refs=rules", "--json"


def as_bytes(database):
    return {name: sorted(map(bson.encode, documents))
            for name, documents in database.items() if documents}


def write_dump(folder, database):
    Path(folder, "app").mkdir(parents=True)
    for name, documents in database.items():
        Path(folder, "app", f"{name}.bson").write_bytes(b"".join(map(bson.encode, documents)))
        Path(folder, "app", f"{name}.metadata.json").write_text('{"indexes": []}')


def dumped(folder):
    raw = bson.CodecOptions(document_class=bson.raw_bson.RawBSONDocument)
    return {file.stem: sorted(document.raw for document in bson.decode_all(file.read_bytes(), raw))
            for file in Path(folder, "app").glob("*.bson") if file.stat().st_size > 0}


def stored():
    found = collections.defaultdict(list)
    with closing(sqlite3.connect("app.db")) as db:
        for name, document in db.execute("SELECT name, bson FROM documents "
                                         "JOIN collections ON collection = id ORDER BY bson"):
            found[name].append(document)
    return found


def same_documents(got, expected):
    for name in sorted(got.keys() | expected.keys()):
        ours, theirs = (collections.Counter(side.get(name, ())) for side in (got, expected))
        assert ours == theirs, (f"{name} has {[bson.decode(each) for each in ours - theirs]}\n"
                                f"and lacks {[bson.decode(each) for each in theirs - ours]}")


def select(chance, database, name):
    """Gives the option, and the documents that it selects."""
    count = len(database[name])
    if chance.random() < 0.5:
        limit = chance.randint(1, 2)
        return f"--select={name}={{n: {{$lt: {limit}}}}}", {(name, n) for n in range(limit)}
    index = chance.randrange(count)
    which = json_util.dumps({"_id": database[name][index]["_id"]},
                            json_options=json_util.CANONICAL_JSON_OPTIONS)
    return f"--select={name}={which}", {(name, index)}


def choose_prune(chance, database):
    return ["--force"], model.prune


def choose_erase(chance, database):
    option, selected = select(chance, database,
                              chance.choice(["users", "orgs", "posts", "tags", "fs.files"]))
    return [option], functools.partial(model.erase, selected=selected)


def choose_merge(chance, database):
    users = database["users"]
    first, second, third, fourth = chance.sample(range(len(users)), 4)
    pairs = chance.choice([{first: second}, {first: second, third: fourth}])

    def written(index):
        key = users[index]["_id"]
        return f"UUID('{model.as_text(key)}')" if isinstance(key, bson.Binary) else str(key)

    options = [f"--pair={written(old)}={written(new)}" for old, new in pairs.items()]
    return ["--in=users", *options], functools.partial(model.merge, pairs=pairs)


def choose_subset(chance, database):
    options, selected = zip(*(select(chance, database, name) for name in chance.sample(
        ["users", "orgs", "posts", "comments", "fs.files"], chance.randint(1, 2))))
    return [*options, "--force"], functools.partial(model.subset, selected=set().union(*selected))


def check_nothing_is_newly_broken(before, after, rules):
    known = model.broken_references(before, rules)
    for rule, value in model.broken_references(after, rules) - known:
        assert rule.action == "keep", (rule, value)


def check_in_place(words, before, expected):
    for name in before:
        tap.oid("insert", "--db=app.db", name, "--file", f"dump/app/{name}.bson")
    apply = *words, "app.db", "--apply", "--journal=journal"
    for _ in range(2):
        tap.oid(*apply, status=0 if expected is not None else 1)
        same_documents(stored(), before if expected is None else expected)
    if Path("journal").exists():
        tap.oid(*words, "app.db", "--undo=journal")
    same_documents(stored(), before)


def check_seed(command, seed):
    """Gives what came of it."""
    chance = random.Random(f"{command} {seed}")
    database, rules = model.random_database(chance, dead_share=0.06)
    options, run_model = globals()[f"choose_{command}"](chance, database)
    if seed % 2:  # In a larger database the filters let fewer keys pass by chance.
        database["visits"] = [{"_id": model.make_key(chance, "objectid", 0)} for _ in range(1000)]
    write_dump("dump", database)
    Path("rules").write_text(model.rules_file(rules))
    words = command, *options, *OPTIONS
    before = as_bytes(database)
    try:
        result = run_model(database, rules)
        check_nothing_is_newly_broken(database, result, rules)
        expected = as_bytes(result)
    except model.Refused:
        expected = None

    done = tap.oid(*words, "dump", "--out=new", f"--threads={1 + seed % 3}", status=None)
    assert done.returncode < 2, done.stderr
    refusals = json.loads(done.stdout)["refusals"]
    tap.same((done.returncode, Path("new").exists(), refusals and "refused"),
             (1, False, "refused") if expected is None else (0, True, []))
    if expected is not None:
        same_documents(dumped("new"), expected)
    if expected and command in ("prune", "subset"):
        tap.oid(*words, "new", "--out=again")
        same_documents(dumped("again"), expected)
    if command != "subset":
        check_in_place(words, before, expected)
    return "refused" if expected is None else "the same" if expected == before else "changed"


def check_command(command):
    outcomes = collections.Counter()
    for seed in SEEDS:
        os.mkdir(str(seed))
        os.chdir(str(seed))
        try:
            outcomes[check_seed(command, seed)] += 1
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {error}") from error
        os.chdir("..")
        shutil.rmtree(str(seed))
    print(f"# {command}: {dict(outcomes)}")
    assert outcomes["changed"] >= len(SEEDS) / 3, outcomes


tap.run((f"{command} does what its model does", functools.partial(check_command, command))
        for command in ("prune", "erase", "merge", "subset"))
