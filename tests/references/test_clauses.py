"""Keys and clauses of rules, on the smallest database that shows each."""
import tempfile
import uuid
from pathlib import Path

from bson import Binary, Int64

import tap
from databases import FAULTS, dump, ids, listed, rows
from tap import oid, same

A, B = ids(4, 1), ids(4, 2)
USERS = [{"_id": user, "uid": 10 + n, "org": n % 2, "gone": n == 3, "keys": [{"_id": f"k{n}"}]}
         for n, user in enumerate(A)]
PHOTOS = [{"_id": photo, "code": f"p{n}"} for n, photo in enumerate(B)]


def app(posts, **others):
    posts = [{"_id": n, **post} for n, post in enumerate(posts)]
    return dump(tempfile.mkdtemp(dir=".") + "/app",
                {"users": USERS, "photos": PHOTOS, "posts": posts, **others})


def counts(posts, *rules, **others):
    """Those that are not 0. The file that --format refs writes must give the same."""
    source = app(posts, **others)
    options = [f"--ref=posts.{rule}" for rule in rules]
    key = "app", "posts", rules[0].split("=")[0]
    row = rows(source, *options)[key]
    Path("rules").write_bytes(oid("refs", source, *options, "--format=refs", status=None).stdout)
    same(rows(source, "--refs=rules")[key], row)
    return {name: row[name] for name in ("matched", *FAULTS, "other") if row.get(name)}


def of(*values):
    return [{"x": value} for value in values]


def test_a_key_may_be_another_field_a_subdocument_s_id_or_a_compound():
    same(counts(of(10, Int64(11), 12.0, "13", 14, "guest"), "x=users:uid"),
         {"matched": 3, "wrong_type": 1, "dangling": 1, "malformed": 1})
    same(counts(of("k0", "k9"), "x=users:keys._id"), {"matched": 1, "dangling": 1})
    same(counts(of(10, "p0", B[0]), "x=users:uid,photos:code"), {"matched": 2, "malformed": 1})
    same(counts(of({"a": 1, "b": 2}, {"a": 2, "b": 1}), "x=pairs",
                pairs=[{"_id": {"a": 1, "b": 2}}]), {"matched": 1, "dangling": 1})
    key = uuid.UUID(int=2**127 + 5)
    same(counts(of(Binary(key.bytes, 4), str(key)), "x=things:u",
                things=[{"_id": 1, "u": Binary(key.bytes, 4)}]), {"matched": 1, "wrong_type": 1})


def test_a_star_is_any_key_of_a_map():
    same(counts([{"m": {"en": A[0], "fr": B[0]}}], "m.*=users"), {"matched": 1, "dangling": 1})


def test_required():
    same(counts([*of(A[0], None, "", []), {}], "x=users required"), {"matched": 1, "missing": 4})
    same(counts([*of(A[0], None), {}], "x=users"), {"matched": 1})


def test_where():
    same(counts(of(A[0], A[3], B[0]), "x=users where {gone: {$ne: true}}"),
         {"matched": 1, "excluded": 1, "dangling": 1})


def test_same():
    posts = [{"x": A[1], "org": 1}, {"x": A[1], "org": 0}, {"x": A[1]}, {"x": A[3], "org": 1}]
    same(counts(posts, "x=users same org"), {"matched": 2, "excluded": 2})
    same(counts(posts, "x=users same org where {gone: false}"), {"matched": 1, "excluded": 3})


def test_allow():
    same(counts(of("admin", 0, Int64(0), 0.0, B[0], "guest"),
                f"x=users required allow 'admin' allow 0 allow ObjectId('{B[0]}')"),
         {"malformed": 1})


def test_as_text():
    same(counts(of(str(A[0]), A[0], str(B[0])), "x=users as-text"), {"matched": 2, "dangling": 1})


def test_prefix():
    posts = of(f"u:{A[0]}", f"u:{B[0]}", f"u:p:{B[0]}", str(A[0]))
    same(counts(posts, "x=users prefix 'u:'"), {"matched": 1, "dangling": 1, "malformed": 2})
    same(counts(posts, "x=users prefix 'u:' required", "x=photos prefix 'u:p:' required"),
         {"matched": 2, "dangling": 1, "malformed": 1})


