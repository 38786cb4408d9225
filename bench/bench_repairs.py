"""oid prune and oid subset on the shop of tests/data/make-shop.py.

--documents gives the number of orders. The pymongo script is handed its changes, and only its
writes are timed. Our time includes the plan, the journal and the last reading.
"""
import json
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mongodb
import pymongo
from bench_apply import Dump, check, load, read_dump
from bench_references import shop_of, sizes
from bench_scale import cells
from harness import DATA, ROOT, document_counts, print_tables, race, run_once, shell, table, times

ORDERS_IN_PLACE = 20_000
RULES = f"--refs {ROOT}/bench/shop.refs"
NEW = shlex.quote(str(DATA / "repaired"))
CLEAR = f"rm -rf {NEW}"


def dangling(source: str) -> dict[str, int]:
    """For each collection, but for the values that a rule keeps."""
    counts: dict[str, int] = {}
    for row in json.loads(shell(f"oid refs --json {RULES} {source} || [ $? = 1 ]"))["paths"]:
        if row.get("dangling") and row["path"] != "author.$id":
            counts[row["collection"]] = counts.get(row["collection"], 0) + row["dangling"]
    return counts


def out_rows(orders: int, copies: int) -> Iterator[list[str]]:
    shop = shop_of(orders, "bson", copies)
    commands = {
        "`oid refs`": f"oid refs {shop} {RULES}",
        "`oid prune --out`": f"oid prune {shop} {RULES} --out {NEW}",
    } | {f"`oid subset`, {share}% of the users":
         f"oid subset {shop} --select users={share}% --out {NEW}" for share in (1, 10)}
    refs, prune, *subsets = commands
    # A time counts only if the command does its work. This also fills the page cache.
    shell(f"{CLEAR} && {commands[prune]}")
    if not dangling(shop) or dangling(NEW):
        raise SystemExit(f"{shop}: it needs no pruning, or is not pruned")
    for subset in subsets:
        shell(f"{CLEAR} && {commands[subset]} && test -s {NEW}/shop/orders.bson")
    costs = race(commands, rounds=5, before=CLEAR)
    shell(CLEAR)
    for name, cost in costs.items():
        yield [name, f"{orders * copies:,}", *cells(cost),
               times(cost.seconds / costs[refs].seconds)]


def out() -> None:
    table(["Work", "Orders", "Time", "Peak memory", "Times as long as `refs`"],
          (row for size in sizes() for row in out_rows(*size)))


def changes_between(before: Dump, after: Dump) -> Iterator[tuple[str, Any, Any]]:
    """Each is a collection, an _id, and the new document or None."""
    for name, documents in before.items():
        kept = {document["_id"]: document for document in after[name]}
        for old in documents:
            new = kept.get(old["_id"])
            if new is None or new.raw != old.raw:
                yield name, old["_id"], new


def run_script(database: Any, changes: list[tuple[str, Any, Any]]) -> float:
    start = time.perf_counter()
    for name, key, document in changes:
        if document is None:
            database[name].delete_one({"_id": key})
        else:
            database[name].replace_one({"_id": key}, document)
    return time.perf_counter() - start


def apply_row(orders: int) -> list[str]:
    address = f"mongodb://{mongodb.lone_member().host}/"
    database = pymongo.MongoClient(address, w="majority").shop
    shop = shop_of(orders, "bson")
    shell(f"{CLEAR} journal && oid prune {shop} {RULES} --out {NEW}")
    before, after = read_dump(Path(shlex.split(shop)[0])), read_dump(DATA / "repaired/shop")
    changes = list(changes_between(before, after))
    shell(CLEAR)

    load(database, before)
    ours = run_once(f"oid prune {address}shop {RULES} --apply --journal journal")
    check(database, after, "oid")
    load(database, before)
    theirs = run_script(database, changes)
    check(database, after, "the script")
    return [f"{orders:,}", f"{len(changes):,}", *cells(ours), f"{theirs:.1f} s",
            times(theirs / ours.seconds)]


def apply() -> None:
    table(["Orders", "Documents changed", "`oid prune --apply`", "Peak memory", "pymongo",
           "Faster by"], map(apply_row, document_counts(ORDERS_IN_PLACE)))


if __name__ == "__main__":
    print_tables({"out": out, "apply": apply})
