#!/usr/bin/env bats
# Damaged input gives exit 2 with its place and cause, and never a report.
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

refused() {
    fails 2 "$2" oid audit "$1"
    contains "$stderr" "$1: "
    same "$output" ""
}

repeat() {
    head -c "$2" /dev/zero | tr '\0' "$1"
}

@test "a file that is cut off" {
    for file in users.{bson,bson.gz,relaxed.jsonl,array.json,pretty.json,mongosh.txt,python.txt,csv} \
        dump.archive{,.gz}; do
        head -c 2001 "$SAMPLES/$file" >part
        refused part "cut off"
    done
    echo '[{"a": 1},' >part
    refused part "cut off within an array"
}

@test "an archive that is cut off between blocks" {
    mapfile -t ends < <(LC_ALL=C grep -obUaP '\xff{4}' "$SAMPLES/dump.archive" | cut -d: -f1)
    ((${#ends[@]} >= 5))
    for end in "${ends[@]::${#ends[@]}-1}"; do
        head -c $((end + 4)) "$SAMPLES/dump.archive" >part
        refused part "cut off"
    done
}

@test "a wrong checksum, also in a collection that was not asked for" {
    LC_ALL=C sed 's/user7@/user8@/' "$SAMPLES/dump.archive" >changed
    refused changed "the checksum of app.users is wrong"
    fails 2 "checksum" oid audit --collection orders changed
    { head -c -8 "$SAMPLES/users.bson.gz" && printf 12345678; } >changed
    refused changed "gzip data is damaged"
}

@test "a bad value or mark" {
    sed '7s/"$oid":"5/"$oid":"g/' "$SAMPLES/users.relaxed.jsonl" >bad
    refused bad "line 7, column 8: an ObjectId"
    echo '[{} {}]' >bad
    refused bad "expected ',' or ']'"
    echo '[1]' >bad
    refused bad "expected a document"
    printf '[{}]\nType "it" for more\n' >bad
    refused bad "only some documents"
}

@test "another encoding or format is named" {
    for encoding in UTF-16 UTF-16BE; do
        iconv -f UTF-8 -t "$encoding" "$SAMPLES/users.csv" >other
        refused other "iconv"
    done
    printf '{"a": "caf\xe9"}' >other
    refused other "line 1, column 11: the byte 0xe9 is not UTF-8"
    printf 'PK\3\4...' >other
    refused other "cannot be unpacked"
    refused missing "No such file"
}

@test "200 levels are read, and 201 are not" {
    nest() { echo "{a:$(repeat '[' "$1"){\$date:{\$numberLong:'1'}}$(repeat ']' "$1")}"; }
    nest 199 | oid rewrite --to hex -o bson | oid audit -
    nest 200 >deep
    refused deep "200 levels"
    python3 -c 'import sys
doc = b"\5\0\0\0\0"
for _ in range(200): doc = (len(doc) + 8).to_bytes(4, "little") + b"\3a\0" + doc + b"\0"
sys.stdout.buffer.write(doc)' >deep
    refused deep "200 levels"
    { repeat . 300 | sed 's/./a./g' && echo a && echo 1; } >deep
    refused deep "200 levels"
}

@test "16 MiB are read, and one byte more is not" {
    sized() { printf '{a:"' && repeat x $(($1 - 13)) && printf '"}'; }
    same "$(sized 16777216 | oid rewrite --to hex -o bson | oid rewrite --to hex -o bson | wc -c)" 16777216
    sized 16777217 >large
    refused large "16 MiB"
    printf '\x01\x40\x00\x01\x02a\x00' >large
    refused large "16 MiB"
}

@test "endless input past a limit is refused, under a cap on memory and time" {
    skip_if_sanitized
    endless() { (ulimit -d 400000 && { printf %b "$1" && yes "$2" | tr -d '\n'; } | timeout 60 oid audit -); }
    fails 2 "200 levels" endless '{a:' '['
    fails 2 "200 levels" endless '' '{a:'
    fails 2 "200 levels" endless '{a:' 'Long('
    fails 2 "16 MiB" endless '{a:"' x
    fails 2 "16 MiB" endless '{a:[' 1,
    fails 2 "16 MiB" endless '{' a:1,
    fails 2 "128 MiB" endless '{a:' ' '
    fails 2 "128 MiB" endless '/*' x
    fails 2 "128 MiB" endless 'a,b\n1,"' x
    fails 2 "limit of 100000" endless 'a,b\n' ,
    fails 2 "16 MiB" endless '\xff\xff\xff\x7f\x07_id\0' x
}

@test "an archive whose blocks are out of order" {
    archive() {
        /usr/bin/python3 -c 'import sys, bson
end, names = b"\xff" * 4, {"db": "app", "collection": "c"}
start, last = bson.encode({**names, "EOF": False}), bson.encode({**names, "EOF": True, "CRC": 0})
head = lambda version: b"\x6d\xe2\x99\x81" + bson.encode({"version": version}) + bson.encode(names) + end
sys.stdout.buffer.write(eval(sys.argv[1]))' "$1" >archive
    }
    archive 'head("0.1") + last + end'
    fails 2 "there is no document to read" oid audit archive
    while IFS='|' read -r parts cause; do
        archive "$parts"
        refused archive "$cause"
    done <<'END'
head("0.2")|version is not 0.1
head("0.1") + end|a block has no header
head("0.1") + last + start|follows its collection's checksum
head("0.1") + last + end + start + end|has already ended
head("0.1") + start.replace(b"app", b"own")|does not list
END
}

@test "a folder that is too deep, or has a broken link" {
    mkdir -p deep/1/2/3/4/5/6 broken
    ln -s nowhere broken/users.bson
    fails 2 "deep/1/2/3/4" oid audit deep
    fails 2 "users.bson: No such file" oid audit broken
}

@test "a document that its conversion takes past 16 MiB" {
    fails 2 "once converted" oid rewrite --to hex \
        < <(printf '{id: ObjectId(%s), a: "' "$ID" && repeat x $((16777216 - 30)) && printf '"}')
}
