"""The jobs on a whole database: on one thread and all, beside peers, and within a budget of memory.

A table is a function, and a line in TABLES.
"""
import json
import os
import shlex
from collections.abc import Iterator, Mapping

from harness import (ROOT, Cost, bson_of, document_counts, export_of, gzipped_bson_of, make_once,
                     print_tables, race, shell, table, times)

CORES = len(os.sched_getaffinity(0))
COLLECTIONS = 30_000


def cells(cost: Cost) -> list[str]:
    return [f"{cost.seconds:.2f} s", f"{cost.peak_mib:.0f} MiB"]


def check_audit(command: str, count: int) -> None:
    """A time counts only if the audit reads it all. This also fills the page cache."""
    collections = json.loads(shell(f"{command} --json"))["collections"]
    if sum(collection["documents"] for collection in collections) != count:
        raise SystemExit(f"did not read {count} documents: {command}")


def duckdb_duplicates(jsonl: str, threads: int) -> str:
    """It is told the column's type, and reads no other field."""
    query = f"""SET threads = {threads};
        SELECT _id."$oid" FROM read_json(getenv('EXPORT'), format = 'newline_delimited',
            columns = {{_id: 'STRUCT("$oid" VARCHAR)'}}) GROUP BY 1 HAVING count(*) > 1"""
    # Its status for an error is 1, which would pass for a finding.
    return f"EXPORT={jsonl} duckdb -c {shlex.quote(query)} || exit 2"


def versus(ours: str, peers: Mapping[str, str]) -> Iterator[list[str]]:
    """For each peer, our cost, its name and cost, and how much faster we are."""
    costs = race({"ours": ours, **peers}, rounds=5)
    for name in peers:
        yield [*cells(costs["ours"]), name, *cells(costs[name]),
               times(costs[name].seconds / costs["ours"].seconds)]


def audit_rows(count: int, threads: int) -> Iterator[list[str]]:
    jsonl, gzipped = export_of(count), gzipped_bson_of(count)
    for label, path, peers in [
        ("JSON lines", jsonl, {"DuckDB": duckdb_duplicates(jsonl, threads)}),
        ("gzipped BSON", gzipped, {"inflating alone": f"igzip -dc {gzipped} || exit 2"}),
    ]:
        ours = f"oid audit --no-refs --threads {threads} {path}"
        check_audit(ours, count)
        for row in versus(ours, peers):
            yield [label, f"{count:,}", str(threads), *row]


def audit_table() -> None:
    table(["`oid audit --no-refs` on", "Documents", "Threads", "Time", "Peak memory", "Beside",
           "Its time", "Its memory", "Faster by"],
          (row for count in document_counts(2_000_000, 20_000_000)
           for threads in sorted({1, CORES}) for row in audit_rows(count, threads)))


def pipe_rows(count: int) -> Iterator[list[str]]:
    ids = make_once(f"{count}-ids.jsonl",
                    f"""oid new -n {count} --format json | sed 's/.*/{{"_id":&}}/'""")
    commands = {memory: f"cat {ids} | oid audit --no-refs --memory {memory} -"
                for memory in ("64M", "1G")}
    check_audit(commands["64M"], count)
    for memory, cost in race(commands, rounds=3).items():
        yield [f"{count:,}", memory, *cells(cost)]


def pipe_table() -> None:
    table(["Ids from a pipe", "`--memory`", "Time", "Peak memory"],
          (row for count in document_counts(8_000_000) for row in pipe_rows(count)))


def collections_table() -> None:
    archive = make_once(f"{COLLECTIONS}-collections.archive",
                        f"/usr/bin/python3 {ROOT}/tests/documents/make_scale_data.py "
                        f"--small {COLLECTIONS}")
    check_audit(f"oid audit --no-refs {archive}", 2 * COLLECTIONS)
    costs = race({"`oid audit --no-refs`": f"oid audit --no-refs {archive}"}, rounds=3)
    table([f"{COLLECTIONS:,} collections of two documents", "Time", "Peak memory"],
          ([name, *cells(cost)] for name, cost in costs.items()))


def growth_rows(count: int) -> Iterator[list[str]]:
    for label, file_of in ("JSON lines", export_of), ("BSON", bson_of):
        for memory in "16M", "4G":  # the first spills, and the second does not
            commands = {size: f"oid audit --no-refs --memory {memory} {file_of(size)}"
                        for size in (count // 10, count)}
            for size, command in commands.items():
                check_audit(command, size)
            tenth, whole = race({str(size): command for size, command in commands.items()},
                                rounds=3).values()
            yield [label, f"{count:,}", memory, *cells(whole), *cells(tenth),
                   f"{whole.seconds / tenth.seconds:.1f}x"]


def growth_table() -> None:
    table(["`oid audit --no-refs` on", "Documents", "`--memory`", "Time", "Peak memory",
           "Time for a tenth", "Its memory", "Grows by"],
          (row for count in document_counts(20_000_000) for row in growth_rows(count)))


TABLES = {
    "audit": audit_table,
    "pipe": pipe_table,
    "collections": collections_table,
    "growth": growth_table,
}

if __name__ == "__main__":
    print_tables(TABLES)
