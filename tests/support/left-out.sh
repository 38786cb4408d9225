#!/bin/sh
# left-out.sh NAME NEED: reports suites whose part was not built. A full run must leave out nothing.
if [ -n "${REQUIRE_SERVERS:-}" ]; then
    echo "not ok 1 - $1: the build lacks $2"
    exit 1
fi
echo "ok 1 - $1 # SKIP needs $2"
