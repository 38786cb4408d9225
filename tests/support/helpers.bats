#!/usr/bin/env bats
# The helpers fail a test even where the shell drops a status.
# shellcheck disable=SC2016 # the lines are for the inner test to expand

load helpers

# inner STATUS MESSAGE LINE: a test of this one line ends so.
inner() {
    printf 'load %q\n@%s "inner" {\n%s\n}\n' "$ROOT/tests/support/helpers" test "$3" >inner.bats
    run "-$1" "$BATS_ROOT/bin/bats" --tap inner.bats
    contains "$output" "$2"
}

@test "a limit of 0 fails in a pipe and in a substitution" {
    inner 1 "echo used" 'under_mib 0 echo | cat'
    inner 1 "echo used" 'same "$(under_mib 0 echo)" ""'
    inner 1 "echo used" 'cat <(under_mib 0 echo)'
    inner 0 "ok 1" 'under_mib 64 echo | cat'
}

@test "an error fails in a substitution" {
    inner 1 "exited with 2" 'under_mib 64 oid nwe | cat'
    inner 1 "met status 2" 'same "$(oid nwe)" ""'
    inner 1 "met status 2" 'cat <(oid nwe)'
    inner 1 "met status 2" 'set -o pipefail; same "$(oid nwe | cat)" ""'
}

@test "an expected error passes, and a plain failure names its line" {
    inner 0 "ok 1" 'fails 2 "unknown command" oid nwe'
    inner 1 "line 3" 'oid nwe'
}