def test_when_goes_by_the_subdocument_or_else_the_document():
    rules = "s.x=users when {kind: 'u'}", "s.x=photos when {kind: 'p'}"
    same(counts([{"kind": "u", "s": [{"x": A[0]}, {"x": B[0]}, {"x": B[0], "kind": "p"}]},
                 {"kind": "z", "s": {"x": A[0]}}], *rules),
         {"matched": 2, "dangling": 1, "other": 1})


def test_a_rule_with_when_goes_before_one_without_and_others_replace():
    posts = [{"x": A[0]}, {"x": B[0], "kind": "p"}, {"kind": "p"}, {"x": "?", "kind": "n"}]
    same(counts(posts, "x=photos", "x=users required", "x=photos when {kind: 'p'} required",
                "x=none when {kind: 'n'}"), {"matched": 2, "missing": 1})


def test_on_delete_keep_makes_a_dangling_value_no_fault():
    source = app(of(B[0]))
    oid("refs", source, "--ref=posts.x=users on-delete keep")
    for action in "delete", "null", "remove", "refuse":
        same(len(listed(source, f"--ref=posts.x=users on-delete {action}")), 1)


def test_the_longest_name_that_exists_wins():
    others = {"users required": [{"_id": 1}], "users:uid": [{"_id": 2}]}
    same(counts(of(1, 2), "x=users required,users:uid", **others), {"matched": 2})
    same(counts([*of(10), {}], 'x="users":uid required', **others), {"matched": 1, "missing": 1})
    same(counts([*of(A[0]), {}], 'x="users" required', **others), {"matched": 1, "missing": 1})


def test_a_bad_rule_has_its_place_its_cause_and_a_near_name():
    source = app([{"x": A[0], "org": 0, "é": {"author": 1}}])
    for rule, column, words in [
            ("x=users requird", 15, "did you mean 'required'?"),
            ("é.author=users on-delete nul", 32, "did you mean 'null'?"),
            ("x=users when {a: }", 24, "expected a value"),
            ("x=users where {a: {$size: 1}}", 21, "no operator $size"),
            ("x=users where 5", 21, "a filter is a document"),
            ("x=users prefix 5", 22, "a prefix is some text"),
            (f"x=users prefix '{'p' * 65536}'", 22, "limit of 65,535"),
            ("x=users allow [1]", 21, "repeat it"),
            ("x=users same # what?", 20, "same has nothing after it"),
            ("x=users required required", 24, "required is given twice"),
            ("x=none required", 14, "required needs a target"),
            ("x=users\u00a0required", 9, "a no-break"),
            ("x=users:", 15, "a key follows the colon"),
            ("x=users:uids", 15, "did you mean 'uid'?"),
            ("x=users same orgs", 20, "did you mean 'org'?")]:
        Path("rules").write_text(f"# ours\r\nposts.{rule}\r\n")
        said = oid("refs", source, "--refs=rules", status=2).stderr
        assert f"rules: line 2, column {column}: " in said and words in said, said
        assert words in oid("refs", source, f"--ref=posts.{rule}", status=2).stderr
    for rule, name in [("post.x=users", "posts"), ("app.posts.x=app.user:uid", "app.users"),
                       ("posts.é.autor=users", "é.author")]:
        said = oid("refs", source, f"--ref={rule}", status=2).stderr
        assert f"did you mean '{name}'?" in said, said
    Path("rules").write_text("".join(f"posts.x=users when {{n: {n}}}\n" for n in range(1024)))
    assert "line 1024: the path has more" in oid("refs", source, "--refs=rules", status=2).stderr


def test_in_a_file_an_absent_target_is_empty_and_keeps_its_clauses():
    Path("rules").write_text("posts.x=old users:uid allow 5\nposts.y=users:absent\n")
    row = rows(app(of(5, 6)), "--refs=rules")["app", "posts", "x"]
    same((row["targets"], row["values"], row["dangling"]), (["old users"], 1, 1))


tap.run(tap.functions_in(globals()))
