"""oid insert, into a file and into a mongod, beside mongoimport."""
import mongodb
from harness import DOCUMENT_COUNTS, export_of, race, shell, table, times


def measure(count: int, uri: str) -> tuple[list[list[str]], list[str]]:
    jsonl = export_of(count)
    # Each import gets a new collection, and the file comes last, so that it stays for the find.
    costs = race({
        "mongoimport": f"mongoimport --quiet --uri {uri}bench -c c$$ {jsonl}",
        "`oid insert`, mongod": f"oid insert --db {uri}bench c$$ --quiet --file {jsonl}",
        "`oid insert`, file": f"oid insert --db import.db c --quiet --file {jsonl}",
    }, rounds=3 if count < 1_000_000 else 1, before="rm -f import.db")
    imports = [[name, f"{count:,}", f"{cost.seconds:.1f} s", f"{cost.peak_mib:.0f} MiB",
                times(costs["mongoimport"].seconds / cost.seconds)] for name, cost in costs.items()]

    middle = shell(f"sed -n '{count // 2}{{p;q}}' {jsonl} | jq -c '{{_id}}'").strip()
    find = f"oid find --db import.db c '{middle}'"
    assert shell(f"{find} --count") == "1\n"
    return imports, [f"{count:,}", f"{race({'find': find}, rounds=51)['find'].seconds * 1e3:.1f} ms"]


def main() -> None:
    imports, finds = zip(*(measure(count, mongodb.start_server()) for count in DOCUMENT_COUNTS))
    table(["Import", "Documents", "Time", "Peak memory", "Faster by"],
          (row for rows in imports for row in rows))
    table(["Documents in the file", "`oid find` by `_id`, whole process"], finds)


if __name__ == "__main__":
    main()
