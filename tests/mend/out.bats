#!/usr/bin/env bats
# oid mend --out writes all of the sources or nothing, and says how to restore it.
# shellcheck disable=SC2016 # $oid is JSON

load ../support/helpers

A=65ab0000000000000000000a
FORMS=(new new.archive new.archive.gz)

twins() {
    printf '{"_id":"%s","is":"string"}\n{"_id":{"$oid":"%s"},"is":"objectid"}\n' "$A" "$A"
}

# many COUNT: documents with string _ids, of which every tenth has a twin that differs.
many() {
    oid new -n "$1" | awk '{ print "{\"_id\":\"" $1 "\",\"n\":" NR "}" }
                           NR % 10 == 0 { print "{\"_id\":{\"$oid\":\"" $1 "\"}}" }'
}

# documents DUMP COLLECTION
documents() {
    oid find --db "$1" "$2" | jq -c .
}

@test "what has nothing to mend is copied byte for byte, with its metadata" {
    oid mend "$SAMPLES/dump.archive.gz" --keep users --keep orders --out kept >/dev/null
    cmp "$SAMPLES"/dump/*/users.bson kept/*/users.bson
    cmp "$SAMPLES"/dump/*/users.metadata.json kept/*/users.metadata.json
}

@test "a DEST that exists is refused before a source is opened, and a refused plan writes nothing" {
    mkdir taken
    fails 2 "taken: it exists already" oid mend missing.json --out taken
    twins >users.json
    run -1 oid mend users.json --out taken/new --json
    same "$(jq -c '[.refusals[].count, .out]' <<<"$output")" '[1,null]'
    same "$(ls -A taken)" ""
}

@test "the twin that loses is set aside as it was, after those that are there" {
    twins >users.json
    echo '{"_id":1}' >users.set_aside.json
    for form in "${FORMS[@]}"; do
        oid mend users.json users.set_aside.json --twins keep-objectid --out "$form" >/dev/null
        same "$(documents "$form" users | jq -r .is)" objectid
        same "$(documents "$form" users.set_aside | jq -c '.is // ._id')" $'1\n"string"'
    done
    oid mend users.json --twins keep-string --out other >/dev/null
    same "$(documents other users)" "{\"_id\":{\"\$oid\":\"$A\"},\"is\":\"string\"}"
}

@test "of equal twins on one line, one is kept" {
    printf '[{"_id":"%s"},{"_id":"%s"},{"_id":7},{"_id":7}]' "$A" "$A" >array.json
    printf '{"_id":"%s"} {"_id":"%s"} {"_id":7} {"_id":7}\n' "$A" "$A" >line.json
    printf '[\n{"_id":"%s"},{"_id":"%s"},\n{"_id":7},{"_id":7}\n]' "$A" "$A" >rows.json
    for name in array line rows; do
        oid mend "$name.json" --out "$name" >/dev/null
        same "$(documents "$name" "$name" | wc -l)" 2
    done
}

@test "the dump is the same for any threads and memory, and from a pipe" {
    many 40000 >stdin.json
    for form in "${FORMS[@]}"; do
        oid mend stdin.json --twins keep-string --out "$form" --threads 1 >/dev/null
        gzip -1 <stdin.json |
            oid mend - --twins keep-string --out "piped.$form" --threads 4 --memory 1M >/dev/null
        diff -r "$form" "piped.$form"
    done
    same "$(documents new stdin | wc -l) $(documents new stdin.set_aside | wc -l)" "40000 4000"
    fails 2 "stdin: line 2" oid mend - <<<$'{}\n{"a":}'
    oid mend <(cat new.archive) --out again.archive >/dev/null
    cmp new.archive again.archive
}

@test "buckets are copied through every form" {
    for source in timeseries.archive timeseries-new-tools.archive; do
        oid mend "$FAULTS/$source" --keep m --out first >/dev/null
        oid mend first --keep m --out second.archive >/dev/null
        oid mend second.archive --keep m --out third >/dev/null
        diff -r first third
        [[ $(find third -name system.buckets.m.bson -size +0) ]]
        rm -r first second.archive third
    done
}

