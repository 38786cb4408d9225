"""Dumps whose names would mean something to a file of rules, or to a language of diagrams."""
from pathlib import Path
from urllib.parse import quote

import bson

NAMES = [
    "none", "a.b", "a,b", "a=b", "#a", "a #b", "a\\", "a\\.b", "\\x41", "\\N", " ", " a", "a ",
    "a\nb", "a\r", "\ta\x1b[31m", "\u202ea", "\ufeffa", '"a"', 'a"."b', "it's", "*", "$key",
    "[a](b)", "a]", "{a}", "a|b", "a;b", "#35;", "&amp;", "`a`", "<b>a</b>", "<br>",
    "<img src=x onerror=f()>", "**a**", "_a_", "__a__.b_", "1. a", "- a", "www.example.com",
    "a@example.com", "$$x^2$$", "fa:fa-user", "%%{init: {}}%%", "%% a", "end", "direction TB",
    "style a:#b;", "-->", "\ufb02\u00b0\u00b065\u00b6\u00df", "\u6ce8\u6587",
    "caf\u00e9 \U0001f600",
]


def new_id(number):
    return bson.ObjectId(f"65000000{number:016x}")


def write_dump(collections):
    """Writes {(database, name): documents} into ./dump, with names encoded as mongodump does."""
    for (database, name), documents in collections.items():
        folder = Path("dump", database)
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / f"{quote(name, safe='')}.bson"
        file.write_bytes(b"".join(map(bson.BSON.encode, documents)))


def ring(database, names):
    """Each collection refers to the next, at a field of its own name. One value of two dangles."""
    return {(database, name): [{"_id": new_id(i + 1),
                                name: [new_id((i + 1) % len(names) + 1), new_id(9999)]}]
            for i, name in enumerate(names)}
