# What every bats file loads. ctest sets BUILD to the build tree, and puts its oid on the PATH.
# shellcheck disable=SC2034,SC2154 # bats sets status, output and stderr; the tests use the rest

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
SAMPLES=$ROOT/tests/data/samples
FAULTS=$ROOT/tests/data/faults
ID=507f1f77bcf86cd799439011
OTHER=615cc1b3f72d5c4b1e9b1e2a

# bats keeps files of its own in the folder above.
setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

same() {
    [[ $1 == "$2" ]] || {
        printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2"
        return 1
    }
}

contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'got:\n%s\nexpected it to contain:\n%s\n' "$1" "$2"
        return 1
    }
}

# prints OUTPUT COMMAND...: it succeeds with just this output, and no message.
prints() {
    local expected=$1
    shift
    run --separate-stderr "$@"
    same "$stderr" ""
    same "$output" "$expected"
    same "$status" 0
}

# fails STATUS MESSAGE COMMAND...: it exits with this status, and stderr holds the message.
fails() {
    local expected=$1 message=$2
    shift 2
    run --separate-stderr "$@"
    contains "$stderr" "$message"
    same "$status" "$expected"
}

rows() {
    printf '%s\n' "$@"
}

skip_if_sanitized() {
    [[ -z ${SANITIZED:-} ]] || skip "a sanitizer changes the use of memory"
}

# under_mib LIMIT COMMAND...: runs it, and checks its peak memory.
under_mib() {
    local limit=$1 report
    shift
    report=$(mktemp -p "$BATS_TEST_TMPDIR")
    /usr/bin/time -q -f %M -o "$report" "$@" || return
    (($(<"$report") < limit * 1024)) || {
        echo "$* used $(<"$report") KiB" >&2
        return 1
    }
}

# answers_while_waiting INPUT OUTPUT COMMAND...: it prints a line before its input ends.
answers_while_waiting() {
    local input=$1 expected=$2 line pid to from
    shift 2
    mkfifo to from
    "$@" <to >from 3>&- &
    pid=$!
    exec {to}>to {from}<from
    printf '%s\n' "$input" >&"$to"
    read -r -t 20 -u "$from" line || true
    exec {to}>&-
    cat <&"$from" >/dev/null
    wait "$pid"
    rm to from
    same "$line" "$expected"
}