@test "what cannot be copied is refused" {
    cp -r "$SAMPLES/dump" dump
    echo '{' >"$(echo dump/*/users.metadata.json)"
    run -1 oid mend dump --keep users --keep orders --out new
    contains "$output" "its metadata cannot be read"
    fails 2 "the .bson file that goes with it is missing" oid mend "$FAULTS/partial" --out new
    same "$(ls -A)" dump
}

@test "collections of one name become one, with the indexes of both" {
    for n in 1 2; do
        echo "{\"_id\":$n}" >users.json
        oid mend users.json --out "$n" >/dev/null
        echo "{\"indexes\":[{\"name\":\"i$n\",\"key\":{\"f$n\":1}}]}" >"$n/test/users.metadata.json"
    done
    oid mend 1 2 --out both >/dev/null
    same "$(documents both users | jq -sc 'map(._id)')" '[1,2]'
    same "$(jq -c '[.indexes[].name]' both/test/users.metadata.json)" '["i1","i2"]'
    sed -i s/i2/i1/ 2/test/users.metadata.json
    fails 2 "a different index of the same name" oid mend 1 2 --out new
}

@test "exports get a database that no source has, and an empty one stays a collection" {
    echo '[]' >empty.json
    echo '{_id: 1}' >one.json
    oid mend empty.json one.json --out first >/dev/null
    run -0 oid mend first empty.json --out "it's.archive.gz" --bypass-validation --json
    same "$(jq -r '.out | .collections, .given_database, .restore' <<<"$output")" "3
test2
mongorestore --gzip --bypassDocumentValidation --archive='it'\\''s.archive.gz'"
}

@test "a file that changes during the mend gives no dump" {
    many 200000 >users.json
    /usr/bin/python3 -c 'import os, time
open("started", "w").close()
end = time.time() + 60
while os.path.exists("started") and time.time() < end:
    os.utime("users.json", ns=(time.time_ns(),) * 2)' 3>&- &
    until [[ -e started ]]; do sleep 0.01; done
    fails 2 "users.json: it changed during the mend" oid mend users.json --twins keep-string --out new
    rm started
    wait $!
    same "$(ls -A)" users.json
}

@test "a lack of memory is never taken for the end of an archive" {
    skip_if_sanitized
    oid mend "$SAMPLES/dump.archive" --to hex --twins keep-string --out right.archive >/dev/null
    touch failed
    for ((call = 1; ; call++)); do
        rm failed 2>/dev/null || break
        run env LD_PRELOAD="$BUILD/tests/libinject.so" FAIL_CALL=alloc FAIL_AT=$call FAIL_MARK=failed \
            oid mend "$SAMPLES/dump.archive" --to hex --twins keep-string --out new.archive --threads 1
        if [[ -e new.archive ]]; then
            cmp new.archive right.archive
            rm new.archive
        else
            same "$status" 2
        fi
        ((call < 150)) || break # the search for references is over by then
    done
    ((call == 150))
}

@test "a signal or a full disk leaves nothing" {
    many 300000 >users.json
    mkdir place
    oid mend users.json --twins keep-string --out place/new >/dev/null 3>&- &
    until compgen -G 'place/.oid-*/draft/test' >/dev/null || ! kill -0 $! 2>/dev/null; do :; done
    kill -TERM $! 2>/dev/null || true
    wait $! || true
    [[ -e place/new ]] && rm -r place/new # it was quicker than the signal
    same "$(ls -A place)" ""
    for form in "${FORMS[@]}"; do
        head -n 5000 users.json >few.json
        (
            trap '' XFSZ
            ulimit -f 4
            fails 2 "File too large" oid mend few.json --twins keep-string --out "place/$form"
        )
    done
    same "$(ls -A place)" ""
}
