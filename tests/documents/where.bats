#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

SHOP=$ROOT/examples/shop
CUSTOMER=65be0ce165269e0d37062e43
GONE=65ddd4fdf252e6b438535208

@test "the document comes first, then its referrers, and each id says what it lacks" {
    prints "$(rows \
        "$ID, made 2012-10-17T21:13:27Z" \
        "  is found nowhere" \
        "$CUSTOMER, made 2024-02-03T09:52:33Z" \
        "  is the _id of a document in customers" \
        "  is held by orders ObjectId('65e362f3f252e6b43853520d') at customerId" \
        "  is held by orders ObjectId('65f31a74f252e6b438535215') at customerId, as a string" \
        "  is held by reviews ObjectId('660c1dc365269e0d37062e6d') at author.\$id" \
        "$GONE, made 2024-02-27T12:26:37Z" \
        "  is the _id of no document" \
        "  is held by orders ObjectId('65ef119065269e0d37062e5a') at customerId" \
        "  is held by orders ObjectId('65fe9d9a65269e0d37062e68') at customerId" \
        "" \
        "Found 2 of 3 ids, in 6 places.")" oid where "$SHOP" "$GONE" "$CUSTOMER" "$ID"
}

@test "every form is found, at the path that refs writes" {
    cat >things.jsonl <<END
{"_id":1,"a":[[{"b":{"\$oid":"$ID"}}],{"b":"${ID^^}"}],"other":{"\$oid":"$OTHER"}}
{"_id":2,"seen":{"$ID":{"by":"$ID"},"$OTHER":"$ID"},"$ID":1}
{"_id":3,"copy":{"_bsontype":"ObjectID","id":"$ID"},"a.b":"$ID","*":"$ID","text":"see $ID"}
{"_id":{"user":"$ID"}}
{"_id":"$ID","self":"$ID"}
{"none":"$ID"}
END
    oid where things.jsonl "$ID" --json >out
    same "$(jq -r '"\(._id | tojson) \(.path)"' out)" "$(rows "\"$ID\" _id" 'null none' \
        '1 a.b' '1 a.b' '2 $key' '2 seen.$key' '2 seen.*' '2 seen.*.by' \
        '3 \*' '3 a\.b' '3 copy' '3 text' "\"$ID\" self" "{\"user\":\"$ID\"} _id.user")"
    same "$(head -1 out)" \
        "{\"id\":\"$ID\",\"collection\":\"things\",\"database\":null,\"_id\":\"$ID\",\"path\":\"_id\"}"
    run oid where things.jsonl "$ID"
    contains "$output" "  is held by things 3 at copy, as an object"
    contains "$output" "  is held by things (no _id) at none, as a string"
}

@test "an id within text is found, and marked" {
    run -0 oid where "$FAULTS/id-in-text" "$ID"
    contains "$output" "at grantee, within text"
    rows "{_id: '$ID/1', a: ['$OTHER,$ID', 'x$ID', '${ID}0'], 'of_$ID': 1, b: '$ID'}" >t.json
    same "$(oid where t.json "$ID" --json | jq -r '"\(.path) \(.in_text)"')" \
        "$(rows '_id true' 'a true' 'b null' "of_$ID true")"
}

@test "a key may be of any type, bare or written as for find" {
    uuid=3f2c1a9e-7b4d-4c1e-9a55-0d6e8f7a1b2c
    rows "{_id: UUID('$uuid'), a: '${uuid^^}', b: 'see /$uuid/', m: {'$uuid': 1}}" \
        '{_id: 7, a: [Long(7), 7.0, "7", "007", 70], m: {"7": 1}}' \
        '{_id: "WHITC", a: "whitc", b: "WHITC", c: {x: 1, y: "z"}, d: 1.5}' >t.json
    paths() { oid where t.json "$@" --json | jq -r .path | xargs; }
    for key in "$uuid" "UUID('$uuid')"; do
        same "$(paths "$key")" '_id a b m.$key'
    done
    same "$(paths 7)" '_id a a a m.$key'
    same "$(paths 007)" a
    same "$(paths WHITC)" "_id b"
    same "$(paths '{x: 1, y: "z"}' 1.5 | tr ' ' '\n' | sort | xargs)" "c d"
    same "$(rows id '"WHITC"' WHITC | paths)" "_id b"
    same "$(oid where t.json 7 --json | jq -c .id | uniq)" 7
    fails 1 "is found nowhere" oid where t.json absent --json
    fails 2 "argument 2: " oid where t.json '{x: '
}

