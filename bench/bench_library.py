"""The library's calls beside libbson's."""
import json

from harness import build_program, shell, table, times

ROWS = [
    ("`objectid_new`", "new", "`bson_oid_init`, default context", "bson_default", None),
    ("`objectid_new`", "new", "`bson_oid_init`, private context", "bson_private", None),
    ("`objectid_sequence_next`", "sequence", "the same", "bson_private", None),
    ("`objectid_new_many`", "new_many", "the same", "bson_private", "copy_ids"),
    ("`objectid_format`", "format", "`bson_oid_to_string`", "bson_format", None),
    ("`objectid_format_many`, stride 25", "format_lines", "the same", "bson_format", "copy_texts"),
    ("`objectid_format_many`, stride 24", "format_packed", "the same", "bson_format", "copy_texts"),
    ("`objectid_parse`", "parse", "`bson_oid_is_valid`, `_init_from_string`", "bson_parse", None),
    ("`objectid_parse_many`, stride 25", "parse_lines", "the same", "bson_parse", "copy_texts"),
    ("`objectid_parse_many`, stride 24", "parse_packed", "the same", "bson_parse", "copy_texts"),
]


def measure(threads: int = 1) -> dict[str, float]:
    """Nanoseconds per id, by the names in library.c."""
    result: dict[str, float] = json.loads(shell(f"{build_program('library')} {threads}"))
    return result


def main() -> None:
    ns = measure()
    table(["Ours", "ns an id", "libbson", "ns an id", "Faster by", "Time against `memcpy`"],
          ([label, f"{ns[ours]:.2f}", peer_label, f"{ns[peer]:.1f}", times(ns[peer] / ns[ours]),
            f"{times(ns[ours] / ns[limit])} ({ns[limit]:.2f} ns)" if limit else ""]
           for label, ours, peer_label, peer, limit in ROWS))
    print(f"A call of an empty function in the library takes {ns['empty_call']:.2f} ns.\n")


if __name__ == "__main__":
    main()
