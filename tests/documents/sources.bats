#!/usr/bin/env bats
# Which sources are read, which parts of them are skipped, and which are refused.
# shellcheck disable=SC2016,SC2154 # $date is MongoDB's; bats sets $stderr

load ../support/helpers

# reads COUNTS ARGUMENT...: the audit ends in a report, with these documents in these collections.
reads() {
    local expected=$1
    shift
    run --separate-stderr oid audit --json "$@"
    same "$stderr" ""
    ((status < 2)) || same "$(jq .complete <<<"$output")" false
    same "$(jq -r '[.collections[] | "\(.name)=\(.documents)"] | join(" ")' <<<"$output")" "$expected"
}

# skips TEXT...: the last report has one skip for each text, in this order.
skips() {
    local found text index=0
    mapfile -t found < <(jq -c '.skipped[]' <<<"$output")
    same "${#found[@]}" $#
    for text; do
        contains "${found[index++]}" "$text"
    done
}

refused() {
    local cause=$1
    shift
    fails 2 "$cause" oid audit "$@"
    same "$output" ""
}

# sized LENGTH [NAME]: a document of this many bytes.
sized() {
    /usr/bin/python3 -c 'import sys, bson
length, name = int(sys.argv[1], 0), sys.argv[2]
sys.stdout.buffer.write(bson.encode({name: "x" * (length - 12 - len(name))}))' "$1" "${2-_id}"
}

@test "a file that is cut down to nothing, or almost" {
    refused "plain.bson.gz: the gzip data is cut off" "$FAULTS/zero-gz-dump"
    refused "cut off" "$FAULTS/zero-gz-dump/s/plain.bson.gz"
    refused "the file is empty" "$FAULTS/empty.archive.gz"
    for file in dump.archive dump.archive.gz users.bson users.bson.gz; do
        for length in 1 2 3; do
            head -c "$length" "$SAMPLES/$file" >"$file"
            refused "cut off" "$file"
        done
    done
}

@test "an empty file is a skip, unless a dump vouches for it" {
    mkdir app
    touch users.json app/none.bson
    cp "$SAMPLES/dump/app/users.metadata.json" app/none.metadata.json
    gzip </dev/null >app/packed.bson.gz
    echo '{_id: 1}' >one.json
    reads "users=0 one=1" users.json one.json
    skips "the file is empty"
    same "$status" 2
    reads "none=0 packed=0 one=1" app one.json
    skips
    reads "none=0 one=1" app/none.bson one.json
    skips
}

@test "the buckets of a time series are known, under either name" {
    for archive in timeseries timeseries-new-tools; do
        fails 2 buckets oid export "$FAULTS/$archive.archive" --to sqlite
    done

    for name in m system.buckets.m; do
        mkdir -p "$name/app"
        cp "$SAMPLES/dump/app/orders.bson" "$name/app/$name.bson"
        echo '{"options": {"timeseries": {"timeField": "t"}}}' >"$name/app/m.metadata.json"
        for source in "$name" "$name/app/$name.bson"; do
            refused buckets "$source"
            fails 2 buckets oid rewrite "$source" --to uuid
        done
    done
    echo '{_id: 1, control: {version: 1, min: {}, max: {}}, data: {}}' |
        oid rewrite --to hex -o bson >renamed
    refused buckets renamed
}

@test "an archive that ends before the buckets do is cut off" {
    for archive in timeseries timeseries-new-tools; do
        mapfile -t ends < <(LC_ALL=C grep -obUaP '\xff{4}' "$FAULTS/$archive.archive" | cut -d: -f1)
        for end in "${ends[@]::${#ends[@]}-1}"; do
            head -c $((end + 4)) "$FAULTS/$archive.archive" >part
            refused "cut off" part
        done
    done
}

@test "collections of one name are not merged" {
    mkdir -p both week/{mon,tue}/app
    for folder in both week/{mon,tue}/app; do
        cp "$SAMPLES/dump/app/orders.bson" "$folder"
    done
    gzip -k both/orders.bson
    reads "orders=15 orders=15" both
    reads "orders=15 orders=15" week
    same "$status" 0
}

@test "all else in a dump folder is a skip, but for views and litter" {
    cp -r "$SAMPLES/dump" .
    mkdir dump/.git dump/.old
    touch dump/.DS_Store dump/app/._users.bson
    echo '{"options": {"viewOn": "users"}}' >dump/app/view.metadata.json
    cp "$FAULTS/app.log.zst" dump/app/teams.log.zst
    cp "$SAMPLES/users.array.json" dump/app/users.json
    echo '{"indexes": [' >dump/app/orders.metadata.json
    reads "orders=15 users=44" dump
    skips hidden "metadata cannot be read" zstd users.json
}

