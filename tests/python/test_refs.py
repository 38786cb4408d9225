"""objectid.refs and objectid.testing, on a real server."""
import itertools
import os
import re
import shutil
import subprocess
import sys
import uuid
from datetime import datetime
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import bson
import pymongo

import mongodb
import tap
from checks import raises
from objectid import OidError, Row, refs
from objectid.testing import assert_refs
from tap import same

NUMBERS = itertools.count()
PASSWORD = "s3cret @:/?%+é"


def database(**options):
    return pymongo.MongoClient(mongodb.server(), **options)[f"app{next(NUMBERS)}"]


def blog(**options):
    db = database(**options)
    users = db.users.insert_many([{}, {}]).inserted_ids
    db.posts.insert_many({"author": user} for user in users)
    return db


def failure_of(source, **options):
    try:
        assert_refs(source, **options)
    except AssertionError as error:
        return str(error)
    raise AssertionError("the references passed")


def pytest(code, uri):
    """Runs a project that has only the wheel and that test, and gives the output of its failure."""
    [wheel] = tap.ROOT.glob("build/python/dist/*.whl")
    shutil.unpack_archive(wheel, "site", "zip")
    Path("test_users.py").write_text(code)
    done = subprocess.run([sys.executable, "-m", "pytest", "test_users.py"], text=True,
                          capture_output=True,
                          env={**os.environ, "PYTHONPATH": "site", "MONGODB_URI": uri})
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout


def test_the_example_of_the_docs_fails_in_pytest_with_the_report_that_they_show():
    page = (tap.ROOT / "docs/testing.md").read_text()
    code, report = (re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "text"))
    output = pytest(code, mongodb.server() + "docs")
    for line in report.splitlines():
        assert re.search(re.sub("[0-9a-f]{24}", ".{24}", re.escape(line)), output), output
    assert "What to run next" not in output


def test_a_whole_database_passes_and_so_does_an_empty_one():
    assert_refs(blog(), strict=True)
    db = database()
    for _ in "no collection", "an empty collection":
        for source in db, mongodb.server() + db.name:
            assert_refs(source, rules=["posts.author=users required"])
            same(refs(source), [])
        db.posts.create_index("author")


def test_a_handle_gives_the_rows_of_its_uri():
    db = blog(uuidRepresentation="standard", tz_aware=True, document_class=bson.SON)
    keys = [uuid.uuid4() for _ in range(300)]
    db['odd "name"/é.x'].insert_many({"token": key, "text": "x" * 999} for key in keys[1:])
    db['odd "name"/é.x'].create_index("token", unique=True)
    db.uses.insert_many({"of": key, "by": str(db.users.find_one()["_id"])} for key in keys)
    db.create_collection("authors", viewOn="users")
    db.create_collection("readings", timeseries={"timeField": "at"})
    db.readings.insert_one({"at": datetime.now(), "user_id": bson.ObjectId()})

    rows = refs(db)
    same(rows, refs(mongodb.server() + db.name))
    same([(row.path, row.key, row.matched, row.dangling, row.wrong_type) for row in rows
          if row.kind == "reference"],
         [("author", "_id", 2, 0, 0), ("user_id", "_id", 0, 1, 0), ("by", "_id", 0, 0, 300),
          ("of", "token", 299, 1, 0)])


def test_a_failure_has_an_example_of_each_broken_reference():
    db = blog()
    gone = {f"user{number}": bson.ObjectId() for number in range(12)}
    db.teams.insert_one(dict(gone))
    report = failure_of(db, rules=[f"teams.{path}=users" for path in gone])
    for path, value in gone.items():
        assert f"teams.{path} -> users" in report and f"dangling    {value!r}" in report, report


def test_rules_strict_and_exclude():
    db = blog()
    db.users.drop()
    Path("app.refs").write_text("posts.author=users\n")
    for rules in "app.refs", Path("app.refs"), ["likes.post=posts", "posts.author=users"]:
        assert "2 point at nothing" in failure_of(db, rules=rules)
    assert "no known target" in failure_of(db, strict=True)
    assert_refs(db, rules="app.refs", exclude=["posts", "sessions"])


def test_a_path_is_a_source_unless_it_is_empty():
    shutil.copytree(tap.ROOT / "examples/shop", "-shop")
    [row] = [row for row in refs(Path("-shop")) if row.path == "customerId"]
    assert isinstance(row, Row)
    same((row.database, row.targets, row.values, row.dangling), (None, ["customers"], 10, 2))
    assert "orders.customerId -> customers" in failure_of("-shop")
    Path("empty.json").write_text("[]")
    with raises(OidError, "no document"):
        assert_refs("empty.json")


def test_an_error_or_an_incomplete_check_is_no_pass():
    db = blog()
    db.large.insert_many({"text": "x" * 100000} for _ in range(50))
    for check in refs, assert_refs:
        with raises(OidError, "oid refs: rules: line 2"):
            check(db, rules=["", "posts.author=users where {"])
        with raises(OidError, "absent.refs"):
            check(database(), rules="absent.refs")
        with raises(TypeError, "not MongoClient"):
            check(db.client)
        with mock.patch.dict(os.environ, PATH="."), raises(OidError, "cmake --install"):
            check(db)
    db.posts.insert_one({"editor": bson.DBRef("users", bson.ObjectId(), "elsewhere")})
    for check in refs, assert_refs:
        with raises(OidError, "Not everything was checked"):
            check(db)


def test_a_read_that_fails_is_the_error_of_the_driver():
    db = blog()
    with mongodb.fail_point(db.client, "failCommand", "alwaysOn", failCommands=["find"],
                            errorCode=13), raises(pymongo.errors.OperationFailure):
        assert_refs(db)


def test_a_password_is_in_no_command_line_and_no_message():
    db = blog()
    db.command("createUser", "ann", pwd=PASSWORD, roles=["read"])

    def uri(password, options=""):
        return mongodb.server().replace("//", f"//ann:{password}@") + db.name + options

    with mock.patch("subprocess.Popen", wraps=subprocess.Popen) as popen:
        same(refs(uri(quote(PASSWORD, safe=""))), refs(db))
        for bad in "s3cret@x", "s3cret/x", "s3cret?appName=x":
            with raises(OidError, "percent-encode"):
                refs(uri(bad))
        with raises(OidError, "give the Database"):
            refs(uri("x", "?tlsCertificateKeyFilePassword=s3cret"))
    same(["s3cret" in repr(call.args) for call in popen.call_args_list], [False, False])

    output = pytest("import os, objectid.testing\n"
                    "def test_rows(): objectid.refs(os.environ['MONGODB_URI'])\n"
                    "def test_all(): objectid.testing.assert_refs(os.environ['MONGODB_URI'])\n",
                    uri("wrong-s3cret"))
    assert "2 failed" in output and "OidError" in output and "s3cret" not in output, output


if __name__ == "__main__":
    tap.run(tap.functions_in(globals()))
