"""The text reader and printer, beyond the corpus."""
import base64
import datetime
import json
import pprint
import random
import re
import struct
import uuid

import bson

import tap

ID = "507f1f77bcf86cd799439011"


def copy(data, style, status=0):
    return tap.oid("rewrite", "--to", "hex", "--field", "absent", "--output", style,
                   stdin=data.encode() if isinstance(data, str) else data, status=status)


def test_shell_spellings():
    for text, expected in {
        f'new ObjectId("{ID}")': {"$oid": ID},
        f"ObjectId({ID})": {"$oid": ID},
        "NumberLong(5)": {"$numberLong": "5"},
        "NumberInt('5')": 5,
        "Double(5)": 5.0,
        'NumberDecimal("1.10")': {"$numberDecimal": "1.10"},
        "100000000000000000000": 1e20,
        "123456789012345680000": 1.2345678901234568e20,
        "-0": -0.0,
        "new Date(5)": {"$date": "1970-01-01T00:00:00.005Z"},
        "ISODate('2020-01-01T01:00+01:00')": {"$date": "2020-01-01T00:00:00Z"},
        "ISODate('-000001-01-01T00:00:00Z')": {"$date": {"$numberLong": "-62198755200000"}},
        '{"$date": 1356351330501}': {"$date": "2012-12-24T12:15:30.501Z"},
        '{"$binary": "AQI=", "$type": "80"}': {"$binary": {"base64": "AQI=", "subType": "80"}},
        'BinData(5, "AQI=")': {"$binary": {"base64": "AQI=", "subType": "05"}},
        'Binary(Buffer.from("0102", "hex"), 0)': {"$binary": {"base64": "AQI=", "subType": "00"}},
        "Timestamp(1, 2)": {"$timestamp": {"t": 1, "i": 2}},
        r"/a[/]\/b/mi": {"$regularExpression": {"pattern": r"a[/]\/b", "options": "im"}},
        "DBRef('c', 1, 'd')": {"$ref": "c", "$id": 1, "$db": "d"},
        "MinKey": {"$minKey": 1},
        "'a\\n' +\n  `'\"`": "a\n'\"",
        r'"\ud83d\ude00\x41"': "\U0001f600A",
        "[1, /* two */ 2, // three\n]": [1, 2],
    }.items():
        tap.same(repr(json.loads(copy(f"{{v: {text}}}", "jsonl").stdout)["v"]), repr(expected))


def test_what_python_prints():
    document = {
        "a": bson.ObjectId(ID), "b": bytes(range(256)), "c": "it's \"long\"\n\x00\U000e0001 " * 20,
        "d": datetime.datetime(1969, 12, 31, 23, 59, 58, 5000),
        "e": datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc),
        "f": [float("inf"), 1e-7, -2.5, 2**40, None, True], "g": bson.Timestamp(1, 2),
        "h": bson.Regex("^a", re.I | re.M), "i": bson.Decimal128("1.5"), "j": bson.MaxKey(),
        "k": bson.Binary(uuid.UUID(int=7).bytes, 4), "l": bson.Code("f()"),
        "m": bson.DBRef("users", 5),
    }
    for text in repr(document), pprint.pformat(document), pprint.pformat([document], width=30):
        tap.same(copy(text, "bson").stdout, bson.encode(document))


def binary(subtype, digits):
    return bson.Binary(bytes.fromhex(digits), subtype)


def reads_as(text, value):
    """Spelt out by hand, since PyMongo reorders a legacy UUID and the fields of a DBRef."""
    if isinstance(value, bson.Binary):
        value = {"$binary": {"base64": base64.b64encode(value).decode(),
                             "subType": f"{value.subtype:02x}"}}
    found = json.loads(copy(f"{{v: {text}}}", "jsonl").stdout)["v"]
    tap.same((text, json.dumps(found)), (text, json.dumps(value)))


def test_legacy_uuids_keep_their_drivers_byte_order():
    value = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
    for names, stored in {
        "LUUID PYUUID LegacyPythonUUID": value.hex,
        "JUUID LegacyJavaUUID": "7766554433221100ffeeddccbbaa9988",
        "CSUUID NUUID LegacyCSharpUUID": value.bytes_le.hex(),
    }.items():
        for name in names.split():
            reads_as(f'{name}("{value}")', binary(3, stored))
            reads_as(f'{name}("{{{value}}}")', binary(3, stored))


