"""objectid.columns, on every kind of column, against pymongo's bson."""
import random
import re
import struct
import subprocess
import sys
import threading
import time
import tracemalloc
import uuid
from pathlib import Path

import bson
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import tap
from checks import BYTES, HEX, raises
from tap import same

import objectid
from objectid import columns

UUIDS = {
    "uuid": uuid.UUID("013a7092-e8d8-7bcf-a1b3-5e650e404400"),
    "uuid-zeros-after": uuid.UUID("507f1f77-bcf8-6cd7-9943-901100000000"),
    "uuid-zeros-before": uuid.UUID("00000000-507f-1f77-bcf8-6cd799439011"),
}
CONVERSIONS = (columns.parse, columns.to_hex, columns.times, columns.to_uuid)
TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
BYTES_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())


class MongoArrowType(pa.ExtensionType):
    """An extension over binary(12), as PyMongoArrow's is."""

    def __init__(self):
        super().__init__(pa.binary(12), "pymongoarrow.objectid")

    def __arrow_ext_serialize__(self):
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage_type, serialized):
        return cls()


def listed(array):
    array.validate(full=True)
    return array.to_pylist()


def reference(row):
    """pymongo's id for a row, or None. It is not asked about spaces, which it skips."""
    if isinstance(row, str) and not re.fullmatch("[0-9a-fA-F]*", row):
        return None
    row = getattr(row, "binary", row)
    return bson.ObjectId(row) if bson.ObjectId.is_valid(row) else None


def check(column, rows):
    """Every function gives for `column` what pymongo gives for `rows`."""
    ids = [reference(row) for row in rows]
    binaries = [each and each.binary for each in ids]
    same(listed(columns.parse(column, errors="null")), binaries)
    same(listed(columns.to_hex(column, errors="null")), [each and str(each) for each in ids])
    same(listed(columns.times(column, errors="null")),
         [each and each.generation_time for each in ids])
    same(listed(columns.to_uuid(column, "uuid-zeros-after", errors="null")),
         [each and uuid.UUID(bytes=each + bytes(4)) for each in binaries])
    same(listed(columns.from_uuid(columns.to_uuid(column, errors="null"))), binaries)
    valid = [None if row is None else each is not None for row, each in zip(rows, ids)]
    same(listed(columns.is_valid(column)), valid)

    if False not in valid:
        same(listed(columns.parse(column)), binaries)
        return
    for convert in CONVERSIONS:
        with raises(objectid.InvalidId, f"row {valid.index(False)}: "):
            convert(column)


# ---- Random columns ------------------------------------------------------------------------------

def random_bytes(rng, bad):
    if bad:
        return rng.randbytes(rng.choice([0, 1, 11, 13, 16, 24, 50]))
    return rng.randbytes(rng.choice([12, 12, 12, 11, 4, 0])).ljust(12, b"\0")


def random_text(rng, bad):
    text = rng.choice([str.lower, str.upper])(random_bytes(rng, False).hex())
    if not bad:
        return text
    at = rng.randrange(23)
    return rng.choice([
        text[:at], text[1:], text + "0", text * 2, text + "\0" * 20 + "0",
        text[:at] + rng.choice("gG/:@` \0\u0130\uff11\U00010030") + text[at + 1:],
        text[:at] + "é" + text[at + 2:],  # 24 bytes
    ])


def random_object(rng, bad):
    if bad:
        return rng.choice([random_text(rng, True), random_bytes(rng, True), 5, 1.5, [BYTES], True])
    return rng.choice([bytes, bytes.hex, bson.ObjectId, objectid.ObjectId])(
        random_bytes(rng, False))


def random_rows(rng, make, bad_shares=(0, 0.01, 0.4)):
    null_share, bad_share = rng.choice([0, 0.01, 0.4]), rng.choice(bad_shares)
    return [None if rng.random() < null_share else make(rng, rng.random() < bad_share)
            for _ in range(rng.choice([1, 7, 9, 255, 256, 257, 600]))]


def check_arrow(rng, array, rows):
    check(array, rows)
    cuts = [0, *sorted(rng.randint(0, len(rows)) for _ in range(3)), len(rows)]
    check(array[cuts[1]:cuts[3]], rows[cuts[1]:cuts[3]])
    check(pa.chunked_array([array[start:end] for start, end in zip(cuts, cuts[1:])]), rows)


def as_dictionary(rng, rows, value_type):
    entries = ["unused", *rng.sample(rows, len(rows))]
    fitting = ["int16", "uint16", "int32", "uint32", "int64", "uint64"]
    index_type = rng.choice(["int8", "uint8"] if len(rows) < 9 else fitting)
    indices = [None if row is None and rng.random() < 0.5 else entries.index(row, 1)
               for row in rows]
    return pa.DictionaryArray.from_arrays(pa.array(indices, index_type),
                                          pa.array(["cut off", *entries], value_type)[1:])


