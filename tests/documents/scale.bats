#!/usr/bin/env bats
# --threads and --memory change what a job uses, and no byte of what it prints.
# shellcheck disable=SC2154 # bats sets $stderr

load ../support/helpers
set -o pipefail

COUNT=10000 # enough that each file is shared among threads, and that 1M does not hold its _ids
DATA=$BATS_FILE_TMPDIR
SETTINGS=(--threads=7 "--threads=2 --memory=1M" "--threads=7 --memory=1M")

make_data() {
    /usr/bin/python3 "$ROOT/tests/documents/make_scale_data.py" "$@"
}

setup_file() {
    cd "$DATA" && make_data "$COUNT"
}

# ids COUNT: documents that have only an _id.
ids() {
    oid new -n "$1" --format json | awk '{ print "{\"_id\":" $0 "}" }'
}

# alike STATUS COMMAND ARGUMENT...: every setting gives this status, and the output and messages of
# one thread. Those stay in the files out and err.
alike() {
    local expected=$1 setting status=0
    shift
    oid "$@" --threads=1 >out 2>err || status=$?
    same "$* exits with $status" "$* exits with $expected"
    for setting in "${SETTINGS[@]}"; do
        status=0
        # shellcheck disable=SC2086 # a setting may be two words
        oid "$@" $setting >other.out 2>other.err || status=$?
        same "$* $setting: $status $(<other.err)" "$* $setting: $expected $(<err)"
        cmp -s out other.out && continue
        echo "$* $setting prints something else:"
        diff -a out other.out | head -20 | cut -c1-200
        return 1
    done
}

# The findings on the users, as jq counts them. For these _ids, equal text means equal values.
expected_findings() {
    jq -sc 'def repeated: group_by(._id) | map(select(length > 1));
        def is_hex: type == "string" and length == 24;
        [length, (repeated | length), (repeated | map(select(unique | length > 1)) | length),
         (map(select(._id | is_hex)) | length), ["_id", "team"]]' "$DATA/exports/users.jsonl"
}

findings() {
    jq -c '.collections[] | select(.name == "users") |
        [.documents, .duplicates, .conflicting_duplicates, .hex_strings, (.mixed_fields | sort)]' out
}

@test "an audit as JSON is the same, and right, in every format" {
    fails 2 missing env TMPDIR=missing oid audit --memory 1M "$DATA/dump" # so that setting spills
    expected=$(expected_findings)
    for source in exports/users.jsonl dump/app/users.bson users.{jsonl,bson}.gz dump.archive dump exports; do
        alike 1 audit --json "$DATA/$source"
        same "$source $(findings)" "$source $expected"
    done
}

@test "an array and CSV are cut among threads with the same result" {
    SETTINGS=(--threads=7)
    sed '1s/^/[/; $!s/$/,/; $s/$/]/' "$DATA/exports/users.jsonl" >users.json
    { echo _id && jq -r '._id | strings' "$DATA/exports/users.jsonl" | sed p; } >users.csv
    alike 1 audit --json users.json
    prints "$COUNT" jq '.collections[].documents' out
    alike 1 audit --json users.csv
    prints $(($(wc -l <users.csv) - 1)) jq '.collections[].documents' out
}

@test "an audit as text is the same" {
    for source in exports/users.jsonl users.bson.gz dump.archive dump; do
        alike 1 audit "$DATA/$source"
        contains "$(<out)" "Problems found"
    done
}

@test "the list of findings is the same, and has a line for each" {
    alike 1 audit --list "$DATA/dump.archive"
    same "$(wc -l <out)" "$(oid audit --json "$DATA/dump.archive" | jq '[(.collections[] |
        .duplicates, .conflicting_duplicates, .hex_strings, .string_twins, (.mixed_fields | length)),
        (.paths[] | .dangling, .wrong_type)] | add')"
}

@test "an audit of several sources as one is the same" {
    alike 1 audit --as-one --json "$DATA"/{exports/guests.jsonl,users.bson.gz}
    prints $((COUNT + (COUNT + 8) / 9)) jq '.collections[].documents' out
    alike 1 audit --as-one "$DATA"/{exports/guests.jsonl,dump.archive}
}

@test "past 50,000 paths, the same ones are left unchecked" {
    SETTINGS=("--threads=7 --memory=1M")
    for source in wide.jsonl wide.archive; do
        alike 1 audit --json "$DATA/$source"
        prints "[false,true]" jq -c '.collections[] | select(.name == "wide") |
            [.all_fields_checked, .mixed_fields != []]' out
    done
}

