"""ObjectId, extract and scan by themselves."""
import contextlib
import copy
import gc
import mmap
import os
import pickle
import random
import re
import subprocess
import sys
import time
import weakref
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import objectid
import tap
from checks import BYTES, HEX, raises
from objectid import InvalidId, ObjectId, extract, scan
from tap import same

ID = ObjectId(HEX)
UTC = timezone.utc


class Labelled(ObjectId):
    pass


class Slotted(ObjectId):
    __slots__ = ()


def test_an_id_is_read_from_hex_bytes_or_an_id():
    class Text(str):
        pass

    for value in HEX, HEX.upper(), Text(HEX), BYTES, ID, Labelled(HEX):
        assert ObjectId.is_valid(value) and ObjectId.is_valid(oid=value)
        for id in ObjectId(value), ObjectId(oid=value):
            same((type(id), id.binary, str(id), f"{id}"), (ObjectId, BYTES, HEX, HEX))
    same(repr(ID), f"ObjectId('{HEX}')")


def test_new_ids_are_of_this_second_and_differ():
    before = time.time() - 2  # the core's clock is coarse
    ids = [ObjectId(), ObjectId(None), ObjectId(oid=None), ObjectId(**{})]
    same(len(set(ids)), 4)
    assert all(before <= id.generation_time.timestamp() <= time.time() for id in ids), ids
    same(len({id.binary[4:9] for id in ids}), 1)


def test_reseed_draws_another_random_value():
    before = ObjectId()
    objectid.reseed()
    assert ObjectId().binary[4:9] != before.binary[4:9]


def test_a_broken_system_gives_an_error_and_no_id():
    for function, cause in [("long time(void *unused) { return 1L << 32; }", "clock is outside"),
                            ("long getrandom(void *unused) { return 0; }", "no random bytes")]:
        subprocess.run(["cc", "-w", "-shared", "-fPIC", "-o", "broken.so", "-xc", "-"],
                       input=function, text=True, check=True)
        # With a fixed hash seed and no pymongo, Python itself draws no random bytes.
        script = "import sys; sys.modules['bson'] = None; import objectid; objectid.ObjectId()"
        done = subprocess.run(
            [sys.executable, "-S", "-c", script], capture_output=True, text=True, timeout=60,
            env={**os.environ, "LD_PRELOAD": "./broken.so", "PYTHONHASHSEED": "1"})
        assert re.search(f"^OSError: .*{cause}", done.stderr, re.M), done.stderr


def test_a_bad_id_is_refused_with_its_cause():
    for value, cause in [
        ("", "'' is not a valid ObjectId: it has 0 characters, not 24"),
        ("twelve chars", "12 characters"),
        (HEX + "\n", "25 characters"),
        ("é" * 12, "12 characters"),  # and 24 bytes
        (HEX[:22] + "  ", "index 22 is not a hex digit"),
        ("0x" + HEX[2:], "index 1 "),
        (HEX[:5] + "\0" + HEX[6:], "index 5 "),
        (HEX[:23] + "٣", "index 23 "),
        (HEX[:7] + "\udc80" + HEX[8:], "index 7 "),
        (b"", "it has 0 bytes, not 12"),
        (HEX.encode(), "24 bytes"),
    ]:
        same(ObjectId.is_valid(value), False)
        with raises(InvalidId, cause):
            ObjectId(value)
    assert issubclass(InvalidId, ValueError)


def test_a_long_text_is_cut_short_in_the_message():
    with raises(InvalidId, "'" + "x" * 59 + "... is not a valid ObjectId: it has 100000 char"):
        ObjectId("x" * 100000)


def test_other_types_are_refused():
    for value in 0, False, 1.5, [], bytearray(BYTES), ObjectId:
        same(ObjectId.is_valid(value), False)
        with raises(TypeError, "an id must be a str, bytes or an ObjectId, not <class"):
            ObjectId(value)
    same(ObjectId.is_valid(None), False)
    with raises(TypeError):
        ObjectId(HEX, HEX)
    with raises(TypeError):
        ObjectId(hex=HEX)


def test_an_id_cannot_be_changed():
    for name in "binary", "generation_time", "other":
        with raises(AttributeError):
            setattr(ID, name, BYTES)


def test_an_id_equals_no_other_type():
    for other in HEX, BYTES, None, 7:
        assert ID != other and not ID == other
        with raises(TypeError):
            sorted([ID, other])


def test_times_from_1970_to_2106_go_both_ways():
    for prefix, moment in [("00000000", datetime(1970, 1, 1)),
                           ("507f1f77", datetime(2012, 10, 17, 21, 13, 27)),
                           ("80000000", datetime(2038, 1, 19, 3, 14, 8)),
                           ("ffffffff", datetime(2106, 2, 7, 6, 28, 15))]:
        same(ObjectId(prefix + "f" * 16).generation_time.isoformat(), f"{moment:%FT%T}+00:00")
        for given in moment, moment.replace(microsecond=999999, tzinfo=UTC):
            same(str(ObjectId.from_datetime(given)), prefix + "0" * 16)


