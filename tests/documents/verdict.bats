#!/usr/bin/env bats
# The one rule for exit statuses: 0 only if everything was read and checked, and nothing is wrong.
# shellcheck disable=SC2016,SC2154 # $ref is MongoDB's; bats sets $stderr

load ../support/helpers

make_app() {
    mkdir app
    echo "{_id: ObjectId('$ID')}" >app/users.json
    echo "{_id: 1, user: ObjectId('$ID'), note: null}" >app/orders.json
}

# verdicts STATUS COMPLETE ARGUMENT...
verdicts() {
    local command
    for command in refs audit; do
        run "-$1" --separate-stderr oid "$command" --json "${@:3}"
        same "$(jq .complete <<<"$output")" "$2"
        run "-$1" oid "$command" --list "${@:3}"
        run "-$1" oid "$command" "${@:3}"
        [[ $1 == 0 || $output != *"All clear"* ]]
    done
}

@test "input with no document is an error" {
    echo '[]' >none.json
    for command in refs audit; do
        fails 2 "" oid "$command" - </dev/null
        same "$output" ""
        fails 2 "there is no document to read" oid "$command" none.json
    done
    fails 2 "there is no document to read" oid where none.json "$ID"
}

@test "a file that may hold documents makes the check incomplete, until it is excluded" {
    make_app
    for stray in 'carts.jsonl.lzo:\x89LZO\0\r\n\x1a\n..' 'carts.txt:_id;user\n1;2\n' \
        'carts.dat:\1\2\0\3' 'carts.js:db.carts.insert({_id: 1})' 'carts.json:'; do
        file=${stray%%:*}
        printf %b "${stray#*:}" >"app/$file"
        if [[ $file == *.json ]]; then file=carts; fi
        verdicts 2 false app
        run -2 oid where app "$OTHER"
        contains "$output" "found nowhere in what could be read"
        run -0 oid where app "$ID"
        verdicts 0 true app --exclude "$file"
        run -1 oid where app "$OTHER" --exclude "$file"
        rm app/carts.*
    done
    fails 2 "there is no collection or file 'carts'" oid refs app --exclude carts
}

@test "a fault is the answer, also if the check is incomplete" {
    make_app
    mkdir app/older
    echo "{_id: 2, user: ObjectId('$OTHER')}" >>app/orders.json
    verdicts 1 false app
}

@test "a README, notes and system.indexes hold no documents" {
    make_app
    rows '# Exports' '{"an": "example"}' >app/README.md
    rows "d41d8cd98f00b204e9800998ecf8427e  users.json" >app/SHA256SUMS
    echo "orders.user=users" >app/app.refs
    echo '{name: "_id_", ns: "app.users", key: {_id: 1}}' >app/system.indexes.json
    verdicts 0 true app
    contains "${lines[0]}" "All clear: nothing to mend in 3 collections, with 1 reference."
}

@test "what names an excluded collection is not judged" {
    make_app
    echo "{_id: 2, user: ObjectId('$OTHER'), by: {\$ref: 'users', \$id: ObjectId('$OTHER')}}" >>app/orders.json
    verdicts 1 true app
    verdicts 0 true app --exclude users --strict
    verdicts 0 true app --exclude users --ref orders.user=users
    verdicts 0 true app --exclude app/orders.json --ref orders.user=users
    run -0 oid refs app --exclude users
    contains "$output" "users: it is excluded"
    contains "$output" "Not judged"
}

@test "--strict wants a rule for each path with no known target" {
    make_app
    echo "{_id: 2, trace: ObjectId('$OTHER'), lines: [{_id: ObjectId('${OTHER/6/5}')}]}" >>app/orders.json
    verdicts 0 true app
    same "${lines[1]}" "1 path holds ids with no known target."
    verdicts 1 true app --strict
    contains "$output" "orders.trace"
    fails 1 "orders.trace holds ids with no known target" oid refs app --strict --list
    verdicts 0 true app --strict --ref orders.trace=none
}

@test "a --ref must fit a path, and a rules file need not" {
    make_app
    fails 2 "no document of orders has the path 'usr'" oid refs app --ref orders.usr=users
    fails 2 "no document of orders has the path 'usr'" oid refs app --ref orders.usr=none
    verdicts 0 true app --ref orders.note=users

    rows orders.usr=users carts.user=users >rules
    verdicts 0 true app --refs rules
    contains "$output" "orders.usr is declared, but no document has that path"
    contains "$output" "the rule 'carts.user=users' fits no collection"
}

@test "to a rules file, an absent target is an empty one" {
    make_app
    echo orders.user=users >rules
    rm app/users.json
    verdicts 1 true app --refs rules
    run -1 oid refs app --refs rules --json
    same "$(jq -c '.paths[] | [.targets, .dangling]' <<<"$output")" '[["users"],1]'
    run -1 oid refs app --refs rules --format refs
    same "${lines[1]}" orders.user=users
}
