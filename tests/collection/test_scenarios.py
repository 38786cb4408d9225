"""The scenarios recorded from MongoDB, through the command line: test_scenarios.py file|server."""
import functools
import json
import struct
import sys

import mongodb
import tap

GENERATED = {"$generated": True}


def comparable(value, expected=None):
    """Keeps the order of fields, reads doubles by value, and lets a generated id be any."""
    if expected == GENERATED and list(value) == ["$oid"]:
        return comparable(GENERATED)
    if isinstance(value, list):
        others = expected if isinstance(expected, list) else []
        return [comparable(item, others[i] if i < len(others) else None)
                for i, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if "$numberDouble" in value:
        return struct.pack("d", float(value["$numberDouble"]))
    others = expected if isinstance(expected, dict) else {}
    return [(name, comparable(item, others.get(name))) for name, item in value.items()], "object"


def arguments_for(step):
    texts = [json.dumps(step[key]) for key in ("docs", "filter", "update", "doc") if key in step]
    if step["op"] == "insert":
        return texts + ([] if step["ordered"] else ["--unordered"])
    if step["op"] == "find":
        return texts + ["--output=canonical", "--sort", step["sort"], "-n", step.get("limit", 0)]
    return texts + (["--many"] if step.get("many") else [])


def check_step(database, collection, step):
    expect = step["expect"]
    refused = "error" in expect or bool(expect.get("errors"))
    done = tap.oid(step["op"], "--db", database, collection, *arguments_for(step), status=+refused)
    if "error" in expect:
        assert f"code {expect['error']}:" in done.stderr and not done.stdout, done.stderr
    elif step["op"] == "find":
        found = [json.loads(line) for line in done.stdout.splitlines()]
        tap.same(comparable(found, expect["docs"]), comparable(expect["docs"]))
    elif step["op"] == "insert":
        result = json.loads(done.stdout)
        tap.same(len(result["insertedIds"]), result["insertedCount"])
        tap.same({"inserted": result["insertedCount"],
                  "errors": [{"index": error["index"], "code": error["code"]}
                             for error in result["writeErrors"]]}, expect)
    else:
        tap.same(json.loads(done.stdout), {name + "Count": n for name, n in expect.items()})


def check(scenario):
    database = "scenario.db" if sys.argv[1] == "file" else mongodb.server() + "scenarios"
    for step in scenario["steps"]:
        check_step(database, scenario["name"], step)


SCENARIOS = [json.loads(line) for line in open(tap.ROOT / "tests/data/mongodb/id-cases.jsonl")]
assert len(SCENARIOS) == 148
tests = [(scenario["name"], functools.partial(check, scenario)) for scenario in SCENARIOS]
try:
    if sys.argv[1] == "server":
        mongodb.require("mongod")
except tap.Skip:
    tests = [("all scenarios", mongodb.server)]
tap.run(tests)
