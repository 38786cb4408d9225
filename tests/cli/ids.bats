#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr
# new, inspect, time, convert and check.

load ../support/helpers
set -o pipefail

@test "new: three ids differ only in the counter, by one each" {
    before=$(date +%s)
    mapfile -t ids < <(oid new -n 3)
    same "${#ids[@]}" 3
    for i in 1 2; do
        same "${ids[i]:0:18}" "${ids[0]:0:18}"
        same $((16#${ids[i]:18})) $(((16#${ids[0]:18} + i) % 16#1000000))
    done
    seconds=$(oid time --unix "${ids[0]}")
    ((before - 1 <= seconds && seconds <= $(date +%s)))
}

@test "new: each process has its own random value" {
    same "$(for _ in {1..20}; do oid new; done | cut -c9-18 | sort -u | wc -l)" 20
}

@test "new: counts" {
    prints "" oid new -n 0
    same "$(oid new -n 5000 | sort -u | wc -l)" 5000
    for count in -1 x 1.5 '' 99999999999999999999; do
        fails 2 "--count needs a whole number" oid new -n "$count"
    done
}

@test "new: --ordered rises, also under --at" {
    oid new -n 100000 --ordered | LC_ALL=C sort -cu
    oid new -n 3000 --ordered --at @5 >ids
    LC_ALL=C sort -cu ids
    same "$(cut -c1-8 ids | uniq)" 00000005
}

@test "new: every form reads back" {
    for form in hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw; do
        oid new -n 2500 --at @7 --format "$form" | oid convert --from "$form" >ids
        same "$(sort -u ids | grep -c '^00000007')" 2500
    done
}

@test "inspect: parts and age" {
    run -0 oid inspect "$ID"
    contains "$output" "2012-10-17T21:13:27Z (Unix 1350508407)"
    contains "$output" "years ago"
    contains "$output" "random   bcf86cd799"
    contains "$output" "counter  439011      4427793"
    [[ $output != *machine* && $output != *$'\e'* ]]
    contains "$(oid inspect ffffffff0000000000000000)" "in the future"
}

@test "inspect: --json and --legacy" {
    fields='"id":"'$ID'","time":"2012-10-17T21:13:27Z","seconds":1350508407,"random":"bcf86cd799","counter":4427793'
    prints "{$fields}" oid inspect --json "$ID"
    prints "{$fields"',"machine":"bcf86c","pid":"d799"}' oid inspect --json --legacy "$ID"
    run -0 oid inspect --legacy "$ID"
    contains "$output" "machine  bcf86c"
    contains "$output" "name neither"
}

@test "inspect: colour on a terminal, unless NO_COLOR is set" {
    contains "$(TERM=xterm NO_COLOR='' script -qec "oid inspect $ID" /dev/null)" $'\e[32m507f1f77'
    TERM=xterm NO_COLOR=1 run -0 script -qec "oid inspect $ID" /dev/null
    [[ $output == *"$ID"* && $output != *$'\e'* ]]
}

@test "time: known ids, and both ends of the range" {
    TZ=Asia/Tokyo prints "$(rows 2012-10-17T21:13:27Z 2021-10-05T21:20:51Z 1970-01-01T00:00:00Z \
        2038-01-19T03:14:08Z 2106-02-07T06:28:15Z)" \
        oid time "$ID" "$OTHER" {00000000,80000000,ffffffff}0000000000000000
    prints 1350508407 oid time --unix "$ID"
}

@test "time: agrees with date over the whole range" {
    oid range --from @0 --to @4294967295 --split 20011 | cut -f1 >ids
    same "$(wc -l <ids)" 20011
    oid time --unix <ids | sed 's/^/@/' >seconds
    diff <(oid time <ids) <(date -u -f seconds +%FT%TZ)
    diff <(oid time --zone America/St_Johns <ids) <(TZ=America/St_Johns date -f seconds +%FT%T%:z)
}

@test "time: zones" {
    prints 2012-10-17T23:13:27+02:00 oid time --zone Europe/Paris "$ID"
    prints 2012-10-17T17:43:27-03:30 oid time --zone -03:30 "$ID"
    prints 2012-10-17T21:13:27Z oid time --zone UTC "$ID"
    TZ=Asia/Tokyo prints 2012-10-18T06:13:27+09:00 oid time --zone local "$ID"
    prints 1969-12-31T23:15:30-00:44:30 oid time --zone Africa/Monrovia 000000000000000000000000
    for zone in Mars/Olympus Europe zone.tab ../zoneinfo/UTC ''; do
        fails 2 "unknown time zone" oid time --zone "$zone" "$ID"
    done
}

@test "convert: each form" {
    while read -r form text; do
        prints "$text" oid convert --to "$form" "$ID"
        prints "$ID" oid convert --from "$form" "$text"
    done <<END
shell ObjectId('$ID')
json {"\$oid":"$ID"}
uuid 013a7092-e8d8-7bcf-a1b3-5e650e404400
uuid-zeros-after 507f1f77-bcf8-6cd7-9943-901100000000
uuid-zeros-before 00000000-507f-1f77-bcf8-6cd799439011
base64 UH8fd7z4bNeZQ5AR
END
    same "$(oid convert --to raw "$ID" | od -An -tx1 | tr -d ' ')" "$ID"
    prints "$ID" oid convert --from uuid 'UUID("013A7092-E8D8-7BCF-A1B3-5E650E404400")'
    prints ____--------____ oid convert --to base64 fffffffbefbefbefbeffffff
}

@test "convert: what does not map back is refused" {
    fails 1 "try --from uuid-zeros-after" oid convert --from uuid 507f1f77-bcf8-6cd7-9943-901100000000
    fails 1 "was not made from one" oid convert --from uuid 2379d398-0226-4232-9b98-9a053271cf41
    fails 1 "--from uuid" oid convert 013a7092-e8d8-7bcf-a1b3-5e650e404400
    fails 1 "32 hex digits" oid convert --from uuid "$ID"
    fails 1 "16 base64 characters" oid convert --from base64 UH8fd7z4bNeZQ5A=
    fails 1 "byte 12: the input ends within an id" oid convert --from raw < <(printf %013d 0)
    fails 2 "--to is one of hex, shell" oid convert --to binary "$ID"
}

@test "convert: every spelling gives its result" {
    while IFS= read -r row; do
        text=${row%%$'\t'*} expected=$(cut -f2 <<<"$row")
        if [[ $expected == refuse ]]; then
            fails 1 "argument 1: " oid convert -- "$text"
        else
            prints "$expected" oid convert -- "$text"
        fi
    done <"$ROOT/tests/data/spellings.tsv"
}

@test "ids with no command are inspected, in every spelling" {
    checked=0
    while IFS=$'\t' read -r expected text _; do
        [[ $expected =~ ^[0-9a-f]{24}$ ]] || continue
        prints "$(oid inspect --json "$expected")" oid "$text" --json
        checked=$((checked + 1))
    done < <(awk -F'\t' '{print $2 "\t" $1}' "$ROOT/tests/data/spellings.tsv")
    ((checked > 30))
}

@test "ids with no command take the options of inspect, before or after" {
    prints "$(oid inspect "$ID" "$OTHER")" oid "$ID" "$OTHER"
    expected=$(oid inspect --json --legacy --zone -05:00 "$ID" "$OTHER")
    prints "$expected" oid -j --legacy --zone -05:00 "$ID" "$OTHER"
    prints "$expected" oid "$ID" -z -05:00 "$OTHER" --leg --json
    fails 2 "unknown option '--nope'; see 'oid inspect --help'" oid "$ID" --nope
    fails 1 "'${ID:1}' has 23" oid "${ID:1}"
    fails 1 "more than one ObjectId" oid "$ID,$OTHER"
    prints "$(oid --help)" oid --help "$ID"
}

@test "check: strict, with cause and position" {
    prints "" oid check "$ID" "${ID^^}"
    fails 1 "needs 24 hex digits, but 'xyz' has 3 characters" oid check xyz
    fails 1 "'${ID:1}' has 23" oid check "${ID:1}"
    fails 1 "'O' at position 2" oid check "5O${ID:2}"
    fails 1 "' ' at position 25" oid check <<<"$ID "
    fails 1 "'O' at position 1" oid check "ObjectId('$ID')"
}

@test "lines: a BOM, CR LF or CR, blank lines, a header and no last newline" {
    for header in _id '"_id"' ID userId profile.team_id; do
        printf '\xef\xbb\xbf%s\r\n%s\r\n\r\n  \r\n%s' "$header" "$ID" "$OTHER" >ids
        prints "$(rows "$ID" "$OTHER")" oid convert <ids
        prints "" oid check <ids
        prints "$(rows "$ID" "$OTHER")" oid convert < <(tr -d '\n' <ids)
    done
}

@test "lines: a bad one is reported by number, and the rest go on" {
    { oid new -n 3000 && echo "${ID:0:23}g" && echo _id && oid new -n 3000; } >ids
    fails 1 "line 3001: " oid time <ids
    contains "$stderr" "line 3002: "
    same "${#lines[@]}" 6000
    fails 1 "line 1: " oid time <<<undefined
    fails 1 "line 1: " oid time <<<invalid
    fails 1 "more than one ObjectId" oid time <<<"$ID $OTHER"
}

@test "lines: NUL bytes and overlong lines get their own messages" {
    fails 1 "NUL byte" oid time < <(iconv -t UTF-16 <<<"$ID")
    fails 1 "line 1: it is too long" oid convert < <(printf '%3000000s\n%s\nxyz\n' "$OTHER" "$ID")
    same "$output" "$ID"
    contains "$stderr" "line 3: "
}

@test "messages show control characters as text" {
    fails 1 '\x1b[2J\xff' oid time $'\e[2J\xff'
}

@test "ten million lines stay under 16 MiB" {
    skip_if_sanitized
    under_mib 16 oid new -n 10000000 | under_mib 16 oid convert --to hex |
        under_mib 16 oid time | wc -l >count
    same "$(<count)" 10000000
}

@test "calls that cannot be met say why" {
    fails 2 "give them on stdin" oid convert --from raw abcdefghijkl
    fails 2 "--split takes at most" oid range --split 4294967296
}
