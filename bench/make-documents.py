#!/usr/bin/env python3
"""Write seeded documents of about 200 bytes, as mongoexport would: make-documents.py COUNT.

Four clients make the ids, so they are nearly in order, as in a real collection.
"""
import random
import sys
import time

PER_SECOND = 8
FIRST_SECOND = 1_600_000_000

# Formatting takes most of the time, so each field that has few values is formatted ahead.
bits = random.Random(1).getrandbits
clients = [f"{bits(40):010x}" for _ in range(4)]
words = [f"{word:04x}" for word in range(2**16)]
milliseconds = [f"{n:03}" for n in range(1, 1000)]
ages = [str(age) for age in range(18, 91)]
scores = [str(score / 100) for score in range(10_000)]
cities = ["Lisbon", "Zürich", "Oslo", "Nairobi", "Lima"]


def lines_of_second(first: int, end: int) -> str:
    seconds = FIRST_SECOND + first // PER_SECOND
    stamp, counter_start = f"{seconds:08x}", f"{first >> 16 & 0xff:02x}"
    created = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
    return "".join([
        f'{{"_id":{{"$oid":"{stamp}{clients[bits(2)]}{counter_start}{words[n & 0xffff]}"}},'
        f'"name":"User {n}","email":"user{n}@example.com",'
        f'"created":{{"$date":"{created}.{milliseconds[n % 999]}Z"}},"age":{ages[bits(24) % 73]},'
        f'"score":{scores[bits(24) % 10_000]},"active":{"true" if n % 3 else "false"},'
        f'"team":{{"$oid":"5b6a5cc7866da901757d{words[bits(16)]}"}},'
        f'"address":{{"city":"{cities[bits(24) % 5]}"}},"tags":["new","trial"]}}\n'
        for n in range(first, end)])


count = int(sys.argv[1])
with open(sys.stdout.fileno(), "wb", buffering=2**20) as out:
    for start in range(0, count, PER_SECOND):
        out.write(lines_of_second(start, min(start + PER_SECOND, count)).encode())
