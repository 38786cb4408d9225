#!/usr/bin/env bats
# shellcheck disable=SC2016 # $oid and $type are MongoDB's

load ../support/helpers

@test "GridFS files that lack chunks are found" {
    run -1 oid audit "$FAULTS/missing-chunks"
    contains "$output" "2 GridFS files lack chunks"
    mkdir app
    rows '{_id: 1, length: 0, chunkSize: 3}' '{_id: 2, length: Long(4), chunkSize: 3.0}' \
        '{_id: 3, length: 6, chunkSize: 3}' '{_id: 4, name: "no file of GridFS"}' >app/fs.files.json
    rows '{files_id: 2, n: 1}' '{files_id: 2, n: 0}' '{files_id: 3, n: 0}' '{files_id: 3, n: 0}' \
        '{files_id: 3, n: 2}' >app/fs.chunks.json
    run -1 --separate-stderr oid audit --no-refs --list app
    same "$(jq -c '[._id, .problem, .places[].line]' <<<"$output")" '[3,"missing_chunks",3]'
    oid audit app/fs.files.json
}

@test "documents of a dump that break its unique indexes are found" {
    run -1 oid audit "$FAULTS/unique-index"
    contains "$output" "1 document breaks a unique index"
    contains "$output" "index key_1"
    mkdir app
    rows '{_id: 1, a: 1, tags: ["x", "x"], p: 1, c: "a"}' '{_id: 2, a: 1.0, tags: ["y"], p: 1, c: "b"}' \
        '{_id: 3, tags: ["y", "z"], c: "я"}' '{_id: 4, a: null, c: "ю"}' |
        oid rewrite --to objectid --field none --output bson >app/t.bson 2>/dev/null
    cat >app/t.metadata.json <<'END'
{"indexes": [{"name": "a", "key": {"a": 1}, "unique": true},
  {"name": "tags", "key": {"tags": 1}, "unique": true},
  {"name": "sparse", "key": {"s": 1}, "unique": true, "sparse": true},
  {"name": "partial", "key": {"p": 1}, "unique": true, "partialFilterExpression": {"c": "a"}},
  {"name": "c", "key": {"c": 1}, "unique": true, "collation": {"locale": "ru", "strength": 2}},
  {"name": "p", "key": {"p": 1}}]}
END
    run -1 --separate-stderr oid audit --no-refs --list app
    same "$(jq -c '[._id, .index]' <<<"$output")" "$(rows '[2,"a"]' '[3,"tags"]' '[4,"a"]')"
    same "$(oid audit --json app | jq '.collections[0].unique_violations')" 3
}

@test "a unique index that only a server can judge is not called clear" {
    # audit_with STATUS INDEX_OPTION FIRST SECOND
    audit_with() {
        mkdir -p app
        rows "{_id: 1, c: '$3'}" "{_id: 2, c: '$4'}" |
            oid rewrite --to hex --output bson >app/t.bson
        echo '{"indexes": [{"name": "c", "key": {"c": 1}, "unique": true, '"$2"'}]}' \
            >app/t.metadata.json
        run "-$1" oid audit app
    }
    collation='"collation": {"locale": "en", "strength": 2}'
    audit_with 0 "$collation" ann bob
    audit_with 1 "$collation" ann ann
    audit_with 2 "$collation" ann Ann
    contains "$output" "A unique index may be broken"
    # shellcheck disable=SC2016
    filter='"partialFilterExpression": {"$or": [{"c": "ann"}, {"c": "bob"}]}'
    audit_with 0 "$filter" ann bob
    audit_with 2 "$filter" ann ann
}