@test "a rewrite is the same, and keeps the order of the documents" {
    LC_ALL=C sed 's/{"[$]oid"://g; s/"},/",/g; s/"}}$/"}/' "$DATA/exports/users.jsonl" >expected
    for source in exports/users.jsonl dump/app/users.bson users.jsonl.gz dump.archive exports; do
        alike 0 rewrite --to hex --collection users "$DATA/$source"
        cmp out expected
    done
}

@test "the first error is the same" {
    gzip -1 <"$DATA/bad.jsonl" >bad.jsonl.gz
    for source in "$DATA/bad.jsonl" bad.jsonl.gz; do
        alike 2 audit "$source"
        same "$(<out)" ""
        contains "$(<err)" "line $((COUNT / 2 + 1)),"
    done
    alike 2 audit "$DATA/bad.bson" "$DATA/bad.jsonl"
    contains "$(<err)" "bad.bson: byte "
    for source in bad.jsonl bad.bson; do
        alike 2 rewrite --to hex "$DATA/$source"
        contains "$(<err)" "$source: "
    done
}

@test "a TMPDIR that is full or missing is trouble, and gives no verdict" {
    ids 500000 >clean.jsonl # more than the least that seven threads hold
    mkdir scratch
    with_small_files() (
        ulimit -f 64
        TMPDIR=$PWD/scratch "$@"
    )
    for threads in 1 7; do
        fails 2 "File too large" with_small_files oid audit --memory 1M --threads $threads clean.jsonl
        contains "$stderr" TMPDIR
        same "$output" ""
        fails 2 "$PWD/missing" env TMPDIR="$PWD/missing" oid audit --memory 1M --threads $threads clean.jsonl
        same "$output" ""
    done
    prints "" ls -A scratch
    run -0 env TMPDIR="$PWD/missing" oid audit "$SAMPLES/dump/app/orders.bson"
    contains "${lines[0]}" "All clear"
}

@test "a limit on file sizes ends a rewrite as a full disk would" {
    to_small_file() (
        ulimit -f 64
        "$@" >out
    )
    fails 2 "File too large" to_small_file oid rewrite --to hex "$DATA/users.bson.gz"
}

@test "temporary files are private, and none outlives kill -9" {
    [[ -d /proc/self/fd ]] || skip "there is no /proc to show a process's files"
    mkdir scratch
    mkfifo pipe
    umask 0
    TMPDIR=$PWD/scratch oid audit --memory 1M - <pipe 3>&- &
    pid=$!
    # The pipe stays open, so the audit is still under way when it has taken all of these.
    exec {writer}>pipe
    ids 500000 >&"$writer"
    modes=$(find "/proc/$pid/fd" -lname "$(pwd -P)/scratch/*" -exec stat -Lc %a {} + | sort -u)
    kill -9 "$pid"
    wait "$pid" || same $? 137
    exec {writer}>&-
    same "$modes" 600
    prints "" ls -A scratch
}

@test "memory stays within the budget plus 64 MB" {
    skip_if_sanitized
    ids 2000000 | under_mib $((8 + 61)) oid audit --json --memory 8M --threads 7 - >out
    prints "[2000000,0]" jq -c '.collections[] | [.documents, .duplicates]' out
}

@test "30,000 small collections take under 150 MB" {
    skip_if_sanitized
    make_data --small 30000 >small.archive
    under_mib 143 oid audit --json --threads 16 small.archive >out
    prints "[30000,[2],30000]" jq -c '[(.collections | length, (map(.documents) | unique)),
        (.paths | length)]' out
}

@test "bad values of --threads and --memory are refused" {
    for value in 0 -1 '' x 1.5 2x 99999999999999999999; do
        fails 2 --threads oid audit --threads="$value" "$SAMPLES/users.bson"
        same "$output" ""
    done
    for value in 0 0M -1G '' M 1023K 1X 1MM 1e9 inf; do
        fails 2 --memory oid audit --memory="$value" "$SAMPLES/users.bson"
        same "$output" ""
    done
    fails 2 --threads oid rewrite --to hex --threads 0 "$SAMPLES/users.bson"
    for value in 1024K 1M 1.5g 2GiB 1T 16777216T; do
        run -0 oid audit --memory "$value" "$SAMPLES/dump/app/orders.bson"
    done
}
