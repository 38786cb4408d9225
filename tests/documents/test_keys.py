"""The byte key against a plain comparator, which uses exact arithmetic."""
import base64
import json
import os
import random
import struct
import subprocess
from decimal import Decimal

import tap

MIN, NULL, NUMBER, STRING, OBJECT, ARRAY, BINARY, ID, BOOL, DATE, TIMESTAMP, REGEX, MAX = range(13)
chance = random.Random(1)


def keys_of(values):
    text = "".join(json.dumps({"_id": value}) + "\n" for value in values)
    keys = subprocess.run([os.environ["BUILD"] + "/tests/print_keys"], input=text, text=True,
                          stdout=subprocess.PIPE, check=True).stdout.split()
    tap.same(len(keys), len(values))
    return keys


def random_number():
    whole = chance.choice([0, 1, 10, 99, 100, 2**31, 2**53, 2**63, 10**18, chance.getrandbits(40)])
    whole = chance.choice([-1, 1]) * whole + chance.randint(-2, 2)
    fraction = f"{chance.randint(-1200, 1200)}E{chance.randint(-4, 1)}"
    special = chance.choice(["NaN", "Infinity", "-Infinity", "-0.0", "5E-324", "1.5E+308"])
    kind, text = chance.choice([
        ("Int", str(max(-2**31, min(whole, 2**31 - 1)))),
        ("Long", str(max(-2**63, min(whole, 2**63 - 1)))),
        ("Double", str(whole)), ("Decimal", f"{whole}.00"),
        ("Double", fraction), ("Decimal", fraction), ("Double", special), ("Decimal", special),
        ("Double", repr(struct.unpack("d", struct.pack("Q", chance.getrandbits(62)))[0])),
        ("Decimal", f"{chance.randint(1 - 10**34, 10**34 - 1)}E{chance.randint(-6176, 6111)}"),
    ])
    exact = Decimal(float(text)) if kind == "Double" else Decimal(text)
    return {"$number" + kind: text}, (NUMBER, () if exact.is_nan() else (exact,))


def random_text(letters="\0\1ab\xff\U0001f600"):
    return "".join(chance.choices(letters, k=chance.randint(0, 3)))


def random_value(depth=0):
    """A value in Extended JSON, and a tuple that Python orders as MongoDB orders the value."""
    rank = chance.choice([NUMBER] * 6 + [STRING, OBJECT, OBJECT] + list(range(13)))
    if rank in (OBJECT, ARRAY) and depth < 3:
        members = {random_text("ab."): random_value(depth + 1) for _ in range(chance.randint(0, 3))}
        if rank == ARRAY:
            return [v for v, _ in members.values()], (rank, [o for _, o in members.values()])
        return ({name: value for name, (value, _) in members.items()},
                (rank, [(order[0], name.encode(), order) for name, (_, order) in members.items()]))

    text, data = random_text(), bytes(chance.choices([0, 1, 255], k=chance.choice([0, 1, 2, 256])))
    small, other = (chance.choice([0, 1, 255, 256, 2**31, 2**32 - 1]) for _ in range(2))
    date, subtype = chance.choice([-2**63, -1, 0, 2**63 - 1, small]), chance.choice([0, 5, 128])
    pattern, options = random_text("ab"), chance.choice(["", "i", "im"])
    simple = {
        MIN: ({"$minKey": 1}, 0), MAX: ({"$maxKey": 1}, 0), NULL: (None, 0),
        STRING: (chance.choice([text, {"$symbol": text}]), text.encode()),
        BINARY: ({"$binary": {"base64": base64.b64encode(data).decode(),
                              "subType": f"{subtype:02x}"}}, (len(data), subtype, data)),
        ID: ({"$oid": f"{small:08x}{other:016x}"}, (small, other)),
        BOOL: (small > 1, small > 1),
        DATE: ({"$date": {"$numberLong": str(date)}}, date),
        TIMESTAMP: ({"$timestamp": {"t": small, "i": other}}, (small, other)),
        REGEX: ({"$regularExpression": {"pattern": pattern, "options": options}},
                (pattern, options)),
    }
    return (simple[rank][0], (rank, simple[rank][1])) if rank in simple else random_number()


def test_keys_sort_and_match_as_values_do():
    values, orders = zip(*(random_value() for _ in range(20000)))
    rows = sorted(zip(keys_of(values), orders, values, strict=True), key=lambda row: row[0])
    for (key, order, value), (next_key, next_order, next_value) in zip(rows, rows[1:]):
        holds = order == next_order if key == next_key else order < next_order
        assert holds, f"{value} and {next_value}"


def test_the_cases_that_people_ask_about():
    ones = [1, 1.0, {"$numberLong": "1"}, {"$numberDecimal": "1.000"}]
    tap.same(len(set(keys_of(ones))), 1)
    digits = "507f1f77bcf86cd799439011"
    for pair in [2**53 + 1, 2.0**53], [digits, {"$oid": digits}], [0.1, {"$numberDecimal": "0.1"}]:
        tap.same(len(set(keys_of(pair))), 2)


def test_the_encoding_is_that_of_format_1():
    tap.same(keys_of([{"$oid": "507f1f77bcf86cd799439011"}, "a\0", 123, -0.5, {"a": [True]}]),
             ["48507f1f77bcf86cd799439011", "286100ff00", "200480030d1f00", "20027fffccff",
              "3038610050010000"])


tap.run(tap.functions_in(globals()))
