"""MongoDB's BSON conformance files, which are read in place: see docs/sources.md."""
import functools
import json
import os
from pathlib import Path
import re

import tap

CORPUS = Path(os.environ.get("BSON_CORPUS", tap.SHARED / "bson-corpus"))


def copy(data, style, status=0):
    """Converts a field that no document has, which changes nothing."""
    return tap.oid("rewrite", "--to", "hex", "--field", "absent", "--output", style, stdin=data,
                   status=status).stdout


def as_json(text):
    """Keeps the order of fields, and the difference between 1 and 1.0."""
    return json.loads(text, object_pairs_hook=list, parse_float=lambda digits: [digits])


def has_long(case):
    return "$numberLong" in case["canonical_extjson"] and "$date" not in case["canonical_extjson"]


def check_valid(cases):
    def each(source, style, expected, wanted=lambda case: True):
        chosen = [case for case in cases if source in case and expected in case and wanted(case)]
        data = b"".join(bytes.fromhex(case[source]) if source.endswith("bson")
                        else case[source].encode() for case in chosen)
        if style == "bson":
            tap.same(copy(data, style).hex(), "".join(case[expected] for case in chosen).lower())
            return
        for line, case in zip(copy(data, style).splitlines(), chosen, strict=True):
            tap.same(as_json(line), as_json(case[expected]))

    def exact(case):
        return not case.get("lossy")

    each("canonical_bson", "bson", "canonical_bson")
    each("canonical_bson", "canonical", "canonical_extjson")
    each("canonical_extjson", "bson", "canonical_bson", exact)
    each("canonical_extjson", "canonical", "canonical_extjson")
    each("degenerate_extjson", "bson", "canonical_bson", exact)
    each("degenerate_bson", "canonical", "canonical_extjson")
    each("relaxed_extjson", "jsonl", "relaxed_extjson", lambda case: not has_long(case))
    each("canonical_bson", "jsonl", "relaxed_extjson", lambda case: not has_long(case))

    original = b"".join(bytes.fromhex(case["canonical_bson"]) for case in cases if exact(case))
    for style in "jsonl", "shell":
        tap.same(copy(copy(original, style), "bson").hex(), original.hex())


def check_file(path):
    suite = json.loads(path.read_text())
    assert suite.keys() & {"valid", "decodeErrors", "parseErrors"}, "the file has no cases"
    check_valid(suite.get("valid", []))
    for case in suite.get("decodeErrors", []):
        # Servers store such text, so it is read. Only printing it as text is refused.
        is_bad_text = re.search("(invalid|bad) UTF-8", case["description"], re.IGNORECASE)
        copy(bytes.fromhex(case["bson"]), "canonical" if is_bad_text else "bson", status=2)
    for case in suite.get("parseErrors", []):
        text = case["string"]
        if re.search(r'"\$date" *: *\d+ *}', text):
            copy(text.encode(), "bson")  # the legacy form, which is read on purpose
            continue
        if suite["bson_type"] == "0x13":
            text = json.dumps({"d": {"$numberDecimal": text}})
        copy(text.encode(), "bson", status=2)


def absent():
    assert not CORPUS.exists(), f"{CORPUS} holds no JSON files"
    raise tap.Skip(f"there is no corpus in {CORPUS}; set BSON_CORPUS")


tap.run([(path.name, functools.partial(check_file, path)) for path in sorted(CORPUS.glob("*.json"))]
        or [("the corpus", absent)])
