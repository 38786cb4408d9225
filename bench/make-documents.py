#!/usr/bin/env python3
"""Write seeded documents of about 200 bytes, as mongoexport would: make-documents.py COUNT.

Four clients make the ids, so they are nearly in order, as in a real collection.
"""
import random
import sys
import time

chance = random.Random(1)
clients = [chance.getrandbits(40) for _ in range(4)]
cities = ["Lisbon", "Zürich", "Oslo", "Nairobi", "Lima"]

for n in range(int(sys.argv[1])):
    seconds = 1_600_000_000 + n // 8
    created = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
    print(f'{{"_id":{{"$oid":"{seconds:08x}{chance.choice(clients):010x}{n % 2**24:06x}"}},'
          f'"name":"User {n}","email":"user{n}@example.com",'
          f'"created":{{"$date":"{created}.{n % 999 + 1:03}Z"}},"age":{chance.randint(18, 90)},'
          f'"score":{chance.randint(0, 9999) / 100},"active":{"true" if n % 3 else "false"},'
          f'"team":{{"$oid":"5b6a5cc7866da901757d{chance.getrandbits(16):04x}"}},'
          f'"address":{{"city":"{chance.choice(cities)}"}},"tags":["new","trial"]}}')
