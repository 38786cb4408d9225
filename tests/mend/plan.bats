#!/usr/bin/env bats
# What a mend plans, what it refuses, and that each cure lifts its refusal.
# shellcheck disable=SC2016,SC2154 # $ is MongoDB's; bats sets $stderr

load ../support/helpers

O="ObjectId('$ID')"

# put DATABASE/NAME DOCUMENTS [OPTIONS [INDEX]]
put() {
    mkdir -p "dump/${1%/*}"
    oid rewrite --to hex --field absent -o bson <<<"$2" >"dump/$1.bson" 2>/dev/null
    echo "{\"options\": ${3:-"{}"}, \"indexes\": [${4:-}]}" >"dump/$1.metadata.json"
}

plan() {
    oid mend dump --json "${@:2}" >plan.json || (($? == 1))
    jq -c "$1" plan.json
}

reasons() {
    plan '[.refusals[].reason] | join(" ")' "$@" | tr -d '"'
}

# indexed REASONS INDEX DOCUMENTS
indexed() {
    put app/a "$3" "{}" "{\"name\": \"i\", \"unique\": true, $2}"
    same "$(reasons --field a.u --field a.l.u 2>/dev/null)" "$1"
}

@test "every form keeps the references that match" {
    put app/users "{_id: '$ID'} {_id: ObjectId('$OTHER')}"
    put app/posts "{_id: {user: '$ID'}, by: {\$ref: 'users', \$id: $O}, seen: {'$OTHER': 1}}"
    for to in objectid hex uuid uuid-zeros-after uuid-zeros-before base64; do
        same "$(plan '[.matched_before, .matched_after, .refusals]' --to $to)" "[2,3,[]]"
    done
}

@test "a string that is no reference stays until --field, and slips are told" {
    put app/a "{_id: 1, token: '$ID'}"
    contains "$(oid mend dump)" "add --field a.token"
    same "$(plan .changes --field a.token)" 1
    fails 0 "check its spelling" oid mend dump --field a.tokn
    fails 2 "check its spelling" oid mend dump --keep a.tokn
}

@test "a reference that is left out refuses, until it is added or kept" {
    put app/users "{_id: '$ID'}"
    put app/posts "{_id: 1, user: '$ID'}"
    run -1 oid mend dump -c users
    contains "$output" "add --collection posts"
    same "$(reasons -c users)" breaks_references
    same "$(reasons -c users -c posts)" ""
    same "$(plan '[.matched_after, .refusals]' -c users --keep posts.user)" "[0,[]]"
}

@test "an id in another database refuses, until it is declared" {
    put app/users "{_id: '$ID'}"
    put log/events "{_id: 1, who: '$ID'}"
    same "$(reasons)" held_elsewhere
    same "$(reasons --field events.who)" ""
    same "$(plan '[.matched_after, .refusals]' --ref events.who=app.users)" "[1,[]]"
}

@test "twins that differ need --twins" {
    put app/a "{_id: '$ID', n: 1} {_id: $O, n: 2} {_id: '$OTHER'} {_id: ObjectId('$OTHER')}"
    same "$(reasons)" twins
    for which in keep-objectid keep-string; do
        same "$(plan '.collections[0] | [.merged, .set_aside]' --twins $which)" "[1,1]"
    done
}

@test "a unique index refuses only keys that would meet" {
    indexed unique_index '"key": {"u": 1}' "{_id: 1, u: '$ID'} {_id: 2, u: [3, $O]}"
    indexed "" '"key": {"u": 1}' "{_id: 1, u: ['$ID', $O]}"
    indexed unique_index '"key": {"u": 1, "n": 1}' "{_id: 1, u: '$ID'} {_id: 2, u: $O, n: null}"
    indexed "" '"key": {"l.u": 1, "l.n": 1}' \
        "{_id: 1, l: [{u: '$ID', n: 1}, {u: 0, n: 2}]} {_id: 2, l: [{u: $O, n: 2}]}"
    indexed "" '"key": {"u": 1}, "partialFilterExpression": {"on": true}' \
        "{_id: 1, u: '$ID', on: true} {_id: 2, u: $O}"
    indexed "unique_index partial_index" \
        '"key": {"n": 1}, "partialFilterExpression": {"u": {"$type": "objectId"}}' \
        "{_id: 1, u: '$ID', n: 1} {_id: 2, u: ObjectId('$OTHER'), n: 1}"
    indexed unique_index '"key": {"u": 1, "n": 1}, "collation": {"locale": "en", "strength": 1}' \
        "{_id: 1, u: '$ID', n: 'Éža'} {_id: 2, u: $O, n: 'eza'}"
}

