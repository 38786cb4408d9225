#!/usr/bin/env bats
# References in the audit, and its list of every finding.
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

GONE=615cc1b3f72d5c4b1e9b1fff

# A database whose only faults are a reference that dangles, and one of the wrong type.
make_app() {
    mkdir app
    echo "{_id: ObjectId('$ID')}" >app/users.json
    echo "{_id: 1, user: ObjectId('$ID')} {_id: 2, user: ObjectId('$GONE')}" >app/orders.json
    echo "{_id: 1, user: '$ID'}" >app/carts.json
}

# report ARGUMENT...: writes the JSON to report.json.
report() {
    oid audit --json "$@" >report.json || (($? == 1))
}

# stops_at CAUSE INPUT ARGUMENT...: only without the references is there a report on the orders.
stops_at() {
    local cause=$1 input=$2
    shift 2
    piped() { oid audit --collection orders "$@" < <(cat "$input"); }
    fails 2 "$cause" piped "$@"
    contains "$stderr" users
    same "$output" ""
    run -0 piped --no-refs "$@"
    contains "$output" "orders: 15 documents"
}

# lists_all ARGUMENT...: there are as many lines of each kind as --json counts. They stay in list.
lists_all() {
    report "$@"
    oid audit --list "$@" >list 2>list.err || (($? == 1))
    same "$(jq -scS 'group_by(.problem) | map({(.[0].problem): length}) | add // {}' list)" \
        "$(jq -cS 'def rows(f): [.collections[] | f] | add; def paths(f): [.paths[]? | f] | add;
            {duplicate: rows(.duplicates), conflicting_duplicate: rows(.conflicting_duplicates),
             hex_string: rows(.hex_strings), string_twin: rows(.string_twins),
             implausible_time: rows(.implausible_times), id_as_object: rows(.ids_as_objects),
             bad_text: rows(.bad_text), mixed_field: rows(.mixed_fields | length),
             wrong_type: paths(.wrong_type), dangling: paths(.dangling)} |
            with_entries(select(.value > 0))' report.json)"
}

@test "broken references make the exit 1" {
    make_app
    run -1 oid audit app
    contains "${lines[0]}" "2 of 3 references are broken"
    [[ $output != *"All clear"* && $output != *"Problems found"* ]]
    contains "$output" "$GONE"
    same "$(grep ', clean$' <<<"$output")" "users: 1 document, clean"
    plain=$output
    run -1 oid audit --strict app
    same "$output" "$plain"
    run -1 oid audit --list app
    run -1 oid audit "$ROOT/examples/shop"
    run -0 oid audit --strict --collection users app
    contains "${lines[0]}" "All clear"
}

@test "other findings keep their sentence and their count" {
    make_app
    echo "{_id: 1} {_id: 1}" >app/tags.json
    run -1 oid audit app
    same "${lines[0]}" "Problems found in 1 of 4 collections."
    contains "${lines[1]}" "2 of 3 references are broken"
}

@test "a collection in two sources is clean in neither" {
    make_app
    mkdir more
    echo "{_id: 3, user: ObjectId('$ID')}" >more/orders.json
    run -1 oid audit more/orders.json app/{users,orders}.json
    same "$(grep -c '^orders: .*broken references' <<<"$output")" 2
}

# same_paths ARGUMENT...
same_paths() {
    report "$@"
    oid refs --json "$@" >refs.json || (($? == 1))
    same "$(jq -c .paths report.json)" "$(jq -c .paths refs.json)"
    prints true jq '.references_checked and (.paths | length > 0)' report.json
}

@test "the paths are those of oid refs" {
    same_paths "$ROOT/examples/shop"
    same_paths "$ROOT/examples/shop" --collection orders
    same_paths "$SAMPLES/dump.archive" --collection orders
    same_paths "$FAULTS"/{map-keys.jsonl,compound-twins.jsonl,ids-as-objects.bson}
    report --collection orders - < <(cat "$SAMPLES/dump.archive")
    same "$(jq -c .paths report.json)" "$(oid refs --json -c orders "$SAMPLES/dump" | jq -c .paths)"
}

@test "real databases have those paths too" {
    need_shared databases/notes
    need_shared databases/cms
    same_paths "$SHARED/databases/cms"
    same_paths "$SHARED/databases/notes"
    lists_all "$SHARED/databases/notes"
    run oid audit "$SHARED/databases/notes"
    contains "$output" "references are broken"
    [[ $output != *"All clear"* ]]
}

