"""`oid export`, piped into psql, beside psql loading a saved copy of the script.

--documents gives the number of orders in the shop.
"""
import postgresql
from bench_references import shop_of
from harness import ENVIRONMENT, document_counts, race, shell, table

ORDERS = 1_000_000
ROUNDS = 3


def main() -> None:
    server = postgresql.Server("system", "max_wal_size=8GB", "autovacuum=off")
    path = f"{ENVIRONMENT['PATH']}:{server.environment['PATH']}"
    ENVIRONMENT.update(server.environment, PATH=path)
    psql = "psql -Xq shop"
    rows = []
    for orders in document_counts(ORDERS):
        export = f"oid export {shop_of(orders, 'bson')} --to postgresql 2> /dev/null"
        shell(f"{export} > shop.sql")
        alone = race({"alone": export}, ROUNDS)["alone"]
        piped, saved = race({"piped": f"{export} | {psql}", "saved": f"{psql} < shop.sql"}, ROUNDS,
                            before="dropdb --if-exists shop 2> /dev/null; createdb shop").values()
        shell("rm shop.sql")
        rows.append([f"{orders:,}", f"{alone.seconds:.2f} s, {alone.peak_mib:.0f} MiB",
                     f"{piped.seconds:.2f} s", f"{saved.seconds:.2f} s",
                     f"{piped.seconds / saved.seconds:.2f}"])
    table(["Orders", "`oid export` alone", "Piped into `psql`", "`psql` on a saved script",
           "Ratio"], rows)


if __name__ == "__main__":
    main()
