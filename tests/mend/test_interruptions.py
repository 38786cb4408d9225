"""Interrupts --apply and --undo on a store file.

Run again, each must give the documents and the report of an unbroken run. With EVERY_STEP set, no
step is left out, and the large case is interrupted more often.
"""
import functools
import itertools
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import repairs
import tap

EVERY_STEP = "EVERY_STEP" in os.environ
APPLY = ["mend", "app.db", "--twins", "keep-string", "--apply", "--journal", "j", "--json"]
UNDO = ["mend", "app.db", "--undo", "j", "--json"]


def start(words, kind="", step=0, **more):
    return subprocess.Popen(["oid", *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={
        **os.environ, "LD_PRELOAD": f"{os.environ['BUILD']}/tests/libinject.so",
        "FAIL_MARK": "failed", "FAIL_CALL": kind, "FAIL_AT": str(step), **more})


def interrupt(words, kind, step, **more):
    """Tells whether the run came as far as that step."""
    Path("failed").unlink(missing_ok=True)
    run = start(words, kind, step, **more)
    _, errors = run.communicate()
    assert run.returncode in (0, 2, -signal.SIGKILL), (kind, step, run.returncode, errors)
    assert run.returncode != 2 or errors.startswith(b"oid "), (kind, step)
    return os.path.exists("failed")


def finish(words, status=0, run=None):
    run = run or start(words)
    output, errors = run.communicate()
    assert run.returncode == status, (run.returncode, errors, output)
    report = json.loads(output)
    return {key: report.get(key) for key in ("matched_before", "matched_after", "mended", "left",
                                             "restored", "skipped_documents", "listed")}


def stored():
    with closing(sqlite3.connect("app.db")) as db:
        tap.same(db.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
        return set(db.execute("SELECT name, key, bson FROM collections"
                              " LEFT JOIN documents ON collection = id"))


def copy(source, to):
    Path(to, "app.db-journal").unlink(missing_ok=True)
    Path(to, "j").unlink(missing_ok=True)
    Path(to).mkdir(exist_ok=True)
    for name in ("app.db", "j"):
        if Path(source, name).exists():
            shutil.copy(Path(source, name), to)


def digits(number):
    return f"65{number:022x}"


class Case:
    """Users with string _ids, twins of both kinds, and orders that refer to them in both types."""

    def __init__(self, size):
        users = [{"_id": digits(n), "n": n} for n in range(size)]
        users += [{"_id": {"$oid": digits(0)}, "n": 0}, {"_id": {"$oid": digits(1)}, "n": -1}]
        orders = [{"_id": n, "userId": digits(n)} for n in range(size)]
        orders += [{"_id": -1, "userId": {"$oid": digits(2)}}]
        for name, documents in (("users", users), ("orders", orders)):
            tap.oid("insert", "--db", "app.db", name,
                    stdin="\n".join(map(json.dumps, documents)).encode())
        self.before = stored()
        copy(".", "fresh")
        self.applied = finish(APPLY)
        tap.same((self.applied["mended"], self.applied["left"]), (2 * size + 1, 0))
        self.after = stored()
        copy(".", "mended")
        self.undone = finish(UNDO)
        tap.same(stored(), self.before)

    def check_apply(self):
        tap.same(finish(APPLY), self.applied)
        tap.same(stored(), self.after)

    def check_undo(self):
        tap.same(finish(UNDO), self.undone)
        tap.same(stored(), self.before)


def check_each_step(kind, lasting):
    case = Case(4)
    stride = (1 if EVERY_STEP else 5) * (29 if kind == "alloc" else 1)
    survived = 0
    for words, origin in ((APPLY, "fresh"), (UNDO, "mended")):
        for step in itertools.count(1, stride):
            copy(origin, ".")
            if not interrupt(words, kind, step, **lasting):
                break
            if words is APPLY:
                case.check_apply()
            case.check_undo()
            survived += 1
    assert survived > 5
    print(f"# survived {survived}")


def test_a_large_case_killed_at_random():
    case = Case(5000)
    chance = random.Random(1)
    survived = 0
    for _ in range(8 if EVERY_STEP else 2):
        copy("fresh", ".")
        for _ in range(3):
            survived += interrupt([*APPLY, "--memory", "1M"], "tear", chance.randrange(15, 350))
        if chance.random() < 0.5:
            case.check_apply()
        for _ in range(2):
            survived += interrupt([*UNDO, "--memory", "1M"], "kill", chance.randrange(1, 300))
        finish(UNDO)
        tap.same(stored(), case.before)
    assert survived > 0
    print(f"# survived {survived}")


def test_a_journal_cut_short_is_followed_only_if_its_plan_is_whole():
    case = Case(4)
    whole = Path("mended/j").read_bytes()
    marks = 13 + 21  # "started", and one batch done
    lengths = [*range(21, len(whole) - marks - 1, 1 if EVERY_STEP else 37),
               *range(len(whole) - marks - 1, len(whole), 1 if EVERY_STEP else 3)]
    for length in lengths:
        copy("mended", ".")
        Path("j").write_bytes(whole[:length])
        if length >= len(whole) - marks:
            case.check_apply()
            case.check_undo()
        else:
            assert "damaged" in tap.oid(*APPLY, status=2).stderr
            tap.same((Path("j").read_bytes(), stored()), (whole[:length], case.after))
    print(f"# cut at {len(lengths)} lengths")


def apply_beside(*writes):
    """Writes between the journal and the changes. Gives the run, and what was stored then."""
    copy("fresh", ".")
    run = start(APPLY, "stop", 7)  # the plan has been written, and is being synced
    os.waitpid(run.pid, os.WUNTRACED)
    try:
        assert "another run" in tap.oid(*APPLY, status=2).stderr
        for command, *words in writes:
            tap.oid(command, "--db", "app.db", *words)
        return run, stored()
    finally:
        run.send_signal(signal.SIGCONT)


def touch(user):
    return "update", "users", json.dumps({"_id": digits(user)}), "{$set: {late: true}}"


def test_a_writer_between_the_journal_and_the_changes():
    Case(4)
    run, written = apply_beside(touch(1), touch(3))  # the twin that is kept, and a parent
    report = finish(APPLY, run=run)
    tap.same((report["mended"], report["listed"]), (9, []))
    tap.same(tap.oid("find", "--db", "app.db", "users", "{late: true}").stdout.count(b"$oid"), 2)
    tap.same(finish(APPLY), report)
    finish(UNDO)
    tap.same(stored(), written)


def test_a_later_round_is_killed_at_each_step():
    case = Case(4)
    copy("mended", ".")
    late = json.dumps({"_id": 1, "userId": digits(3)})
    tap.oid("insert", "--db", "app.db", "likes", late)
    before = case.before | (stored() - case.after)
    copy(".", "late")
    finish(APPLY)
    after = stored()
    for step in itertools.count(1, 1 if EVERY_STEP else 3):
        copy("late", ".")
        if not interrupt(APPLY, "tear", step):
            break
        if step % 2:
            finish(APPLY)
            tap.same(stored(), after)
        finish(UNDO)
        tap.same(stored(), before)
    assert step > 10

    whole = Path("j").read_bytes()
    Path("j").write_bytes(whole[:Path("late/j").stat().st_size])
    assert "damaged" in tap.oid(*UNDO, status=2).stderr


def repair_in_a_new_store(command):
    def contents():
        found = {}
        for name, _, document in sorted(row for row in stored() if row[2]):
            found.setdefault(name, []).append(document)
        return found

    Path("app.db").unlink(missing_ok=True)
    return repairs.Repair(command, "app.db", contents)


def is_locked():
    with closing(sqlite3.connect("app.db", timeout=0)) as db:
        try:
            db.execute("BEGIN EXCLUSIVE")
            return False
        except sqlite3.OperationalError:
            return True


def test_repairs_outlive_a_kill_and_a_full_disk():
    for command in repairs.COMMANDS:
        repairs.check_interruptions(repair_in_a_new_store(command))


def test_repairs_under_a_writer():
    for command in repairs.COMMANDS:
        new_repair = functools.partial(repair_in_a_new_store, command)
        assert repairs.check_under_a_writer(new_repair, is_locked=is_locked) > 0


FAULTS = [("kill", {}), ("tear", {}), ("disk", {}), ("disk", {"FAIL_ON": "1"}), ("alloc", {})]
tap.run([*((f"{kind}{' from then on' if lasting else ''} at each step",
            functools.partial(check_each_step, kind, lasting)) for kind, lasting in FAULTS),
         *tap.functions_in(globals())])
