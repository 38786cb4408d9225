"""oid audit beside a jq pipeline, and oid rewrite beside bsondump."""
from harness import bson_of, document_counts, export_of, race, table, times


def rows_for(count: int) -> list[list[str]]:
    jsonl, bson = export_of(count), bson_of(count)
    ours = race({"`oid audit --no-refs`, JSON lines": f"oid audit --no-refs {jsonl}",
                 "`oid audit --no-refs`, BSON": f"oid audit --no-refs {bson}",
                 "`oid rewrite`, BSON to JSON lines": f"oid rewrite {bson} --to hex"}, rounds=5)
    peers = race({"jq": f"jq -c ._id {jsonl} | sort | uniq -d",
                  "bsondump": f"bsondump --quiet {bson}"}, rounds=1)
    return [[name, f"{count:,}", f"{cost.seconds:.2f} s", f"{cost.peak_mib:.0f} MiB",
             f"{peer}: {peers[peer].seconds:.1f} s", times(peers[peer].seconds / cost.seconds)]
            for (name, cost), peer in zip(ours.items(), ["jq", "jq", "bsondump"])]


def main() -> None:
    table(["Ours", "Documents", "Time", "Peak memory", "Peer", "Faster by"],
          (row for count in document_counts(2_000_000) for row in rows_for(count)))


if __name__ == "__main__":
    main()