@test "a validator that names a changed field needs --bypass-validation" {
    for validator in '{"l.u": {"$type": "string"}}' '{"$or": [{"$expr": {"$ne": ["$l.u", 1]}}]}' \
        '{"$jsonSchema": {"properties": {"l": {"items": {"properties": {"u": {}}}}}}}'; do
        put app/a "{_id: 1, l: [{u: '$ID'}]}" "{\"validator\": $validator}"
        same "$(reasons --field a.l.u)" validator
        same "$(reasons --field a.l.u --bypass-validation)" ""
    done
    put app/a "{_id: 1, l: [{u: '$ID'}]}" '{"validator": {"$jsonSchema": {"required": ["l", "u"]}}}'
    same "$(reasons --field a.l.u)" ""
}

@test "a partial index refuses if its filter tells the forms apart" {
    filtered() {
        put app/a "{_id: 1, l: [{u: '$ID'}]}" "{}" \
            "{\"name\": \"i\", \"key\": {\"n\": 1}, \"partialFilterExpression\": $1}"
        reasons --field a.l.u "${@:2}"
    }
    for filter in '{"l.u": {"$type": "string"}}' '{"l.0.u": {"$type": 7}}' '{"l.u": {"$gt": ""}}' \
        "{\"\$or\": [{\"l.u\": {\"\$in\": [\"$ID\"]}}]}" "{\"l\": {\"u\": \"$ID\"}}"; do
        same "$(filtered "$filter")" partial_index
        same "$(filtered "$filter" --bypass-filters)" ""
    done
    for filter in '{"l.u": {"$exists": true}}' '{"l.u": {"$type": ["string", "objectId"]}}' \
        '{"l": {"$type": "array"}}' '{"l.n": {"$type": "string"}}' '{"l.u": "guest"}'; do
        same "$(filtered "$filter")" ""
    done
}

@test "an id within text refuses where its digits would no longer spell it" {
    put app/users "{_id: $O, cards: [{_id: ObjectId('$OTHER')}]}"
    put app/grants "{_id: 1, to: ['grn::::user:$ID', '/u/${ID^^}.png'], file: 'file$OTHER',
        seen: {'by_$ID': 1}, hash: 'x:${ID:1}0123'}"
    for to in uuid uuid-zeros-after base64; do
        same "$(plan '[.refusals[] | [.reason, .path, .count]]' --to $to)" \
            '[["held_elsewhere","file",1],["held_elsewhere","seen",1],["held_elsewhere","to",2]]'
    done
    run -1 oid mend dump --to uuid --out new
    contains "$output" "add --keep grants.to"
    [[ ! -e new ]]
    same "$(reasons --to hex)" ""
    same "$(reasons --to uuid --keep users)" ""
    same "$(reasons --to uuid --keep grants.to --keep grants.file --keep grants.seen)" ""
    fails 2 "check its spelling" oid mend dump --to uuid --keep grants.t
}

@test "many twins change together in place, and go back" {
    for spelling in {a,A}{b,B}{c,C}{d,D}{e,E}{f,F}{a,A}{b,B}{c,C}; do
        echo "{_id: '$spelling${ID:9}', n: '$spelling'}"
    done | oid insert --db app.db users >/dev/null
    oid insert --db app.db users "{_id: ObjectId('abcdefabc${ID:9}')}" >/dev/null
    cp app.db before.db
    oid mend app.db --twins keep-objectid --apply --journal journal
    same "$(oid find --db app.db users | wc -l)" 1
    same "$(oid find --db app.db users.set_aside | wc -l)" 512
    oid mend app.db --undo journal
    oid diff app.db before.db
}

@test "--list gives every change, with its position" {
    echo "{_id: '$ID'} {_id: ObjectId('$ID')}" >users.json
    echo "{_id: 1, by: [{userId: ObjectId('$ID')}, {userId: '$ID'}]}" >posts.json
    same "$(oid mend posts.json users.json --list | jq -c '[.collection, .action, .path, .at, .after]')" \
        '["posts","set","by.userId","by.1.userId",{"$oid":"'"$ID"'"}]
["users","delete",null,null,null]'
    fails 2 "do not go together" oid mend users.json --list --out new
}

@test "a capped collection must not overflow" {
    put app/a "{_id: $O}" '{"capped": true, "size": 30}'
    same "$(reasons --to hex)" capped_overflow
    same "$(reasons --to uuid --keep a)" ""
}

