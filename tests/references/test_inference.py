"""References of every kind are found, also where they are broken, and none is made up."""
import json
import random
import resource
import tempfile
from pathlib import Path

import tap
from applications import KEYS, MODELS, Database
from databases import dump, ids, rows, with_ids

FAULTS = "wrong_type", "dangling", "malformed"
CASES = tap.FAULTS / "references"
A, B, C = (ids(30, series) for series in range(3))


def references(source, *options):
    done = tap.oid("refs", "--json", source, *options, status=None)
    found = {(row["collection"], row["path"]): row for row in json.loads(done.stdout)["paths"]
             if row["kind"] == "reference"}
    tap.same(done.returncode, int(any(row[fault] for row in found.values() for fault in FAULTS)))
    return found


def written(database, unique=None):
    return dump(tempfile.mkdtemp(dir=".") + "/app", database, unique)


def told(source, *options):
    """For each reference: its targets and key, and those of its counts that are not 0."""
    return {f"{collection}.{path}": (
        f"{','.join(row['targets'])}:{row['key']}",
        {count: row[count] for count in ("matched", *FAULTS, "other") if row[count]})
        for (collection, path), row in references(source, *options).items()}


def without_some(documents, generator):
    gone = set(generator.sample(range(len(documents)), len(documents) * 3 // 10))
    return [each for number, each in enumerate(documents) if number not in gone]


def count_found(found, truth, doubtful):
    """No reference may be made up, or have a wrong target."""
    for place, row in found.items():
        assert place in truth, f"{place} is no reference: {row}"
        assert place in doubtful or (row["targets"][0], row["key"]) in truth[place], row
    return len(found.keys() - doubtful)


def test_the_shapes_of_applications_give_their_references_and_no_false_alarm():
    wanted = found_when_broken = 0
    for name, model in MODELS.items():
        d = Database(seed=name)
        model(d)
        found = references(written(d.collections, d.unique))
        tap.same((name, [row for row in found.values() if any(map(row.get, FAULTS))]), (name, []))
        count_found(found, d.references, d.doubtful)
        tap.same((name, d.references.keys() - d.doubtful - found.keys()), (name, set()))

        targets = {target for keys in d.references.values() for target, _ in keys}
        broken = {name: without_some(documents, d.random) if name in targets else documents
                  for name, documents in d.collections.items()}
        wanted += len(d.references.keys() - d.doubtful)
        found_when_broken += count_found(references(written(broken, d.unique)), d.references,
                                         d.doubtful)
    assert found_when_broken >= 0.95 * wanted, (found_when_broken, wanted)


def test_public_databases_give_their_references_also_with_three_targets_in_ten_gone():
    seeds = range(5)
    all_wanted = all_found = 0
    for name in "rota", "tracker", "northwind":
        folder = tap.shared(f"databases/{name}")
        labels = {(row["collection"], row["path"]): row
                  for row in json.loads(folder.with_suffix(".references.json").read_text())}
        truth = {place: {(target, row["target_key"])
                         for target in (row["target"], *row.get("other_targets", ()))}
                 for place, row in labels.items()}
        doubtful = {place for place, row in labels.items() if row.get("doubtful")}
        found = references(folder)
        for place, row in found.items():
            assert sum(map(row.get, FAULTS)) <= labels[place]["dangling"], row
        all_wanted += len(labels) - len(doubtful)
        all_found += count_found(found, truth, doubtful)

        still_found = 0
        for seed in seeds:
            broken = Path(tempfile.mkdtemp(dir="."))
            for file in folder.iterdir():
                lines = file.read_text().splitlines(keepends=True)
                if any(row["target"] == file.stem for row in labels.values()):
                    lines = without_some(lines, random.Random(f"{seed} {file.stem}"))
                (broken / file.name).write_text("".join(lines))
            still_found += count_found(references(broken), truth, doubtful) / len(seeds)
        wanted = len(labels) - len(doubtful)
        print(f"# {name}: {len(found.keys() - doubtful)} of {wanted}, and then {still_found:.1f}")
        assert still_found >= 0.85 * len(found.keys() - doubtful), name
    assert all_found >= 0.95 * all_wanted, (all_found, all_wanted)


def test_a_name_finds_every_kind_of_random_key_when_all_its_values_are_dead():
    for name, new_key in KEYS.items():
        d = Database(seed=name)
        database = {"users": [{"id": new_key(d)} for _ in range(20)],
                    "posts": [{"user_id": new_key(d)} for _ in range(9)]}
        tap.same((name, told(written(database))),
                 (name, {"posts.user_id": ("users:id", {"dangling": 9})}))


def test_a_reference_may_point_at_another_field():
    tap.same(told(CASES / "other-key"), {"items.user_id": ("users:uid", {"matched": 1})})


def test_text_on_purpose_matches_and_its_dead_values_are_still_found():
    rule = "--ref=views.search_id=searches as-text"
    tap.same(told(CASES / "text-on-purpose")["views.search_id"][1], {"wrong_type": 2})
    tap.same(told(CASES / "text-on-purpose", rule)["views.search_id"][1], {"matched": 2})
    database = {"searches": with_ids(A), "views": [{"search_id": str(id)} for id in (A[0], B[0])]}
    tap.same(told(written(database), rule)["views.search_id"][1], {"matched": 1, "dangling": 1})


def test_an_id_after_a_prefix_is_judged():
    tap.same(told(CASES / "id-in-text", '--ref=grants.grantee=users prefix "grn::::user:"'),
             {"grants.grantee": ("users:_id", {"matched": 1, "dangling": 1})})


def test_a_built_in_user_is_no_fault_with_the_written_rules_or_without():
    source = CASES / "built-in-user"
    Path("rules").write_bytes(tap.oid("refs", "--format=refs", source, status=None).stdout)
    for options in (), ("--refs=rules",):
        counts = told(source, *options)["access_tokens.user_id"][1]
        counts.pop("other", None)
        tap.same(counts, {"matched": 1, "dangling": 1})


def test_a_name_or_a_neighbour_shows_the_target_of_values_that_are_all_dead():
    tap.same(told(CASES / "all-dead")["otus.reference.id"], ("references:_id", {"dangling": 1}))
    tap.same(told(CASES / "sibling-names-target"),
             {"pages.link.value": ("posts:_id", {"dangling": 1})})


def test_what_a_bug_leaves_is_malformed():
    values = A[0], "undefined", "[object Object]", str(A[1])[:23], f"{A[2]} ", "guest"
    tap.same(told(written({"users": with_ids(A), "orders": [{"userId": each} for each in values]})),
             {"orders.userId": ("users:_id", {"matched": 1, "malformed": 4, "other": 1})})


def test_a_stray_id_of_another_collection_dangles():
    cars = [{"makeId": make} for make in (*A[:9], B[0])]
    tap.same(told(written({"makes": with_ids(A), "models": with_ids(B), "cars": cars})),
             {"cars.makeId": ("makes:_id", {"matched": 9, "dangling": 1})})


def test_a_parent_is_sought_in_its_own_collection():
    for keys in A, [0, 1, 2, 3]:
        roles = [{"_id": keys[1]}, {"_id": keys[2], "parent": keys[1]},
                 {"_id": keys[3], "parent": keys[2]}]
        tap.same(told(written({"a_roles": roles, "b_roles": roles[1:]})),
                 {"a_roles.parent": ("a_roles:_id", {"matched": 2}),
                  "b_roles.parent": ("b_roles:_id", {"matched": 1, "dangling": 1})})


def test_a_dead_id_dangles_alone_under_a_date_or_deep_in_a_tree():
    days = {"2024-03-01": {"by": A[0]}, "2024-03-02": {"by": B[0]}}
    tree = {"by": B[1]}
    for _ in range(3):
        tree = {"by": A[1], "folders": [tree]}
    found = told(written({"users": with_ids(A), "logs": [{"days": days}], "drives": [tree]}))
    tap.same(found["logs.days.*.by"], ("users:_id", {"matched": 1, "dangling": 1}))
    tap.same(found["drives.folders.folders.folders.by"], ("users:_id", {"dangling": 1}))


def test_a_path_may_point_at_documents_and_at_subdocuments():
    database = {"posts": [{"_id": A[0], "comments": with_ids(B)}],
                "likes": [{"on": id} for id in (A[0], B[0], B[1])]}
    tap.same(told(written(database))["likes.on"][1], {"matched": 3})


def test_collections_that_share_their_ids_take_time_in_proportion():
    def seconds_for(count):
        documents = [{"_id": id, "parent": A[0], "other": A[1]} for id in A[:20]]
        folder = written({f"c{n}": documents for n in range(count)})
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        tap.same(len(rows(folder, "--threads=1")), 2 * count)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    few, many = seconds_for(500), seconds_for(4000)
    print(f"# 500 collections take {few:.2f} s, and 4,000 take {many:.2f} s")
    assert many < 20 * few + 0.5, (few, many)  # By the square, it would be 64 times as long.


tap.run(tap.functions_in(globals()))
