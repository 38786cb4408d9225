"""prune, erase and merge in place, while something goes wrong or an application writes.

A run is killed, stopped or refused its disk at a step that changes a file, so nothing here depends
on time. With EVERY_STEP set, no step is left out.
"""
import itertools
import os
import signal
import subprocess
from pathlib import Path

import bson
from bson import json_util

import tap

RULES = """orders.user=users on-delete delete
lines.order=orders on-delete delete
posts.likes=users on-delete remove
posts.editor=users on-delete null
"""
USERS = 30
journals = itertools.count()


def user(number):
    return bson.ObjectId(f"60000000{number:016x}")


def order(number):
    return bson.ObjectId(f"60000001{number:016x}")


# Each is about the first three users, who for prune are missing from the start.
COMMANDS = {
    "prune": ["prune"],
    "erase": ["erase", "--select=users={n: {$lt: 3}}"],
    "merge": ["merge", "--in=users", *(f"--pair={user(n)}={user(10 + n)}" for n in range(3))],
}


class Repair:
    """`contents` gives the sorted bytes of each collection that has documents."""

    def __init__(self, command, location, contents):
        self.command, self.location, self.contents = command, location, contents
        Path("rules").write_text(RULES)
        self.insert("users", *({"_id": user(n), "n": n}
                               for n in range(3 * (command == "prune"), USERS)))
        self.insert("orders", *({"_id": order(n), "user": user(n % USERS)} for n in range(60)))
        self.insert("lines", *({"_id": n, "order": order(n % 60)} for n in range(90)))
        self.insert("posts", *({"_id": n, "likes": [user(n), user(n + 1)], "editor": user(n)}
                               for n in range(9)))
        self.before = contents()
        self.begin()
        tap.oid(*self.applying)
        self.after = contents()
        gone = b"".join(document for name in ("users", "orders", "posts")
                        for document in self.after[name])
        assert not any(user(n).binary in gone for n in range(3))
        tap.same(len(self.after["lines"]), 90 if command == "merge" else 81)
        self.undo()

    def insert(self, name, *documents):
        tap.oid("insert", "--db", self.location, name, stdin=json_util.dumps(documents).encode())

    def documents(self, name):
        return {each["_id"]: each for each in map(bson.decode, self.contents().get(name, ()))}

    def begin(self):
        self.journal = f"journal{next(journals)}"
        self.applying = [*COMMANDS[self.command], self.location, "--refs=rules", "--apply",
                         "--journal", self.journal]
        self.undoing = [*self.applying[:-3], "--undo", self.journal]

    def undo(self):
        if Path(self.journal).exists():
            tap.oid(*self.undoing)
        tap.same(self.contents(), self.before)

    def finish_and_undo(self):
        tap.oid(*self.applying)
        tap.same(self.contents(), self.after)
        self.undo()


def start(words, kind, step):
    Path("failed").unlink(missing_ok=True)
    return subprocess.Popen(["oid", *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={
        **os.environ, "LD_PRELOAD": f"{os.environ['BUILD']}/tests/libinject.so",
        "FAIL_MARK": "failed", "FAIL_CALL": kind, "FAIL_AT": str(step),
        **({"FAIL_ON": "1"} if kind == "disk" else {})})


def steps(first):
    """Ever sparser, since a run on a server has many that only spool what it reads."""
    if "EVERY_STEP" in os.environ:
        return itertools.count(1)
    return (first * 2**n for n in itertools.count())


def is_interrupted(words, kind, step):
    run = start(words, kind, step)
    _, errors = run.communicate()
    assert run.returncode in (0, 2, -signal.SIGKILL), (kind, step, run.returncode, errors)
    return Path("failed").exists()


def interrupt_and_recover(repair, kind, step):
    """Gives whether the run came to that step, and whether it had changed documents by then."""
    repair.begin()
    was_reached = is_interrupted(repair.applying, kind, step)
    had_changed = was_reached and repair.contents() != repair.before
    if had_changed or step % 2:
        tap.oid(*repair.applying)
        tap.same((kind, step, repair.contents()), (kind, step, repair.after))
        is_interrupted(repair.undoing, kind, step)
    repair.undo()
    return was_reached, had_changed


def check_interruptions(repair):
    """After a kill or a full disk, the same command finishes, and an undo takes all back."""
    for kind, first in ("tear", 7), ("disk", 9):
        has_cut_the_changes = False
        for step in steps(first):
            was_reached, had_changed = interrupt_and_recover(repair, kind, step)
            has_cut_the_changes |= had_changed
            if not was_reached:
                break
        # That may have passed over the few steps that follow a change.
        low, high = step // 2, step
        while not has_cut_the_changes:
            assert high - low > 1, kind
            middle = (low + high) // 2
            was_reached, has_cut_the_changes = interrupt_and_recover(repair, kind, middle)
            low, high = (middle, high) if was_reached else (low, middle)


def write_meanwhile(repair):
    """Gives a check of what the writes must come to."""
    orders = repair.documents("orders")
    for post in 0, 1:
        tap.oid("update", "--db", repair.location, "posts", f"{{_id: {post}}}", "{$set: {hits: 1}}")
    repair.insert("orders", {"_id": order(100), "user": user(1)})
    repair.insert("lines", {"_id": 100, "order": order(100)})
    if repair.command == "prune":
        repair.insert("users", {"_id": user(0), "n": 0})
    has_deleted = b'"deletedCount":1' in tap.oid(
        "delete", "--db", repair.location, "lines", "{_id: 2}").stdout

    def check():
        posts, left = repair.documents("posts"), repair.documents("orders")
        tap.same([posts[n].get("hits") for n in (0, 1)], [1, 1])
        tap.oid("refs", repair.location, "--refs=rules")
        if repair.command == "merge":
            tap.same(left[order(100)]["user"], user(11))
        else:
            assert order(100) not in left and 100 not in repair.documents("lines")
        if repair.command == "prune":
            tap.same([id for id, each in left.items() if each["user"] == user(0)],
                     [id for id, each in orders.items() if each["user"] == user(0)])
        if repair.command != "merge":
            tap.oid(*repair.undoing, status=None)
            lines = repair.documents("lines")
            tap.same((1 in lines, 2 in lines), (True, not has_deleted))
    return check


def check_under_a_writer(new_repair, is_locked=lambda: False):
    """The application writes while a run is stopped. Exit 0 must be true, and no write be lost."""
    written = 0
    for step in steps(5):
        repair = new_repair()
        repair.begin()
        run = start(repair.applying, "stop", step)
        try:
            state = os.waitid(os.P_PID, run.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            has_ended = state.si_code != os.CLD_STOPPED
            may_write = not has_ended and not is_locked() and repair.contents() != repair.after
            check = write_meanwhile(repair) if may_write else None
        finally:
            run.send_signal(signal.SIGCONT)
            _, errors = run.communicate()
        tap.same((step, run.returncode, errors if run.returncode else b""), (step, 0, b""))
        if check:
            check()
            written += 1
        if has_ended:
            return written
