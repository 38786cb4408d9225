"""References and comparison, on the shop of tests/data/make-shop.py, with all cores.

--documents gives the number of orders. A table is a function, and a line in TABLES.
"""
import json
import shlex
import time
from collections.abc import Iterator
from typing import Any

import mongodb
import pymongo
from bench_scale import cells, versus
from harness import DATA, ROOT, document_counts, print_tables, race, shell, table, times

ORDERS = 1_000_000
COPIES = 10
GROWTH_COPIES = 3, 26  # for about ten and a hundred million references
BUDGET = "256M"
# What the peers are told, in the order of shop-joins.sql: a collection, a path and its target.
JOINS = [("orders", "userId", "users"), ("orders", "items.product", "products"),
         ("users", "org", "orgs"), ("invoices", "orderId", "orders")]


def folder_once(name: str, command: str) -> str:
    """Like make_once, for a command that makes the folder which is its last argument."""
    path = shlex.quote(str(DATA / name))
    if not (DATA / name).exists():
        DATA.mkdir(parents=True, exist_ok=True)
        shell(f"rm -rf {path}.part && {command} {path}.part && mv {path}.part {path}")
    return path


def shop_of(orders: int, form: str, copies: int = 1) -> str:
    """The folder of the collections, as bson or jsonl."""
    folder = folder_once(f"shop-{orders}-{form}",
                         f"""sh -c 'python3 "$0" {orders} "$1" {form}' """
                         f"{ROOT}/tests/data/make-shop.py")
    if copies > 1:
        folder = folder_once(f"shop-{orders}x{copies}-{form}",
                             f"python3 {ROOT}/bench/repeat-shop.py {folder} {copies}")
    return f"{folder}/shop"


def second_dump_of(orders: int, copies: int) -> str:
    return folder_once(f"shop-{orders}x{copies}-second", f"cp -r {shop_of(orders, 'bson', copies)}")


def sizes() -> list[tuple[int, int]]:
    return [(orders, copies) for orders in document_counts(ORDERS) for copies in (1, COPIES)]


def check_agreement(shop: str, peer: str, counts: list[int]) -> None:
    """A time counts only if both find the same values unmatched. This also fills the page cache."""
    rows = {(row["collection"], row["path"]): row
            for row in json.loads(shell(f"oid refs --json {shop} || [ $? = 1 ]"))["paths"]}
    ours = [rows[name, path]["dangling"] + (name != "invoices") * rows[name, path]["wrong_type"]
            for name, path, _ in JOINS]
    if ours != counts:
        raise SystemExit(f"{shop}: oid refs counts {ours}, and {peer} {counts}")


def unmatched_by_lookup(database: Any, name: str, path: str, target: str) -> int:
    value = {"$toObjectId": f"${path}"} if name == "invoices" else f"${path}"
    return int(database[name].aggregate([
        {"$project": {"value": value}},
        {"$unwind": "$value"},
        {"$lookup": {"from": target, "localField": "value", "foreignField": "_id", "as": "found"}},
        {"$match": {"found": []}},
        {"$count": "values"},
    ]).next()["values"])


def lookup_row(orders: int) -> list[str]:
    shop = shop_of(orders, "bson")
    uri = mongodb.start_server()
    database: Any = pymongo.MongoClient(uri).shop
    # The tests' servers have a small cache, and this one should hold all its data.
    database.client.admin.command("setParameter", wiredTigerEngineRuntimeConfig="cache_size=4G")
    shell(f"mongorestore --quiet --uri {uri} --db shop {shop}")
    database.client.admin.command("fsync")
    start = time.perf_counter()
    counts = [unmatched_by_lookup(database, *join) for join in JOINS]
    seconds = time.perf_counter() - start
    check_agreement(shop, "mongod", counts)
    ours = race({"ours": f"oid refs {shop}"}, rounds=5)["ours"]
    return [f"{orders:,}", *cells(ours), f"{seconds:.1f} s", times(seconds / ours.seconds)]


def lookup_table() -> None:
    table(["`oid refs` on BSON: orders", "Time", "Peak memory",
           "mongod's four `$lookup`s, once restored", "Faster by"],
          (lookup_row(orders) for orders in document_counts(ORDERS)))