@test "a lost collection stops the audit unless it is left out" {
    reads "teams=1" "$FAULTS/partial" -c teams --no-refs
    skips missing
    reads "teams=1" "$FAULTS/partial" --exclude big
    skips excluded
    refused missing "$FAULTS/partial" -c teams
    refused "big.metadata.json: the .bson file that goes with it is missing" "$FAULTS/partial"
    refused missing "$FAULTS/partial" -c big

    cp -r "$SAMPLES/dump" .
    touch dump/app/cut.bson.gz dump/app/lost.metadata.json dump/app/packed.metadata.json
    printf '7z\xbc\xaf\x27\x1c' >dump/app/packed.bson.7z
    ln -s nowhere dump/app/link.bson
    cp "$FAULTS/lfs/app/users.bson" dump/app/pointer.bson
    reads "orders=15" dump -c orders --no-refs
    refused "cut off" dump --no-refs -c cut
    refused "No such file" dump --no-refs -c link
    refused "cannot be read" dump --no-refs -c lost
    refused "7z file" dump --no-refs -c packed
    refused "Git LFS" dump --no-refs -c pointer
}

@test "all that a server stores is read" {
    reads "stored-16777233-bytes=1" "$FAULTS/stored-16777233-bytes.bson.gz"
    reads "v=3" "$FAULTS/views-as-collections.archive"
    run -1 oid audit "$FAULTS/oplog-entry-over-16MiB.archive.gz"
    sized $((16777216 + 16384)) >largest
    reads "largest=1" largest
    sized $((16777216 + 16385)) >larger
    refused "16 MiB" larger
}

@test "BSON whose first length spells a magic number is BSON" {
    reads "length-spells-gzip=2" "$FAULTS/length-spells-gzip.bson.gz"
    reads "stdin=2" - < <(gzip -dc "$FAULTS/length-spells-gzip.bson.gz")
    mkdir app
    # gzip, compress, lzma, PGP, WiredTiger, three byte order marks, {, [ and //
    for length in 0x88b1f 0x909d1f 0x5d 0x40d8c 0x1d841 0xbfbbef 0xfeff 0xfffe 0x7b 0x5b 0x2f2f; do
        sized "$length" a >app/c.bson
        reads "c=1" app/c.bson
        reads "c=1" app
    done
    # Gzip whose time spells the start of an _id.
    { printf '\x1f\x8b\x08\x00\x07_id\x00\x03' && gzip <"$SAMPLES/users.bson" | tail -c +11; } >packed
    reads "packed=44" packed
}

@test "zeros may follow gzip, but nothing may follow them" {
    reads "users=44 orders=15" "$FAULTS/zero-padded.gz"
    { cat "$SAMPLES/users.bson.gz" && head -c 512 /dev/zero && cat "$SAMPLES/users.bson.gz"; } >hole
    refused "gzip data is damaged" hole
}

@test "a collection's name is the one that was dumped" {
    mkdir app
    for stem in a+b c+d cut%24hash renamed; do
        cp "$SAMPLES/dump/app/orders.bson" "app/$stem.bson"
    done
    echo '{"options": {}, "indexes": []}' >app/a+b.metadata.json
    echo '{"collectionName": "c d"}' >app/c+d.metadata.json
    echo '{"collectionName": "whole"}' >app/cut%24hash.metadata.json
    echo '{"collectionName": "orders"}' >app/renamed.metadata.json
    reads "a+b=15 c d=15 whole=15 renamed=15" app
}

@test "text that only resembles the start of an archive is read" {
    printf '_id,note\n1,m\342\231\201four\020concurrent_collections\n' >notes.csv
    reads "notes=1" notes.csv
}

@test "a container that we cannot read is named: alone, in gzip and in a dump" {
    refused "users.bson: this is a Git LFS pointer" "$FAULTS/lfs"
    refused "gzipped twice" "$FAULTS/twice.gz"
    refused "text before the archive" "$FAULTS/tty.archive"

    mkdir app other
    while IFS='|' read -r start cause; do
        printf '%b and the rest\n' "$start" >app/c.bson
        gzip <app/c.bson >other/c.gz
        refused "$cause" app/c.bson
        refused "$cause" other/c.gz
        refused "$cause" app
        refused "$cause" other
    done <<'END'
7z\xbc\xaf\x27\x1c|7z
Rar!\x1a\x07\x01\x00|rar
\x1f\x9d\x90\x7b|compress
\xff\x06\x00\x00sNaPpY|snappy
\x41\xd8\x01\x00\x01\x00\x00\x00|WiredTiger
PAR1\x15|Parquet
age-encryption.org/v1\n|encrypted with age
Salted__|openssl
\x8c\x0d\x04\x09|PGP
\x85\x01\x8c\x03|PGP
-----BEGIN PGP MESSAGE-----|PGP
\n<!DOCTYPE html>|error page
<?xml version="1.0"?><Error>|error page
END
}