@test "--ref and --refs correct the guess, and declare other keys" {
    make_app
    echo "carts.user=none" >rules
    run -0 oid audit --strict --refs rules --ref orders.user=none app
    contains "${lines[0]}" "All clear"
    echo "{_id: 1, order: 2} {_id: 2, order: 7}" >app/bills.json
    same_paths --ref bills.order=orders --collection bills app
    prints '[1,1]' jq -c '.paths[] | [.matched, .dangling]' report.json
    fails 2 "has the path 'odrer'" oid audit --ref bills.odrer=orders --collection bills app
    fails 2 nobody oid audit --ref orders.user=nobody app
    fails 2 --no-refs oid audit --no-refs --refs rules app
    fails 2 --as-one oid audit --as-one --ref orders.user=none app
}

@test "--no-refs and --as-one leave references out, and say so" {
    make_app
    for option in --no-refs --as-one; do
        run -0 oid audit --strict $option app/{users,orders}.json
        same "${lines[1]}" "References were not checked: $option leaves them out"
        report $option app/{users,orders}.json
        prints '[false,false]' jq -c '[.references_checked, has("paths")]' report.json
        fails 0 "references were not checked" oid audit --list $option app/{users,orders}.json
        same "$output" ""
    done
}

@test "a lost or damaged file outside --collection is an error, since it may be a target" {
    cp -r "$SAMPLES/dump" .
    truncate -s -3 dump/app/users.bson
    stops_at "byte " /dev/null dump
    rm dump/app/users.bson
    stops_at "is missing" /dev/null dump
    printf '{_id: 1}\n{_id: ?}\n' >users.json
    stops_at "line 2" /dev/null dump/app/orders.bson users.json
}

@test "so is a damaged collection in an archive, also from a pipe" {
    /usr/bin/python3 "$ROOT/tests/documents/make_scale_data.py" --spoilt "$SAMPLES/dump/app" >app.archive
    stops_at "byte " /dev/null app.archive
    stops_at "byte " app.archive -
    fails 2 "byte " oid audit app.archive
}

@test "so is a damaged export from a pipe" {
    fails 2 "stdin" oid audit --list -c orders "$SAMPLES/dump/app/orders.bson" - \
        < <(printf '{_id: 1}\n{_id: 2')
    contains "$stderr" "line 2"
}

@test "--list has a line for all that --json counts" {
    for source in "$SAMPLES"/{dump.archive,users.csv} "$ROOT/examples/shop" \
        "$FAULTS"/{compound-twins.jsonl,ids-as-objects.bson,invalid-utf8.archive,two-collections}; do
        lists_all "$source"
        [[ -s list ]]
    done
    lists_all --as-one -c users "$SAMPLES"/dump{,.archive}
    oid insert --db app.db users --quiet --file "$SAMPLES/users.bson"
    lists_all app.db
}

@test "a line has the _id, the path and the places" {
    cat >in.json <<END
{_id: ObjectId('$ID'), a: [{b: ObjectId('$OTHER')}]}
{_id: '$ID', a: {b: '$OTHER'}}
{_id: ObjectId('$ID')}
{m: {'$GONE': [{x: {_bsontype: 'ObjectID', id: {type: 'Buffer', data: [1,2,3,4,5,6,7,8,9,10,11,12]}}}]}}
END
    lists_all --no-refs in.json
    prints '["in",null,"in.json"]' jq -sc 'map([.collection, .database, .places[0].file]) | unique[]' list
    prints "$(rows "[\"duplicate\",{\"\$oid\":\"$ID\"},null,1,3]" \
        "[\"conflicting_duplicate\",{\"\$oid\":\"$ID\"},null,1,3]" \
        "[\"hex_string\",\"$ID\",null,2]" "[\"string_twin\",\"$ID\",null,2,1]" \
        '["id_as_object",null,"m.*.x",4]' '["mixed_field",null,"_id",2]' '["mixed_field",null,"a.b",2]')" \
        jq -c '[.problem, ._id, .path, .places[].line]' list
}

@test "every twin is listed, however many copies it has, and no mere duplicate" {
    {
        yes "{_id: '$ID'}" | head -1200
        yes "{_id: '${ID^^}'}" | head -15
        yes "{_id: '$OTHER'}" | head -15
    } >in.json
    lists_all in.json
    prints "$(seq 1215)" jq 'select(.problem == "string_twin") | .places[0].line' list
    prints '[[15,15],[15,15],[1200,1000]]' jq -sc 'map(select(.copies) | [.copies, (.places | length)]) | sort' list
}

@test "--list gives the lines of oid refs, nothing from part of the input, and skips on stderr" {
    make_app
    run -1 oid audit --list app
    same "$output" "$(oid refs --list app)"
    echo "{_id: '$ID'} {_id: " >app/zones.json
    fails 2 zones.json oid audit --list app
    same "$output" ""
    cp -r "$SAMPLES/dump" .
    cp dump/app/orders.bson dump/orders.dat
    fails 1 orders.dat oid audit --list dump
}
