#!/usr/bin/env bats
# What the audit finds beyond plain string ids, and that its advice does no harm.
# shellcheck disable=SC1003,SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

# figure JQ-FILTER ARGUMENT...: of the first collection.
figure() {
    oid audit --json "${@:2}" >report.json || (($? == 1))
    jq -c ".collections[0] | $1" report.json
}

# advice ARGUMENT...: writes the suggested commands to advice.sh.
advice() {
    run -1 oid audit "$@"
    sed -n 's/^  *\(oid \(mend\|rewrite\|insert\|find\) \)/\1/p' <<<"$output" >advice.sh
}

# The documents of the one collection that the advice wrote.
mended() {
    oid rewrite mended --to hex --field absent 2>/dev/null
}

@test "the advice of refs cures the wrong types, and a pipe gets a rewrite" {
    run -1 oid refs "$ROOT/examples/shop"
    sh -c "$(grep 'oid mend' <<<"$output")"
    run -1 oid refs --json mended
    same "$(jq '[.paths[].wrong_type] | add' <<<"$output")" 0
    advice - <<<"{_id: '$ID'}"
    contains "$(<advice.sh)" "oid rewrite - --to objectid"
}

@test "no suggestion overwrites a file, or another's result" {
    echo "{_id: '$ID'}" | tee mended.jsonl mended-2.jsonl >copy
    echo "{_id: '$OTHER', a: ['$ID', ObjectId('$ID')]}" >b.json
    mkdir mended
    advice mended.jsonl b.json
    sh -e advice.sh
    rmdir mended
    run -0 oid audit mended-2

    advice --as-one mended.jsonl b.json
    sh -e advice.sh
    cmp mended.jsonl copy
    cmp mended-2.jsonl copy
    same "$(cat mended-3.jsonl)" "{\"_id\":{\"\$oid\":\"$ID\"}}"
    same "$(grep -o '$oid' mended-4.jsonl | wc -l)" 3
}

@test "each collection's first copies are kept apart" {
    advice "$FAULTS/two-collections"
    run -1 sh advice.sh
    same "$(oid find --db kept.db kept | jq -r .from | uniq -c | xargs)" "3 orders"
    same "$(oid find --db kept-2.db kept | jq -r .from | uniq -c | xargs)" "3 users"
}

@test "a name is the same text in every shell" {
    for name in "a\\'; echo b; #" 'x\' '\\' -x '$(touch no)' '(touch no)' '!! ~ * {a,b} %1' '=ls' 'é "q"'; do
        jq -nc --arg name "$name" --arg id "$ID" '{($name): {"$oid": $id}}, {($name): $id}' >"./$name"
        for shell in sh bash zsh fish; do
            advice -- "$name"
            "$shell" advice.sh >printed
            same "$(mended | jq -r --arg name "$name" '.[$name]."$oid"' | xargs)" "$ID $ID"
            rm -r mended
        done
    done
    [[ ! -e no ]]
}

@test "a name that cannot be pasted gets no command" {
    for name in 'a\nb' 'a\tb' 'a\u001bb' 'a\u202eb'; do
        echo "{'$name': ['$ID', ObjectId('$ID')]}" >in.json
        advice in.json
        contains "$output" "No command is shown"
        [[ ! -s advice.sh ]]
    done
}

@test "a store's collection may start with a dash" {
    oid insert --db ./-a.db -- -x "{_id: '$ID'}"
    advice ./-a.db
    sh -e advice.sh
    same "$(figure .id_types mended)" '{"objectId":1}'
}

@test "the command mends every field, and says that references must follow" {
    for value in "'$ID'" "ObjectId('$ID')"; do
        echo "{$(seq 100 | sed "s/.*/f&: $value,/")}"
    done >in.json
    advice in.json
    contains "$output" "ids and their references"
    sh -e advice.sh
    same "$(figure .mixed_fields mended)" "[]"
}

