"""Throw-away MongoDB servers on loopback."""
import atexit
import contextlib
import functools
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile

import pymongo

import tap


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            assert not os.environ.get("REQUIRE_SERVERS"), f"{program} is not on the PATH"
            raise tap.Skip(f"needs {program}: micromamba create -p build/conda/mongodb "
                           "-c conda-forge mongodb mongo-tools")


def free_ports(count):
    """The first of some free ports in a row, below those that the system hands out."""
    while True:
        first = random.SystemRandom().randrange(20000, 30000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as sockets:
            for port in range(first, first + count):
                sockets.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return first


def scratch_folder():
    folder = tempfile.mkdtemp(prefix="objectid-")
    atexit.register(shutil.rmtree, folder)
    return folder


def start_server(*options):
    """Starts a mongod that lasts until this process exits, and returns its URI."""
    require("mongod")
    port = free_ports(1)
    process = subprocess.Popen(
        ["mongod", "--dbpath", scratch_folder(), "--bind_ip", "127.0.0.1", "--port", str(port),
         "--nounixsocket", "--setParameter", "diagnosticDataCollectionEnabled=false", *options],
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    atexit.register(lambda: (process.kill(), process.wait()))
    uri = f"mongodb://127.0.0.1:{port}/"
    pymongo.MongoClient(uri, serverSelectionTimeoutMS=90000).admin.command("ping")
    return uri


server = functools.cache(start_server)


@functools.cache
def cluster():
    """The URI of a mongos with the shards shard0 and shard1."""
    require("mongod", "mongos")
    script = tap.ROOT / "tests/data/mongodb/sharded-cluster.sh"
    folder = scratch_folder()
    atexit.register(subprocess.run, [script, "down", folder], check=True)
    return subprocess.run([script, "up", folder, str(free_ports(4))], check=True, text=True,
                          stdout=subprocess.PIPE,
                          env={**os.environ, "PYTHON": sys.executable}).stdout.strip()
