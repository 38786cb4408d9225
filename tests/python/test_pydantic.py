"""ObjectId as a field of pydantic 2."""
import json
import warnings

import bson
import pymongo
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

import mongodb
import tap
from checks import BYTES, HEX, raises
from objectid import ObjectId
from tap import same

ID = ObjectId(HEX)
FIELD = TypeAdapter(ObjectId)


class Order(BaseModel):
    id: ObjectId = Field(default_factory=ObjectId, alias="_id")
    parent: ObjectId | None = None
    counts: dict[ObjectId, int] = {}


def test_a_field_takes_hex_or_either_class():
    for strict in False, True:
        ids = [FIELD.validate_python(value, strict=strict)
               for value in (HEX, HEX.upper(), ID, bson.ObjectId(HEX))]
        ids.append(FIELD.validate_json(f'"{HEX}"', strict=strict))
        same([(type(id), id) for id in ids], [(ObjectId, ID)] * 5)


def test_anything_else_is_a_validation_error():
    for value in None, 7, [], {"$oid": HEX}, "", "twelve chars", HEX + "\n", HEX[:22] + "  ":
        with raises(ValidationError, "_id"):
            Order.model_validate({"_id": value})
        with raises(ValidationError, "_id"):
            Order.model_validate_json(json.dumps({"_id": value}))
    with raises(ValidationError, "a string of 24 hex digits"):
        FIELD.validate_python(BYTES)
    with raises(ValidationError, "index 23 is not a hex digit"):
        FIELD.validate_python(HEX[:23] + "g")


def test_it_is_hex_in_json_and_an_id_in_python():
    order = Order(_id=HEX, counts={HEX: 2})
    text = order.model_dump_json(by_alias=True)
    same(json.loads(text), {"_id": HEX, "parent": None, "counts": {HEX: 2}})
    same(Order.model_validate_json(text), order)
    same(order.model_dump(), {"id": ID, "parent": None, "counts": {ID: 2}})
    order.parent = bson.ObjectId(HEX)  # an assignment is not validated
    same(order.model_dump(mode="json")["parent"], HEX)


def test_a_union_keeps_its_other_members():
    for union in ObjectId | int, int | ObjectId:
        values = TypeAdapter(list[union])
        same(values.validate_json(f'[5, "{HEX}"]'), [5, ID])
        same(values.dump_python([5, ID], mode="json"), [5, HEX])
        same(values.dump_python([5, ID]), [5, ID])


def test_the_json_schema_is_a_string_of_hex():
    for mode in "validation", "serialization":
        same(FIELD.json_schema(mode=mode),
             {"type": "string", "pattern": "^[0-9a-fA-F]{24}$", "minLength": 24, "maxLength": 24})


def test_a_subclass_gets_its_own_kind():
    class UserId(ObjectId):
        pass

    same(type(TypeAdapter(UserId).validate_python(ID)), UserId)


def test_a_model_goes_to_a_server_and_back():
    orders, order = pymongo.MongoClient(mongodb.server()).python.orders, Order(parent=HEX)
    orders.insert_one(order.model_dump(by_alias=True))
    same(Order.model_validate(orders.find_one({"parent": {"$type": "objectId"}})), order)


if __name__ == "__main__":
    warnings.simplefilter("error", UserWarning)  # how pydantic reports a doubtful serialization
    tap.run(tap.functions_in(globals()))
