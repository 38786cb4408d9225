"""objectid.columns beside Series.map over pymongo's ObjectId."""
import os
import random
import statistics
import time
from collections.abc import Callable
from functools import partial

import pandas as pd
from bson import ObjectId
from harness import table, times
from objectid import columns

ROWS = 500_000


def median_seconds(call: Callable[[], object], rounds: int) -> float:
    seconds = []
    for _ in range(int(os.environ.get("BENCH_ROUNDS") or rounds)):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
        del result  # freeing it is not timed
    return statistics.median(seconds)


def compare(ours: Callable[[object], object], kind: str, series: pd.Series, peer: str,
            each: Callable[[str], object]) -> list[str]:
    our_seconds = median_seconds(partial(ours, series), rounds=21)
    peer_seconds = median_seconds(partial(series.map, each), rounds=3)
    return [f"`columns.{ours.__name__}`", kind, f"{our_seconds * 1000:.1f}", f"`{peer}`",
            f"{peer_seconds * 1000:.0f}", times(peer_seconds / our_seconds)]


def main() -> None:
    rng = random.Random(0)
    strings = [rng.randbytes(12).hex() for _ in range(ROWS)]
    text, objects = pd.Series(strings), pd.Series(strings, dtype=object)
    made = "ObjectId(s).generation_time", lambda s: ObjectId(s).generation_time
    table(["Ours", f"{ROWS:,} rows of", "ms", "`Series.map` over pymongo's", "ms", "Faster by"], [
        compare(columns.times, "text, dtype `str`", text, *made),
        compare(columns.times, "text, dtype `object`", objects, *made),
        compare(columns.parse, "text, dtype `str`", text, "ObjectId", ObjectId),
        compare(columns.is_valid, "text, dtype `str`", text, "is_valid", ObjectId.is_valid),
        compare(columns.to_hex, "pymongo's ids", text.map(ObjectId), "str", str),
    ])


if __name__ == "__main__":
    main()
