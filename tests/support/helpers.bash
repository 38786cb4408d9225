# What every bats file loads. ctest sets BUILD to the build tree, and puts its oid on the PATH.
# shellcheck disable=SC2034,SC2154 # bats sets status, output and stderr; the tests use the rest

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
SAMPLES=$ROOT/tests/data/samples
FAULTS=$ROOT/tests/data/faults
SHARED=${ROOT%/*}/shared # data that is not ours, read in place beside the checkout
ID=507f1f77bcf86cd799439011
OTHER=615cc1b3f72d5c4b1e9b1e2a

# bats keeps files of its own in the folder above.
setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    watch_for_lost_failures
}

teardown() {
    local marks
    marks=$(find "$BATS_TEST_TMPDIR" -maxdepth 1 -name 'failure.*' -exec cat {} +)
    [[ -z $marks ]] || {
        printf '%s\n' "$marks"
        return 1
    }
}

# mark_failure MESSAGE: fails the test at its end, even from a pipe, $(...) or <(...).
mark_failure() {
    echo "$1" >>"$BATS_TEST_TMPDIR/failure.marked"
}

# 1 is an answer, such as a finding. SIGINT, SIGKILL, SIGPIPE and SIGTERM are sent on purpose.
mark_trouble() {
    local status=$?
    case $status in
    1 | 130 | 137 | 141 | 143) ;;
    *) mark_failure "A subshell met status $status. If that is meant, use run or fails." ;;
    esac
}

# The shell drops the status of $(...) in an argument and of <(...), so errors there leave a mark.
# So does a sanitizer's report, from whatever process.
watch_for_lost_failures() {
    ERROR_HANDLERS=(bats_error_trap mark_trouble)
    TEST_SHELL=$BASHPID
    trap '"${ERROR_HANDLERS[BASHPID != TEST_SHELL]}"' ERR
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:handle_abort=1:log_path=$BATS_TEST_TMPDIR/failure
    export TSAN_OPTIONS=${TSAN_OPTIONS:-}:log_path=$BATS_TEST_TMPDIR/failure
    export UBSAN_OPTIONS=${UBSAN_OPTIONS:-}:log_path=$BATS_TEST_TMPDIR/failure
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

# wait_out_midnight ZONE: leaves a test some seconds in which the date stays the same.
wait_out_midnight() {
    while [[ $(TZ=$1 date +%T) == 23:59:5? ]]; do
        sleep 1
    done
}

skip_if_sanitized() {
    [[ -z ${SANITIZED:-} ]] || skip "a sanitizer changes the use of memory"
}

# need_shared PATH: skips the test unless $SHARED holds this.
need_shared() {
    [[ -e $SHARED/$1 ]] || skip "there is no $SHARED/$1"
}

# under_mib LIMIT COMMAND...: runs it. Too much memory, or a status above 1, fails the test wherever
# the call stands.
under_mib() {
    local limit=$1 report status=0
    shift
    report=$(mktemp -p "$BATS_TEST_TMPDIR")
    /usr/bin/time -q -f %M -o "$report" "$@" || status=$?
    ((status <= 1)) || [[ " ${FUNCNAME[*]} " == *" run "* ]] || mark_failure "$* exited with $status"
    (($(<"$report") < limit * 1024)) || mark_failure "$* used $(<"$report") KiB"
    return "$status"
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
    read -r -t 20 -u "$from" line || line="no whole line in time"
    exec {to}>&-
    cat <&"$from" >/dev/null
    wait "$pid"
    rm to from
    same "$line" "$expected"
}
