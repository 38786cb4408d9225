"""Throw-away PostgreSQL servers, on a Unix socket, with the extension built for them."""
import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import tap

# The server refuses to run as root.
SERVER_USER = "nobody" if os.geteuid() == 0 else None


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


class Installation:
    """A private PostgreSQL with the extension: "system", "oldest" or "newest"."""

    def __init__(self, which):
        self.folder = Path(tempfile.mkdtemp(prefix="objectid-"))
        atexit.register(shutil.rmtree, self.folder)
        self.folder.chmod(0o755)
        self.root = self.folder / "root"
        for part in "include", "src", "extensions":
            shutil.copytree(tap.ROOT / part, self.folder / part,
                            ignore=shutil.ignore_patterns("*.o", "*.so"))
        self.build = self.folder / "extensions/postgresql"
        if which == "system":
            self.copy_from_system()
        else:
            self.copy_from_conda(tap.ROOT / f"build/conda/postgresql-{which}")

    def copy_from_system(self):
        """PostgreSQL finds its files from its own place, so a copy needs no privileges."""
        self.pg_config = shutil.which("pg_config")
        if not self.pg_config:
            assert not os.environ.get("REQUIRE_SERVERS"), "pg_config is not on the PATH"
            raise tap.Skip("needs postgresql and postgresql-server-dev-all")
        self.make("install", f"DESTDIR={self.root}")
        folders = run(self.pg_config, "--bindir", "--pkglibdir", "--sharedir").splitlines()
        for folder in folders:
            os.makedirs(f"{self.root}{folder}", exist_ok=True)
            run("cp", "-RLn", f"{folder}/.", f"{self.root}{folder}")
        self.bin = f"{self.root}{folders[0]}"

    def copy_from_conda(self, environment):
        if not os.environ.get("REQUIRE_SERVERS"):
            raise tap.Skip("scripts/test --all fetches this server with micromamba")
        # An environment holds its own path, so cp would not do. This list needs no solving.
        packages = self.folder / "packages.txt"
        packages.write_text(run("micromamba", "env", "export", "--explicit", "-p", environment))
        run("micromamba", "create", "-yq", "-p", self.root, "--file", packages)
        self.bin = f"{self.root}/bin"
        self.pg_config = f"{self.bin}/pg_config"
        # Its headers were configured for an old glibc, which had this file.
        (self.build / "xlocale.h").touch()
        self.make("install")

    def make_command(self, *arguments):
        # conda-forge's own compiler, with its flags, is not at hand.
        flags = "-O2 -Wall -fno-strict-aliasing -fwrapv" + " -Werror" * ("CI" in os.environ)
        # Several suites build the same extension, so they share ccache if scripts/test uses it.
        launcher = os.environ.get("CMAKE_C_COMPILER_LAUNCHER", "")
        return ["make", "-s", "-j4", "-C", self.build, f"PG_CONFIG={self.pg_config}",
                f"CC={launcher} cc", f"CCACHE_BASEDIR={self.folder}", f"CFLAGS={flags}", *arguments]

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
