"""The join on the shop of tests/data/make-shop.py: refs beside DuckDB, and other work beside refs.

--documents gives the number of orders. Each size is also measured ten times as large.
"""
import json
import shlex
from collections.abc import Iterator

from bench_references import check_agreement, second_dump_of, shop_of, sizes
from bench_scale import CORES, cells
from harness import DATA, ROOT, make_once, race, shell, table, times

MENDED = shlex.quote(str(DATA / "mended"))
CLEAR = f"rm -rf {MENDED}"
KEY_BYTES = 16
LEAST_BUDGET = 1 << 20
# The second is not ours, and is read in place if it lies beside the checkout.
QUERIES = [ROOT / "bench/shop-joins.sql", ROOT.parent / "shared/databases/duckdb-joins.sql"]


def duckdb_commands(exports: str) -> dict[str, str]:
    # Its status for an error is 1, which would pass for a finding.
    return {query.name: f"cd {exports} && duckdb -bail -csv -noheader < {query} || exit 2"
            for query in QUERIES if query.exists()}


def wrong_types(dump: str) -> int:
    rows = json.loads(shell(f"oid refs --json {dump} || [ $? = 1 ]"))["paths"]
    return sum(row.get("wrong_type", 0) for row in rows)


def small_budget(dump: str) -> str:
    """A tenth of the size of the keys."""
    audit = json.loads(shell(f"oid audit --no-refs --json {dump} || [ $? = 1 ]"))
    keys = sum(collection["documents"] for collection in audit["collections"])
    return f"{max(keys * KEY_BYTES // 10, LEAST_BUDGET) >> 10}K"


def check_work(commands: dict[str, str], dump: str, exports: str) -> None:
    """A time counts only if the command does its work. This also fills the page cache."""
    counts, *others = ([int(count) for count in shell(command).split()]
                       for command in duckdb_commands(exports).values())
    if any(sorted(other) != sorted(counts) for other in others):
        raise SystemExit(f"{exports}: DuckDB's queries disagree")
    for shop in dump, exports:
        check_agreement(shop, "DuckDB", counts)
    shell(f"{CLEAR} && {commands['mend']} || [ $? = 1 ]")
    if wrong_types(dump) == 0 or wrong_types(MENDED) > 0:
        raise SystemExit(f"{dump}: it needs no mend, or is not mended")
    shell(f"set -o pipefail; {commands['export']} | tail -3 | grep -q COMMIT && {commands['diff']}")
    if int(shell(f"{commands['where']} | wc -l")) == 0:
        raise SystemExit(f"{dump}: oid where finds none of the invoices' ids")
    if len({shell(f"{commands[name]} || [ $? = 1 ]") for name in ("bson", "budget", "one")}) > 1:
        raise SystemExit(f"{dump}: the report depends on the threads or the budget")


def rows(orders: int, copies: int) -> Iterator[list[str]]:
    dump, exports = shop_of(orders, "bson", copies), shop_of(orders, "jsonl", copies)
    ids = make_once(f"shop-{orders}x{copies}-ids.txt", f"oid scan {exports}/invoices.jsonl")
    budget = small_budget(dump)
    commands = {
        "bson": f"oid refs {dump}",
        "jsonl": f"oid refs {exports}",
        "mend": f"oid mend {dump} --out {MENDED}",
        "export": f"oid export {dump} --to postgresql",
        "diff": f"oid diff {dump} {second_dump_of(orders, copies)}",
        "tenth": f"oid diff {dump} {shop_of(orders // 10 if copies == 1 else orders, 'bson')}",
        "where": f"oid where {dump} < {ids}",
        "budget": f"oid refs {dump} --memory {budget}",
        "one": f"oid refs {dump} --threads 1",
    }
    check_work(commands, dump, exports)
    peers = duckdb_commands(exports)
    costs = race(peers | commands, rounds=5, before=CLEAR)
    shell(CLEAR)

    def row(label: str, name: str, ratio: str) -> list[str]:
        return [label, f"{orders * copies:,}", *cells(costs[name]), ratio]

    for peer in peers:
        yield row(f"DuckDB, `{peer}`", peer, "")
    for label, name in ("`oid refs`, BSON", "bson"), ("`oid refs`, JSON lines", "jsonl"):
        ratios = (times(costs[peer].seconds / costs[name].seconds) for peer in peers)
        yield row(label, name, f"{' and '.join(ratios)} as fast as DuckDB")
    for label, name in [("`oid mend --out`", "mend"), ("`oid export`", "export"),
                        ("`oid diff`", "diff"), ("`oid diff` with a tenth", "tenth"),
                        ("`oid where`, the invoices' ids", "where"),
                        (f"`oid refs --memory {budget}`, a tenth of the keys", "budget"),
                        ("`oid refs --threads 1`", "one")]:
        yield row(label, name,
                  f"{times(costs[name].seconds / costs['bson'].seconds)} as long as `refs`, BSON")


def main() -> None:
    table([f"Work, on {CORES} cores", "Orders", "Time", "Peak memory", "Ratio"],
          (row for size in sizes() for row in rows(*size)))


if __name__ == "__main__":
    main()
