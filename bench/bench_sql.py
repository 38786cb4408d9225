"""PostgreSQL's objectid beside uuid and text, on a million rows."""
import re
import statistics

import postgresql
from harness import table, times

ROWS = 1_000_000
ROUNDS = 5

# The column's type, its default, and its value for the row `hex` of the source.
TYPES = {
    "`objectid`": ("objectid", "objectid_new()", "hex"),
    "`uuid`": ("uuid", "gen_random_uuid()", "gen_random_uuid()"),
    '`text`, collation "C"': ('text COLLATE "C"', "objectid_new()::text", "hex"),
    "`text`, English": ('text COLLATE "en-x-icu"', "objectid_new()::text", "hex"),
}

# Ten years of ids from many processes, in no order: the hard case for an index.
SOURCE = f"""
    CREATE EXTENSION objectid;
    CREATE TABLE source AS
    SELECT to_hex(1400000000 + (random() * 3e8)::int) || left(md5(n::text), 16) AS hex
    FROM generate_series(1, {ROWS}) AS n"""

TIMED = {
    "insert into a primary key": f"INSERT INTO keyed (n) SELECT generate_series(1, {ROWS})",
    "`COPY` into a primary key": "COPY keyed (id) FROM '{file}'",
    "`COPY`, no index": "COPY heap FROM '{file}'",
    "index build": "CREATE INDEX by_id ON heap (id)",
    "hash join": "SELECT count(*) FROM heap a JOIN heap b USING (id)",
    "merge join, with sorts": "SELECT count(*) FROM heap a JOIN heap b USING (id)",
}
BEFORE = ["", "TRUNCATE keyed", "", "VACUUM ANALYZE heap",
          "DROP INDEX by_id; SET enable_mergejoin = off",
          "RESET enable_mergejoin; SET enable_hashjoin = off"]


def run_round(server: postgresql.Server, column: str, default: str, file: str) -> list[float]:
    script = f"""SET client_min_messages = warning; DROP TABLE IF EXISTS keyed, heap; CHECKPOINT;
                 CREATE TABLE keyed (id {column} PRIMARY KEY DEFAULT {default}, n int);
                 CREATE TABLE heap (id {column});"""
    for before, statement in zip(BEFORE, TIMED.values(), strict=True):
        script += f"{before};\n\\timing on\n{statement.format(file=file)};\n\\timing off\n"
    return [float(ms) for ms in re.findall(r"Time: ([\d.]+) ms", "\n".join(server.sql(script)))]


def sizes(server: postgresql.Server) -> list[str]:
    """Of the table that the last round left."""
    return list(server.sql("""
        UPDATE keyed SET n = 0; VACUUM FULL keyed; CREATE INDEX by_pair ON keyed (id, n);
        SELECT round(pg_relation_size(name) / 1e6, 1) || ' MB'
        FROM unnest('{keyed, keyed_pkey, by_pair}'::regclass[]) AS name"""))


def main() -> None:
    server = postgresql.Server("system", "shared_buffers=1GB", "work_mem=256MB", "jit=off",
                               "maintenance_work_mem=256MB", "max_wal_size=8GB", "autovacuum=off",
                               "max_parallel_workers=0")
    server.sql(SOURCE)
    print("PostgreSQL", server.sql("SHOW server_version")[0].split()[0], "\n")
    files = {name: f"{server.environment['PGHOST']}/{n}.txt" for n, name in enumerate(TYPES)}
    for name, (_, _, value) in TYPES.items():
        server.sql(f"COPY (SELECT {value} FROM source) TO '{files[name]}'")

    rounds: dict[str, list[list[float]]] = {name: [] for name in TYPES}
    size_rows = []
    for number in range(ROUNDS):
        for name, (column, default, _) in TYPES.items():
            rounds[name].append(run_round(server, column, default, files[name]))
            if number == 0:
                size_rows.append([name, *sizes(server)])

    ours, *peers = ([statistics.median(ms) for ms in zip(*runs)] for runs in rounds.values())
    first, *others = TYPES
    table(["A million rows", first, *(f"Faster than {name}" for name in others)],
          ([job, f"{ours[i]:.0f} ms", *(times(peer[i] / ours[i]) for peer in peers)]
           for i, job in enumerate(TIMED)))
    table(["Size", "Table of `(id, int)`", "Index on `id`", "Index on `(id, int)`"], size_rows)


if __name__ == "__main__":
    main()