@test "ids come in any spelling, from arguments or stdin, and count once" {
    oid where "$SHOP" "$CUSTOMER" >once
    oid where "$SHOP" "ObjectId('$CUSTOMER')" "${CUSTOMER^^}" | cmp - once
    rows _id "{\"\$oid\":\"$CUSTOMER\"}" "" "https://example.com/$CUSTOMER" | oid where "$SHOP" | cmp - once
    echo "GET /$CUSTOMER 200" | oid scan | oid where "$SHOP" | cmp - once
}

@test "the status is 1 only if no id is found, and --json names the others on stderr" {
    fails 1 "$ID is found nowhere" oid where "$SHOP" "$ID" --json
    same "$output" ""
    fails 0 "$ID is found nowhere" oid where "$SHOP" "$ID" "$GONE" --json
    same "${#lines[@]}" 2
    fails 1 "there is no id on stdin" oid where "$SHOP" </dev/null
}

@test "a bad id or document gives its place, and no results" {
    fails 2 "argument 3: " oid where "$SHOP" "$CUSTOMER" "${ID}0"
    same "$output" ""
    fails 2 "line 2: " oid where "$SHOP" <<<"$CUSTOMER"$'\n'"${ID%?}"
    same "$output" ""
    rows "{\"_id\":\"$ID\"}" '{"_id":' >cut.jsonl
    fails 2 "cut.jsonl" oid where cut.jsonl "$ID"
    same "$output" ""
}

@test "stdin gives the documents or the ids, not both" {
    fails 2 "cannot both come from stdin" oid where - <"$SHOP/orders.jsonl"
    same "$(oid where - "$GONE" --json <"$SHOP/orders.jsonl" | wc -l)" 2
}

@test "--collection limits the search, which then says nothing of the document" {
    run -0 oid where "$SHOP" "$CUSTOMER" --collection reviews
    same "${#lines[@]}" 3
    contains "${lines[1]}" "is held by reviews"
    fails 2 "nope" oid where "$SHOP" "$CUSTOMER" --collection nope
}

@test "it names what it did not read" {
    cp -r "$SAMPLES/dump" dump
    cp dump/app/users.bson dump/users.dat
    run oid where dump "$ID"
    contains "$output" "Skipped"
    contains "$output" "users.dat"
    run --separate-stderr oid where dump "$ID" --json
    contains "$stderr" "users.dat is skipped: "
}

@test "a dump and its archive give the same places" {
    jq -r '.typed_objectids[]' "$SAMPLES/expected.json" >ids
    oid where "$SAMPLES/dump" --json <ids >folder
    oid where "$SAMPLES/dump.archive.gz" --json <ids | cmp - folder
    same "$(jq -r .id folder | uniq)" "$(LC_ALL=C sort -u ids)"
}

@test "more ids than fit in memory give the same places, which are all that the text has" {
    python3 "$ROOT/tests/data/make-shop.py" 8000 text jsonl
    python3 "$ROOT/tests/data/make-shop.py" 8000 binary bson
    cat text/shop/* | grep -oE '[0-9a-f]{24}' | LC_ALL=C sort >occurrences
    awk '/[0-9ab]$/' occurrences >sought
    (($(uniq sought | wc -l) > 20000))
    oid new -n 3 | cat - sought >ids

    oid where binary --json <ids >roomy 2>missing
    jq -r .id roomy | cmp - sought
    same "$(wc -l <missing)" 3
    for threads in 1 3; do
        oid where binary --json --memory 1M --threads "$threads" <ids 2>also_missing | cmp - roomy
        cmp missing also_missing
    done
    oid where text/shop --json --memory 1M <sought | cmp - <(sed 's/"database":"shop"/"database":null/' roomy)
}
