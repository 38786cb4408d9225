"""Runs a module's test functions, and prints TAP."""
import concurrent.futures
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "tests/data/samples"
FAULTS = ROOT / "tests/data/faults"
SHARED = ROOT.parent / "shared"  # data that is not ours, read in place beside the checkout


class Skip(Exception):
    """Raised with the reason why a test cannot run here."""


def shared(path):
    """Returns this path within SHARED, or skips the test if it is absent."""
    if not (SHARED / path).exists():
        raise Skip(f"there is no {SHARED / path}")
    return SHARED / path


def same(got, expected):
    assert got == expected, f"got {got!r:.2000}\nexpected {expected!r:.2000}"


def oid(*arguments, stdin=b"", status=0):
    """Runs oid and checks its exit status, unless that is None."""
    done = subprocess.run(["oid", *map(str, arguments)], input=stdin, capture_output=True)
    done.stderr = done.stderr.decode()
    assert done.returncode in ((0, 1, 2) if status is None else (status,)), \
        f"oid {arguments!r:.500} exited with {done.returncode}: {done.stderr}"
    return done


def during_the_reading(write, *arguments, status):
    """oid reads its rules once it has listed its sources, so a pipe of rules holds it there."""
    with tempfile.TemporaryDirectory() as folder, concurrent.futures.ThreadPoolExecutor() as pool:
        os.mkfifo(f"{folder}/rules")
        run = pool.submit(oid, *arguments, "--refs", f"{folder}/rules", status=status)
        run.add_done_callback(lambda _: os.close(os.open(f"{folder}/rules", os.O_NONBLOCK)))
        with open(f"{folder}/rules", "w"):
            write()
        return run.result()


def functions_in(namespace):
    return [(name[5:].replace("_", " "), test) for name, test in namespace.items()
            if name.startswith("test_")]


def run(tests):
    """Runs each (name, function) in an empty folder, and exits."""
    if not __debug__:
        sys.exit("Python is ignoring assertions: unset PYTHONOPTIMIZE")
    tests = list(tests)
    assert tests, "the suite has no tests"
    failed = False
    for number, (name, test) in enumerate(tests, 1):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                test()
                print(f"ok {number} - {name}", flush=True)
            except Skip as reason:
                print(f"ok {number} - {name} # SKIP {reason}", flush=True)
            except (Exception, SystemExit):
                failed = True
                print(f"not ok {number} - {name}")
                print("# " + traceback.format_exc().replace("\n", "\n# "), flush=True)
            os.chdir(ROOT)
    sys.exit(failed)
