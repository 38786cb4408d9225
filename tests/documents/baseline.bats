#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

RULE=(--ref orders.by=users)

# Users 1 and 2 are there, and the orders have three faults. The file known lists them.
make_app() {
    mkdir app
    rows '{"_id":1}' '{"_id":2}' >app/users.jsonl
    rows '{"_id":1,"by":[1,7,7]}' '{"_id":2,"by":["2"]}' >app/orders.jsonl
    oid refs app "${RULE[@]}" --list >known || same $? 1
}

# counts STATUS EXPECTED [ARGUMENT]...
counts() {
    run "-$1" oid refs app "${RULE[@]}" --baseline known --json "${@:3}"
    same "$(jq -c '.baseline | [.new, .known, .fixed]' <<<"$output")" "$2"
}

@test "old damage passes, and is not called clear" {
    make_app
    counts 0 '[0,3,0]'
    same "$(jq -c '.paths[0] | [.dangling, .wrong_type, .distinct_dangling]' <<<"$output")" '[2,1,1]'
    run -0 oid refs app "${RULE[@]}" --baseline - <known
    same "${lines[0]}" "Nothing is newly broken among 4 references in 1 path."
    same "${lines[1]}" "Of the baseline's faults, 3 are still there, and 0 are fixed."
    run -0 oid refs app "${RULE[@]}" --baseline known --list
    same "$output" ""
}

@test "new damage fails and is listed alone, even where as much was fixed" {
    make_app
    rows '{"_id":1,"by":[7,1,7]}' '{"_id":2,"by":[2]}' '{"_id":3,"by":[7]}' >app/orders.jsonl
    counts 1 '[1,2,1]'
    run -1 oid refs app "${RULE[@]}" --baseline known --list
    same "$(jq -c '[._id, .value]' <<<"$output")" '[3,7]'
    run -1 oid refs app "${RULE[@]}" --baseline known
    same "${lines[0]}" "1 of 5 references is newly broken, in 1 of 1 path: 1 points at nothing."
    same "$(grep 'in _id' <<<"$output")" "  dangling    7  in _id 3"
}

@test "one more of a known value is new, and so is another problem" {
    make_app
    rows '{"_id":1,"by":[1,7,7,7]}' '{"_id":2,"by":["2"]}' >app/orders.jsonl
    counts 1 '[1,3,0]'
    rows '{"_id":1}' >app/users.jsonl
    counts 1 '[2,2,1]'
}

@test "a database may have another name, and a number another type" {
    make_app
    sed -i 's/"database":null/"database":"live"/; s/"value":7/"value":{"$numberLong":"7"}/' known
    counts 0 '[0,3,0]'
    counts 0 '[0,0,0]' --collection users
}

@test "a baseline may be saved untidily, packed or empty" {
    make_app
    { printf '\xef\xbb\xbf' && tac known | sed 's/$/\r\n/'; } | gzip >packed
    mv packed known
    counts 0 '[0,3,0]'
    : >known
    counts 1 '[3,0,0]'
}

@test "a damaged baseline is an error" {
    make_app
    head -c -20 known >short
    fails 2 "short: line 3" oid refs app "${RULE[@]}" --baseline short
    sed '2s/"problem":"[a-z_]*"/"problem":"matched"/' known >odd
    fails 2 "odd: line 2: a baseline holds" oid refs app "${RULE[@]}" --baseline odd
    oid refs app "${RULE[@]}" --json >report || same $? 1
    fails 2 "a baseline holds" oid refs app "${RULE[@]}" --baseline report
    fails 2 "absent: No such file" oid refs app --baseline absent
    fails 2 "stdin cannot be both" oid refs - --baseline - <app/users.jsonl
}

@test "many known faults give the same counts within little memory" {
    make_app
    seq 60000 | sed 's/.*/{"_id":&,"by":1&}/' >app/orders.jsonl
    oid refs app "${RULE[@]}" --list | sed 500d >known
    counts 1 '[1,59999,0]' --memory 1M --threads 3
}
