"""The Python package's everyday calls, beside pymongo's."""
import os
import pickle
import platform
import re
import timeit
from datetime import datetime, timezone
from typing import Any

import bson
import pymongo

import objectid
from harness import table, times

SECONDS_PER_ROUND = 0.01

CALLS = (
    "ObjectId()",
    "ObjectId(text)",
    "ObjectId(binary)",
    "ObjectId.is_valid(text)",
    "ObjectId.is_valid(bad_text)",
    "ObjectId.from_datetime(time)",
    "str(id)",
    "id.binary",
    "id.generation_time",
    "id == other",
    "hash(id)",
    "sorted(thousand_ids)",
    "pickle.loads(pickle.dumps(thousand_ids))",
    "bson.encode({'_id': id})",
    "scan(thousand_lines)",
)


def names_for(cls: Any, scan: object) -> dict[str, Any]:
    id, ids = cls(), [cls(os.urandom(12)) for _ in range(1000)]
    log = "".join(f"10.0.0.1 - [05/Mar/2024:12:00:00] GET /orders/{id} 200 512\n" for id in ids)
    return {"ObjectId": cls, "scan": scan, "bson": bson, "pickle": pickle, "id": id,
            "other": cls(), "text": str(id), "bad_text": "x" * 24, "binary": id.binary,
            "time": datetime.now(timezone.utc), "thousand_ids": ids, "thousand_lines": log}


def scan_with_pymongo(text: str) -> list[object]:
    return list(map(bson.ObjectId, re.findall(r"\b[0-9a-fA-F]{24}\b", text)))


def nanoseconds(call: str, sides: list[dict[str, Any]]) -> list[float]:
    """Times the sides in turns, and gives each one's best round. The loop's own time is in it."""
    timers = [timeit.Timer(call, globals=names) for names in sides]
    counts = [max(1, int(SECONDS_PER_ROUND * 10 / timer.timeit(10))) for timer in timers]
    rounds = [[timer.timeit(count) / count for timer, count in zip(timers, counts)]
              for _ in range(int(os.environ.get("BENCH_ROUNDS") or 30))]
    return [min(seconds) * 1e9 for seconds in zip(*rounds)]


def main() -> None:
    print(f"Python {platform.python_version()}, pymongo {pymongo.version}.",
          "Its scan is a regular expression, then its ObjectId.\n")
    sides = [names_for(objectid.ObjectId, objectid.scan),
             names_for(bson.ObjectId, scan_with_pymongo)]
    results = {call: nanoseconds(call, sides) for call in CALLS}
    table(["ns a call", "objectid", "pymongo", "speed-up"],
          ([f"`{call}`", f"{ours:,.0f}", f"{theirs:,.0f}", times(theirs / ours)]
           for call, (ours, theirs) in results.items()))


if __name__ == "__main__":
    main()
