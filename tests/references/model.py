"""docs/references.md in the plainest terms: each value is compared with each _id.

A world is {database: {collection: documents}}. Of names, it knows only the ones in NAMED, and of
keys only ObjectIds in _id and in the ids of subdocuments. A column is (database, collection, path).
"""
import re
from collections import namedtuple

from bson import ObjectId

NAMED = {"userId": "users", "org_id": "orgs", "note": "notes", "tags": "tags"}
ZERO = ObjectId("0" * 24)
ARRAY = object()  # marks a path that has held an array

# `pin` is the (database, collection) that a DBRef gives.
Use = namedtuple("Use", "document path value is_key pin is_last")


def id_of(value):
    """The id that a value spells, or None."""
    if isinstance(value, dict) and value.keys() == {"_bsontype", "id"}:
        value = value["id"]
    if isinstance(value, str):
        spelled = re.fullmatch(r'([0-9a-fA-F]{24})|ObjectId\("([0-9a-f]{24})"\)', value)
        return spelled and ObjectId(spelled[1] or spelled[2])
    return value if isinstance(value, ObjectId) else None


def walk(database, document, value, path=(), pin=None, is_last=False):
    """Every value but arrays, and every key that is an id."""
    if isinstance(value, list):
        for item in value:
            yield from walk(database, document, item, path)
        yield Use(document, ".".join(path), ARRAY, False, None, False)
        return
    if path and path != ("_id",):
        yield Use(document, ".".join(path), value, False, pin, is_last)
    if isinstance(value, dict) and not id_of(value):
        for name, field in value.items():
            if id_of(name):
                yield Use(document, ".".join((*path, "$key")), name, True, None, False)
            pin = (value.get("$db", database), value["$ref"]) if name == "$id" else None
            yield from walk(database, document, field,
                            (*path, "*" if id_of(name) else name.replace(".", r"\.")), pin,
                            len(value) > 1 and name == list(value)[-1])


def naming(path):
    """The name of the collection that a path names, and whether the path is only that."""
    parts = [] if path.endswith("*") else re.split(r"(?<!\\)\.", path)
    while parts and parts[-1] in ("_id", "id", "$id", "$key", "*"):
        parts.pop()
    return NAMED.get(parts[-1]) if parts else None, len(parts) == 1


def is_own_id(path):
    return path.endswith(("._id", ".id"))


def without_repeats(path):
    """For a.b.b.c, which has a part twice in a row: a.b.c, and then a.c."""
    repeat = re.match(r"((?:[^.]*\.)*?)((?:[^.]*\.)+?)\2", path)
    while repeat and path.startswith(repeat[2], len(repeat[1])):
        path = repeat[1] + path[repeat.end(2):]
        yield path