def test_arrow_columns_agree_with_pymongo():
    for seed in range(12):
        rng = random.Random(seed)
        for make, types in ((random_text, TEXT_TYPES), (random_bytes, BYTES_TYPES)):
            rows = random_rows(rng, make)
            for arrow_type in types:
                check_arrow(rng, pa.array(rows, arrow_type), rows)
            check_arrow(rng, as_dictionary(rng, rows, rng.choice(types)), rows)
        rows = random_rows(rng, random_bytes, bad_shares=[0])
        check_arrow(rng, pa.array(rows, pa.binary(12)), rows)
        check_arrow(rng, MongoArrowType().wrap_array(pa.array(rows, pa.binary(12))), rows)


def test_lists_and_object_columns_agree_with_pymongo():
    for seed in range(15):
        rows = random_rows(random.Random(seed), random_object)
        array = np.fromiter(rows, object)
        for column in (rows, tuple(rows), array, pd.Series(array, dtype=object)):
            check(column, rows)
        check(array[::-2], rows[::-2])


def test_pandas_and_polars_columns_agree_with_pymongo():
    for seed in range(8):
        rng = random.Random(seed)
        rows = random_rows(rng, random_text)
        for dtype in (None, "string[python]", "string[pyarrow]", "category"):
            series = pd.Series(rows, dtype=dtype, index=range(100, 100 + len(rows)))
            check(pd.concat([series, series]).iloc[1:], (rows + rows)[1:])
        check(pd.Index(rows), rows)
        check(pd.array(rows, "string"), rows)
        for dtype in (pl.String, pl.Categorical, pl.Enum(sorted(set(rows) - {None}))):
            series = pl.Series(rows, dtype=dtype)
            check(pl.concat([series, series], rechunk=False)[1:], (rows + rows)[1:])

        rows = random_rows(rng, random_bytes)
        check(pl.Series(rows, dtype=pl.Binary), rows)
        check(pd.Series(rows, dtype=pd.ArrowDtype(pa.binary())), rows)

    rows = [bson.ObjectId(), None, objectid.ObjectId()]
    check(pd.Series(rows, dtype="category"), rows)
    check(pl.Series(rows, dtype=pl.Object), rows)


def test_numpy_columns_agree_with_pymongo():
    for seed in range(10):
        rng = random.Random(seed)
        for make, bad_shares, dtypes in ((random_text, (0, 0.3), ("U", ">U60", "S60", "T")),
                                         (random_bytes, [0], ("S12", "V12"))):
            rows = random_rows(rng, make, bad_shares)
            full = [row or make(rng, False) for row in rows]
            mask = [not row for row in rows]
            for dtype in dtypes:
                array = np.array([row.encode() for row in full] if dtype == "S60" else full, dtype)
                check(array[::-2], full[::-2])
                check(np.ma.array(array, mask=mask), [row or None for row in rows])


# ---- Traps ---------------------------------------------------------------------------------------

def test_a_short_row_beside_a_long_one_is_two_bad_rows():
    rows = [HEX, HEX[:23], HEX[23] + HEX, HEX, HEX[:12], HEX[12:], "", HEX]
    for column in (rows, np.array(rows), np.array(rows, "S"),
                   *(pa.array(rows, arrow_type) for arrow_type in TEXT_TYPES)):
        check(column, rows)


def test_what_lies_under_a_null_is_ignored():
    first_and_last = pa.py_buffer(bytes([0b101]))
    for hidden in (HEX, "z" * 24):
        _, offsets, text = pa.array([HEX, hidden, HEX]).buffers()
        check(pa.Array.from_buffers(pa.string(), 3, [first_and_last, offsets, text]),
              [HEX, None, HEX])

    view = struct.pack("=i4sii", 24, HEX[:4].encode(), 0, 0)
    buffers = [first_and_last, pa.py_buffer(view + b"\x7f" * 16 + view), pa.py_buffer(HEX.encode())]
    check(pa.Array.from_buffers(pa.string_view(), 3, buffers), [HEX, None, HEX])

    indices = pa.array(np.array([0, 2**30, 0]), mask=np.array([False, True, False]))
    check(pa.DictionaryArray.from_arrays(indices, [HEX]), [HEX, None, HEX])


def test_every_spelling_of_null_stays_null():
    rows = [HEX, None, float("nan"), np.float64("nan"), pd.NA, pd.NaT, np.ma.masked]
    check(rows, [HEX] + [None] * 6)
    check(np.ma.array([HEX, "bad"], object, mask=[False, True]), [HEX, None])
    check(np.array([HEX, None], np.dtypes.StringDType(na_object=None)), [HEX, None])


