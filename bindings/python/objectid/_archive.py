"""Writes a pymongo Database as a mongodump archive. src/database/dumps/archive.h has the format."""
from collections.abc import Iterator, Sequence
from typing import Any

import bson
from bson import json_util
from pymongo.database import Database

from objectid._core import _crc64

MAGIC = b"\x6d\xe2\x99\x81"
TERMINATOR = b"\xff\xff\xff\xff"


def archive_of(database: "Database[Any]", exclude: Sequence[str]) -> Iterator[bytes]:
    """An excluded collection is not read. It is listed even if absent, so --exclude can name it."""
    database = database.with_options(codec_options=bson.DEFAULT_CODEC_OPTIONS)
    metadata: dict[str, dict[str, Any]] = {name: {} for name in exclude}
    to_read = set()
    for entry in database.list_collections():
        name = entry["name"]
        if name in exclude or name.startswith("system."):
            continue
        if entry["type"] == "view":
            metadata[name] = {"options": {"viewOn": entry["options"]["viewOn"]}}
        else:
            metadata[name] = {"indexes": list(database[name].list_indexes())}
            to_read.add(name)

    headers = {name: {"db": database.name, "collection": name} for name in metadata}
    yield MAGIC + bson.encode({"version": "0.1"})
    for name, header in headers.items():
        yield bson.encode({**header, "metadata": json_util.dumps(metadata[name])})
    yield TERMINATOR

    for name, header in headers.items():
        crc = 0
        if name in to_read:
            with database[name].find_raw_batches() as batches:
                for batch in batches:
                    crc = _crc64(batch, crc)
                    yield bson.encode(header) + batch + TERMINATOR
        yield bson.encode({**header, "EOF": True, "CRC": bson.Int64(crc)}) + TERMINATOR