def test_an_hour_that_a_zone_shows_twice_gives_two_ids():
    first = datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    for fold in 0, 1:
        same(ObjectId.from_datetime(generation_time=first.replace(fold=fold)).generation_time,
             datetime(2024, 10, 27, fold, 30, tzinfo=UTC))


def test_a_time_that_no_id_has_is_refused():
    for moment in (datetime(1970, 1, 1) - timedelta(microseconds=1), datetime.min, datetime.max,
                   datetime(2106, 2, 7, 6, 28, 16)):
        with raises(ValueError, f"{moment} is outside"):
            ObjectId.from_datetime(moment)
    for value in date(2020, 1, 1), 1350508407, None:
        with raises(TypeError, "must be a datetime"):
            ObjectId.from_datetime(value)


def test_pickles_and_copies_keep_the_class_and_its_attributes():
    labelled = Labelled(HEX)
    labelled.label = "kept"
    for id in ID, labelled, Slotted(HEX):
        pickles = [pickle.dumps(id, protocol) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
        for twin in copy.copy(id), copy.deepcopy(id), *map(pickle.loads, pickles):
            same((type(twin), twin, getattr(twin, "label", None)),
                 (type(id), id, getattr(id, "label", None)))


def test_a_pickle_names_the_public_class():
    assert pickle.dumps(ID, 0).startswith(b"cobjectid\nObjectId\n")
    same(type(pickle.loads(pickle.dumps(InvalidId("why")))), InvalidId)


def test_a_subclass_makes_its_own_kind_and_is_collected():
    same(type(Labelled.from_datetime(datetime(2020, 1, 1))), Labelled)
    id = Labelled()
    id.cycle = id
    reference = weakref.ref(id)
    del id
    gc.collect()
    same(reference(), None)


def test_extract_reads_every_spelling():
    for line in (tap.ROOT / "tests/data/spellings.tsv").read_text().splitlines():
        text, expected, _ = line.split("\t")
        for value in text, text.encode():
            if ObjectId.is_valid(expected):
                same(extract(value), ObjectId(expected))
            else:
                with raises(InvalidId):
                    extract(value)


def test_extract_says_why_it_fails():
    with raises(InvalidId, "'nothing': the text holds no run of 24 hex digits"):
        extract("nothing")
    with raises(InvalidId, "more than one"):
        extract(f"{HEX} {ObjectId()}")


def test_scan_finds_what_a_regular_expression_does():
    rng = random.Random(1)
    text = "".join(rng.choice(" \n,é😀\udc80z") + rng.randbytes(rng.choice((11, 12, 12, 13))).hex()
                   for _ in range(5000)) + f" {HEX} {HEX}"
    expected = re.findall("(?<![0-9a-z])[0-9a-f]{24}(?![0-9a-z])", text)
    assert len(expected) > 1000
    same(list(map(str, scan(text))), expected)


def test_scan_takes_any_bytes_and_lets_go_of_them():
    line = f"GET /{HEX}".encode()
    with mmap.mmap(-1, len(line)) as mapped:  # closing fails while a view is held
        mapped.write(line)
        for text in line, bytearray(line), memoryview(line), mapped:
            same((scan(text), extract(text)), ([ID], ID))
    same((scan(""), scan(b"")), ([], []))
    for function in scan, extract:
        with raises(TypeError, "must be a str or bytes"):
            function([HEX])


def exercise_every_call():
    for value in None, HEX, BYTES, ID, "x", "x" * 24, "\udc80" * 24, b"x", 1, datetime(2020, 1, 1):
        for call in (ObjectId, Labelled, Slotted, ObjectId.is_valid, ObjectId.from_datetime,
                     extract, scan, ID.__eq__, ID.__lt__):
            with contextlib.suppress(InvalidId, TypeError):
                call(value)
    for call in str, repr, hash, copy.copy, lambda id: (id.generation_time, objectid.reseed()):
        call(ID)
        call(Labelled())


def test_no_call_leaks_or_loses_a_reference():
    def counts_after(rounds):
        for _ in range(rounds):
            exercise_every_call()
        gc.collect()
        watched = None, True, False, NotImplemented, ObjectId, Labelled, Slotted, ID, HEX, BYTES
        return [sys.getallocatedblocks(), *map(sys.getrefcount, watched)]

    before, after = counts_after(1000), counts_after(1000)
    assert all(abs(a - b) < 500 for a, b in zip(before, after)), (before, after)


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
