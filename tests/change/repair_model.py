"""Random databases, and what prune, erase, merge and subset should make of them, said plainly.

A database is a dict of lists of documents. A model gives a new one, or raises Refused.
"""
import collections
import copy
import uuid

import bson

Rule = collections.namedtuple("Rule", "collection path targets key action")
CHUNKS = Rule("fs.chunks", "files_id", ("fs.files",), "_id", "delete")
GONE = object()


class Refused(Exception):
    pass


# ---- Random databases

def make_key(chance, kind, number):
    """No two collections have a number in common, and every ObjectId is years old."""
    if kind == "objectid":
        return bson.ObjectId(b"\x60\0\0\0" + chance.randbytes(8))
    if kind == "uuid":
        return bson.Binary(chance.randbytes(16), 4)
    return number if kind == "number" else f"key-{number}"


def as_text(key):
    return str(uuid.UUID(bytes=bytes(key))) if isinstance(key, bson.Binary) else str(key)


def random_database(chance, dead_share):
    """Gives the database and its rules. `dead_share` of the values have no target."""
    names = "orgs", "users", "posts", "comments", "tags", "fs.files", "audit"
    kinds = {name: chance.choice(["objectid", "objectid", "uuid", "number", "code"])
             for name in names}
    keys = {name: [make_key(chance, kinds[name], 1000 * place + n) for n in range(1, 15)]
            for place, name in enumerate(names)}
    live = {name: held[:chance.randint(4, 12)] for name, held in keys.items()}

    def key_of(*targets):
        target = chance.choice(targets)
        return chance.choice(keys[target][12:] if chance.random() < dead_share else live[target])

    def ref(*targets):
        key, luck = key_of(*targets), chance.random()
        return None if luck < 0.25 else as_text(key) if luck < 0.3 else key

    def some(make):
        return [make() for _ in range(chance.choice([0, 0, 1, 2, 3]))]

    def each(name, make):
        return [{"_id": key, **make(), "n": n, "note": chance.choice([1.5, "text", [], {}, None])}
                for n, key in enumerate(live[name])]

    database = {
        "orgs": each("orgs", lambda: {"owner": ref("users")}),
        "users": each("users", lambda: {
            "org": ref("orgs"), "manager": ref("users"), "avatar": ref("fs.files"),
            "friends": some(lambda: ref("users"))}),
        "settings": [{"_id": key, "dark": True} for key in live["users"] if chance.random() < 0.6],
        "posts": each("posts", lambda: {
            "meta": {"by": ref("users"), "words": 3},
            "author": {"_id": ref("users"), "name": "Ann"},
            "members": some(lambda: {"role": "editor", "user": ref("users")}),
            "grid": some(lambda: some(lambda: ref("tags"))),
            "votes": dict(some(lambda: (as_text(key_of("users")),
                                        {"via": ref("orgs"), "up": 1})))}),
        "comments": each("comments", lambda: {"on": ref("posts", "comments")}),
        "tags": [{"_id": -n - 1, "code": key, "n": n} for n, key in enumerate(live["tags"])],
        "audit": each("audit", lambda: {"who": ref("users")}),
        "fs.files": each("fs.files", lambda: {"length": 2, "chunkSize": 1}),
        "fs.chunks": [{"_id": make_key(chance, "objectid", 0), "files_id": key, "n": n,
                       "data": b"x"} for key in live["fs.files"] for n in (0, 1)],
    }

    def rule(collection, path, *targets, key="_id"):
        mild = ["remove", "remove", "keep"] + ([] if path.endswith("$key") else ["null", "null"])
        action = chance.choices([chance.choice(mild), "delete", "refuse", None], [40, 16, 1, 1])[0]
        return Rule(collection, path, targets, key, action)

    return database, [
        rule("orgs", "owner", "users"), rule("users", "org", "orgs"),
        rule("users", "manager", "users"), rule("users", "avatar", "fs.files"),
        rule("users", "friends", "users"), Rule("settings", "_id", ("users",), "_id", "delete"),
        rule("posts", "meta.by", "users"), rule("posts", "members.user", "users"),
        rule("posts", "author._id", "users"),
        rule("posts", "grid", "tags", key="code"), rule("posts", "votes.$key", "users"),
        rule("posts", "votes.*.via", "orgs"), rule("comments", "on", "posts", "comments"),
        Rule("audit", "who", ("users",), "_id", "keep"), CHUNKS]


def rules_file(rules):
    """GridFS needs no rule."""
    return "".join(f"{rule.collection}.{rule.path}={','.join(rule.targets)}:{rule.key}"
                   + (f" on-delete {rule.action}\n" if rule.action else "\n")
                   for rule in rules if rule != CHUNKS)


# ---- References

def values_at(value, steps):
    """Yields each value of a path with its position, and that of the nearest element or entry."""
    def walk(value, steps, at, entry):
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from walk(item, steps, (*at, index), (*at, index))
        elif not steps and value is not None:
            yield value, at, entry or at
        elif steps and isinstance(value, dict):
            for name in value:
                if steps[0] == "$key":
                    yield name, (*at, name), (*at, name)
                elif steps[0] in ("*", name):
                    yield from walk(value[name], steps[1:], (*at, name),
                                    (*at, name) if steps[0] == "*" else entry)
    return walk(value, steps, (), None)


