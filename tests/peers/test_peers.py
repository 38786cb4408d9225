"""A million random ids agree with other implementations in bytes, text and time."""
import functools
import os
import random
import subprocess
import sys

import tap

sys.path.append(str(tap.ROOT / "bench"))
import peer_programs  # noqa: E402

RAW = bytes(12) + b"\xff" * 12 + random.Random(6).randbytes(12 * 1_000_000)


@functools.cache
def ours():
    text = tap.oid("convert", "--from", "raw", stdin=RAW).stdout
    seconds = tap.oid("time", "--unix", stdin=text).stdout
    assert tap.oid("convert", "--to", "raw", stdin=text.upper()).stdout == RAW
    return text, [b" ".join(pair) for pair in zip(text.split(), seconds.split(), strict=True)]


def check(program):
    text, lines = ours()
    theirs = peer_programs.ask(program, "format", stdin=RAW).splitlines()
    tap.same([pair for pair in zip(lines, theirs, strict=True) if pair[0] != pair[1]], [])
    assert peer_programs.ask(program, "parse", stdin=text) == RAW


def test_libbson():
    if subprocess.run(["pkg-config", "--exists", "libbson-1.0"]).returncode != 0:
        assert not os.environ.get("REQUIRE_SERVERS"), "libbson is not installed"
        raise tap.Skip("needs libbson-dev")
    subprocess.run(f"cc -O2 '{peer_programs.PEERS}/peer.c' '-I{tap.ROOT}/include' -o peer "
                   '"$BUILD/lib/libobjectid.a" $(pkg-config --cflags --libs libbson-1.0)',
                   shell=True, check=True)
    check(["./peer", "default"])


def test_python():
    check(peer_programs.PYTHON)


def test_node():
    if not (peer_programs.NODE_MODULES / "bson").exists():
        assert not os.environ.get("REQUIRE_SERVERS"), "npm did not install bson"
        raise tap.Skip("needs Node's bson: npm install --prefix build/node bson")
    check(peer_programs.NODE)


tap.run(tap.functions_in(globals()))
