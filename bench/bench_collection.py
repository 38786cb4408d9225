"""oid insert, into a file and into a mongod, beside mongoimport."""
import mongodb
from harness import document_counts, export_of, race, shell, table, times

DOCUMENT_COUNTS = document_counts(200_000, 2_000_000)


def import_rows(count: int) -> list[list[str]]:
    jsonl, uri = export_of(count), mongodb.start_server()
    # Each import gets a new collection, and the file comes last, so that it stays for the find.
    costs = race({
        "mongoimport": f"mongoimport --quiet --uri {uri}bench -c c$$ {jsonl}",
        "`oid insert`, mongod": f"oid insert --db {uri}bench c$$ --quiet --file {jsonl}",
        "`oid insert`, file": f"oid insert --db {count}.db c --quiet --file {jsonl}",
    }, rounds=3 if count < 1_000_000 else 1, before=f"rm -f {count}.db")
    return [[name, f"{count:,}", f"{cost.seconds:.1f} s", f"{cost.peak_mib:.0f} MiB",
             times(costs["mongoimport"].seconds / cost.seconds)] for name, cost in costs.items()]


def find_command(count: int) -> str:
    middle = shell(f"sed -n '{count // 2}{{p;q}}' {export_of(count)} | jq -c '{{_id}}'").strip()
    command = f"oid find --db {count}.db c '{middle}'"
    assert shell(f"{command} --count") == "1\n"
    return command


def main() -> None:
    table(["Import", "Documents", "Time", "Peak memory", "Faster by"],
          [row for count in DOCUMENT_COUNTS for row in import_rows(count)])
    finds = race({f"{count:,}": find_command(count) for count in DOCUMENT_COUNTS}, rounds=101)
    table(["Documents in the file", "`oid find` by `_id`, whole process"],
          ([count, f"{cost.seconds * 1000:.1f} ms"] for count, cost in finds.items()))


if __name__ == "__main__":
    main()
