#!/usr/bin/env bats
# The embedded store's file, and the manners of the commands. test_scenarios.py has the rules.
# shellcheck disable=SC2016,SC2154 # $set is MongoDB's; bats sets $stderr

load ../support/helpers

numbered() {
    seq "$@" | sed "s/.*/{_id: &, pad: '$(printf %200s '')'}/"
}

is_sound() {
    same "$(sqlite3 oid.db 'PRAGMA integrity_check')" ok
}

@test "a version 1 file opens whole, and takes more" {
    cp "$ROOT/tests/data/store-v1.db" oid.db
    cmp <(oid find users -o bson | oid audit --json - | jq '.collections[0] | del(.name, .examples)') \
        <(oid audit --json "$SAMPLES/users.bson" | jq '.collections[0] | del(.name, .examples)')
    same "$(oid find users -o canonical | sort)" "$(sort "$SAMPLES/users.canonical.jsonl")"
    # Every stored key is still the key of its _id.
    for collection in users types; do
        run -1 oid insert "$collection" --unordered --quiet < <(oid find "$collection" -o bson)
        contains "$output" '{"insertedCount":0,'
    done
    oid insert users '{}'
    prints 45 oid find users --count
}

@test "the stock shell opens and checks a new file" {
    oid insert users "{_id: ObjectId('$ID')}"
    is_sound
    prints "$(rows 1869177954 1 "users|48${ID^^}")" sqlite3 oid.db 'PRAGMA application_id' \
        'PRAGMA user_version' 'SELECT name, hex(key) FROM documents JOIN collections ON id = collection'
}

