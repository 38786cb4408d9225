"""Never run: mypy --strict must take each line, and must need each "type: ignore"."""
from datetime import datetime
from typing import assert_type

import bson
import pymongo

from objectid import InvalidId, ObjectId, Row, extract, refs, scan
from objectid.testing import assert_refs


class UserId(ObjectId):
    pass


ours, theirs = ObjectId(), bson.ObjectId()
assert_type(ObjectId(theirs).binary, bytes)
assert_type(UserId(ours), UserId)
assert_type(UserId.from_datetime(datetime.now()), UserId)
assert_type(extract("text").generation_time, datetime)
assert_type(sorted(scan(b"text")), list[ObjectId])
assert_type(ours < theirs or ours == theirs or theirs == ours, bool)
error: ValueError = InvalidId()
client: "pymongo.MongoClient[dict[str, object]]" = pymongo.MongoClient()
assert_type(refs(client.app, rules=["posts.author=users"]), list[Row])
assert_type(refs("dump", rules="app.refs")[0].dangling, int)

ObjectId(7)  # type: ignore[arg-type]
ours < "text"  # type: ignore[operator]
ours.binary = b""  # type: ignore[misc]
assert_refs(client)  # type: ignore[arg-type]
