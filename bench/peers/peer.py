"""Python's bson as a peer: see bench/peer_programs.py."""
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import bson
import pymongo
from bson import ObjectId

WATCHED = 1000
LAP = 1 << 24
START = 1700000000


def speed(count: str) -> str:
    assert bson.has_c(), "install python3-bson-ext"
    threads = int(count)
    ids = [ObjectId(os.urandom(12)) for _ in range(4096)] * 8
    texts = list(map(str, ids))

    def time_once(run: Callable[[], object]) -> float:
        with ThreadPoolExecutor(threads) as pool:
            start = time.perf_counter_ns()
            for future in [pool.submit(run) for _ in range(threads)]:
                future.result()
            return (time.perf_counter_ns() - start) / len(ids) / threads

    cases: dict[str, Callable[[], object]] = {
        "generate": lambda: [ObjectId() for _ in ids],
        "format": lambda: [id.binary.hex() for id in ids],
        "parse": lambda: list(map(ObjectId, texts))}
    return json.dumps({name: statistics.median(time_once(run) for _ in range(21))
                       for name, run in cases.items()})


def repeats(seconds_between: str) -> str:
    now, step = START, int(seconds_between)
    time.time = lambda: now
    watched = {ObjectId().binary for _ in range(WATCHED)}
    count = 0
    for i in range(WATCHED, LAP + WATCHED):
        now = START + step * (1 + i // 1000000) if i < LAP else START
        count += ObjectId().binary in watched
    return str(count)


def fork() -> str:
    time.time = lambda: START
    ObjectId()
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.write(writer, ObjectId().binary)
        os._exit(0)
    return "same id" if os.read(reader, 12) == ObjectId().binary else "own id"


def read(text: str) -> str:
    return str(ObjectId(text)) if ObjectId.is_valid(text) else "refused"


def format_all() -> str:
    ids = map(ObjectId, iter(lambda: sys.stdin.buffer.read(12), b""))
    return "\n".join(f"{id} {id.generation_time.timestamp():.0f}" for id in ids)


def parse_all() -> bytes:
    return b"".join(ObjectId(text).binary for text in sys.stdin.read().split())


JOBS: dict[str, Callable[..., str | bytes]] = {
    "version": lambda: str(pymongo.version), "speed": speed, "repeats": repeats, "fork": fork,
    "read": read, "stamp": lambda _: "no such call", "format": format_all, "parse": parse_all}

if __name__ == "__main__":
    result = JOBS[sys.argv[1]](*sys.argv[2:])
    sys.stdout.buffer.write(result if isinstance(result, bytes) else f"{result}\n".encode())
