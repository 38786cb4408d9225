"""Databases as dicts of collections, written as dumps, and what `oid refs` says of them."""
import json
from pathlib import Path

import bson

import tap

COUNTS = "matched", "wrong_type", "dangling"
FAULTS = "wrong_type", "dangling", "excluded", "malformed", "missing"


def ids(count, series):
    """Fixed ids. Those of two series differ, and each has letters among its digits."""
    return [bson.ObjectId(f"65ab{series:04x}{n:016x}") for n in range(count)]


def with_ids(values):
    return [{"_id": value} for value in values]


def dump(folder, database, unique=None):
    """`unique` gives for some collections the fields that have a unique index."""
    Path(folder).mkdir(parents=True)
    for name, documents in database.items():
        Path(folder, f"{name}.bson").write_bytes(b"".join(map(bson.encode, documents)))
    for name, fields in (unique or {}).items():
        indexes = [{"name": field, "key": {field: 1}, "unique": True} for field in fields]
        Path(folder, f"{name}.metadata.json").write_text(json.dumps({"indexes": indexes}))
    return folder


def rows(*arguments):
    """The rows by database, collection and path. The exit status must agree with them."""
    done = tap.oid("refs", "--json", *arguments, status=None)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    found = report["paths"]
    has_faults = any(row.get(count) for row in found for count in FAULTS)
    tap.same(done.returncode, 1 if has_faults else 0 if report["complete"] else 2)
    return {(row["database"], row["collection"], row["path"]): row for row in found}


def listed(*arguments):
    done = tap.oid("refs", "--list", *arguments, status=None)
    assert (done.returncode == 1) == bool(done.stdout), done.stderr
    assert done.returncode < 2 or "could not be checked" in done.stderr, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def summary(row):
    """A reference's basis, targets and counts, or any other path's kind."""
    if row["kind"] != "reference":
        return row["kind"]
    return row["basis"], row["targets"], *(row[count] for count in COUNTS)
