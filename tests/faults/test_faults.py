"""Fails each allocation, read and write of a command in turn.

The command must then do all its work, or exit with 2 and a message, having printed only a start of
the right output. A store must hold all that was acknowledged, and nothing else.
"""
import functools
import itertools
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import tap

ID = "507f1f77bcf86cd799439011"
# Past this many, only some calls are tried. SQLite makes hundreds as it starts.
EVERY_CALL_UP_TO = int(os.environ.get("EVERY_CALL_UP_TO", 25))

CALLS = [
    "scan --unique -n dump.archive.gz",
    "scan --annotate mongod.log",
    "scan --histogram users.csv",
    "time --zone Europe/Paris",
    "audit dump.archive.gz",
    "audit --json dump",
    "audit --list --strict --collection users dump.archive",
    "audit --as-one users.csv users.python.txt",
    "audit oid.db",
    "diff dump dump.archive.gz",
    "diff --list --ignore-order --ignore-id-form users.bson users.csv",
    "refs dump --ref users.legacy_ref=users",
    "where dump 512dbc7ee2eff533dd45da8c 507f1f77bcf86cd799439011",
    "rewrite users.csv --to objectid --field legacy_ref",
    "rewrite users.mongosh.txt --to uuid -o bson",
    "rewrite every-type.txt --to hex -o shell",
    "insert copy --file users.array.json",
    "insert users --unordered --file users.bson",
    """find users '{name: {$in: ["Bob", "Erin"]}, _id: {$gt: MinKey}}' --sort -1""",
    """find users '{_id: "512dbc7ee2eff533dd45da8c"}'""",
    """update users '{name: "Bob"}' '{$set: {"a.b": 1, c: [2]}, $unset: {email: 1}}'""",
    """replace users '{name: "Bob"}' '{name: "Robert"}'""",
    "delete users '{active: true}' --many",
    "delete users --until now --many",
    "range --split 2 --balance users.bson",
]


def attempt(words, **fault):
    """The outcome of a call on a fresh store, and what the store then holds."""
    shutil.copy(tap.ROOT / "tests/data/store-v1.db", "oid.db")
    Path("failed").unlink(missing_ok=True)
    done = subprocess.run(["oid", *words], input=f"{ID}\n".encode() * 50, capture_output=True, env={
        **os.environ, "LD_PRELOAD": f"{os.environ['BUILD']}/tests/libinject.so",
        "FAIL_MARK": "failed", **fault})
    with closing(sqlite3.connect("oid.db")) as db:
        tap.same(db.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
        return done, set(db.execute("SELECT * FROM documents"))


def check_failure(done, stored, right, before, after):
    assert done.returncode == 2 and done.stderr.startswith(b"oid "), "no error"
    if done.args[1] == "insert" and done.stdout.endswith(b"}\n"):
        tap.same(len(stored - before), json.loads(done.stdout)["insertedCount"])
    else:
        if done.args[1] == "insert" and stored != before:
            said = re.search(rb"at least (\d+) documents? went in|cannot write", done.stderr)
            assert said and int(said[1] or 0) <= len(stored - before), "no count"
        assert right.stdout.startswith(done.stdout), "wrong output"
    assert stored == after or before <= stored <= before | after, "wrong documents"


def check_call(call):
    shutil.copytree(tap.SAMPLES, ".", dirs_exist_ok=True)
    shutil.copy(tap.ROOT / "fuzz/every-type.txt", ".")
    words = shlex.split(call)
    _, before = attempt(["--version"])
    right, after = attempt(words)
    assert right.returncode in (0, 1), right.stderr

    errors = 0
    for kind, lasting in itertools.product(["alloc", "read", "write"], [{}, {"FAIL_ON": "1"}]):
        number = 1
        while True:
            done, stored = attempt(words, FAIL_CALL=kind, FAIL_AT=str(number), **lasting)
            if (done.returncode, done.stdout, stored) != (right.returncode, right.stdout, after):
                errors += 1
                try:
                    check_failure(done, stored, right, before, after)
                except AssertionError as error:
                    raise AssertionError(f"{kind} {number} {lasting}: {error}: {done.returncode} "
                                         f"{done.stderr[-300:]} {done.stdout[-200:]}") from None
            if not os.path.exists("failed"):
                break
            number += 1 if number < EVERY_CALL_UP_TO else 1 + number // 8
    assert errors > 0


def check_dump_without_memory():
    """Also on a worker's thread and within libbson, it leaves no hidden dump."""
    shutil.copytree(tap.SAMPLES / "dump", "dump")
    words = "mend dump --to hex --twins keep-objectid --threads 2 --out mended".split()
    stops = 0
    for number in itertools.count(1, 19):
        done, _ = attempt(words, FAIL_CALL="alloc", FAIL_AT=str(number))
        assert done.returncode in (0, 2), (number, done.stderr)
        tap.same(list(Path().glob(".oid-*")), [])
        stops += b"out of memory" in done.stderr and b"--memory" in done.stderr
        if not os.path.exists("failed"):
            break
        shutil.rmtree("mended", ignore_errors=True)
    assert stops > 0 and os.path.exists("mended")


tap.run([(call, functools.partial(check_call, call)) for call in CALLS] + [
    ("mend --out without memory", check_dump_without_memory)])
