#!/usr/bin/env bats
# What every command does alike.

load ../support/helpers
set -o pipefail

@test "bare oid prints help, and each command has help with examples" {
    run -0 oid
    mapfile -t commands < <(sed -n '/^Commands/,/^Options:/s/^  \([a-z]\+\) .*/\1/p' <<<"$output")
    ((${#commands[@]} >= 7))
    for command in "${commands[@]}"; do
        run -0 oid "$command" --help
        contains "$output" "Usage: oid $command "
        contains "${output#*Examples:}" "oid $command"
        prints "$output" oid help "$command"
    done
}

@test "--version names the kernel" {
    OBJECTID_KERNEL=portable run -0 oid --version
    [[ $output =~ ^oid\ [0-9.]+\ \(kernel:\ portable\)$ ]]
    OBJECTID_KERNEL=abacus fails 0 "OBJECTID_KERNEL" oid --version
}

@test "a wrong call is exit 2, with the cure" {
    fails 2 "unknown command 'nwe'" oid nwe
    fails 2 "oid: unknown command 'tiem'; see 'oid --help'" oid tiem "$ID"
    fails 2 "oid: unknown option '--unix'; see 'oid --help'" oid --unix time "$ID"
    fails 2 "oid: unknown option '--json'; see 'oid --help'" oid --json
    fails 2 "oid: unknown command ''" oid ''
    fails 2 "unknown option '--nope'; see 'oid new --help'" oid new --nope
    fails 2 "unknown option '-x'" oid new -x
    fails 2 "--count needs a value" oid new -n
    fails 2 "--ordered takes no value" oid new --ordered=1
    fails 2 "too many arguments" oid new 3
}

@test "results are passed on when the input pauses" {
    answers_while_waiting "$ID" 2012-10-17T21:13:27Z oid time
    answers_while_waiting "see $ID" "$ID" oid scan
    answers_while_waiting "ObjectId('$ID')" "$ID" oid convert
}

@test "a closed pipe ends it quietly, even if the signal is ignored" {
    same "$({ trap '' PIPE && oid new -n 1000000000000 | head -1 >/dev/null; } 2>&1)" ""
}

@test "a full disk is reported" {
    for call in new --help "time $ID" "scan $SAMPLES/mongod.log"; do
        fails 2 "No space left on device" sh -c "oid $call >/dev/full"
    done
}

@test "oid loads no library but libc and zlib" {
    skip_if_sanitized
    same "$(objdump -p "$BUILD/bin/oid" | awk '/NEEDED/ {print $2}' | cut -d. -f1 | sort | xargs)" "libc libz"
}
