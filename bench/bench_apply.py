"""oid mend --apply on a replica set, beside a pymongo script that makes the same changes.

--documents gives the number of orders. The script is handed its changes, and only its writes are
timed. Our time includes the plan, the journal and the last scan.
"""
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bson
import mongodb
import pymongo
from bench_references import shop_of
from bson.raw_bson import RawBSONDocument
from harness import WORK, document_counts, print_tables, run_once, shell, table, times

ORDERS = 20_000
RAW = bson.CodecOptions(document_class=RawBSONDocument)
Dump = dict[str, list[RawBSONDocument]]


def read_dump(folder: Path) -> Dump:
    return {file.stem: bson.decode_all(file.read_bytes(), RAW) for file in folder.glob("*.bson")}


def load(database: Any, dump: Dump) -> None:
    database.client.drop_database(database.name)
    for name, documents in dump.items():
        database[name].insert_many(documents)


def check(database: Any, dump: Dump, who: str) -> None:
    for name, documents in dump.items():
        found = database.get_collection(name, RAW).find()
        if sorted(d.raw for d in found) != sorted(d.raw for d in documents):
            raise SystemExit(f"{who} left {name} unlike the dump that --out wrote")


def run_script(database: Any, changes: list[tuple[str, Any, Any, RawBSONDocument]]) -> float:
    start = time.perf_counter()
    with database.client.start_session() as session:
        for name, old_id, new_id, document in changes:
            if old_id == new_id:
                database[name].replace_one({"_id": old_id}, document)
                continue
            with session.start_transaction():
                database[name].delete_one({"_id": old_id}, session=session)
                database[name].insert_one(document, session=session)
    return time.perf_counter() - start


def rows(orders: int) -> Iterator[list[str]]:
    address = f"mongodb://{mongodb.lone_member().host}/"
    database = pymongo.MongoClient(address, w="majority").shop
    shop = shop_of(orders, "bson")
    before = read_dump(Path(shlex.split(shop)[0]))
    for form in ("objectid", "hex"):
        shell(f"rm -rf mended journal && oid mend {shop} --to {form} --out mended 2>&1")
        after = read_dump(WORK / "mended/shop")
        changes = [(name, old["_id"], new["_id"], new) for name in before
                   for old, new in zip(before[name], after[name], strict=True)
                   if old.raw != new.raw]
        load(database, before)
        ours = run_once(f"oid mend {address}shop --to {form} --apply --journal journal")
        check(database, after, "oid")
        load(database, before)
        theirs = run_script(database, changes)
        check(database, after, "the script")
        new_ids = sum(old_id != new_id for _, old_id, new_id, _ in changes)
        yield [f"{orders:,}", form, f"{len(changes):,}", f"{new_ids:,}", f"{ours.seconds:.2f} s",
               f"{ours.peak_mib:.0f} MiB", f"{theirs:.1f} s", times(theirs / ours.seconds)]


def apply() -> None:
    table(["Orders", "--to", "Documents changed", "New _ids", "oid mend --apply", "Memory",
           "pymongo", "Faster by"],
          (row for orders in document_counts(ORDERS) for row in rows(orders)))


if __name__ == "__main__":
    print_tables({"apply": apply})