@test "what was not read refuses even where nothing changes, unless it is kept or excluded" {
    run -1 oid mend "$FAULTS/timeseries.archive" --to uuid
    contains "$output" "add --keep m"
    run -0 oid mend "$FAULTS/timeseries.archive" --to uuid --keep m
    mkdir dump
    echo "{_id: $O}" >dump/a.jsonl
    echo "About these files" >dump/README.md
    same "$(plan '[.complete, .refusals]')" "[true,[]]"
    printf '\x89LZO\0\r\n\x1a\n' >dump/b.jsonl.lzo
    touch dump/c.jsonl
    same "$(plan '[.complete, .refusals[].reason]')" '[false,"unread","unread"]'
    run -1 oid mend dump --out new
    contains "$output" "add --exclude dump/b.jsonl.lzo"
    [[ ! -e new ]]
    run -0 oid mend dump --out new --exclude dump/b.jsonl.lzo --exclude c.jsonl
    contains "$output" "What --exclude names is not in it."
    same "$(cd new && echo */*.bson)" test/a.bson
}

@test "input with no document is an error" {
    fails 2 "" oid mend - --out new </dev/null
    fails 2 "no document" oid mend - --out new <<<"[]"
    [[ ! -e new ]]
}

@test "what is excluded refuses if it refers to ids that change, as far as it can be read" {
    put app/fs.files "{_id: $O}"
    put app/fs.chunks "{_id: 1, files_id: $O}"
    put app/posts "{_id: 1, file: $O}"
    same "$(plan '[.refusals[] | .reason, .path]' --to uuid --exclude posts)" \
        '["excluded_referrer","file"]'
    run -0 oid mend dump --to uuid --exclude posts --keep posts.file --out new
    same "$(echo new/app/*.bson)" "new/app/fs.chunks.bson new/app/fs.files.bson"
    echo damage >>dump/app/posts.bson
    same "$(reasons --to uuid --exclude posts)" ""
    same "$(reasons --exclude posts --ref posts.file=fs.files)" ""
    same "$(reasons --to uuid --exclude posts --ref posts.file=fs.files)" excluded_referrer
    same "$(reasons --to uuid --exclude posts --exclude fs.chunks)" excluded_referrer
}

@test "what may refer to an excluded collection keeps its form, in place too" {
    oid insert -d app.db users "{_id: $O}" >/dev/null
    oid insert -d app.db posts "{_id: ObjectId('$OTHER'), userId: $O, buyer: $O,
        by: {\$ref: 'users', \$id: $O}}" >/dev/null
    run -0 oid mend app.db --to uuid --exclude users
    contains "$output" "--exclude users --apply"
    run -0 oid mend app.db --to uuid --exclude users --apply --journal journal
    same "$(oid refs app.db --json | jq -c '[.. | .matched? | numbers]')" "[1,1,1]"
    same "$(oid find -d app.db posts | jq -c '._id | keys')" '["$binary"]'
}

@test "keys that would be one refuse" {
    put app/a "{_id: $O, m: {'$ID': 1, '${ID^^}': 2}}"
    same "$(reasons --to uuid)" keys_collide
}

@test "a document that would pass 16 MiB refuses" {
    put app/a "{_id: 1, ids: [$O, $O], text: '$(head -c 16777145 /dev/zero | tr '\0' x)'}"
    same "$(reasons --to hex)" too_large
    same "$(reasons --to hex --keep a.ids)" ""
}

@test "a twin is not set aside onto an earlier one" {
    put app/a "{_id: $O, n: 1} {_id: '$ID', n: 2}"
    put app/a.set_aside "{_id: '$ID', n: 3}"
    same "$(reasons --twins keep-objectid)" set_aside_taken
    same "$(reasons --twins keep-string)" ""
}

@test "compound _ids that a declared reference points at refuse, until they are kept" {
    put app/users "{_id: '$ID'}"
    put app/visits "{_id: {user: '$ID', day: 1}}"
    put app/notes "{_id: 1, visit: {user: '$ID', day: 1}}"
    same "$(reasons --ref notes.visit=visits)" "breaks_references compound_target"
    same "$(plan '[.refusals, (.paths[] | select(.path == "visit") | .matched_after)]' \
        --ref notes.visit=visits --keep visits._id)" "[[],1]"
}

@test "paths past the limit refuse, since they may hide references" {
    put app/users "{_id: '$ID'}"
    put app/maps "{$(seq 50001 | sed "s/.*/k&: '$OTHER',/")}"
    same "$(reasons)" too_many_paths
    same "$(reasons --keep maps)" ""
}
