"""docs/references.md in the plainest terms: each value is compared with each _id.

A world is {database: {collection: documents}}. Of names, it knows only the ones in NAMED.
"""
import re
from collections import namedtuple

from bson import ObjectId

NAMED = {"userId": "users", "org_id": "orgs", "note": "notes", "tags": "tags"}
ZERO = ObjectId("0" * 24)

# `pin` is the (database, collection) that a DBRef gives.
Use = namedtuple("Use", "document path value is_key pin")


def id_of(value):
    """The id that a value spells, or None."""
    if isinstance(value, dict) and value.keys() == {"_bsontype", "id"}:
        value = value["id"]
    if isinstance(value, str):
        spelled = re.fullmatch(r'([0-9a-fA-F]{24})|ObjectId\("([0-9a-f]{24})"\)', value)
        return spelled and ObjectId(spelled[1] or spelled[2])
    return value if isinstance(value, ObjectId) else None


def digits_of(value):
    return id_of(value) or value


def walk(database, document, value, path=(), pin=None):
    """Every value but arrays, and every key that is an id."""
    if isinstance(value, list):
        for item in value:
            yield from walk(database, document, item, path)
        return
    if path and path != ("_id",):
        yield Use(document, ".".join(path), value, False, pin)
    if isinstance(value, dict) and not id_of(value):
        for name, field in value.items():
            if id_of(name):
                yield Use(document, ".".join((*path, "$key")), name, True, None)
            pin = (value.get("$db", database), value["$ref"]) if name == "$id" else None
            yield from walk(database, document, field,
                            (*path, "*" if id_of(name) else name.replace(".", r"\.")), pin)


def naming(path):
    """The name of the collection that a path names, and whether the path is only that."""
    parts = [] if path.endswith("*") else re.split(r"(?<!\\)\.", path)
    while parts and parts[-1] in ("_id", "id", "$id", "$key", "*"):
        parts.pop()
    return NAMED.get(parts[-1]) if parts else None, len(parts) == 1


def is_own_id(path):
    return path.endswith(("._id", ".id"))


class Model:
    """`declared` is {(database, collection, path): targets}. Collections are pairs throughout."""

    def __init__(self, world, declared, selected):
        self.declared = declared
        read = {database for database, _ in selected}
        read |= {database for targets in declared.values() for database, _ in targets}
        self.read = read
        self.ids = {}
        self.uses = {}
        for database in read:
            for name, documents in world[database].items():
                self.ids[database, name] = [doc["_id"] for doc in documents if "_id" in doc]
                for use in (use for doc in documents for use in walk(database, doc, doc)):
                    self.uses.setdefault((database, name, use.path), []).append(use)
        self.paths = [key for key, uses in self.uses.items() if any(id_of(u.value) for u in uses)]
        self.own_ids = [id_of(use.value) for key in self.paths for use in self.uses[key]
                        if is_own_id(use.path) and key not in declared]
        self.spelled = {collection: [id_of(held) for held in ids if id_of(held)]
                        for collection, ids in self.ids.items()}
        self.sizes = {(db, name): len(world[db][name]) for db, name in self.ids}
        self.rows = {}
        self.faults = []
        for key in {*self.paths, *declared}:
            if key[:2] in selected:
                self.add_row(key)

    def holds(self, collection, use):
        return id_of(use.value) in self.spelled[collection]

    def shares(self, one, other):
        return one != other and one[0] == other[0] and any(
            held in self.spelled[other] for held in self.spelled[one])

    def shares_with_any(self, collection):
        return any(self.shares(collection, other) for other in self.ids)

    def forms(self, collection):
        """How many of its _ids are ObjectIds, ids as text, and neither."""
        objectids = sum(isinstance(held, ObjectId) for held in self.ids[collection])
        spelled = len(self.spelled[collection])
        return objectids, spelled - objectids, self.sizes[collection] - spelled

    def is_plausible(self, key, named, uses):
        objectids, strings, others = self.forms(named)
        if others > objectids + strings or (named == key[:2] and naming(key[2])[1]):
            return False
        embedded = sum(id_of(use.value) in self.own_ids
                       and not any(self.holds(other, use) for other in self.ids) for use in uses)
        return embedded <= len(uses) // 2 and any(
            isinstance(use.value, ObjectId) != (strings > objectids) for use in uses)

    def choose(self, key, uses):
        """The basis and the targets, or None."""
        database, _, path = key
        if pinned := {use.pin for use in uses if use.pin in self.ids}:
            return "convention", pinned
        uses = [use for use in uses if id_of(use.value) != ZERO]
        held = {other: sum(self.holds(other, use) for use in uses)
                for other in self.ids if other[0] == database}
        holders = sorted((other for other in held if held[other]), key=lambda other: (
            -sum((db, naming(text)[0]) == other for db, _, text in self.paths),
            -held[other], len(other[1]), other[1]))
        named = database, naming(path)[0]

        objectids, strings, _ = self.forms(key[:2])
        if (path == "id" and key[:2] in holders and objectids > strings
                and not any(isinstance(use.value, ObjectId) for use in self.uses[key])):
            return None
        if is_own_id(path) and named not in holders and 10 * sum(held.values()) < len(uses):
            return None
        if named in self.ids and named not in holders and not is_own_id(path):
            if (all(map(self.shares_with_any, holders)) if holders
                    else self.is_plausible(key, named, uses)):
                return "name", {named}

        targets = {named} & {*holders}
        for other in holders:
            rivals = self.ids if named in holders else targets
            if not any(self.shares(other, rival) for rival in rivals):
                if any(self.holds(other, use) and not any(self.holds(one, use) for one in targets)
                       for use in uses):
                    targets.add(other)
        return ("values", targets) if targets else None

    def verdict(self, use, targets):
        ids = [held for target in targets for held in self.ids.get(target, [])]
        if use.value in ids:
            return "matched"
        if digits_of(use.value) in map(digits_of, ids):
            return "matched" if use.is_key else "wrong_type"
        return None if id_of(use.value) == ZERO else "dangling"

    def add_row(self, key):
        uses = self.uses.get(key, [])
        if self.declared.get(key):
            uses = [use for use in uses if use.value not in (None, "")]
            basis, targets = "declared", self.declared[key]
        elif key in self.declared:
            uses = [use for use in uses if id_of(use.value)]
            basis, targets = "declared", ()
        else:
            uses = [use for use in uses if id_of(use.value)
                    and (not use.pin or use.pin[0] in self.read)]
            basis, targets = self.choose(key, uses) or (None, ())

        verdicts = [self.verdict(use, [use.pin] if use.pin and basis == "convention" else targets)
                    for use in uses]
        row = {"kind": "embedded_id" if is_own_id(key[2]) and not basis else "unknown",
               "values": len(verdicts) - verdicts.count(None)}
        if targets:
            row |= {"kind": "reference", "basis": basis, "targets": sorted(
                name if database == key[0] else f"{database}.{name}" for database, name in targets)}
            row |= {name: verdicts.count(name) for name in ("matched", "wrong_type", "dangling")}
            self.faults += [(*key, use.document.get("_id"), use.value, verdict)
                            for use, verdict in zip(uses, verdicts)
                            if verdict in ("wrong_type", "dangling")]
        if row["values"] or basis == "declared":
            self.rows[key] = row