Link = collections.namedtuple("Link", "rule holder value at entry target")


def links_of(database, rules):
    """A document goes by its collection and index. A value finds its target in either type."""
    for rule in rules:
        targets = {as_text(document[rule.key]): (name, index) for name in rule.targets
                   for index, document in enumerate(database.get(name, ()))}
        for index, document in enumerate(database.get(rule.collection, ())):
            for value, at, entry in values_at(document, rule.path.split(".")):
                yield Link(rule, (rule.collection, index), value, at, entry,
                           targets.get(as_text(value)))


def broken_references(database, rules):
    return {(link.rule, as_text(link.value)) for link in links_of(database, rules)
            if not link.target}


def closure(start, edges):
    found = set(start)
    while more := {to for source, to in edges if source in found} - found:
        found |= more
    return found


def edited(value, changes, at=()):
    """`changes` gives the new value for some positions, or GONE."""
    if at in changes:
        return changes[at]
    if not isinstance(value, (list, dict)):
        return value
    items = enumerate(value) if isinstance(value, list) else value.items()
    kept = {name: new for name, item in items
            if (new := edited(item, changes, (*at, name))) is not GONE}
    return list(kept.values()) if isinstance(value, list) else kept


# ---- The commands

def after_deleting(database, links, deleted, acts_on_dangling):
    def is_hit(link):
        return link.target in deleted if link.target else acts_on_dangling

    cascades = [link for link in links if link.rule.action == "delete"]
    deleted = closure(deleted | {link.holder for link in cascades if is_hit(link)},
                      [(link.target, link.holder) for link in cascades])
    hit = [link for link in links if is_hit(link) and link.holder not in deleted]
    changes = collections.defaultdict(dict, {holder: {(): GONE} for holder in deleted})
    for link in hit:
        is_copy = link.rule.path.endswith("._id")  # The name beside it must go too.
        if link.rule.action == "null":
            changes[link.holder].setdefault(link.at[:-1] if is_copy else link.at, None)
        elif link.rule.action == "remove" and is_copy:
            changes[link.holder][link.at[:-1]] = GONE
        elif link.rule.action == "remove":
            changes[link.holder][link.entry] = GONE
    for link in hit:
        goes_anyway = changes[link.holder].get(link.entry) is GONE
        has_no_action = link.target and not link.rule.action
        if not goes_anyway and (link.rule.action == "refuse" or has_no_action):
            raise Refused(link)
    return {name: [new for index, document in enumerate(documents)
                   if (new := edited(document, changes[name, index])) is not GONE]
            for name, documents in database.items()}


def prune(database, rules):
    return after_deleting(database, list(links_of(database, rules)), set(), True)


def erase(database, rules, selected):
    return after_deleting(database, list(links_of(database, rules)), set(selected), False)


def drop_new_repeats(items, is_new):
    """A repeat that was there before stays, and one that the merge makes is dropped."""
    others = [item for index, item in enumerate(items) if index not in is_new]
    items[:] = [item for index, item in enumerate(items)
                if index not in is_new or item not in others]


def merge(database, rules, pairs):
    """`pairs` gives for the index of each old user that of the new one."""
    users = database["users"]
    result = copy.deepcopy(database)
    aside = {("users", old) for old in pairs}
    has_settings = {as_text(document["_id"]) for document in database["settings"]}
    arrays = collections.defaultdict(set)
    for link in links_of(database, rules):
        if link.holder in aside or link.target not in {("users", old) for old in pairs}:
            continue
        new = users[pairs[link.target[1]]]["_id"]
        if link.holder == ("users", pairs[link.target[1]]):
            raise Refused("a document would refer to itself")
        if link.at == ("_id",):
            if as_text(new) in has_settings:
                aside.add(link.holder)
                continue
            has_settings.add(as_text(new))
        parent = result[link.holder[0]][link.holder[1]]
        for step in link.at[:-1]:
            parent = parent[step]
        if link.rule.path.endswith("$key"):
            if as_text(new) in parent:
                raise Refused("two keys of a map would collide")
            items = [(as_text(new) if name == link.value else name, item)
                     for name, item in parent.items()]
            parent.clear()
            parent.update(items)
            continue
        parent[link.at[-1]] = as_text(new) if isinstance(link.value, str) else new
        if isinstance(parent, list):
            arrays[link.holder].add(link.at[-1])
    for (name, index), is_new in arrays.items():
        drop_new_repeats(result[name][index]["friends"], is_new)
    for name in "users", "settings":
        result[f"{name}.set_aside"] = [document for index, document in enumerate(database[name])
                                       if (name, index) in aside]
        result[name] = [document for index, document in enumerate(result[name])
                        if (name, index) not in aside]
    return result


def subset(database, rules, selected):
    links = [link for link in links_of(database, rules) if link.target]
    chosen = {name for name, _ in selected}
    down = closure(selected, [(link.target, link.holder) for link in links
                              if link.holder[0] not in chosen])
    parts = [(link.target, link.holder) for link in links
             if link.rule == CHUNKS or link.at == ("_id",)]
    kept = closure(down, [(link.holder, link.target) for link in links] + parts)
    return {name: [document for index, document in enumerate(documents) if (name, index) in kept]
            for name, documents in database.items()}
