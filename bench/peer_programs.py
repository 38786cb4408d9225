"""The programs in peers/, each of which takes a job as its arguments:

speed THREADS   nanoseconds per id to generate, format and parse, as JSON (for C, see library.c)
repeats STEP    how many of 1,000 ids come again within 2^24 more. The clock gains STEP seconds for
                each million, and is set back for the last 1,000.
fork            whether a forked child makes the same next id as its parent
read TEXT       the id that it parses, or "refused"
stamp NUMBER    the time in an id made for this Unix second, or "refused"
format, parse   raw ids on stdin to lines of text and seconds; lines of text to raw ids
"""
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "bench/peers"
NODE_MODULES = ROOT / "build/node/node_modules"

PYTHON = [sys.executable, f"{PEERS}/peer.py"]
NODE = ["env", f"NODE_PATH={NODE_MODULES}", "node", f"{PEERS}/peer.js"]


def ask(program: list[str], *job: str, stdin: bytes = b"") -> bytes:
    return subprocess.run([*program, *job], input=stdin, stdout=subprocess.PIPE, check=True).stdout