def test_empty_and_all_null_columns_of_any_type():
    for count in (0, 300):
        rows = [None] * count
        for column in (rows, pa.array(rows), pa.array(rows, pa.string_view()), pl.Series(rows),
                       pa.array(rows).dictionary_encode(), pa.array(rows, pa.int64()),
                       pd.Series(rows), pd.Series(rows, dtype="str"), np.full(count, np.nan),
                       pd.Series(rows, dtype=float), pd.Series(rows, dtype="category"),
                       pd.Series(rows, dtype=float).astype("category"),
                       pd.Series(rows, dtype="Int64"), pl.Series(rows, dtype=pl.Categorical)):
            check(column, rows)
    for column in (pa.chunked_array([], pa.string()), np.array([], "U"), np.array([], "S12")):
        check(column, [])


def test_the_types_of_the_results():
    for column in ([], [None], pa.chunked_array([[HEX], [HEX]])):
        same([str(convert(column).type) for convert in (*CONVERSIONS, columns.is_valid)],
             ["fixed_size_binary[12]", "string", "timestamp[s, tz=UTC]", "extension<arrow.uuid>",
              "bool"])


def test_times_are_unsigned():
    seconds = [0, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]
    same(columns.times([f"{each:08x}" + "f" * 16 for each in seconds]).cast("int64").to_pylist(),
         seconds)


def test_an_error_gives_the_row_the_value_and_the_cause():
    rows = [HEX, None, HEX[:5] + "x" + HEX[6:]]
    for column in (rows, pa.chunked_array([rows[:1], rows[1:]]), np.array([HEX, HEX, rows[2]]),
                   np.array([HEX, HEX, rows[2]], "S30"), pd.Series(rows, [9, 8, 7], "category")):
        with raises(bson.errors.InvalidId, f"row 2: '{rows[2]}' is not a valid ObjectId: the "
                                           "character at index 5 is not a hex digit"):
            columns.parse(column)
    not_utf8 = pa.array([b"\xff" * 24]).view(pa.string())
    wild_index = pa.DictionaryArray.from_arrays([-1], [HEX], safe=False)
    for column in (not_utf8, wild_index, ["\ud800" * 24], [bson.ObjectId(HEX[:22] + "  ")],
                   [HEX.encode()], np.zeros(1, "V16")):
        same(listed(columns.is_valid(column)), [False])
        with raises(objectid.InvalidId, "row 0: "):
            columns.parse(column)


def test_what_is_no_column_is_refused():
    for wrong in (HEX, BYTES, None, 5, objectid.ObjectId(), {"_id": HEX}, np.array([[HEX]]),
                  np.arange(3), pa.array([1.5]), pd.Series([1]), pl.Series([[HEX]]),
                  pd.DataFrame({"_id": [HEX]}), np.zeros(1, "i4,i8")):
        with raises(TypeError, "expected a column"):
            columns.parse(wrong, errors="null")
    with raises(ValueError, "errors must be 'raise' or 'null', not 'coerce'"):
        columns.parse([], errors="coerce")
    with raises(ValueError, "no UUID mapping 'v4'"):
        columns.to_uuid(pa.chunked_array([], pa.string()), "v4")


def test_a_list_that_changes_meanwhile_is_an_error():
    class Emptying(bson.ObjectId):
        @property
        def binary(self):
            rows.clear()
            return BYTES

    rows = [Emptying(), HEX]
    with raises(IndexError, "out of range"):
        columns.parse(rows)


# ---- UUIDs and new ids ---------------------------------------------------------------------------

def test_uuids_in_every_form_and_mapping():
    for mapping, mapped in UUIDS.items():
        same(listed(columns.to_uuid([HEX, None], mapping)), [mapped, None])
        for column in ([mapped], [mapped.bytes], [str(mapped).upper()], [mapped.hex],
                       [bson.Binary.from_uuid(mapped)], np.array([mapped.bytes], "S16"),
                       np.array([str(mapped)]), pl.Series([str(mapped)]), pd.Series([mapped]),
                       pa.array([mapped.bytes], pa.uuid())):
            same(listed(columns.from_uuid(column, mapping)), [BYTES])


