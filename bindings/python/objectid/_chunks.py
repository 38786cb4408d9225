"""Any library's column as chunks that the extension can read in place.

NumPy, pandas and Polars are never imported: whoever has such a column has imported its library.
"""
# pyarrow has no type declarations.
# mypy: disable-error-code="import"
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

TEXT_AND_BYTES = (pa.string(), pa.large_string(), pa.string_view(),
                  pa.binary(), pa.large_binary(), pa.binary_view())


@dataclass
class Chunk:
    rows: Any  # an Arrow array, a list, or a NumPy array of objects
    character_size: int = 0  # 1 or 4 where the Arrow array wraps NumPy's padded text

    def exported(self) -> object:
        return self.rows.__arrow_c_array__() if isinstance(self.rows, pa.Array) else self.rows

    def value_at(self, row: int) -> object:
        """One row as a Python object, for a message."""
        if not isinstance(self.rows, pa.Array):
            return self.rows[row]
        try:
            value = self.rows[row].as_py()
        except UnicodeDecodeError as error:
            return error.object.decode(errors="replace")
        if self.character_size:
            encoding = "utf-8" if self.character_size == 1 else "utf-32"
            return value.decode(encoding, errors="replace").rstrip("\0")
        return value


def loaded(module: str, *names: str) -> tuple[Any, ...]:
    """These names of a module, or nothing if it has not been imported."""
    found = sys.modules.get(module)
    return tuple(getattr(found, name) for name in names if hasattr(found, name))


def null_objects() -> tuple[object, ...]:
    return loaded("pandas", "NA", "NaT") + loaded("numpy.ma", "masked")


def chunks_of(column: Any, value_size: int) -> list[Chunk]:
    """`value_size` is the number of bytes in one of the values expected: an id or a UUID."""
    if isinstance(column, list):
        return [Chunk(column)]
    if isinstance(column, loaded("numpy", "ndarray")):
        return from_numpy(column, value_size)
    if isinstance(column, loaded("pandas", "Series", "Index")):
        return from_pandas(column.array, value_size)
    if isinstance(column, loaded("pandas.api.extensions", "ExtensionArray")):
        return from_pandas(column, value_size)
    if isinstance(column, loaded("polars", "Series")) and column.dtype.is_object():
        return [Chunk(column.to_list())]
    if hasattr(column, "__arrow_c_array__") or hasattr(column, "__arrow_c_stream__"):
        return from_arrow(column)
    if isinstance(column, Iterable) and not isinstance(column, (str, bytes, bytearray, Mapping)):
        return [Chunk(list(column))]
    raise TypeError(f"expected a column, not {type(column).__name__}")


def from_pandas(array: Any, value_size: int) -> list[Chunk]:
    pandas = sys.modules["pandas"]
    # Arrow would refuse ObjectIds, and mixed values.
    stored = array.categories.array if isinstance(array, pandas.Categorical) else array
    is_arrow = isinstance(stored, pandas.arrays.ArrowExtensionArray)
    if not is_arrow and stored.dtype.kind in "OSUV":
        return from_numpy(sys.modules["numpy"].asarray(array), value_size)
    return from_arrow(pa.array(array, from_pandas=True))


def from_numpy(array: Any, value_size: int) -> list[Chunk]:
    numpy = sys.modules["numpy"]
    if array.ndim != 1:
        raise TypeError(f"expected a column, not an array of {array.ndim} dimensions")
    is_masked = isinstance(array, loaded("numpy.ma", "MaskedArray"))
    mask = numpy.ma.getmaskarray(array) if is_masked else None
    array = numpy.asarray(array)
    kind, width = array.dtype.kind, array.dtype.itemsize
    if kind in "OT":  # NumPy keeps the layout of its StringDType private
        array = array.astype(object, copy=False)
        return [Chunk(array if mask is None else numpy.where(mask, None, array))]
    if kind in "biuf":
        return from_arrow(pa.array(array, mask=mask))
    if kind not in "SUV" or array.dtype.names:
        raise wrong_type(array.dtype)

    # The memory is read as it is, since NumPy's items, and pa.array, lose zeros of an S12.
    array = numpy.ascontiguousarray(array, array.dtype.newbyteorder("="))
    validity = None if mask is None else pa.py_buffer(numpy.packbits(~mask, bitorder="little"))
    rows = pa.Array.from_buffers(pa.binary(width), len(array), [validity, pa.py_buffer(array)])
    return [Chunk(rows, {"U": 4, "S": 0 if width == value_size else 1, "V": 0}[kind])]


def from_arrow(column: Any) -> list[Chunk]:
    if hasattr(column, "__arrow_c_array__"):
        return [Chunk(readable(column if isinstance(column, pa.Array) else pa.array(column)))]
    chunked = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array(column)
    return [Chunk(readable(array)) for array in chunked.chunks]


def readable(array: Any) -> Any:
    if isinstance(array, pa.ExtensionArray):
        return readable(array.storage)
    stored = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    stored = getattr(stored, "storage_type", stored)
    if stored in TEXT_AND_BYTES or pa.types.is_fixed_size_binary(stored):
        return array
    # Where every value is missing, libraries guess a type: most often null or float.
    if array.is_null(nan_is_null=True).false_count == 0:
        return pa.nulls(len(array))
    raise wrong_type(array.type)


def wrong_type(found: object) -> TypeError:
    return TypeError(f"expected a column of text, bytes or objects, not of {found}")