@test "a newer or foreign file is refused untouched" {
    oid insert --db newer users '{}'
    sqlite3 newer 'PRAGMA user_version = 2'
    sqlite3 foreign 'PRAGMA journal_mode = WAL' 'CREATE TABLE t (x)'
    echo hello >text
    before=$(md5sum ./*)
    for case in 'newer:is newer than' 'foreign:another application' 'text:not a database'; do
        fails 2 "${case#*:}" oid insert --db "${case%:*}" users '{}'
        fails 2 "${case#*:}" oid find --db "${case%:*}" users
    done
    fails 2 "another application" oid audit foreign
    same "$(md5sum ./*)" "$before"
}

@test "an audit refuses a damaged file" {
    cp "$FAULTS/flipped-bit.db" .
    fails 2 "the file is damaged" oid audit flipped-bit.db
    fails 2 "the file is damaged" oid audit --as-one flipped-bit.db
    oid insert kept '{}'
    oid insert lost '{}'
    sqlite3 oid.db "DELETE FROM collections WHERE name = 'lost'"
    fails 2 "the file is damaged" oid audit oid.db
}

@test "a collection that does not exist gets a note, and an empty one none" {
    oid insert users '{}'
    fails 0 "no collection 'usres'" oid find usres
    fails 0 "no collection 'usres'" oid find usres --count
    fails 0 "no collection 'usres'" oid delete usres '{}'
    oid delete users '{}'
    prints "" oid find users
}

@test "an empty replacement changes only a document with more than its _id" {
    oid insert c '{_id: 1, a: 1}'
    prints '{"matchedCount":1,"modifiedCount":1}' oid replace c '{}' '{}'
    prints '{"matchedCount":1,"modifiedCount":0}' oid replace c '{}' '{}'
}

@test "a store has the same twins as its export" {
    local third=65a1b2c3d4e5f60718293a4c
    oid insert c "[{_id: '$ID'}, {_id: '${ID^^}'}, {_id: 'ObjectId($ID)'}, {_id: '${OTHER^^}'},
        {_id: '${third^^}'}, {_id: 'ObjectId($third)'}, {_id: {a: '$ID'}}, {_id: {a: ObjectId('$ID')}},
        {_id: {a: '$ID', b: ObjectId('$ID')}}, {_id: {a: ObjectId('$ID'), b: '$ID'}}, {_id: {c: '$ID'}}]"
    oid find c -o bson >c.bson
    for source in oid.db c.bson; do
        run -1 oid audit --json "$source"
        same "$(jq '.collections[0].string_twins' <<<"$output")" 8
    done
}

@test "reading creates no file, and nor does a write that writes nothing" {
    fails 0 "there is no file oid.db" oid find users
    fails 0 "" oid delete users '{}'
    fails 0 "" oid update users '{}' '{$set: {a: 1}}'
    fails 1 "code 53" oid insert users '{_id: []}'
    fails 2 "line 1, column" oid insert users '[{a: 1}, {a: }]'
    same "$(ls)" ""
    OID_DB=:memory: oid insert users '{}'
    prints 1 oid find --db :memory: users --count
    same "$(ls)" :memory:
}

@test "a collection's name is data, and case matters" {
    names=(users Users "x'; DROP TABLE documents; --" '"' % 用户)
    for name in "${names[@]}"; do
        oid insert "$name" '{_id: 1}'
    done
    for name in "${names[@]}"; do
        prints '{"_id":1}' oid find "$name"
    done
    same "$(oid audit --json oid.db | jq '.collections | length')" "${#names[@]}"
    fails 2 "name comes first" oid insert '{a: 1}'
}

@test "eight processes race on a new file: one wins, and seven get E11000" {
    for round in {1..10}; do
        pids=()
        for racer in {1..8}; do
            oid insert --db "$round.db" users '{_id: 1}' >"$round.$racer.out" 2>"$round.$racer.err" &
            pids+=($!)
        done
        statuses=()
        for pid in "${pids[@]}"; do
            wait "$pid" && statuses+=(0) || statuses+=($?)
        done
        same "$(rows "${statuses[@]}" | sort | xargs)" "0 1 1 1 1 1 1 1"
        same "$(cat "$round".*.out | grep -c '"insertedCount":1,')" 1
        same "$(cat "$round".*.err | grep -c 'code 11000')/$(cat "$round".*.err | wc -l)" 7/7
    done
}

@test "a commit is synced before it is acknowledged" {
    skip_if_sanitized
    oid insert users '{}'
    strace -f -o calls -e trace=fsync,fdatasync,unlink,write oid insert users '{}'
    [[ $(grep -oE 'sync|unlink|write' calls | xargs) == *"sync unlink sync write" ]]
}

@test "kill -9 in an import loses nothing acknowledged" {
    oid insert kept '{_id: 1}'
    numbered 400000 >in.json
    for delay in 0.1 0.25 0.4; do
        run timeout -s KILL "$delay" oid insert "c$delay" --quiet --file in.json
        ((status == 137 || status == 0))
        prints '{"_id":1}' oid find kept
        is_sound
        count=$(oid find "c$delay" --count)
        fails 0 "" oid find "c$delay" "{_id: {\$gt: $count}}" --count
        same "$output" 0
    done
}

@test "a full disk leaves a sound file and an exact count" {
    numbered 150000 >in.json
    fails 2 "oid.db: " bash -c 'ulimit -f 20000 && oid insert users --quiet --file in.json'
    count=$(jq .insertedCount <<<"$output")
    ((count > 0 && count < 150000))
    prints "$count" oid find users --count
    is_sound
}

@test "a bad document ends an import with an exact count" {
    fails 2 "stdin: line 60001" oid insert users --quiet < <(numbered 60000 && echo '{_id: }' && echo {})
    same "$output" '{"insertedCount":60000,"writeErrors":[]}'
    prints 60000 oid find users --count
}

@test "an import commits when its input pauses" {
    { echo '{_id: 1}' && for _ in {1..100}; do
        oid find users >seen 2>/dev/null
        [[ -s seen ]] && break
        sleep 0.1
    done; } | oid insert users
    same "$(<seen)" '{"_id":1}'
}

@test "a find can feed an insert into the same file, in order across pages" {
    numbered 50000 | shuf | oid insert from --quiet
    oid find from | timeout 100 oid insert to --quiet
    cmp <(oid find to | jq ._id) <(seq 50000)
    cmp <(oid find to '{_id: {$gt: 7, $lt: 49000}}' --sort -1 | jq ._id) <(seq 48999 -1 8)
    prints '{"deletedCount":49990}' oid delete to '{_id: {$gt: 10}}' --many
}

@test "filters on _id and times use the index" {
    oid range --from 2020-01 --to 2021-01 --split 12 | sed -E 's/(\w+).*/{_id: ObjectId(\1)}/' | oid insert c
    oid insert c '[{_id: 1}, {_id: 2}, {_id: true}]'
    # A scan would trip over the first and last documents.
    sqlite3 oid.db "UPDATE documents SET bson = x'00' WHERE rowid IN (13, 15)"
    fails 2 "is damaged" oid find c
    prints 6 oid find c --count --since 2020-07
    prints 6 oid find c --count --until 2020-07
    prints 12 oid find c --count '{_id: {$type: "objectId"}}'
    prints '{"_id":2}' oid find c '{_id: {$in: [2, 3]}}'
}

@test "many ids and errors are all listed, in bounded memory" {
    skip_if_sanitized
    numbered 700000 >in.json
    under_mib 128 oid insert c --file in.json >out
    prints true jq '.insertedIds == [range(1; 700001)]' out
    under_mib 128 sh -c 'oid insert c --file in.json --unordered --quiet >out 2>err; test $? = 1'
    same "$(grep -o E11000 out | wc -l)" 700000
    contains "$(tail -1 err)" "700000 documents were refused"
}

@test "the other type of id is suggested on stderr only" {
    oid insert c "[{_id: ObjectId('$ID'), a: 1}, {_id: '$OTHER'}]"
    fails 0 "{ _id: ObjectId('$ID'), a: 1 }" oid find c "{_id: '$ID', a: 1}"
    same "$output" ""
    fails 0 "{ _id: '$OTHER' }" oid delete c "ObjectId('$OTHER')"
    same "$output" '{"deletedCount":0}'
    fails 0 "{ \$in: [ ObjectId('$ID') ] }" oid update c "{_id: {\$in: ['$ID']}}" '{$set: {}}'
    prints "" oid find c "{_id: '$ID', a: 2}"
}

@test "other operators are refused by name, and bad arguments by cause" {
    oid insert c '{_id: 1, a: []}'
    fails 1 'no operator $or' oid find c '{$or: [{}]}'
    fails 1 'no operator $regex' oid delete c '{a: /x/}'
    fails 1 'no operator $size' oid find c '{a: {$size: 1}}'
    fails 1 'no operator $inc' oid update c '{}' '{$inc: {a: 1}}'
    fails 1 'code 34' oid update c '{}' '{$set: {"a.9999999999999": 1}}'
    fails 1 "use 'oid update'" oid replace c '{}' '{$set: {a: 1}}'
    fails 2 "ObjectId('...')" oid find c "$ID"
    fails 2 "more follows" oid delete c '{} {}'
    fails 2 "not both" oid insert c '{}' --file x
    fails 2 "No such file" oid insert --db no/folder.db c '{}'
}

@test "malformed filters and updates are refused with MongoDB's codes" {
    oid insert c '{_id: 1}'
    while IFS='|' read -r filter update code; do
        fails 1 "code $code:" oid update c "$filter" "$update"
    done <<END
{a: undefined}|{\$set: {}}|2
{a: {\$in: [{\$gt: 1}]}}|{\$set: {}}|2
{a: {\$gt: /x/}}|{\$set: {}}|2
{a: {\$type: true}}|{\$set: {}}|14
{a: {\$type: []}}|{\$set: {}}|9
{}|{}|9
{}|{\$set: 1}|9
{}|{\$set: {"a.\$b": 1}}|52
{}|{\$set: {"$(printf 'a.%.0s' {1..200})a": 1}}|15
{}|{\$set: {"$(printf 'a.%.0s' {1..198})a": [[[]]]}}|15
END
    prints '{"_id":1}' oid find c
    fails 2 "document in braces" oid find c 5
    fails 2 "not empty" oid find ''
    fails 2 "no such collection" oid insert absent --file "$SAMPLES/dump"
}

@test "a document may not outgrow 16 MiB, by its _id or by an update" {
    large() { printf '{a: "' && head -c "$1" /dev/zero | tr '\0' x && printf '"}'; }
    fails 1 "code 10334" oid insert c --quiet < <(large $((16777216 - 13)))
    large $((16777216 - 40)) | oid insert c --quiet
    fails 1 "code 10334" oid update c '{}' '{$set: {b: "more than fits"}}'
    prints 0 oid find c --count '{b: {$exists: true}}'
}

@test "a document with two _id fields is refused" {
    fails 1 "two _id fields" oid insert c < <(printf '\x0f\0\0\0\x0a_id\0\x0a_id\0\0')
}

@test "an import reads a store file, and takes the namesake of several" {
    oid insert --db old.db users '[{_id: 2}, {_id: 1}]'
    oid insert only --file old.db
    prints 2 oid find only --count
    oid insert --db old.db orders '{_id: 3}'
    prints '{"insertedCount":1,"insertedIds":[3],"writeErrors":[]}' oid insert orders --file old.db
    fails 2 "no such collection" oid insert absent --file old.db
    fails 2 "No such file" oid insert users --file absent.db
    fails 2 "the file is damaged" oid insert users --file "$FAULTS/flipped-bit.db"
}

@test "an import from the same file ends, even into the same collection" {
    numbered 60000 | oid insert from --quiet
    prints '{"insertedCount":60000,"writeErrors":[]}' \
        timeout 100 oid insert to --quiet --file oid.db --collection from
    cmp <(oid find from -o bson) <(oid find to -o bson)
    fails 1 "index 0: code 11000" timeout 100 oid insert to --file oid.db
    fails 1 "60000 documents were refused" \
        sh -c 'timeout 100 oid insert to --file oid.db --unordered >/dev/null'
    prints 60000 oid find to --count
}

@test "a bad document beyond the duplicate that ends an import is of no account" {
    fails 1 "code 11000" oid insert c --quiet < <(rows '{_id: 1}' '{_id: 1}' '{_id: }')
    fails 2 "line 3" oid insert d --quiet --unordered < <(rows '{_id: 1}' '{_id: 1}' '{_id: }')
}