def test_a_uuid_that_no_id_maps_to_is_a_bad_row():
    good, foreign = str(UUIDS["uuid"]), str(UUIDS["uuid-zeros-after"])
    with raises(objectid.InvalidId, f"row 1: no id maps to '{foreign}' under the mapping 'uuid'"):
        columns.from_uuid([good, foreign])
    with raises(objectid.InvalidId, f"row 0: '{HEX}' is not a UUID"):
        columns.from_uuid([HEX])
    damaged = [good[:at] + "x" + good[at + 1:] for at in range(36)] + [foreign, BYTES, good + "0"]
    same(listed(columns.from_uuid([*damaged, good], errors="null")),
         [None] * len(damaged) + [BYTES])


def test_new_ids_are_distinct_and_of_now():
    before = time.time()
    ids = columns.new(np.int64(100_000))
    same(ids.type, pa.binary(12))
    same(len({objectid.ObjectId().binary, *listed(ids), *listed(columns.new(5))}), 100_006)
    assert before - 2 <= columns.times(ids)[-1].value <= time.time()
    same(listed(columns.new(0)), [])
    with raises(ValueError, "negative"):
        columns.new(-1)
    with raises(TypeError, "integer"):
        columns.new(1.5)


# ---- Size, threads and files ---------------------------------------------------------------------

def test_text_beyond_2_gib_is_a_large_string():
    if int(re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1]) < 4 * 2**20:
        raise tap.Skip("it needs 4 GiB of free memory")
    chunk = columns.new(2**20)
    text = columns.to_hex(pa.chunked_array([chunk] * 86 + [pa.array([None, BYTES], chunk.type)]))
    same(text.type, pa.large_string())
    same(text[-3:].to_pylist(), [chunk[-1].as_py().hex(), None, HEX])
    same(columns.is_valid(text).true_count, len(text) - 1)


def test_no_python_object_is_made_for_a_row():
    text = columns.to_hex(columns.new(200_000))
    strings = text.to_pylist()
    for column in (text, strings, pd.Series(strings), pd.Series(strings, dtype=object),
                   pd.Series(strings, dtype="category"), pl.Series(strings), np.array(strings),
                   np.array(strings, "S")):
        columns.times(column)
        tracemalloc.start()
        columns.times(column)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 4 * len(strings), f"{peak} bytes for {type(column)}"


def lets_another_thread_run(call):
    """Whether a thread runs while a function of the extension is under way."""
    under_way, seen, finished = False, threading.Event(), threading.Event()

    def profile(frame, event, function):
        nonlocal under_way
        under_way = event == "c_call" and function.__name__ in ("_column_convert", "_column_new")

    def watch():
        while not finished.wait(0.0001):
            if under_way:
                seen.set()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that the GIL changes hands only where it is released
    watcher = threading.Thread(target=watch)
    watcher.start()
    sys.setprofile(profile)
    try:
        deadline = time.monotonic() + 2
        while not seen.is_set() and time.monotonic() < deadline:
            call()
    finally:
        sys.setprofile(None)
        sys.setswitchinterval(interval)
        finished.set()
        watcher.join()
    return seen.is_set()


def test_calls_release_the_gil_unless_they_read_objects():
    text = columns.to_hex(columns.new(500_000))
    uuids, strings = columns.to_uuid(text), text.to_pylist()
    for convert in (*CONVERSIONS, columns.is_valid):
        assert lets_another_thread_run(lambda: convert(text)), convert
    assert lets_another_thread_run(lambda: columns.from_uuid(uuids))
    assert lets_another_thread_run(lambda: columns.new(500_000))
    assert not lets_another_thread_run(lambda: columns.times(strings))


def test_a_parquet_file_opens_in_polars_and_duckdb():
    rows = [HEX, None]
    pq.write_table(pa.table({"id": columns.parse(rows), "hex": columns.to_hex(rows),
                             "made": columns.times(rows), "uuid": columns.to_uuid(rows)}),
                   "ids.parquet")
    made = bson.ObjectId(HEX).generation_time
    frame = pl.read_parquet("ids.parquet")
    same(frame.rows(), [(BYTES, HEX, made, UUIDS["uuid"].bytes), (None,) * 4])
    check(frame["id"], rows)
    same(duckdb.sql("SELECT id, hex, epoch(made), uuid FROM 'ids.parquet'").fetchall(),
         [(BYTES, HEX, made.timestamp(), UUIDS["uuid"]), (None,) * 4])
    check(duckdb.sql("FROM 'ids.parquet'").to_arrow_table()["id"], rows)


def test_pyarrow_is_the_only_library_needed():
    def run_without(modules, code):
        script = f"import sys; sys.modules.update(dict.fromkeys({modules})); {code}"
        return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    use = f"from objectid import columns; print(columns.to_hex([{BYTES}])[0])"
    same(run_without(["polars", "bson"], use).stdout, HEX + "\n")
    assert "objectid.columns needs pyarrow" in run_without(["pyarrow"], use).stderr


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