class Model:
    """`declared` is {column: targets}, and `selected` has pairs of a database and a name."""

    def __init__(self, world, declared, selected):
        self.declared = declared
        self.read = {database for database, _ in selected}
        self.read |= {database for targets in declared.values() for database, _ in targets}
        self.keys, self.uses, self.arrays = {}, {}, set()
        for database in self.read:
            for name, documents in world[database].items():
                self.keys[database, name, "_id"] = [doc["_id"] for doc in documents if "_id" in doc]
                for use in (use for doc in documents for use in walk(database, doc, doc)):
                    if use.value is ARRAY:
                        self.arrays.add((database, name, use.path))
                    elif not use.pin or use.pin[0] in self.read or (
                            database, name, use.path) in declared:
                        self.uses.setdefault((database, name, use.path), []).append(use)
        self.has_documents = {(db, name, "_id") for db, name, _ in self.keys if world[db][name]}
        self.of_documents = set(self.keys)
        self.document_ids = {id_of(key) for keys in self.keys.values() for key in keys}
        self.paths = sorted(path for path in self.uses if self.ids_at(path))
        self.own_ids = [path for path in self.paths if is_own_id(path[2]) and path not in declared]

        self.chosen = {path: self.choose(path) for path in self.own_ids}
        for path in self.own_ids:
            if not self.chosen[path] and not self.document_ids & {*self.ids_at(path)}:
                self.keys[path] = [use.value for use in self.uses[path] if id_of(use.value)]
        self.chosen |= {path: self.choose(path) for path in self.paths
                        if path not in self.chosen and path not in declared}
        for path in self.paths:
            self.inherit(path)

        self.rows, self.faults = {}, []
        for path in {*self.paths, *declared}:
            if path[:2] in selected:
                self.add_row(path)

    def ids_at(self, path):
        return [id_of(use.value) for use in self.uses[path] if id_of(use.value)]

    def count_in(self, column, values):
        return sum(value in map(id_of, self.keys[column]) for value in values)

    def unexplained(self, targets, values):
        return [value for value in values if not any(self.count_in(t, [value]) for t in targets)]

    def shares(self, column, others):
        return any(other != column and other[0] == column[0] and other in self.of_documents
                   and self.count_in(other, map(id_of, self.keys[column])) for other in others)

    def is_plausible(self, path, column):
        keys = self.keys[column]
        if not keys and column in self.has_documents:
            return False
        as_text = 2 * sum(not isinstance(key, ObjectId) for key in keys) > len(keys)
        uses = [use for use in self.uses[path] if id_of(use.value) not in (None, ZERO)]
        embedded = {value for own in self.own_ids for value in self.ids_at(own)} - self.document_ids
        if is_own_id(path[2]):
            embedded &= {value for other in self.paths if other not in self.own_ids
                         for value in self.ids_at(other)}
        return (any(isinstance(use.value, ObjectId) != as_text for use in uses)
                and sum(id_of(use.value) in embedded for use in uses) <= len(uses) // 2)

    def by_name(self, path, named, candidates):
        if is_own_id(path[2]):
            parent = *path[:2], path[2].rpartition(".")[0]
            if (candidates or parent in self.arrays or named[1] == "tags"
                    or any(use.is_last for use in self.uses[path])):
                return False
        if candidates:
            return all(self.shares(column, self.of_documents) for column in candidates)
        is_second_id = named[:2] == path[:2] and naming(path[2])[1]
        return not is_second_id and self.is_plausible(path, named)

    def by_values(self, path, values, named, candidates):
        targets = [named] if named in candidates else []
        for column in candidates:
            rest = self.count_in(column, self.unexplained(targets, values))
            if named in candidates:
                is_stray = rest < 20 and 5 * rest < len(values)
                is_stand_in = is_stray or self.shares(column, self.of_documents)
            else:
                is_stand_in = self.shares(column, targets)
            if rest and not is_stand_in:
                targets.append(column)

        is_sure = bool(targets)
        nested = sorted((column for column in self.keys.keys() - self.of_documents
                         if column[0] == path[0] and not is_own_id(path[2])
                         and (named not in candidates or names_subdocuments(path, column))),
                        key=lambda column: (len(column[1]), column[1:]))
        while nested:
            rest = self.unexplained(targets, values)
            best = max(nested, key=lambda column: self.count_in(column, rest))
            if not self.count_in(best, rest):
                break
            targets.append(best)
            is_sure |= names_subdocuments(path, best)
        return targets if is_sure or not self.unexplained(targets, values) else []

    def choose(self, path):
        """The basis and the columns, or None."""
        if pinned := {(*use.pin, "_id") for use in self.uses[path] if use.pin} & self.of_documents:
            return "convention", pinned
        values = [value for value in self.ids_at(path) if value != ZERO]
        if not values:
            return None
        held = {column: self.count_in(column, values)
                for column in self.of_documents if column[0] == path[0]}
        candidates = sorted((column for column in held if held[column]), key=lambda column: (
            -sum((db, naming(text)[0]) == column[:2] for db, _, text in self.paths),
            -held[column], len(column[1]), column[1]))
        named = path[0], naming(path[2])[0], "_id"
        if named in held and named not in candidates and self.by_name(path, named, candidates):
            return "name", [named]
        if is_own_id(path[2]) and named not in candidates and 10 * sum(held.values()) < len(values):
            return None
        targets = self.by_values(path, values, named, candidates)
        return ("values", targets) if targets else None

    def inherit(self, path):
        if path in self.declared or self.chosen[path] or is_own_id(path[2]):
            return
        for shorter in without_repeats(path[2]):
            chosen = self.chosen.get((*path[:2], shorter))
            if chosen and chosen[0] == "values" and not self.chosen[path]:
                self.chosen[path] = chosen

    def verdict(self, use, columns, is_declared):
        keys = [key for column in columns for key in self.keys.get(column, [])]
        if not id_of(use.value):
            return None if not is_declared else "malformed" if keys else "dangling"
        if use.value in keys:
            return "matched"
        if id_of(use.value) in map(id_of, keys):
            return "matched" if use.is_key else "wrong_type"
        return None if id_of(use.value) == ZERO else "dangling"

    def add_row(self, path):
        uses = [use for use in self.uses.get(path, []) if use.value not in (None, "")]
        if path in self.declared:
            basis, columns = "declared", [(*target, "_id") for target in self.declared[path]]
        else:
            basis, columns = self.chosen[path] or (None, ())

        is_ruled = basis == "declared" and bool(columns)
        verdicts = [self.verdict(use, [(*use.pin, "_id")] if basis == "convention" else columns,
                                 is_ruled) for use in uses]
        row = {"kind": "embedded_id" if is_own_id(path[2]) and not basis else "unknown",
               "values": sum(verdict not in (None, "malformed") for verdict in verdicts)}
        if columns:
            row |= {"kind": "reference", "basis": basis, "targets": sorted(
                {name if db == path[0] else f"{db}.{name}" for db, name, _ in columns})}
            row |= {name: verdicts.count(name)
                    for name in ("matched", "wrong_type", "dangling", "malformed")}
            self.faults += [(*path, use.document.get("_id"), use.value, verdict)
                            for use, verdict in zip(uses, verdicts)
                            if verdict not in (None, "matched")]
        if row["values"] or basis == "declared":
            self.rows[path] = row


def names_subdocuments(path, column):
    """Whether the path is called after the field that holds the subdocuments."""
    def last_word(text):
        parts = [part for part in re.split(r"(?<!\\)\.", text)
                 if part not in ("_id", "id", "$id", "$key", "*")]
        return re.sub(r"(Id|_id|s)$", "", parts[-1]) if parts else None
    return last_word(path[2]) is not None and last_word(path[2]) == last_word(column[2])


# ---- Clauses

# `when` and `where` are a field and its value, or None.
Rule = namedtuple("Rule", "target key when where same prefix required allow as_text")


def fits(document, condition):
    return not condition or document.get(condition[0]) == condition[1]


def judge(value, document, rule, database):
    """What a rule makes of a value that is not "none". The keys of a target are of one type."""
    if value in rule.allow:
        return None
    if rule.prefix:
        if not isinstance(value, str) or not value.startswith(rule.prefix):
            return "malformed"
        value = value.removeprefix(rule.prefix)
    found = [other for other in database[rule.target] if str(other[rule.key]) == str(value)]
    if not found:
        is_alike = id_of(value) if rule.key == "_id" else str(value).isdigit()
        return "dangling" if is_alike else "malformed"
    is_text_on_purpose = rule.prefix or rule.as_text
    if found[0][rule.key] != value and not is_text_on_purpose:
        return "wrong_type"
    is_same = not rule.same or found[0].get(rule.same) == document.get(rule.same)
    return "matched" if is_same and fits(found[0], rule.where) else "excluded"


def verdicts_of(document, field, rules, database):
    """A verdict for each value of a top-level field, or one for its absence."""
    rules = sorted((rule for rule in rules if fits(document, rule.when)),
                   key=lambda rule: (not rule.when, -len(rule.prefix)))
    values = document.get(field, [])
    values = values if isinstance(values, list) else [values]
    for value in values or [None]:
        if not rules:
            yield None if value in (None, "") else "other"
            continue
        rule = next((rule for rule in rules if not rule.prefix or (
            isinstance(value, str) and value.startswith(rule.prefix))), rules[0])
        if value in (None, ""):
            rule = rule if values else rules[0]
            yield "missing" if rule.required else None
        else:
            yield judge(value, document, rule, database)
