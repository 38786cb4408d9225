"""Each job on the shop's dump and on ten times it, with one thread and with all.

--documents gives the number of orders.
"""
from collections.abc import Iterator

from bench_joins import MENDED
from bench_references import second_dump_of, shop_of, sizes
from bench_scale import CORES, cells
from harness import race, shell, table, times


def rows(orders: int, copies: int) -> Iterator[list[str]]:
    shop = shop_of(orders, "bson", copies)
    second = second_dump_of(orders, copies)
    shell(f"cat {shop}/* {second}/* > /dev/null")
    for job, operands in ("audit", shop), ("diff", f"{shop} {second}"), \
            ("mend --out", f"{MENDED} {shop}"):
        one, every = race({"one": f"oid {job} {operands} --threads 1",
                           "all": f"oid {job} {operands}"},
                          rounds=5 if copies == 1 else 1, before=f"rm -rf {MENDED}").values()
        yield [f"`oid {job}`", f"{orders * copies:,}", *cells(one), *cells(every),
               times(one.seconds / every.seconds)]
    shell(f"rm -rf {MENDED}")


def main() -> None:
    table(["Job", "Orders", "One thread", "Peak memory", f"{CORES} threads", "Peak memory",
           "Faster by"], (row for size in sizes() for row in rows(*size)))


if __name__ == "__main__":
    main()
