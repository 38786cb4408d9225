#!/usr/bin/env bats
# Each id command once, on every platform. $OID runs oid there, perhaps through an emulator.

load ../support/helpers
set -o pipefail

oid() {
    $OID "$@"
}

@test "the kernel suits the processor" {
    case $PROCESSOR in
    x86_64 | AMD64) [[ $(oid --version) =~ kernel:\ (avx512|avx2|ssse3) ]] ;;
    aarch64) contains "$(oid --version)" "kernel: neon" ;;
    *) contains "$(oid --version)" "kernel: portable" ;;
    esac
}

@test "new uses the system's clock and entropy" {
    before=$(date +%s)
    oid new -n 3000 >first
    oid new -n 3000 --ordered >second
    same "$(sort -u first second | grep -cxE '[0-9a-f]{24}')" 6000
    seconds=$((16#$(head -c 8 first)))
    ((before - 1 <= seconds && seconds <= $(date +%s)))
    other=$(oid new)
    [[ $(head -c 18 first | tail -c 10) != "${other:8:10}" ]]
}

@test "inspect, time, range and check" {
    contains "$(oid inspect --json "$ID")" '"seconds":1350508407,"random":"bcf86cd799","counter":4427793'
    prints "$(rows 2012-10-17T23:13:27+02:00 2106-02-07T08:28:15+02:00)" \
        oid time --zone +02:00 < <(printf '%s\r\n' "$ID" ffffffffffffffffffffffff)
    prints $'800000000000000000000000\t800000010000000000000000' \
        oid range --from 2038-01-19T03:14:08 --to @2147483649
    fails 1 "24 hex digits" oid check xyz
}

@test "convert keeps raw bytes, also line ends and Ctrl-Z" {
    prints 013a7092-e8d8-7bcf-a1b3-5e650e404400 oid convert --to uuid "$ID"
    oid convert --to raw 0d0a1a0a0d00ff0a0d0a1a0a >bytes
    same "$(od -An -tx1 bytes | tr -d ' ')" 0d0a1a0a0d00ff0a0d0a1a0a
    prints 0d0a1a0a0d00ff0a0d0a1a0a oid convert --from raw <bytes
}

@test "scan finds what grep finds, in a file, a pipe and gzip" {
    python3 "$ROOT/bench/make-log.py" 5000 >log
    gzip -k log
    grep -owE '[0-9a-f]{24}' log >expected
    [[ -s expected ]]
    prints "$(cat expected expected)" oid scan log log.gz
    prints "$(<expected)" oid scan < <(cat log.gz)
}
