#!/usr/bin/env bats
# oid find in dumps and exports, which answer no queries themselves.
# shellcheck disable=SC2016,SC2154 # $gt is MongoDB's; bats sets $stderr

load ../support/helpers

# Each _id comes several times, in no order, and n tells the copies apart.
scrambled() {
    seq "$1" | awk '{ printf "{\"_id\":%d,\"n\":%d,\"pad\":\"%100s\"}\n", $1 * 7919 % 5003, $1, "" }'
}

@test "every source gives what a store file gives" {
    oid insert users --quiet --file "$SAMPLES/users.bson"
    cp "$SAMPLES/users.canonical.jsonl" users.json
    mkdir exports
    cp users.json exports/app.users.json
    echo '{_id: 1}' >exports/app.orders.json
    for query in '{}' '--sort -1 --limit 7' '--count' '--count --limit 3' '--since 2022-01' \
        '--until 2022-01 --count' '{_id:{$type:"objectId"}}'; do
        read -ra words <<<"$query"
        expected=$(oid find users -o canonical "${words[@]}")
        [[ $expected ]]
        for source in "$SAMPLES"/{dump,dump.archive,dump.archive.gz,users.bson.gz} users.json exports; do
            prints "$expected" oid find users -o canonical "${words[@]}" --db "$source"
        done
        prints "$expected" oid find stdin -o canonical "${words[@]}" --db - <users.json
        prints "$expected" oid find app.users -o canonical "${words[@]}" --db - <"$SAMPLES/dump.archive"
    done
}

@test "find and delete take today and yesterday, in the zone" {
    zone=Pacific/Kiritimati
    wait_out_midnight "$zone"
    midnight=$(TZ=$zone date -d 00:00 +%s)
    for before in 86401 86400 1 0; do
        echo "{_id: $(oid new --at $((midnight - before)) --format shell)}"
    done | oid insert days --db days.db --quiet
    prints 1 oid find days --db days.db --count --since today --zone "$zone"
    prints 2 oid find days --db days.db --count --since yesterday --until today --zone "$zone"
    prints '{"deletedCount":1}' oid delete days --db days.db --many --until yesterday --zone "$zone"
}

@test "equal and missing ids keep their order, in either direction" {
    rows '{_id: 1, n: 1}' '{n: 2}' '{_id: "a\u0000", n: 3}' '{_id: 1.0, n: 4}' '{_id: null, n: 5}' \
        '{_id: "a", n: 6}' '{n: 7}' '{_id: "ab", n: 8}' >c.json
    same "$(oid find c --db c.json | jq .n | xargs)" "2 5 7 1 4 6 3 8"
    same "$(oid find c --db c.json --sort -1 | jq .n | xargs)" "8 3 6 1 4 2 5 7"
}

@test "threads, memory and a limit change nothing in the order" {
    scrambled 30000 >c.json
    sort -s -t: -k2,2n c.json >sorted1
    sort -s -t: -k2,2nr c.json >sorted-1
    for direction in 1 -1; do
        for options in '--threads 1' '--threads 3 --memory 1M'; do
            read -ra words <<<"$options --sort $direction"
            cmp <(oid find c --db c.json "${words[@]}") "sorted$direction"
            for limit in 1 100 9000 40000; do
                cmp <(oid find c --db c.json "${words[@]}" -n $limit) <(head -n $limit "sorted$direction")
            done
        done
    done
}

@test "a count and a small limit need no temporary file, and a sort says when it does" {
    scrambled 30000 >c.json
    tight=(env TMPDIR=absent oid find c --db c.json --memory 1M)
    prints 30000 "${tight[@]}" --count
    prints "$(grep -m 2 '"_id":5002,' c.json)" "${tight[@]}" --sort -1 --limit 2
    fails 2 "TMPDIR" "${tight[@]}"
    same "$output" ""
}

@test "a wrong or ambiguous name says what is there" {
    fails 2 "no collection 'usres'; it holds app.orders, app.users" oid find usres --db "$SAMPLES/dump"
    fails 2 "holds only 'users'" oid find orders --db "$SAMPLES/users.bson"
    fails 2 "holds only 'stdin'" oid find users --db - <<<'{}'
    mkdir dump
    cp -r "$SAMPLES/dump/app" dump/one
    cp -r "$SAMPLES/dump/app" dump/two
    fails 2 "several collections are called 'users'" oid find users --db dump
    contains "$stderr" two.users
    prints 44 oid find two.users --db dump --count
}

@test "a view and a lost collection are errors, and leave the others readable" {
    cp -r "$SAMPLES/dump" .
    chmod -R u+w dump
    rm dump/app/orders.bson
    echo '{"options":{"viewOn":"users","pipeline":[]},"indexes":[],"type":"view"}' \
        >dump/app/adults.metadata.json
    fails 2 "orders cannot be read" oid find orders --db dump --count
    same "$output" ""
    fails 2 "adults is a view" oid find adults --db dump
    prints 44 oid find users --db dump --count
}

@test "damage gives its place and no documents, whatever the limit" {
    { scrambled 9000 && echo '{_id: }'; } >c.json
    for option in --count --limit=1 --threads=3; do
        fails 2 "c.json: line 9001" oid find c --db c.json $option
        same "$output" ""
    done
    fails 1 'no operator $or' oid find c --db c.json '{$or: [{}]}'
}

@test "the other type of id is suggested, even from a pipe" {
    echo "{_id: ObjectId('$ID'), a: 1} {_id: '$OTHER'}" >c.json
    fails 0 "{ _id: ObjectId('$ID'), a: 1 }" oid find c --db c.json "{_id: '$ID', a: 1}"
    same "$output" ""
    fails 0 "{ _id: '$OTHER' }" oid find stdin --db - --count "ObjectId('$OTHER')" < <(cat c.json)
    same "$output" 0
    prints "" oid find c --db c.json "{_id: '$ID', a: 2}"
}

@test "a dump or an export is never changed" {
    cp -r "$SAMPLES"/{dump,dump.archive,users.bson,users.csv} .
    before=$(find . -type f -exec md5sum {} +)
    for source in *; do
        refusal="only a store file or a server can be changed"
        [[ $source != *.csv ]] || refusal="not a database"
        fails 2 "$refusal" oid update --db "$source" users '{}' '{$set: {a: 1}}'
        fails 2 "$refusal" oid replace --db "$source" users '{}' '{}'
        fails 2 "$refusal" oid delete --db "$source" users '{}' --many
        fails 2 "$refusal" oid insert --db "$source" users '{}'
    done
    same "$(find . -type f -exec md5sum {} +)" "$before"
}
