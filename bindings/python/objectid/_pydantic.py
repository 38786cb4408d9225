"""ObjectId as a field of pydantic 2. It is imported only when pydantic asks for the schema."""
from typing import Any

from pydantic_core import PydanticSerializationUnexpectedValue, core_schema

from objectid._core import ObjectId


def is_either_class(value: object) -> bool:
    return bool(getattr(value, "_type_marker", None) == ObjectId._type_marker)


def to_hex(value: object) -> str:
    # In a union, this refusal passes the value on to the next member.
    if not is_either_class(value):
        raise PydanticSerializationUnexpectedValue(f"expected an ObjectId, not {type(value)}")
    return str(value)


def schema_of(cls: type[ObjectId]) -> core_schema.CoreSchema:
    def validate(value: Any) -> ObjectId:
        # The constructor would also make a new id of None, and take any 12 bytes.
        if not isinstance(value, str) and not is_either_class(value):
            raise ValueError("an id must be an ObjectId or a string of 24 hex digits")
        return cls(value)

    text = core_schema.str_schema(pattern="^[0-9a-fA-F]{24}$", min_length=24, max_length=24)
    return core_schema.json_or_python_schema(
        json_schema=core_schema.no_info_after_validator_function(validate, text),
        python_schema=core_schema.no_info_plain_validator_function(validate),
        serialization=core_schema.plain_serializer_function_ser_schema(
            to_hex, return_schema=text, when_used="json"))
