"""Each rule that chooses a path's targets, on the smallest database that shows it."""
import json
import tempfile

import tap
from databases import dump, ids, rows, summary, with_ids

A, B, C = (ids(20, series) for series in range(3))


def judged(path, values, collection="posts", **others):
    """What becomes of a path that has these values, beside other collections with these _ids."""
    documents = []
    for own, value in zip(ids(len(values), 99), values):
        for part in reversed(path.split(".")):
            value = {part: value}
        documents.append({"_id": own, **value})
    database = {name: with_ids(held) for name, held in others.items()}
    return said_of({**database, collection: documents}, collection, path)


def said_of(database, collection, path, *options):
    return summary(rows(dump(tempfile.mkdtemp(dir=".") + "/app", database), *options)
                   ["app", collection, path])


def test_the_shared_databases_give_their_expected_rows():
    for name in "notes", "cms":
        found = {key[1:]: row for key, row in rows(tap.shared(f"databases/{name}")).items()}
        for row in json.loads(tap.shared(f"databases/{name}.expected.json").read_text())["paths"]:
            ours = found.pop((row["collection"], row["path"]))
            if row["kind"] != "reference" and ours.get("key", "_id") != "_id":
                tap.same(ours["matched"], ours["values"])  # The labels know only _ids as keys.
            elif not (row.pop("may_be_unknown", False) and ours["kind"] == "unknown"):
                tap.same({key: ours.get(key) for key in row}, row)
        tap.same(found, {})


def test_values_show_the_target():
    tap.same(judged("x", [A[0], str(A[1]), B[0]], users=A), ("values", ["users"], 1, 1, 1))
    tap.same(judged("x", B, users=A), "unknown")


def test_several_targets_each_explain_some_values():
    tap.same(judged("x", A + B, users=A, orgs=B, tags=C), ("values", ["orgs", "users"], 40, 0, 0))


def test_the_named_collection_goes_before_one_that_shares_and_holds_more():
    tap.same(judged("userId", A, users=A[:5], profiles=A), ("values", ["users"], 5, 0, 15))


def test_beside_the_named_collection_only_one_that_shares_with_none_is_a_target():
    tap.same(judged("userId", A + B, users=A, admins=B), ("values", ["admins", "users"], 40, 0, 0))
    tap.same(judged("userId", A + B, users=A, tokens=B, resets=B), ("values", ["users"], 20, 0, 20))


def test_of_those_that_share_the_most_named_is_the_target():
    database = {"users": with_ids(A[:5]), "profiles": with_ids(A),
                "posts": [{"_id": 1, "x": A, "userId": A[0]}]}
    tap.same(said_of(database, "posts", "x"), ("values", ["users"], 5, 0, 15))


def test_a_name_goes_before_holders_that_share():
    tap.same(judged("userId", A[5:], users=A[:5], profiles=A), ("name", ["users"], 0, 0, 15))
    tap.same(judged("userId", A, users=[], profiles=A, themes=A), ("name", ["users"], 0, 0, 20))
    tap.same(judged("author", A, authors=B, users=A), ("values", ["users"], 20, 0, 0))


def test_of_collections_called_alike_the_holder_is_named():
    tap.same(judged("userId", A, user=[], users=A, keys=A), ("values", ["users"], 20, 0, 0))


def test_a_path_names_a_collection_by_its_last_words():
    for path, name in [("ToUserID", "users"), ("to_user_ids", "User"), ("userid", "users"),
                       ("a.category", "categories"), ("personRef", "people"),
                       ("status", "statuses"), ("homeAddress", "addresses"),
                       ("blogPost", "blog_posts")]:
        tap.same(judged(path, B[:1], **{name: A}), ("name", [name], 0, 0, 1))
    for path in "abuser", "userAgent", "user.x":
        tap.same(judged(path, B, users=A), "unknown")


def test_a_name_needs_values_of_the_type_of_the_ids():
    tap.same(judged("trello_user_id", [str(B[0])], users=A), "unknown")
    tap.same(judged("sessionId", B, sessions=["a", "b"]), "unknown")
    tap.same(judged("userId", [str(B[0])], users=map(str, A)), ("name", ["users"], 0, 0, 1))


def test_a_second_id_of_its_own_documents_is_no_reference():
    tap.same(judged("postId", B), "unknown")
    tap.same(judged("parentPostId", B), ("name", ["posts"], 0, 0, 20))


def test_ids_of_subdocuments_are_targets_too():
    database = {"items": with_ids(A), "orders": [{"_id": 1, "items": with_ids(B)}],
                "returns": [{"_id": 1, "itemId": B}]}
    tap.same(said_of(database, "orders", "items._id"), "embedded_id")
    for options in (), ("--collection", "returns"):
        tap.same(said_of(database, "returns", "itemId", *options), ("values", ["orders"], 20, 0, 0))


def test_a_copied_subdocument_is_a_reference_unless_that_is_rare():
    tap.same(judged("by._id", A, users=A[:2]), ("values", ["users"], 2, 0, 18))
    tap.same(judged("by._id", A, users=A[:1]), "embedded_id")
    tap.same(judged("user._id", A, users=A[:1]), ("values", ["users"], 1, 0, 19))


def test_an_id_repeated_as_text_is_no_reference():
    tap.same(said_of({"posts": [{"_id": own, "id": str(own)} for own in A]}, "posts", "id"),
             "unknown")
    tap.same(judged("id", [str(A[0])], users=A), ("values", ["users"], 0, 1, 0))


def test_a_dbref_is_sought_only_where_it_points():
    values = [{"$ref": name, "$id": A[0]} for name in ("users", "orgs", "gone")]
    database = {"users": with_ids(A), "orgs": with_ids(B), "posts": [{"_id": 1, "x": values}]}
    tap.same(said_of(database, "posts", "x.$id"), ("convention", ["orgs", "users"], 1, 0, 2))


def test_a_lone_file_s_dbrefs_do_not_dangle_into_the_rest_of_its_database():
    parents = [{"$ref": "comments", "$id": A[0]}, {"$ref": "posts", "$id": B[0]}]
    dump("app", {"comments": [{"_id": own, "x": parent} for own, parent in zip(A, parents)]})
    tap.same([summary(row) for row in rows("app/comments.bson").values()], ["unknown"])


def test_chunks_belong_to_the_files_of_their_bucket_alone():
    tap.same(judged("files_id", A, "art.chunks", **{"art.files": B, "fs.files": A}),
             ("convention", ["art.files"], 0, 0, 20))
    tap.same(judged("files_id", A, "art.chunks", files=B), "unknown")


def test_a_path_counts_once_however_many_sources_have_it():
    first = {"users": with_ids(A), "profiles": with_ids(A),
             "posts": [{"_id": 1, "x": A, "userId": A, "toUserId": A, "profile": A}]}
    others = [dump(f"{n}/app", {"posts": [{"_id": n, "profile": A}]}) for n in (2, 3)]
    tap.same(rows(dump("1/app", first), *others)["app", "posts", "x"]["targets"], ["users"])


tap.run(tap.functions_in(globals()))