def test_what_node_and_mongosh_print():
    reference = {"$ref": "c", "$id": 1}
    for text, value in {
        "Binary.fromFloat32Array(new Float32Array([ 1.5, 2, -0, 3.140000104904175 ]))":
            binary(9, "2700" + struct.pack("<4f", 1.5, 2, -0.0, 3.14).hex()),
        "Binary.fromInt8Array(new Int8Array([\n 1, -2\n]))": binary(9, "030001fe"),
        "Binary.fromPackedBits(new Uint8Array([]))": binary(9, "1000"),
        "Binary.fromPackedBits(new Uint8Array([ 255, 8 ]), 3)": binary(9, "1003ff08"),
        "<Buffer 61 ff>": binary(0, "61ff"),
        "<Buffer >": binary(0, ""),
        "Uint8Array(2) [ 1, 2 ]": binary(0, "0102"),
        "Buffer.from([1, 2])": binary(0, "0102"),
        "DBRef('c', 1, { x: 2 })": {**reference, "x": 2},
        "DBRef('c', 1, undefined, { x: 2 })": {**reference, "x": 2},
        "new DBRef('c', 1, 'd', { x: 2 })": {**reference, "$db": "d", "x": 2},
        "DBRef('c', { x: 2 })": {"$ref": "c", "$id": {"x": 2}},
        "2024-03-05T10:00:00.123Z": {"$date": "2024-03-05T10:00:00.123Z"},
        "-001199-02-15T14:13:20.000Z": {"$date": {"$numberLong": "-100000000000000"}},
        "+011476-08-15T05:20:00.000Z": {"$date": {"$numberLong": "300000000000000"}},
        '{"$date": 0}': {"$date": "1970-01-01T00:00:00Z"},
        '{"$date": -1}': {"$date": {"$numberLong": "-1"}},
        "/^a/gi": {"$regularExpression": {"pattern": "^a", "options": "is"}},
        "/^a/gs": {"$regularExpression": {"pattern": "^a", "options": "s"}},
        "-5n": {"$numberLong": "-5"},
        "new Long('5', true)": {"$numberLong": "5"},
        "Long(-1, 1)": 2**33 - 1,
        "[Object: null prototype] { a: 1 }": {"a": 1},
        "[1, // one\r2]": [1, 2],
    }.items():
        reads_as(text, value)


def test_pythons_rarer_forms():
    for text, value in {
        "DBRef('c', 1, 'd', x=2, y=DBRef('e', 3, z=[4]))":
            {"$ref": "c", "$id": 1, "$db": "d", "x": 2, "y": {"$ref": "e", "$id": 3, "z": [4]}},
        "SON([('b', 1), ('a', SON([]))])": {"b": 1, "a": {}},
        "OrderedDict({'b': 1})": {"b": 1},
        "re.compile('a', re.IGNORECASE)": {"$regularExpression": {"pattern": "a", "options": "iu"}},
        repr(datetime.datetime(2020, 1, 2, tzinfo=bson.tz_util.utc)):
            {"$date": "2020-01-02T00:00:00Z"},
    }.items():
        reads_as(text, value)


def test_a_script_is_refused_as_one():
    for script in (
        (tap.FAULTS / "seed.js").read_text(), "db.x.insertMany([{a: 1, b: 2},\n{a: 3, b: 4}])",
        "use app\n", "use('app');", "db = db.getSiblingDB('app')", "db.x\n  .insertOne({})",
        "db.getCollection('x').drop()", "db['x'].drop()", "db.x.insertMany(all, {ordered: false})",
        "var a = 1, b = 2;\nvar c = 1, d = 2;", "module.exports = [{}]", "#!/usr/bin/env mongosh",
        "const { a, b } = require('c')\nx, _id, y",
    ):
        for comment in "", "// seed\n", "/* a,\nb */\n\n":
            message = copy(comment + script, "jsonl", status=2).stderr
            assert "this is a script" in message, (script, message)
    for header in "use case,b", "db.size(MB),b", "db.name,b", "const[0],b", "var name,b":
        tap.same(len(json.loads(copy(header + "\n1,2", "jsonl").stdout)), 2)