@test "twins are any documents that would get one _id" {
    same "$(figure .string_twins "$FAULTS/compound-twins.jsonl")" 1
    advice "$FAULTS/compound-twins.jsonl"
    contains "$output" "--twins keep-objectid"
    same "$(figure .string_twins - <<<"{_id: '$ID'} {_id: '${ID^^}'}")" 2
    same "$(figure .string_twins - <<<"{_id: '$ID'} {_id: 'ObjectId($ID)'}")" 2
    same "$(figure .string_twins - <<<"{_id: {a: ['$ID'], n: 1}} {_id: {a: [ObjectId('$ID')], n: 1.0}}")" 1
    same "$(figure '[.string_twins, .duplicates]' - <<<"{_id: '$ID'} {_id: '$ID'} {_id: '$OTHER'}")" "[0,1]"
    same "$(figure .string_twins - <<<"{_id: {a: '$ID', n: 1}} {_id: {a: ObjectId('$ID'), n: 2}}")" 0
}

@test "an id that a CSV import left as text is a string id" {
    advice "$FAULTS/wrapped-string.jsonl"
    sh -e advice.sh
    same "$(figure .hex_strings "$FAULTS/wrapped-string.jsonl")" 1
    same "$(figure .id_types mended)" '{"objectId":1}'
}

@test "ids stored as objects are found, and converted" {
    same "$(figure '[.ids_as_objects, .examples.ids_as_objects[0].field]' "$FAULTS/ids-as-objects.bson")" '[3,"owner"]'
    advice "$FAULTS/ids-as-objects.bson"
    sh -e advice.sh
    same "$(mended | jq -r '.owner."$oid"' | uniq -c | xargs)" "4 $ID"

    bytes='[80,127,31,119,188,248,108,215,153,67,144,17]'
    echo "{a: [{buffer: HexData(0, '$ID')}, {_bsontype: 'ObjectID', id: {type: 'Buffer', data: $bytes}}]}" >in.json
    prints "{ a: [ ObjectId('$ID'), ObjectId('$ID') ] }" oid rewrite in.json --to objectid --field a -o shell
    same "$(figure .ids_as_objects - <<<"{a: {id: '$ID'}, b: {_bsontype: 'ObjectID', id: $bytes, more: 1}}")" 0
}

@test "a map keyed by ids is one field" {
    same "$(figure .mixed_fields "$FAULTS/map-keys.jsonl")" '["seen.*"]'
    advice "$FAULTS/map-keys.jsonl"
    sh -e advice.sh
    run -0 oid audit mended
}

@test "an odd type of _id is given with its place" {
    run -0 oid audit "$FAULTS/mixed-id-types.json"
    contains "$output" "first string: 'three'  $FAULTS/mixed-id-types.json line 3"
}

@test "--collection may be repeated, and each must be there" {
    same "$(oid audit --json -c users -c app.orders "$SAMPLES/dump" | jq -c '[.collections[].name]')" '["orders","users"]'
    fails 2 "no collection 'tags'" oid audit -c tags -c users "$SAMPLES/dump"
}

@test "bare ids in a CSV file come with a caution" {
    run -1 oid audit "$FAULTS/compass-ids.csv"
    contains "$output" "CSV has no types, and Compass writes ObjectIds bare"
}

@test "text that is not UTF-8 is counted, with its _id and field" {
    same "$(figure '[.bad_text, (.examples.bad_text[0] | keys)]' "$FAULTS/invalid-utf8.archive")" \
        '[1,["_id","field","places"]]'
}

@test "what is passed over is named, and there is no all-clear" {
    mkdir app
    cp "$SAMPLES"/{dump/app/orders.bson,users.array.json} app
    run -2 oid audit --no-refs app
    contains "${lines[0]}" "Not everything was checked"
    same "${lines[2]}" Skipped
    run -2 oid audit --no-refs --json app
    same "$(jq '.skipped | length' <<<"$output")" 1
    run -0 oid audit - <<<'{id: 1}'
    same "${lines[0]}" "Nothing to mend was seen in 1 collection."
}
