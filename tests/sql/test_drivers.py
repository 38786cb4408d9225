"""Runs the drivers' recipes in docs/sql.md on a real server, and then asks more of each.

A block that starts with a file's name is that file, and a `text` block after it is its output.
"""
import os
import re
import shutil
import textwrap
from pathlib import Path

import postgresql
import tap
from tap import same

PAGE = (tap.ROOT / "docs/sql.md").read_text()
TABLE = re.search(r"^```sql\n(.*?)^```", PAGE, re.M | re.S)[1]
FILE = re.compile(r"^```\w+\n(?:#|//) (\S+)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
PYTHON = tap.ROOT / "build/conda/python/bin/python"
NODE_MODULES = tap.ROOT / "build/node/node_modules"


def require(is_present, what):
    if not is_present:
        assert not os.environ.get("REQUIRE_SERVERS"), f"{what} is missing"
        raise tap.Skip(f"needs {what}, which scripts/test --all fetches")


def set_up(database, script=f"CREATE EXTENSION objectid; {TABLE}"):
    """Writes the page's files, and returns a function that runs a command on a new database."""
    for name, code, _ in FILE.findall(PAGE):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(code)
    server = postgresql.server("system")
    server.sql(f"CREATE DATABASE {database}")
    server.sql(script, database)
    return lambda *command: server.run("env", f"PGDATABASE={database}", *command)


def check_example(run, program, name, before="", after=""):
    """Runs a file of the page with more code around it, which must print nothing."""
    (_, code, output), = (file for file in FILE.findall(PAGE) if file[0] == name)
    Path(name).write_text(textwrap.dedent(before) + code + textwrap.dedent(after))
    same(run(program, name), output)


def test_psycopg():
    require(PYTHON.exists(), "psycopg")
    check_example(set_up("psycopg"), PYTHON, "with_psycopg.py", after="""
        with psycopg.connect() as connection:
            def one(query, *values, **options):
                return connection.execute(query, values, **options).fetchone()[0]

            assert one("SELECT id FROM users WHERE id = %s", str(made)) == str(made)
            assert one("SELECT friends FROM users") == f"{{{erin}}}"
            connection.commit()
            register_objectid(connection)
            assert connection.info.transaction_status.name == "IDLE", "as a pool demands"
            for friends in [], [None, erin], None:
                assert one("UPDATE users SET friends = %s RETURNING friends", friends) == friends
            assert one("SELECT id FROM users WHERE id = ANY (%s)", [erin, made]) == made
            assert one("SELECT objectid_time(%s)", erin) == erin.generation_time
            assert one("SELECT id FROM users", binary=True) == made.binary
            with connection.cursor().copy("COPY users FROM STDIN") as copy:
                copy.write_row((erin, [made]))
            assert one("SELECT friends FROM users WHERE id = %s", erin) == [made]
        """)


def test_sqlalchemy():
    require(PYTHON.exists(), "SQLAlchemy")
    check_example(set_up("sqlalchemy"), PYTHON, "with_sqlalchemy.py", after="""
        with Session(engine) as session:
            teams = [Team(members=[ObjectId() for _ in range(size)]) for size in range(5)]
            teams.append(Team(id=erin, members=[erin, None]))
            session.add_all(teams)
            session.flush()
            written = {team.id: team.members for team in teams}
            session.commit()
        engine.dispose()
        with Session(engine) as session:
            found = session.scalars(select(Team).where(Team.id.in_(written)))
            assert len(written) == 6 and {team.id: team.members for team in found} == written
            assert session.get(Team, str(erin)).id == erin
        """)


SETTINGS = """
import os

DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql",
                         "NAME": os.environ["PGDATABASE"]}}
INSTALLED_APPS = ["django.contrib.postgres", "shop"]
"""
REFERRING_MODEL = """
class Refund(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, null=True)
"""


def test_django():
    require(PYTHON.exists(), "Django")
    run = set_up("django", script="")
    Path("settings.py").write_text(SETTINGS)
    with open("shop/models.py", "a") as models:
        models.write(REFERRING_MODEL)
    run(PYTHON, "-m", "django", "makemigrations", "--settings=settings", "shop")
    migration = Path("shop/migrations/0001_initial.py")
    migration.write_text("from django.contrib.postgres.operations import CreateExtension\n" +
                         migration.read_text().replace(
                             "operations = [", 'operations = [CreateExtension("objectid"),'))
    # One connection migrates and then queries, as under Django's test runner.
    check_example(run, PYTHON, "with_django.py", before="""
        import os
        import django
        from django.core.management import call_command

        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        django.setup()
        call_command("migrate", verbosity=0)
        call_command("makemigrations", check=True, verbosity=0)
        """, after="""
        from unittest import TestCase
        from bson import ObjectId
        from django.core import serializers
        from django.core.exceptions import ValidationError
        from shop.models import Refund

        django.db.connection.close()
        product = ObjectId()
        orders = Order.objects.bulk_create([Order(), Order(id=ObjectId()),
                                            Order(products=[product])])
        assert Order.objects.filter(id__in=[each.id for each in orders]).count() == 3
        assert Order.objects.get(products__contains=[product]).products == [product]
        Refund.objects.bulk_create([Refund(order=order), Refund()])
        assert Refund.objects.select_related("order").get(order=order.id).order == order
        assert Refund.objects.get(order=None).order_id is None
        fixture = serializers.serialize("json", Order.objects.filter(id=orders[2].id))
        loaded = next(serializers.deserialize("json", fixture)).object
        assert (loaded.id, loaded.products) == (orders[2].id, [product])
        with TestCase().assertRaises(ValidationError):
            Order.objects.get(id="twelve chars")
        """)


def test_node_postgres():
    require(shutil.which("node") and all((NODE_MODULES / name).exists() for name in ("pg", "bson")),
            "Node's pg and bson")
    os.symlink(NODE_MODULES, "node_modules")
    check_example(set_up("node"), "node", "with_pg.mjs", before="""
        import assert from "node:assert/strict";
        import { ObjectId } from "bson";
        """, after="""
        const other = new pg.Pool();
        for (const friends of [[], [null, new ObjectId().toHexString()], null]) {
            const updated = await other.query(
                "UPDATE users SET friends = $1 WHERE id = ANY ($2) RETURNING *",
                [friends, [made.id]]);
            assert.deepEqual(updated.rows, [{ id: made.id, friends }]);
        }
        await assert.rejects(other.query("SELECT $1::objectid", [new ObjectId()]),
                             { code: "22P02" });
        await other.end();
        """)


tap.run(tap.functions_in(globals()))
