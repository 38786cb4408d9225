"""make_scale_data.py COUNT: writes the seeded sources of scale.bats into the current folder.

make_scale_data.py --small COUNT: prints an archive of that many collections of two documents.
make_scale_data.py --spoilt FOLDER: prints an archive of its orders, and of users that are no BSON.
"""
import ctypes
import gzip
import json
import random
import sys
from pathlib import Path

import bson

TERMINATOR = b"\xff" * 4
BLOCK_DOCUMENTS = 700
PATHS = 51_000

chance = random.Random(1)

# An archive's checksum is the CRC-64 of xz.
crc64 = ctypes.CDLL("liblzma.so.5").lzma_crc64
crc64.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
crc64.restype = ctypes.c_int64


def new_id():
    seconds = 1_500_000_000 + chance.getrandbits(27)
    return bson.ObjectId(f"{seconds:08x}{chance.getrandbits(64):016x}")


def users(count):
    """Each hundred has a copy, another use of an _id, a twin, and ten long _ids."""
    documents = []
    for n in range(count):
        team = new_id()
        document = {"_id": new_id(), "n": n, "team": str(team) if n % 7 == 0 else team}
        earlier = documents[chance.randrange(0, n, 100)] if n else None
        if n % 100 == 1:
            document = earlier
        elif n % 100 == 2:
            document["_id"] = earlier["_id"]
        elif n % 100 == 3:
            document["_id"] = str(earlier["_id"])
        elif n % 10 == 4:
            document["_id"] = "long-" * 200 + str(chance.randrange(count))
        documents.append(document)
    return documents


def wide():
    """More paths than an audit follows. Each comes twice, and some of them are mixed."""
    value = new_id()
    return [{"_id": n, **{f"k{key}": str(value) if second and key % 1000 == 0 else value
                          for key in range(first, first + 100)}}
            for n, (first, second) in enumerate((first, second) for first in range(0, PATHS, 100)
                                                for second in (False, True))]


def as_lines(documents):
    encode = json.JSONEncoder(separators=(",", ":"), default=lambda oid: {"$oid": str(oid)}).encode
    return "".join(encode(document) + "\n" for document in documents).encode()


def as_archive(collections):
    """The collections' blocks take turns, as they do when mongodump reads several at once."""
    def header(name, **fields):
        return bson.encode({"db": "app", "collection": name, **fields})

    parts = [b"\x6d\xe2\x99\x81", bson.encode({"version": "0.1"}), *map(header, collections),
             TERMINATOR]
    for start in range(0, max(map(len, collections.values())), BLOCK_DOCUMENTS):
        for name, documents in collections.items():
            if block := documents[start:start + BLOCK_DOCUMENTS]:
                parts += [header(name, EOF=False), *block, TERMINATOR]
    for name, documents in collections.items():
        data = b"".join(documents)
        parts += [header(name, EOF=True, CRC=bson.Int64(crc64(data, len(data), 0))), TERMINATOR]
    return b"".join(parts)


def write(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(gzip.compress(data, 1) if path.endswith(".gz") else data)


def write_sources(count):
    collections = {"users": users(count)}
    collections["guests"] = collections["users"][::9]
    encoded = {name: list(map(bson.encode, documents)) for name, documents in collections.items()}
    for name in collections:
        write(f"exports/{name}.jsonl", as_lines(collections[name]))
        write(f"dump/app/{name}.bson", b"".join(encoded[name]))
    write("users.jsonl.gz", Path("exports/users.jsonl").read_bytes())
    write("users.bson.gz", b"".join(encoded["users"]))
    write("dump.archive", as_archive(encoded))
    paths = wide()
    write("wide.jsonl", as_lines(paths))
    write("wide.archive", as_archive({"guests": encoded["guests"],
                                      "wide": list(map(bson.encode, paths))}))

    # Every document of the later half is bad, so any thread that runs ahead meets a fault early.
    good, bad = encoded["users"][:count // 2], encoded["users"][count // 2:]
    write("bad.bson", b"".join(good + [data[:4] + b"\x77" + data[5:] for data in bad]))
    write("bad.jsonl", as_lines(collections["users"][:count // 2]) + b'{"_id": ?}\n' * 200_000)


def write_small(count):
    sys.stdout.buffer.write(as_archive({
        f"c{n}": [bson.encode({"_id": new_id(), "team": new_id()}) for _ in range(2)]
        for n in range(count)}))


def write_spoilt(folder):
    orders = [Path(folder, "orders.bson").read_bytes()]
    user = bson.encode({"_id": new_id()})
    sys.stdout.buffer.write(as_archive({"users": [user, user[:4] + b"\x77" + user[5:]],
                                        "orders": orders}))


if __name__ == "__main__":
    if sys.argv[1] == "--spoilt":
        write_spoilt(sys.argv[2])
    else:
        (write_small if sys.argv[1] == "--small" else write_sources)(int(sys.argv[-1]))
