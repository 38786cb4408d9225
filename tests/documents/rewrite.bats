#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

FIELDS=(--field manager_id --field profile.team_id --field friends --field devices._id
    --field history.by.user --field history.groups)

@test "with no --field, every ObjectId is converted" {
    oid rewrite "$SAMPLES/users.bson" --to uuid-zeros-after --output shell >out
    run ! grep ObjectId out
    same "$(grep -oE "[-0-9a-f]{28}00000000'" out | tr -d - | cut -c1-24)" \
        "$(jq -r '.typed_objectids[]' "$SAMPLES/expected.json")"
}

@test "every kind converts back to the same bytes, through every output" {
    for kind in hex uuid uuid-zeros-after uuid-zeros-before base64; do
        for style in jsonl canonical shell bson; do
            oid rewrite "$SAMPLES/users.bson" --to "$kind" "${FIELDS[@]}" --output "$style" >there
            run ! cmp -s there "$SAMPLES/users.bson"
            from=(--from "$kind")
            [[ $style != bson || $kind == base64 ]] || from=()
            oid rewrite there --to objectid "${from[@]}" "${FIELDS[@]}" -o bson | cmp - "$SAMPLES/users.bson"
        done
    done
}

@test "the exact forms of the sample give the same documents" {
    for file in users.canonical.jsonl users.mongosh.txt users.bson.gz dump dump.archive.gz; do
        [[ $file == dump* ]] && pick=(--collection users) || pick=()
        cmp <(oid rewrite "$SAMPLES/$file" "${pick[@]}" --to hex) <(oid rewrite "$SAMPLES/users.bson" --to hex)
    done
    fails 2 "choose one with --collection: app.orders, app.users" oid rewrite "$SAMPLES/dump" --to hex
}

@test "only named fields change, through arrays" {
    prints "{ a: [ { b: [ ObjectId('$ID'), null ] }, 5 ], ab: '$ID', b: '$ID', c: ObjectId('$ID') }" \
        oid rewrite --to objectid --field a.b --field c -o shell \
        <<<"{a: [{b: ['${ID^^}', null]}, 5], ab: '$ID', b: '$ID', c: 'ObjectId($ID)'}"
}

@test "what cannot be converted stays, is reported, and makes the exit 1" {
    fails 1 "stdin: line 2: a stays 'xyz': it is not 24 hex digits" \
        oid rewrite --to objectid --field a -o shell < <(rows "{a: '$ID'}" "{a: 'xyz'}" "{a: 5}" \
            "{a: UUID('2379d398-0226-4232-9b98-9a053271cf41')}" "{a: '00000000-0000-0001-0000-000000000000'}")
    same "${lines[0]} ${lines[1]} ${lines[2]}" "{ a: ObjectId('$ID') } { a: 'xyz' } { a: 5 }"
    contains "$stderr" "no ObjectId maps to this UUID"
    contains "$stderr" "choose one with --from"
    contains "$stderr" "4 values could not be converted"
}

@test "the default output keeps longs and doubles exact" {
    prints '{"a":{"$numberLong":"5"},"b":3000000000,"c":{"$numberLong":"9007199254740993"},"d":1.0,"e":0.30000000000000004}' \
        oid rewrite --to hex <<<"{a: Long(5), b: 3000000000, c: 9007199254740993, d: 1.0, e: 0.30000000000000004}"
}

@test "a wrong call says what is missing" {
    fails 2 "--to objectid needs --field" oid rewrite "$SAMPLES/users.bson" --to objectid
    fails 2 "as in --to hex" oid rewrite "$SAMPLES/users.bson"
    fails 0 "no document has the field 'typo'" oid rewrite "$SAMPLES/users.bson" --to hex --field typo
    fails 2 "a URI is not a file" oid rewrite mongodb://me:secret@127.0.0.1/app --to hex
    [[ $stderr != *secret* ]]
}

@test "documents are passed on when the input pauses" {
    answers_while_waiting "{a: ObjectId('$ID')}" "{\"a\":\"$ID\"}" oid rewrite --to hex
    answers_while_waiting $'_id\n5' '{"_id":5}' oid rewrite --to hex
}

@test "an array of 300 MB on one line streams in under 64 MiB" {
    skip_if_sanitized
    { printf '[' && head -300000 < <(yes "{_id:ObjectId('$ID'),s:'$(printf %1000s '')'},") | tr -d '\n' &&
        printf '{}]'; } >array
    under_mib 64 oid rewrite --to hex <array >out
    same "$(wc -l <out)" 300001
}

@test "it warns when nothing converts" {
    fails 0 "nothing was converted" oid rewrite --to uuid <<<"{_id: '$ID'}"
}

@test "a * stands for the keys of a map, and still for itself" {
    prints "{ m: { '$OTHER': ObjectId('$ID'), '*': ObjectId('$ID'), k: '$ID' } }" \
        oid rewrite --to objectid --field 'm.*' -o shell <<<"{m: {'$OTHER': '$ID', '*': '$ID', k: '$ID'}}"
}

@test "text that is not UTF-8 is copied as BSON, and refused as text" {
    oid rewrite "$FAULTS/invalid-utf8.archive" --to hex -o bson >copy.bson
    fails 2 "is not UTF-8, which text cannot hold; use --output bson" oid rewrite copy.bson --to hex
    contains "$stderr" "of the document with _id"
}

@test "a time series' buckets are refused" {
    for archive in timeseries timeseries-new-tools; do
        name=$(oid audit --json "$FAULTS/$archive.archive" |
            jq -r '.collections[].name | select(. != "plain" and . != "users")')
        fails 2 "buckets" oid rewrite "$FAULTS/$archive.archive" -c "$name" --to uuid
        fails 2 "buckets" oid insert "$name" --file "$FAULTS/$archive.archive"
        [[ ! -e oid.db ]]
    done
}

@test "a path may escape its dots, and name the keys of a map" {
    printf %s "{'a.b': '$ID', a: {b: '$ID'}, 'c\\\\.d': '$ID', map: {'$ID': {by: '$ID'}}}" >in.json
    strings() { oid rewrite in.json --to objectid "$@" | jq -c '[paths(strings) | select(.[-1] != "$oid") | length]'; }
    prints '[2,1,3]' strings --field 'a\.b'
    prints '[1,3]' strings --field a.b
    prints '[1,2,3]' strings --field 'c\.d'
    prints '[1,2,1]' strings --field 'map.*.by'
    same "$(oid rewrite in.json --to uuid --field 'map.$key' --field 'map.*.by' | jq -c '.map | map_values(.by | keys)')" \
        '{"013a7092-e8d8-7bcf-a1b3-5e650e404400":["$binary"]}'
    fails 1 "a key is always text" oid rewrite in.json --to objectid --field 'map.$key'
}

@test "a store file is a source too" {
    oid insert --db a.db users "{_id: ObjectId('$ID')}"
    prints "{\"_id\":\"$ID\"}" oid rewrite a.db --to hex
}
