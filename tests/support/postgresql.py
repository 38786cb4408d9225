"""Throw-away PostgreSQL servers, on a Unix socket, with the extension built for them."""
import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import tap

SOURCE = tap.ROOT / "extensions/postgresql"
# The server refuses to run as root.
SERVER_USER = "nobody" if os.geteuid() == 0 else None


def find_pg_config(which):
    """`which` is "system", the one on the PATH, or "newest", from conda-forge."""
    if which == "system":
        found, cure = shutil.which("pg_config"), "install postgresql and postgresql-server-dev-all"
    else:
        found = shutil.which(tap.ROOT / "build/conda/postgresql/bin/pg_config")
        cure = "scripts/test --all fetches it with micromamba"
    if not found:
        assert not os.environ.get("REQUIRE_SERVERS"), f"no {which} PostgreSQL"
        raise tap.Skip(f"needs the {which} PostgreSQL: {cure}")
    return found


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


class Installation:
    """PostgreSQL finds its files from its own place, so a copy takes the extension without root."""

    def __init__(self, which):
        self.pg_config = find_pg_config(which)
        self.folder = Path(tempfile.mkdtemp(prefix="objectid-"))
        atexit.register(shutil.rmtree, self.folder)
        self.folder.chmod(0o755)
        self.root = self.folder / "root"
        # conda-forge's headers were configured for an old glibc, which had this file.
        (self.folder / "xlocale.h").touch()
        self.make("install", f"DESTDIR={self.root}")

        bindir, *others = run(self.pg_config, "--bindir", "--pkglibdir", "--sharedir").splitlines()
        for folder in bindir, *others:
            os.makedirs(f"{self.root}{folder}", exist_ok=True)
            run("cp", "-RLn", f"{folder}/.", f"{self.root}{folder}")
        self.bin = f"{self.root}{bindir}"
        self.module = f"{self.root}{others[0]}/objectid.so"

    def make_command(self, *arguments):
        # conda-forge's own compiler, with its flags, is not at hand.
        flags = "-O2 -Wall -fno-strict-aliasing -fwrapv" + " -Werror" * ("CI" in os.environ)
        return ["make", "-s", "-j4", "-C", self.folder, "-f", SOURCE / "Makefile",
                f"VPATH={SOURCE}", f"PG_CONFIG={self.pg_config}", "CC=cc", f"CFLAGS={flags}",
                *arguments]

    def make(self, *arguments, **options):
        run(*self.make_command(*arguments), **options)


installation = functools.cache(Installation)


class Server:
    """Lasts until this process exits. `environment` leads the client programs to it."""

    def __init__(self, which, *settings):
        programs = installation(which).bin
        data = tempfile.mkdtemp(dir=installation(which).folder)
        if SERVER_USER:
            shutil.chown(data, SERVER_USER)
        as_owner = functools.partial(run, user=SERVER_USER, cwd="/")
        as_owner(f"{programs}/initdb", data, "-U", "postgres", "-A", "trust", "-E", "UTF8",
                 "--no-locale", "--no-sync")
        with open(f"{data}/postgresql.conf", "a") as conf:
            print("listen_addresses=''", f"unix_socket_directories='{data}'", "port=5432",
                  "fsync=off", "timezone=UTC", *settings, sep="\n", file=conf)
        as_owner(f"{programs}/pg_ctl", "-D", data, "-l", f"{data}/log", "start")
        atexit.register(as_owner, f"{programs}/pg_ctl", "-D", data, "-m", "immediate", "stop")
        self.environment = {"PGHOST": data, "PGPORT": "5432", "PGUSER": "postgres",
                            "PGDATABASE": "postgres", "PATH": f"{programs}:{os.environ['PATH']}"}

    def run(self, *command, **options):
        return run(*command, env={**os.environ, **self.environment}, **options)

    def sql(self, script, database="postgres"):
        """The rows that a script prints, with | between their columns."""
        return self.run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", database,
                        input=script).splitlines()


server = functools.cache(Server)