def test_what_would_be_misread_is_refused():
    for text, cause in {
        "18446744073709551617": "does not fit in 64 bits",
        "1e999": "not a number that a double can hold",
        "007": "not a number",
        ID: "ObjectId(",
        '{"$oid": "507f1f77bcf86cd79943901g"}': "24 hex digits",
        '{"$numberLong": "9223372036854775808"}': "64-bit",
        '{"$numberInt": "2147483648"}': "32-bit",
        '{"$numberDecimal": "1E+4294967297"}': "128-bit decimal",
        '{"$date": "2021-02-30T00:00:00Z"}': "no such day",
        '{"$date": "2021-02-01T00:00:00.0001Z"}': "finer than milliseconds",
        '{"a": 1, "a": 2}': "occurs twice",
        "{" + "".join(f"k{i % 99}: 1," for i in range(100)) + "}": "'k0' occurs twice",
        '["a"\n"b"]': "expected ',' or ']'",
        r'"\ud800"': "escape",
        r'"\q"': "escape",
        "[Object]": "the shell printed only",
        "[1, ... 5 more items]": "left something out",
        "datetime.datetime(2020, 2, 30)": "bad datetime",
        "Buffer.from('00', 'utf8')": "needs 'hex' or 'base64'",
        "Binary(b'x', 256)": "subtype",
        "BinData(256, '')": "subtype",
        "HexData(0, 'abc')": "hex",
        "Regex('x', re.ODD)": "unknown flag",
        "Double('x')": "not a double",
        '{"$dbPointer": {"$ref": "c", "$id": 1}}': "DBPointer",
        '"a\nb"': "no closing quote",
        "('a' 1)": "')'",
        "\0": "NUL",
        "2024-03-05": "neither a number nor a time",
        "Invalid Date": "could not print this date",
        "[ObjectId]": "the shell printed only",
        "<Buffer 00 ... 10 more bytes>": "left something out",
        "Binary.fromInt8Array(new Int8Array([128]))": "from -128 to 127",
        "Binary.fromFloat32Array(new Float32Array([1e39]))": "too large",
        "Binary.fromPackedBits(new Uint8Array([1]), 8)": "padding",
        "DBRef('c', 1, {$id: 2})": "occurs twice",
        "DBRef('c', 1, x=1, x=2)": "occurs twice",
        "SON([('a', " * 300: "200",
        "Thing(1)": "unknown type 'Thing'",
        "ObjectId(5, 6)": "does not take",
        "datetime.datetime(2020, 1, 1, tzinfo=zoneinfo.ZoneInfo(key='CET'))": "only in UTC",
    }.items():
        message = copy(f"{{}}\n{{v: {text}}}", "jsonl", status=2).stderr
        assert cause in message and re.search(r"stdin: line [23], column \d+", message), message


def test_doubles_print_shortest_and_read_back_exactly():
    chance = random.Random(2)
    numbers = [struct.unpack("d", struct.pack("Q", chance.getrandbits(64) & ~(1 << 52)))[0]
               for _ in range(5000)]
    short = [round(chance.uniform(-1, 1) * 10**chance.randint(0, 9), chance.randint(0, 8))
             for _ in range(20000)]
    original = bson.encode({"v": numbers + short})
    text = copy(original, "jsonl").stdout
    tap.same(bson.encode(json.loads(text)), original)
    tap.same(copy(text, "bson").stdout, original)
    tap.same(copy(json.dumps({"v": numbers + short}), "bson").stdout, original)
    printed = json.loads(text, parse_float=str)["v"][len(numbers):]
    for number, digits in zip(short, printed):
        assert abs(number) < 1e-4 or len(digits) <= len(repr(number)) + 1, (number, digits)


def test_decimals_are_exact_or_refused():
    chance = random.Random(3)
    for _ in range(300):
        zeros = [chance.choice([0, 1, 33, 40]) * "0" for _ in range(3)]
        digits = str(chance.getrandbits(chance.choice([3, 60, 112, 120])))
        text = chance.choice([f"{zeros[0]}{digits}{zeros[1]}", f"{zeros[0]}.{zeros[1]}{digits}",
                              f"{digits}.{zeros[2]}"]) + chance.choice(["", "E-6170", "e+6100"])
        try:
            expected = bson.encode({"v": bson.Decimal128(text)})
        except ArithmeticError:
            expected = b""
        got = copy(f"{{v: Decimal128('{text}')}}", "bson", status=None).stdout
        # libbson refuses some texts that zeros pad to more than 34 digits.
        assert got == expected or (not got and len(text) > 34), text


def test_a_document_may_be_cut_anywhere_by_a_read():
    read_size = 128 * 1024
    tail = ("{'a': 'é\\u00e9\\ud83d\\ude00'\n 'x', b: [1.5e+3, true, Long('5'), /x/i], /* c */ "
            "c: {\"$date\":\"2020-01-01T00:00:00Z\"}, d: new Date(5)} // end\n").encode()
    expected = copy(tail, "bson").stdout
    with open("cut.json", "wb") as file:
        # Each copy ends one byte further past the end of a read.
        for shift in range(1, len(tail)):
            file.write(tail.rjust(read_size * shift + shift - file.tell()))
    output = tap.oid("rewrite", "cut.json", "--to", "hex", "--output", "bson").stdout
    tap.same(output, expected * (len(tail) - 1))


def test_output_has_no_control_characters():
    text = copy(bson.encode({"\x1b": "\x7f\x9b\u202e"}), "shell").stdout
    tap.same(text, rb"{ '\u001b': '\u007f\u009b\u202e' }" + b"\n")


def test_a_real_field_named_like_a_wrapper_is_not_changed_silently():
    data = bson.encode({"a": {"$oid": ID}})
    assert "--output bson" in copy(data, "jsonl", status=2).stderr
    tap.same(copy(data, "bson").stdout, data)


tap.run(tap.functions_in(globals()))
