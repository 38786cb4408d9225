#!/usr/bin/env bats

load ../support/helpers

make_log() {
    printf 'a %s b\nnone\n%s,%s\n' "${ID^^}" "$OTHER" "$ID" >log
}

@test "each sample gives its expected tokens, plain and gzipped" {
    mapfile -t files < <(jq -r '.text_tokens | keys[]' "$SAMPLES/expected.json")
    ((${#files[@]} > 5))
    for file in "${files[@]}"; do
        expected=$(jq -r --arg file "$file" '.text_tokens[$file][]' "$SAMPLES/expected.json")
        prints "$expected" oid scan "$SAMPLES/$file"
        prints "$expected" oid scan < <(gzip <"$SAMPLES/$file")
    done
}

@test "a large log gives what grep gives, with line numbers" {
    python3 "$ROOT/bench/make-log.py" 20000 >log
    cmp <(oid scan -n log) <(LC_ALL=C grep -noE '\b[0-9a-f]{24}\b' log)
    cmp <(oid scan --annotate log | sed -E 's/ \[[0-9TZ:-]{20}\]//g') log
}

@test "--json gives each id's time and line, of the ids that the other options take" {
    make_log
    first='{"id":"'$ID'","time":"2012-10-17T21:13:27Z","line":1}'
    second='{"id":"'$OTHER'","time":"2021-10-05T21:20:51Z","line":3}'
    prints "$(rows "$first" "$second" "${first/:1\}/:3\}}")" oid scan --json log
    prints "$(rows "$first" "$second")" oid scan -jnu log
    prints "${second/21:20:51Z/23:20:51+02:00}" oid scan -j --since 2020-01 -z Europe/Paris log
    prints "${second%\}}"',"file":"stdin"}' oid scan -jH --since 2020-01 <log
    fails 1 "" oid scan --json --since today log
    same "$output" ""
    for option in --count --annotate --histogram; do
        fails 2 "--json and $option do not go together" oid scan --json "$option" log
    done
    answers_while_waiting "see $ID" "$first" oid scan --json
}

@test "--json counts lines as -n does, and afresh in each file" {
    python3 "$ROOT/bench/make-log.py" 5000 >log
    gzip -k log
    cmp <(oid scan -jH log log.gz | jq -r '"\(.file):\(.line):\(.id)"') <(oid scan -nH log log.gz)
}

@test "--json keeps any file's name valid JSON" {
    names=('a"b\c' $'line\nbreak\e[0m\x7f' 'é😀' $'bad\xff')
    for name in "${names[@]}"; do
        echo "$ID" >"$name"
    done
    oid scan --json -H "${names[@]}" >found
    python3 -c 'import json
names = [json.loads(line.decode())["file"] for line in open("found", "rb")]
assert names == ["a\"b\\c", "line\nbreak\x1b[0m\x7f", "\xe9\U0001f600", "bad\ufffd"], names'
}

@test "an id that straddles two reads is found" {
    prints "$ID" oid scan < <(printf 'x %s' "${ID:0:9}" && sleep 0.2 && printf %s "${ID:9}")
    fails 1 "" oid scan < <(printf %s "$ID" && sleep 0.2 && printf 0)
}

@test "gzip may come in members and in dribbles, and damage is an error" {
    make_log
    gzip -k log
    prints 6 oid scan -c < <(head -c1 log.gz && sleep 0.2 && tail -c+2 log.gz && cat log.gz)
    fails 2 "cut off" oid scan < <(head -c -4 log.gz)
    fails 2 "damaged" oid scan < <(head -c -8 log.gz && printf 12345678)
}

@test "--count, --unique, --since and --until" {
    make_log
    prints 3 oid scan --count log
    prints "$(rows "$ID" "$OTHER")" oid scan --unique log log
    prints "$OTHER" oid scan --since 2021-10-05T21:20:51Z log
    prints 2 oid scan --count --until 2021-10-05T21:20:51Z log
    { oid new -n 50000 && printf '%024d\n' 0; } >many
    prints 50001 oid scan -cu many many
}

@test "-n and -H are as in grep" {
    make_log
    prints "$(rows "log:1:$ID" "log:3:$OTHER" "log:3:$ID")" oid scan -nH log
    prints "$(rows log:3 stdin:1)" oid scan -cH log - <<<"$ID"
}

@test "--annotate puts the time after each id" {
    prints "x $ID [2012-10-17T23:13:27+02:00]" oid scan --annotate -z Europe/Paris < <(printf %s "x $ID")
    fails 2 "do not go together" oid scan --annotate --count
}

@test "--histogram picks a period, and loses no id" {
    { oid new -n 4 --at 2024-03-05T10:00:30 && oid new --at 2024-03-05T10:02; } >ids
    run oid scan --histogram ids
    same "${output//█/}" "$(rows '2024-03-05T10:00  4  ' '2024-03-05T10:01  0' '2024-03-05T10:02  1  ')"
    for time in 2024-03-09 2023-11-01 @0 @4294967295; do
        oid new --at "$time" >>ids
        same "$(oid scan --histogram ids | awk '{sum += $2} END {print sum}')" "$(wc -l <ids)"
    done
    contains "$(oid scan --histogram ids)" "2024  6"
}

@test "no id is exit 1, and a missing file is exit 2 after the rest" {
    make_log
    fails 1 "" oid scan --count </dev/null
    same "$output" 0
    fails 2 "missing: No such file" oid scan missing log
    same "${#lines[@]}" 3
    fails 2 "Is a directory" oid scan .
    fails 1 "NUL byte" oid scan < <(iconv -t UTF-16 log)
}

@test "a line of 1 GB needs no more memory than a short one" {
    skip_if_sanitized
    { head -c 1G /dev/zero | tr '\0' a && printf ' %s' "$ID"; } | under_mib 8 oid scan >found
    same "$(<found)" "$ID"
}

@test "no total is printed for part of the input" {
    for option in --count --histogram; do
        fails 2 "No such file" oid scan "$option" "$SAMPLES/mongod.log" absent
        same "$output" ""
    done
}

@test "what is packed or encrypted is refused, since it would seem to have no ids" {
    fails 2 "app.log.zst: this is compressed with zstd" oid scan "$FAULTS/app.log.zst"
    fails 2 "stdin: this is compressed with zstd" oid scan --count < <(gzip <"$FAULTS/app.log.zst")
    same "$output" ""
    fails 2 "gzipped twice" oid scan "$FAULTS/twice.gz"
    fails 2 "Git LFS" oid scan "$FAULTS/lfs/app/users.bson"
    fails 2 "cut off" oid scan < <(printf '\x1f\x8b')
    fails 2 "stdin: this is compressed with zstd" oid time <"$FAULTS/app.log.zst"
    fails 2 "stdin: this is compressed with gzip" oid check < <(echo "$ID" | gzip)
}

@test "a tar file, a page, a binary file and padded gzip are searched" {
    echo "<html> $ID" >page
    tar cf page.tar page
    printf '\x84\x01\x03\x00\x02a\x00 %s\x00' "$ID" >binary
    { gzip <page && head -c 300000 /dev/zero; } >padded
    for file in page page.tar binary padded; do
        run -0 --separate-stderr oid scan "$file"
        same "$output" "$ID"
    done
}
