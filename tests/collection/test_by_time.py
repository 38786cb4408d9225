"""`oid range --balance` and `oid delete --since`. The argument is file or server."""
import itertools
import json
import os
import random
import struct
import sys
from pathlib import Path

import bson

import mongodb
import tap
from tap import oid, same

ON_SERVER = sys.argv[-1] == "server"
START = 1_700_000_000
BATCH = 10_000
OTHER_IDS = [5, "6553f1000000000000000000", {"a": 1}, True]
databases = (f"by_time_{number}" for number in itertools.count())


def id_at(second, number):
    return bson.ObjectId(struct.pack(">IQ", START + second, number))


def dump(ids):
    Path("c.bson").write_bytes(b"".join(bson.encode({"_id": value, "odd": n % 2})
                                        for n, value in enumerate(ids)))
    return "c.bson"


def load(ids):
    db = mongodb.server() + next(databases) if ON_SERVER else "oid.db"
    oid("insert", "c", "--db", db, "--file", dump(ids), "--quiet")
    return db


def left(db):
    return [document["_id"] for document in
            bson.decode_all(oid("find", "c", "--db", db, "--output", "bson").stdout)]


def delete(db, *words):
    """Returns the count, which a dry run must foretell."""
    before = left(db)
    foretold = json.loads(oid("delete", "c", "--db", db, *words, "--dry-run").stdout)
    same(left(db), before)
    count = json.loads(oid("delete", "c", "--db", db, *words).stdout)["deletedCount"]
    same(foretold, {"deletedCount": count, "dryRun": True})
    return count


def shares(ids, source, parts, *words):
    """Returns how many of the ids each range holds, the outer bounds, and stderr."""
    done = oid("range", "--split", parts, "--balance", source, *words)
    ranges = [line.split("\t") for line in done.stdout.decode().splitlines()]
    same([end for _, end in ranges[:-1]], [start for start, _ in ranges[1:]])
    texts = list(map(str, ids))
    return ([sum(start <= text < end for text in texts) for start, end in ranges],
            (ranges[0][0], ranges[-1][1]), done.stderr)


def test_each_printed_query_finds_its_share_of_one_second():
    db = load([id_at(0, n ** 3) for n in range(1000)] + OTHER_IDS)
    for syntax in "mongo", "shell":
        done = oid("range", "--split", 3, "--balance", db, "-c", "c", "--format", syntax)
        same([int(oid("find", "c", query, "--db", db, "--count").stdout)
              for query in done.stdout.decode().splitlines()], [333, 333, 334])
        same(done.stderr, "oid range: 4 _ids are not ObjectIds, and fall in no range\n")


def test_ranges_are_even_and_cover_all_ids_with_any_threads_and_memory():
    dice = random.Random(1)
    ids = [id_at(int(dice.expovariate(0.001)), n) for n in range(70_000)]
    source = dump(ids)
    for words in [], ["--threads", 3, "--memory", "1M"]:
        same(shares(ids, source, 7, *words), ([10_000] * 7, ("0" * 24, "f" * 24), ""))


def test_only_the_period_is_shared_out():
    ids = [id_at(n, 0) for n in range(100)]
    same(shares(ids, dump(ids), 4, "--from", START + 10, "--to", START + 30),
         ([5] * 4, (str(ids[10]), str(ids[30])), ""))
    hourly = [id_at(3600 * n, 0) for n in range(48)]
    same(shares(hourly, dump(hourly), 4, "2023-11-15")[0], [6] * 4)


def test_too_few_ids_still_give_all_ranges_and_a_warning():
    one, two = id_at(0, 1), id_at(0, 2)
    for ids, counts, warning in (([], [0, 0, 0], "no ObjectIds"),
                                 ([one, two], [0, 1, 1], "share only 2 documents"),
                                 ([one] + [two] * 8, [1, 0, 8], "from 0 to 8 documents")):
        got, _, stderr = shares(ids, dump(ids), 3)
        same(got, counts)
        assert warning in stderr, stderr


def test_a_wrong_call_or_source_prints_no_range():
    Path("cut.bson").write_bytes(Path(dump([id_at(0, 1), id_at(0, 2)])).read_bytes()[:-3])
    for words in (["--balance", "cut.bson"], ["--bal=absent"], ["--collection", "c"],
                  ["--balance", "c.bson", "--collection", "other"]):
        same(oid("range", "--split", 2, *words, status=2).stdout, b"")


def test_delete_keeps_to_the_period_and_the_filter():
    ids = [id_at(n, 0) for n in range(10)] + [bson.ObjectId("f" * 24)]
    db = load(ids + OTHER_IDS)
    same(delete(db, "--since", START + 2), 1)
    same(delete(db, f"ObjectId('{ids[0]}')", "--since", START + 1, "--many"), 0)
    same(delete(db, f"{{_id: {{$gte: ObjectId('{ids[4]}')}}}}", "--until", START + 6, "--many"), 2)
    same(delete(db, "{odd: 1}", "--since", START + 3, "--until", START + 9, "--many"), 2)
    same([value for value in left(db) if value in ids], [ids[n] for n in (0, 1, 6, 8, 9, 10)])
    same(delete(db, "--until", "2023-11-14T23:13:21", "--zone", "+01:00", "--many"), 1)
    same(delete(db, "--since", "@0", "--many"), 5)
    same(left(db), OTHER_IDS)
    same(delete(db, "{}"), 1)
    same(delete(db, "{}", "--many"), 3)


def test_delete_goes_through_several_batches():
    ids = [id_at(0, n) for n in range(2 * BATCH + 2)] + [id_at(1, 0)]
    db = load(ids)
    same(delete(db, "{odd: 0}", "--until", START + 1, "--many"), BATCH + 1)
    same(left(db), ids[1::2] + ids[-1:])


def test_delete_needs_a_filter_or_a_time_and_a_dry_run_creates_nothing():
    for words in [], ["--many"], ["--many", "--zone", "UTC"], ["--many", "--until", ""]:
        oid("delete", "c", *words, status=2)
    oid("delete", "c", "--until", "now", "--many", "--dry-run")
    oid("delete", "c", "--until", "now", "--many")
    same(os.listdir(), [])


def test_a_failure_counts_the_batches_before_it():
    if not ON_SERVER:
        raise tap.Skip("it needs a server's fail point")
    ids = [id_at(0, n) for n in range(BATCH + 5)]
    db = load(ids)
    with mongodb.fail_point(mongodb.pymongo.MongoClient(db), "failCommand", {"skip": 1},
                            failCommands=["delete"], closeConnection=True):
        done = oid("delete", "c", "--db", db, "--until", "now", "--many", status=2)
    assert f"earlier batches deleted {BATCH}:" in done.stderr, done.stderr
    same(left(db), ids[BATCH:])
    same(delete(db, "--until", "now", "--many"), 5)


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
