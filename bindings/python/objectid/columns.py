"""Whole columns of ids at once.

A column is a list, or a NumPy, pandas, Polars or Arrow column. A row is 24 hex digits, 12 bytes, or
an ObjectId of ours or of pymongo's. Every function returns a pyarrow array, in which null stays
null. A bad row raises InvalidId with its number, or becomes null under errors="null".
"""
# pyarrow has no type declarations.
# mypy: disable-error-code="import"
from __future__ import annotations

import operator
import reprlib
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

try:
    import pyarrow as pa
except ModuleNotFoundError as _missing:
    _missing.add_note("objectid.columns needs pyarrow, which the extra objectid[columns] installs.")
    raise

from objectid import _chunks, _core

__all__ = ["from_uuid", "is_valid", "new", "parse", "times", "to_hex", "to_uuid"]

if TYPE_CHECKING:
    _Errors: TypeAlias = Literal["raise", "null"]
    _Mapping: TypeAlias = Literal["uuid", "uuid-zeros-after", "uuid-zeros-before"]

_ID_SIZE = 12
_HEX_LENGTH = 24
_TIME_SIZE = 8
_UUID_SIZE = 16
_MOST_TEXT = 2**31 - 1  # in one array of type string

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60


def new(count: int) -> pa.Array:
    """`count` new ids, as binary(12)."""
    count = operator.index(count)
    if count < 0:
        raise ValueError(f"count must not be negative, but is {count}")
    # Arrow's own pool grants terabytes, and filling them would get the process killed.
    ids = pa.allocate_buffer(count * _ID_SIZE, pa.system_memory_pool())
    _core._column_new(ids)
    return pa.Array.from_buffers(pa.binary(_ID_SIZE), count, [None, ids])


def parse(column: object, *, errors: _Errors = "raise") -> pa.Array:
    """The ids as binary(12)."""
    return _convert("parse", column, _ID_SIZE, errors).array(pa.binary(_ID_SIZE))


def to_hex(column: object, *, errors: _Errors = "raise") -> pa.Array:
    """The ids in lower-case hex, as string, or as large_string beyond 2 GiB of text."""
    text = _convert("to_hex", column, _HEX_LENGTH, errors)
    large = text.values.size > _MOST_TEXT
    offsets = pa.allocate_buffer((text.rows + 1) * (8 if large else 4))
    _core._column_hex_offsets(offsets, large)
    return pa.Array.from_buffers(pa.large_string() if large else pa.string(), text.rows,
                                 [pa.py_buffer(text.not_null), offsets, text.values])


def is_valid(column: object) -> pa.Array:
    """Whether each row is an id. A null row gives null."""
    chunks = _chunks.chunks_of(column, _ID_SIZE)
    output = _Output.make(chunks, row_size=0)
    not_bad = output.not_null.copy()
    _fill(output, not_bad, "is_valid", "uuid", chunks)
    return output._replace(values=pa.py_buffer(not_bad)).array(pa.bool_())


def times(column: object, *, errors: _Errors = "raise") -> pa.Array:
    """The second at which each id was made, as timestamp[s, tz=UTC]."""
    return _convert("times", column, _TIME_SIZE, errors).array(pa.timestamp("s", "UTC"))


def to_uuid(column: object, mapping: _Mapping = "uuid", *, errors: _Errors = "raise") -> pa.Array:
    """The UUID that each id maps to, as Arrow's uuid type."""
    uuids = _convert("to_uuid", column, _UUID_SIZE, errors, mapping)
    return pa.uuid().wrap_array(uuids.array(pa.binary(_UUID_SIZE)))


def from_uuid(column: object, mapping: _Mapping = "uuid", *, errors: _Errors = "raise") -> pa.Array:
    """The id that maps to each UUID, as binary(12). A row is text, 16 bytes or a uuid.UUID."""
    return _convert("from_uuid", column, _ID_SIZE, errors, mapping).array(pa.binary(_ID_SIZE))


class _Output(NamedTuple):
    rows: int
    not_null: bytearray
    values: pa.Buffer

    @staticmethod
    def make(chunks: list[_chunks.Chunk], row_size: int) -> _Output:
        rows = sum(len(chunk.rows) for chunk in chunks)
        all_ones = bytearray(b"\xff") * ((rows + 7) // 8)
        return _Output(rows, all_ones, pa.allocate_buffer(rows * row_size))

    def array(self, arrow_type: pa.DataType) -> pa.Array:
        buffers = [pa.py_buffer(self.not_null), self.values]
        return pa.Array.from_buffers(arrow_type, self.rows, buffers)


def _convert(conversion: str, column: object, row_size: int, errors: _Errors,
             mapping: _Mapping = "uuid") -> _Output:
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")
    chunks = _chunks.chunks_of(column, _UUID_SIZE if conversion == "from_uuid" else _ID_SIZE)
    output = _Output.make(chunks, row_size)
    _fill(output, output.not_null if errors == "null" else bytearray(), conversion, mapping, chunks)
    return output


def _fill(output: _Output, not_bad: bytearray, conversion: str, mapping: _Mapping,
          chunks: list[_chunks.Chunk]) -> None:
    """A bad row clears its bit in `not_bad`, or raises InvalidId if that is empty."""
    nulls = _chunks.null_objects()
    start = 0
    for chunk in chunks or [_chunks.Chunk([])]:  # the mapping is checked even with no chunks
        bad = _core._column_convert(conversion, mapping, chunk.exported(), chunk.character_size,
                                    nulls, start, output.values, output.not_null, not_bad)
        if bad:
            row, is_unmapped = bad
            value = chunk.value_at(row)
            if is_unmapped:
                cause = f"no id maps to {_brief.repr(value)} under the mapping {mapping!r}"
            elif conversion == "from_uuid":
                cause = f"{_brief.repr(value)} is not a UUID"
            else:
                cause = _why_not_an_id(value)
            raise _core.InvalidId(f"row {start + row}: {cause}")
        start += len(chunk.rows)
    if start != output.rows:
        raise RuntimeError("the column changed its length while it was converted")


def _why_not_an_id(value: Any) -> str:
    try:
        _core.ObjectId(value)
    except (_core.InvalidId, TypeError) as refusal:
        return str(refusal)
    return f"{_brief.repr(value)} is not a valid ObjectId"