def live_rows(orders: int) -> Iterator[list[str]]:
    member = mongodb.lone_member()
    for label, uri in (("standalone", mongodb.start_server()),
                       ("replica set", f"mongodb://{member.host}/")):
        pymongo.MongoClient(uri).admin.command("setParameter",
                                               wiredTigerEngineRuntimeConfig="cache_size=4G")
        shell(f"mongorestore --quiet --drop --uri {uri} --db shop {shop_of(orders, 'bson')}")
        for row in versus(f"oid refs {uri}shop", {"mongodump": f"mongodump --quiet {uri}shop"}):
            yield [label, f"{orders:,}", *row]
        shell("rm -r dump")


def live_table() -> None:
    table(["`oid refs` on a", "Orders", "Time", "Peak memory", "Beside", "Its time", "Its memory",
           "Faster by"], (row for orders in document_counts(ORDERS) for row in live_rows(orders)))


def diff_rows(orders: int, copies: int) -> Iterator[list[str]]:
    both = f"{shop_of(orders, 'bson', copies)} {second_dump_of(orders, copies)}"
    shell(f"oid diff {both}")  # it must find them the same
    for row in versus(f"oid diff {both}", {"`oid audit --no-refs`": f"oid audit --no-refs {both}"}):
        yield [f"{orders * copies:,}", *row]


def diff_table() -> None:
    table(["`oid diff` of two dumps: orders", "Time", "Peak memory", "Beside", "Its time",
           "Its memory", "Faster by"], (row for size in sizes() for row in diff_rows(*size)))


def memory_rows(orders: int) -> Iterator[list[str]]:
    dump, exports = shop_of(orders, "bson", COPIES), shop_of(orders, "jsonl", COPIES)
    for label, command in {
        "`oid refs`, BSON": f"oid refs {dump}",
        "`oid refs`, JSON lines": f"oid refs {exports}",
        "`oid audit`": f"oid audit {dump}",
        "`oid diff` with a second dump": f"oid diff {dump} {second_dump_of(orders, COPIES)}",
        "`oid diff` with a tenth of it": f"oid diff {dump} {shop_of(orders, 'bson')}",
        "`oid where`, the invoices' ids": f"oid scan {exports}/invoices.jsonl | oid where {dump}",
    }.items():
        costs = race({memory: f"{command} --memory {memory} > output-{memory}"
                      for memory in (BUDGET, "8G")}, rounds=1)
        shell(f"test -s output-8G && cmp output-{BUDGET} output-8G >&2 && rm output-*")
        yield [label, f"{orders * COPIES:,}", *cells(costs[BUDGET]), *cells(costs["8G"])]


def memory_table() -> None:
    """It fails unless both budgets give the same output."""
    table(["Job", "Orders", f"Time with `--memory {BUDGET}`", "Peak memory", "Time with `8G`",
           "Peak memory"],
          (row for orders in document_counts(ORDERS) for row in memory_rows(orders)))


def growth_rows(orders: int) -> Iterator[list[str]]:
    shops = [shop_of(orders, "bson", copies) for copies in GROWTH_COPIES]
    counts = [sum(row["values"] for row in json.loads(
        shell(f"oid refs --json {shop} || [ $? = 1 ]"))["paths"] if row["kind"] == "reference")
        for shop in shops]
    costs = list(race({shop: f"oid refs --memory 1G {shop}" for shop in shops}, rounds=3).values())
    for count, cost in zip(counts, costs):
        yield [f"{count:,}", *cells(cost),
               times(cost.seconds / count / (costs[0].seconds / counts[0]))]


def growth_table() -> None:
    table(["`oid refs --memory 1G`: references", "Time", "Peak memory", "Time for each"],
          (row for orders in document_counts(ORDERS) for row in growth_rows(orders)))


TABLES = {
    "lookup": lookup_table,
    "live": live_table,
    "diff": diff_table,
    "memory": memory_table,
    "growth": growth_table,
}

if __name__ == "__main__":
    print_tables(TABLES)
