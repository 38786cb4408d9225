"""ObjectId beside pymongo's, and through pymongo on a real server."""
import operator
import random
from datetime import datetime, timedelta, timezone

import bson
import bson.json_util
import pymongo

import mongodb
import tap
from checks import BYTES, HEX, raises
from objectid import InvalidId, ObjectId
from tap import same

COMPARISONS = operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge


def samples():
    rng = random.Random(2)
    one_byte_set = [bytes(n) + b"\x80" + bytes(11 - n) for n in range(12)]
    return [bytes(12), b"\xff" * 12, *one_byte_set, *(rng.randbytes(12) for _ in range(30))]


def database():
    return pymongo.MongoClient(mongodb.server()).python


def test_every_public_name_of_theirs_is_ours():
    same([name for name in dir(bson.ObjectId) if name[0] != "_" and not hasattr(ObjectId, name)],
         [])
    same(ObjectId._type_marker, bson.ObjectId._type_marker)


def test_both_classes_give_the_same_forms():
    for binary in samples():
        theirs = bson.ObjectId(binary)
        ours = ObjectId(theirs)
        assert ObjectId.is_valid(theirs)
        for form in str, repr, hash, operator.attrgetter("binary", "generation_time"):
            same(form(ours), form(theirs))


def test_the_classes_compare_in_any_mix():
    mixes = (ObjectId, ObjectId), (ObjectId, bson.ObjectId), (bson.ObjectId, ObjectId)
    for a in samples():
        for b in samples():
            for left, right in mixes:
                same([compare(left(a), right(b)) for compare in COMPARISONS],
                     [compare(a, b) for compare in COMPARISONS])


def test_either_finds_the_other_in_a_dict():
    same({ObjectId(HEX): 1}[bson.ObjectId(HEX)], 1)
    same({bson.ObjectId(HEX): 1}[ObjectId(HEX)], 1)


def test_from_datetime_agrees():
    rng = random.Random(3)
    for _ in range(500):
        naive = datetime(1970, 1, 2) + timedelta(seconds=rng.uniform(0, 2e9))
        zone = timezone(timedelta(minutes=rng.randrange(-720, 840)))
        for moment in naive, naive.replace(tzinfo=zone):
            same(ObjectId.from_datetime(moment), bson.ObjectId.from_datetime(moment))


def test_their_handler_catches_our_error():
    with raises(bson.errors.InvalidId, "3 characters"):
        ObjectId("xyz")


def test_an_id_that_they_misread_is_refused():
    try:
        short = bson.ObjectId(HEX[:22] + "  ")
    except bson.errors.InvalidId:
        raise tap.Skip("this pymongo refuses spaces itself")
    with raises(InvalidId, "11 bytes"):
        ObjectId(short)
    same(ObjectId.is_valid(short), False)
    assert ObjectId(BYTES[:11] + b"\0") != short


def test_bson_and_extended_json_are_the_same():
    ours, theirs = ({"_id": cls(HEX), "all": [{"in": cls(HEX)}], "ref": bson.DBRef("c", cls(HEX))}
                    for cls in (ObjectId, bson.ObjectId))
    same(bson.encode(ours), bson.encode(theirs))
    if pymongo.version_tuple >= (4, 7):
        same(bson.json_util.dumps(ours), bson.json_util.dumps(theirs))


def test_a_server_stores_finds_and_sorts_them():
    things = database().things
    ids = [ObjectId(binary) for binary in samples()]
    same(things.insert_many({"_id": id} for id in ids).inserted_ids, ids)
    same(things.count_documents({"_id": {"$type": "objectId"}}), len(ids))
    same([thing["_id"] for thing in things.find().sort("_id")], sorted(ids))
    same(things.find_one(ids[5]), {"_id": bson.ObjectId(ids[5].binary)})
    same(things.delete_many({"_id": {"$in": ids[:3]}}).deleted_count, 3)
    with raises(pymongo.errors.DuplicateKeyError):
        things.insert_one({"_id": bson.ObjectId(ids[5].binary)})


def test_a_server_agrees_on_the_time():
    events = database().events
    id = events.insert_one({"_id": ObjectId()}).inserted_id
    made = id.generation_time
    [event] = events.aggregate([{"$project": {"made": {"$toDate": "$_id"}}}])
    same(event["made"], made.replace(tzinfo=None))
    for later, count in (0, 1), (1, 0):
        bound = ObjectId.from_datetime(made + timedelta(seconds=later))
        same(events.count_documents({"_id": {"$gte": bound}}), count)


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
