"""A mend keeps every kind of reference matching, in a new dump and in place."""
import json
import shutil
import uuid
from pathlib import Path

import bson
from bson import ObjectId, json_util

import tap
from tap import oid, same

ANN, BOB, DEAD, ORG, OTHER = (ObjectId(f"65abcdef{n:016x}") for n in range(1, 6))
OPTIONS = bson.CodecOptions(uuid_representation=bson.binary.UuidRepresentation.STANDARD)


def as_text(value, shape="uuid"):
    return oid("convert", "--to", shape, str(value)).stdout.decode().strip()


def as_uuid(value):
    return uuid.UUID(as_text(value))


def read(folder):
    return {path.stem: bson.decode_all(path.read_bytes(), OPTIONS)
            for path in Path(folder).glob("*/*.bson")}


def store(collections):
    for name in ("app.db", "journal"):
        Path(name).unlink(missing_ok=True)
    shutil.rmtree("new", ignore_errors=True)
    for name, documents in collections.items():
        oid("insert", "--db", "app.db", name, stdin=json_util.dumps(documents).encode())


def mend(*options, rules=(), **collections):
    """Gives the mended documents, once --out, --apply, a second mend and --undo have agreed."""
    store(collections)
    shutil.copy("app.db", "before.db")
    options = [*options, *(word for rule in rules for word in ("--ref", rule))]
    plan = json.loads(oid("mend", "app.db", *options, "--out", "new", "--json").stdout)
    assert plan["matched_after"] >= max(plan["matched_before"], 1), plan
    oid("mend", "app.db", *options, "--apply", "--journal", "journal")
    oid("diff", "app.db", "new")
    same(json.loads(oid("mend", "new", *options, "--json").stdout)["changes"], 0)
    if Path("journal").exists():
        oid("mend", "app.db", "--undo", "journal")
    oid("diff", "app.db", "before.db")
    return read("new")


def values(documents, field):
    return [document[field] for document in documents]


def test_a_reference_follows_a_key_that_is_no_id():
    def mended(key, *options):
        after = mend(*options, rules=["items.user_id=users:uid"],
                     users=[{"_id": 1, "uid": key}],
                     items=[{"_id": n, "user_id": value}
                            for n, value in enumerate((ANN, str(ANN), str(DEAD)))])
        return values(after["users"], "uid") + values(after["items"], "user_id")

    same(mended(ANN), [ANN, ANN, ANN, str(DEAD)])
    same(mended(str(ANN)), [str(ANN)] * 3 + [str(DEAD)])
    same(mended(str(ANN), "--field", "users.uid"), [ANN, ANN, ANN, str(DEAD)])
    same(mended(ANN, "--to", "uuid"), [as_uuid(ANN)] * 3 + [str(DEAD)])
    same(mended(ANN, "--to", "uuid", "--keep", "users.uid"), [ANN, ANN, ANN, str(DEAD)])


def test_inferred_keys_and_ids_of_subdocuments():
    after = mend("--to", "uuid",
                 users=[{"_id": OTHER, "uid": ANN}], items=[{"_id": 1, "user_id": str(ANN)}],
                 projects=[{"_id": 1, "columns": [{"_id": BOB}, {"_id": str(ORG)}]}],
                 tasks=[{"_id": 1, "columnId": str(BOB)}, {"_id": 2, "columnId": ORG}])
    same(values(after["items"], "user_id"), [as_uuid(ANN)])
    same(values(after["tasks"], "columnId"), [as_uuid(BOB), str(ORG)])
    same(values(after["projects"][0]["columns"], "_id"), [as_uuid(BOB), str(ORG)])


def test_text_on_purpose_stays_text():
    def mended(*options):
        after = mend(*options, rules=["views.search=searches as-text"],
                     searches=[{"_id": str(ANN)}],
                     views=[{"_id": 1, "search": str(ANN)}, {"_id": 2, "search": str(ANN).upper()}])
        return values(after["searches"], "_id") + values(after["views"], "search")

    same(mended(), [ANN, str(ANN), str(ANN)])
    same(mended("--to", "uuid"), [as_uuid(ANN), as_text(ANN), as_text(ANN)])
    same(mended("--to", "base64"), [as_text(ANN, "base64")] * 3)
    same(mended("--to", "uuid", "--keep", "searches"), [str(ANN)] * 3)


