"""Throw-away MongoDB servers on loopback."""
import atexit
import contextlib
import functools
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time

import pymongo

import tap


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            assert not os.environ.get("REQUIRE_SERVERS"), f"{program} is not on the PATH"
            raise tap.Skip(f"needs {program}, which scripts/test --all fetches")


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


class Process:
    """A mongod or mongos that lasts until this process exits. Its client talks to it alone."""

    def __init__(self, program, *options):
        require(program)
        self.port = free_ports(1)
        self.host = f"127.0.0.1:{self.port}"
        self.command = [
            program, "--bind_ip", "127.0.0.1", "--port", str(self.port), "--nounixsocket",
            "--setParameter", "diagnosticDataCollectionEnabled=false",
            "--setParameter", "enableTestCommands=1", *options]
        self.client = pymongo.MongoClient(self.host, directConnection=True,
                                          serverSelectionTimeoutMS=90000)
        self.start()
        atexit.register(self.kill)

    def start(self):
        self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL,
                                        stdout=subprocess.DEVNULL)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Mongod(Process):
    def __init__(self, *options):
        super().__init__("mongod", "--dbpath", scratch_folder(), "--wiredTigerCacheSizeGB", "0.25",
                         *options)


def start_server(*options):
    """Starts a mongod that lasts until this process exits, and returns its URI."""
    mongod = Mongod(*options)
    mongod.client.admin.command("ping")
    return f"mongodb://{mongod.host}/"


server = functools.cache(start_server)


class ReplicaSet:
    """Three members, any of which may become the primary."""

    def __init__(self):
        self.members = [Mongod("--replSet", "set", "--oplogSize", "128", "--setParameter",
                               "shutdownTimeoutMillisForSignaledShutdown=0") for _ in range(3)]
        hosts = [member.host for member in self.members]
        for member in self.members:
            member.client.admin.command("ping")
        self.members[0].client.admin.command("replSetInitiate", {
            "_id": "set", "members": [{"_id": n, "host": host} for n, host in enumerate(hosts)],
            "settings": {"electionTimeoutMillis": 5000, "heartbeatIntervalMillis": 500}})
        self.address = f"mongodb://{','.join(hosts)}/"
        self.client = pymongo.MongoClient(self.uri(""), serverSelectionTimeoutMS=90000)
        self.client.ready.ready.with_options(
            write_concern=pymongo.WriteConcern(w=3)).insert_one({})

    def uri(self, database, *options):
        return f"{self.address}{database}?" + "&".join(("replicaSet=set", *options))

    def primary(self):
        host = self.client.admin.command("hello")["me"]
        return next(member for member in self.members if member.host == host)


replica_set = functools.cache(ReplicaSet)


def initiate_alone(**members):
    """Makes each Mongod the primary of a replica set of one, with the name that it has here."""
    for name, member in members.items():
        member.client.admin.command("replSetInitiate", {
            "_id": name, "members": [{"_id": 0, "host": member.host}]})
    for member in members.values():
        while not member.client.admin.command("hello")["isWritablePrimary"]:
            time.sleep(0.05)


@functools.cache
def lone_member():
    """The Mongod of a replica set of one, which is quick to start and has transactions."""
    member = Mongod("--replSet", "lone", "--oplogSize", "1024")
    initiate_alone(lone=member)
    return member


@contextlib.contextmanager
def fail_point(client, name, mode, **data):
    """Turns a fail point on for a while, in one mongod. Gives how often it was entered."""
    reply = client.admin.command("configureFailPoint", name, mode=mode, data=data)
    try:
        yield reply["count"]
    finally:
        client.admin.command("configureFailPoint", name, mode="off")


@functools.cache
def cluster():
    """The URI of a mongos with the shards shard0 and shard1. Chunks stay where they are put."""
    roles = {"config": "--configsvr", "shard0": "--shardsvr", "shard1": "--shardsvr"}
    members = {name: Mongod(role, "--replSet", name, "--oplogSize", "64")
               for name, role in roles.items()}
    initiate_alone(**members)
    mongos = Process("mongos", "--configdb", f"config/{members['config'].host}")
    for name in "shard0", "shard1":
        mongos.client.admin.command("addShard", f"{name}/{members[name].host}", name=name)
    mongos.client.admin.command("balancerStop")
    return f"mongodb://{mongos.host}/"
