"""Mending the shop of tests/data/make-shop.py, with all cores.

--documents gives the number of orders. A table is a function, and a line in TABLES.
"""
import json
import shlex

from bench_references import BUDGET, shop_of, sizes
from bench_scale import cells
from harness import DATA, print_tables, race, shell, table, times

MENDED = shlex.quote(str(DATA / "mended"))


def wrong_types(dump: str) -> int:
    rows = json.loads(shell(f"oid refs --json {dump} || [ $? = 1 ]"))["paths"]
    return sum(row.get("wrong_type", 0) for row in rows)


def out_row(orders: int, copies: int) -> list[str]:
    shop = shop_of(orders, "bson", copies)
    mend = f"oid mend {shop} --out {MENDED}"
    clear = f"rm -rf {MENDED}"
    # A time counts only if the mend does its work. This also fills the page cache.
    shell(f"{clear} && {mend} || [ $? = 1 ]")
    if wrong_types(shop) == 0 or wrong_types(MENDED) > 0:
        raise SystemExit(f"{shop}: it needs no mend, or is not mended")
    costs = race({"refs": f"oid refs {shop}", "mend": mend, "lean": f"{mend} --memory {BUDGET}"},
                 rounds=3, before=clear)
    shell(clear)
    return [f"{orders * copies:,}", *cells(costs["mend"]), *cells(costs["refs"]),
            times(costs["mend"].seconds / costs["refs"].seconds), *cells(costs["lean"])]


def out_table() -> None:
    table(["`oid mend --out`: orders", "Time", "Peak memory", "`oid refs`", "Its memory",
           "Slower by", f"Time with `--memory {BUDGET}`", "Peak memory"],
          (out_row(*size) for size in sizes()))


TABLES = {
    "out": out_table,
}

if __name__ == "__main__":
    print_tables(TABLES)