def test_an_id_changes_after_its_prefix():
    grants = [{"_id": 1, "to": f"user:{ANN}"}, {"_id": 2, "to": [f"org:{ORG}", "user:root"]}]
    data = {"users": [{"_id": ANN}], "orgs": [{"_id": ORG}], "grants": grants}
    rules = ['grants.to=users prefix "user:"', 'grants.to=orgs prefix "org:"']
    same(mend(rules=rules, **data)["grants"], grants)
    same(values(mend("--to", "uuid", rules=rules, **data)["grants"], "to"),
         [f"user:{as_text(ANN)}", [f"org:{as_text(ORG)}", "user:root"]])
    same(values(mend("--to", "base64", "--keep", "orgs", rules=rules, **data)["grants"], "to"),
         [f"user:{as_text(ANN, 'base64')}", grants[1]["to"]])
    plan = json.loads(oid("mend", "app.db", "--to", "uuid", "--ref", rules[0], "--json",
                          status=1).stdout)
    same([refusal["reason"] for refusal in plan["refusals"]], ["held_elsewhere"])

    after = mend("--to", "uuid", Team=[{"_id": str(ORG)}],
                 Post=[{"_id": 1, "_p_team": f"Team${ORG}"}])
    same(values(after["Post"], "_p_team"), [f"Team${as_text(ORG)}"])


def test_maps_with_numbers_and_dates_for_keys():
    def days(form):
        return [{"_id": 1, "by": {"2024-01-02": {"userId": form(ANN)}, "7": {"userId": form(BOB)},
                                  "total": {"userId": "none", "hash": str(DEAD)}}}]

    users = [{"_id": ANN}, {"_id": BOB}]
    same(mend(users=users, days=days(str))["days"], days(ObjectId))
    same(mend("--to", "uuid", users=users, days=days(str))["days"], days(as_uuid))
    same(mend("--keep", "days.by.*", users=users, days=days(str),
              posts=[{"_id": 1, "userId": ANN}])["days"], days(str))


def test_each_value_goes_by_its_own_rule():
    rules = ['notes.on=posts when {kind: "post"}', f'notes.on=photos when {{kind: "photo"}} '
             f'allow ObjectId("{DEAD}")']
    notes = [{"_id": n, "kind": kind, "on": on} for n, (kind, on) in enumerate(
        (("post", str(ANN)), ("photo", ANN), ("hash", str(ANN)), ("photo", DEAD)))]
    after = mend("--to", "uuid", "--keep", "photos", rules=rules,
                 posts=[{"_id": ANN}], photos=[{"_id": str(ANN)}], notes=notes)
    same(values(after["notes"], "on"), [as_uuid(ANN), str(ANN), str(ANN), DEAD])


def test_where_and_same_hold_afterwards():
    data = {"projects": [{"_id": ANN, "org": ORG}, {"_id": BOB, "org": ORG, "gone": True}],
            "tasks": [{"_id": 1, "project": str(ANN), "org": ORG},
                      {"_id": 2, "project": BOB, "org": ORG}]}
    rule = "tasks.project=projects same org where {gone: null}"
    same(values(mend("--to", "uuid", rules=[rule], **data)["tasks"], "project"),
         [as_uuid(ANN), as_uuid(BOB)])
    data["tasks"][0]["project"] = ANN
    store(data)
    plan = json.loads(oid("mend", "app.db", "--to", "uuid", "--ref", rule, "--keep", "tasks.org",
                          "--json", status=1).stdout)
    same([refusal["reason"] for refusal in plan["refusals"]], ["breaks_references"])


def test_a_journal_knows_its_clauses_and_gives_them_to_later_rounds():
    store({"users": [{"_id": ANN}], "views": [{"_id": 1, "by": str(ANN)}]})
    command = ["mend", "app.db", "--to", "uuid", "--apply", "--journal", "journal", "--ref"]
    oid(*command, "views.by=users as-text")
    assert "written with" in oid(*command, "views.by=users", status=2).stderr
    store_later = json_util.dumps({"_id": 2, "by": str(ANN)})
    oid("insert", "--db", "app.db", "views", store_later)
    oid(*command, "views.by=users as-text")
    same(oid("find", "--db", "app.db", "views").stdout.count(as_text(ANN).encode()), 2)


def test_uuids_numbers_and_codes_are_left_alone():
    key = str(uuid.uuid5(uuid.NAMESPACE_DNS, "example.com"))
    data = {"teams": [{"_id": key}], "shelves": [{"_id": 7}],
            "products": [{"_id": 1, "sku": "A-1"}],
            "orders": [{"_id": 1, "team": key, "shelf": "7", "sku": "A-1"}]}
    rules = ["orders.team=teams", "orders.shelf=shelves", "orders.sku=products:sku"]
    for shape in ("objectid", "hex", "uuid", "base64"):
        same(mend("--to", shape, rules=rules, **data), data)


tap.run(tap.functions_in(globals()))
