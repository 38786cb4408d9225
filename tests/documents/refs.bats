#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

GONE=65ddd4fdf252e6b438535208
LINE=65ddd4fdf252e6b438535209

setup_file() {
    export SHOPS=$BATS_FILE_TMPDIR
    python3 "$ROOT/tests/data/make-shop.py" 4000 "$SHOPS/bson" bson
    python3 "$ROOT/tests/data/make-shop.py" 4000 "$SHOPS/jsonl" jsonl
}

# gives_rows SOURCE EXPECTED STATUS
gives_rows() {
    run "-$3" --separate-stderr oid refs --json "$1"
    same "$stderr" ""
    jq --slurpfile expected "$2" '
        def unless_usual: with_entries(select([.key, .value]
            | IN(["key", "_id"], (["excluded"], ["malformed"], ["missing"]) + [0]) | not));
        def compared: del(.database, .basis, .other, .distinct_dangling, .indexed) | unless_usual;
        def by_path: map({key: "\(.collection) \(.path)", value: compared}) | from_entries;
        (.paths | by_path) as $got | ($expected[0].paths | by_path) as $wanted
        | ($got + $wanted | keys[]) as $path
        | select($got[$path] != ($wanted[$path] | del(.may_be_unknown)))
        | select($wanted[$path].may_be_unknown and $got[$path].kind == "unknown" | not)
        | select($wanted[$path].kind != "reference" and $got[$path].key != null
            and $got[$path].matched == $got[$path].values | not) # Labels know only _ids as keys.
        | {got: $got[$path], wanted: $wanted[$path]}' <<<"$output" >differences
    same "$(cat differences)" ""
}

# An order of each kind: sound, with a string, and dangling with no _id.
make_app() {
    mkdir app
    echo "{\"_id\":{\"\$oid\":\"$ID\"}}" >app/users.jsonl
    cat >app/orders.jsonl <<END
{"_id":1,"user":{"\$oid":"$ID"},"trace":"$OTHER","lines":[{"_id":{"\$oid":"$LINE"}}]}
{"_id":2,"user":"$ID"}
{"user":{"\$oid":"$GONE"}}
END
}

make_sound_app() {
    make_app
    sed -i 2,3d app/orders.jsonl
}

# refuses MESSAGE ARGUMENT...
refuses() {
    fails 2 "$1" oid refs "${@:2}"
    same "$output" ""
}

counts() {
    jq -c '.paths[] | select(.basis == "declared") | [.path, .matched, .wrong_type, .dangling]'
}

@test "every row of the shop, in both forms" {
    gives_rows "$SHOPS/bson/shop" "$SHOPS/bson.expected.json" 1
    gives_rows "$SHOPS/jsonl/shop" "$SHOPS/jsonl.expected.json" 1
}

@test "every row of notes" {
    need_shared databases/notes
    gives_rows "$SHARED/databases/notes" "$SHARED/databases/notes.expected.json" 1
}

@test "every row of cms" {
    need_shared databases/cms
    gives_rows "$SHARED/databases/cms" "$SHARED/databases/cms.expected.json" 1
}

@test "the report gives a verdict, a table, examples and what to run next" {
    make_app
    run -1 oid refs app
    same "$output" "$(
        cat <<END
2 of 3 references are broken, in 1 of 1 path: 1 points at nothing, and 1 has the wrong type.
1 path holds ids with no known target.

  dangling  wrong type  values  basis       reference
         1           1       3  values      orders.user -> users

orders.user -> users
  wrong type  '$ID'  in _id 2
  dangling    ObjectId('$GONE')  in a document with no _id
  1 value points at 1 missing document.

Dangling: no document of the target has that key.
Wrong type: the document is there, but no join finds it, as with a string for an ObjectId.

Ids with no known target
  orders.trace: 1 value

Subdocuments' own ids
  orders.lines._id: 1 value

What to run next
  Restore the missing documents, or plan what becomes of the values that dangle:
    oid prune app
  List every bad value, with its document:
    oid refs app --list
  See every place that holds one of them:
    oid where app $ID
  If a target is guessed wrongly, give the right one, or none:
    oid refs app --ref 'orders.user=none'

To mend the ids
  This writes a new dump, in which ids and their references are ObjectIds.
  Without --out, it only prints the plan.
    oid mend app --out mended
END
    )"
}

@test "the JSON and the list have their keys" {
    make_app
    run -1 oid refs app --json
    same "$(jq -c '.paths[], del(.paths)' <<<"$output")" "$(rows \
        '{"collection":"orders","database":null,"path":"lines._id","kind":"embedded_id","targets":[],"basis":null,"values":1}' \
        '{"collection":"orders","database":null,"path":"trace","kind":"unknown","targets":[],"basis":null,"values":1}' \
        '{"collection":"orders","database":null,"path":"user","kind":"reference","targets":["users"],"basis":"values","values":3,"matched":1,"wrong_type":1,"dangling":1,"excluded":0,"malformed":0,"missing":0,"other":0,"distinct_dangling":1,"key":"_id","indexed":null}' \
        '{"complete":true,"moment":null,"skipped":[],"cut_short":[],"unchecked_dbrefs":0}')"
    run -1 oid refs app --list
    same "$output" "$(rows \
        '{"collection":"orders","database":null,"_id":2,"path":"user","value":"'"$ID"'","problem":"wrong_type","targets":["users"],"at":"user"}' \
        '{"collection":"orders","database":null,"path":"user","value":{"$oid":"'$GONE'"},"problem":"dangling","targets":["users"],"at":"user"}')"
}

@test "the list has a line for each bad value of the shop" {
    run -1 oid refs --list "$SHOPS/bson/shop"
    same "$(jq -sc 'group_by(.collection, .path) | map([.[0].collection, .[0].path, length])' <<<"$output")" \
        "$(jq -c '.paths | map([.collection, .path, .dangling + .wrong_type] | select(.[2] > 0)) | sort' \
            "$SHOPS/bson.expected.json")"
}

@test "every format has the same status, and the same bytes for any threads and memory" {
    for format in --json --list --format={text,refs,mermaid,dot}; do
        run -1 oid refs "$SHOPS/jsonl/shop" "$format" --threads 1
        expected=$output
        run -1 oid refs "$SHOPS/jsonl/shop" "$format" --threads 5 --memory 1M
        same "$output" "$expected"
        run -0 oid refs "$SHOPS/jsonl/shop" "$format" --collection orgs
    done
}

@test "the printed commands work, whatever the names" {
    make_app
    mv app/orders.jsonl "app/it's \$(x), ok=.jsonl"
    mv app "./-my app"
    run -1 oid refs -- "-my app"
    mapfile -t commands < <(grep '^    oid ' <<<"$output")
    run sh -c "${commands[0]}"
    contains "$output" on-delete
    run -1 sh -c "${commands[1]}"
    same "${#lines[@]}" 2
    run -0 sh -c "${commands[2]}"
    run -0 sh -c "${commands[3]}"
    contains "$output" "Declared to be no reference"
}

@test "all clear is said only if something was checked, and nothing was left out" {
    make_sound_app
    run -0 oid refs app
    same "${lines[0]}" "All clear: nothing is broken among 1 reference in 1 path."

    run -0 oid refs app/orders.jsonl
    same "${lines[0]}" "No reference was found, so none was checked."
    contains "$output" "Only one collection was read."

    echo '{"to":{"$ref":"users","$id":{"$oid":"'"$ID"'"},"$db":"other"}}' >app/links.jsonl
    run -2 oid refs app
    contains "${lines[0]}" "Not everything was checked."
    fails 2 "1 DBRef could not be checked" oid refs app --list
}

@test "what is skipped is told in every format, and is no target" {
    make_sound_app
    mkdir -p dump/app
    for name in users orders; do
        oid rewrite "app/$name.jsonl" --to objectid --field user -o bson >"dump/app/$name.bson" 2>/dev/null
    done
    cp dump/app/users.bson dump/app/system.buckets.weather.bson
    run -2 oid refs dump
    contains "${lines[0]}" "Not everything was checked."
    contains "$output" weather
    run -2 oid refs dump --json
    same "$(jq -r '.skipped[].name' <<<"$output")" weather
    for format in --list --format={refs,mermaid,dot}; do
        fails 2 "weather is skipped" oid refs dump "$format"
    done
    refuses "weather' is not read" dump --ref orders.user=weather
}

@test "a wrong type beside CSV gets a caveat" {
    make_sound_app
    rm app/orders.jsonl
    rows _id,user "1,$ID" >app/orders.csv
    run -1 oid refs app
    contains "$output" "CSV has no types"
}

@test "a declared path may hold integers, strings and compound keys" {
    rows '{"_id":1}' '{"_id":"ann"}' '{"_id":{"a":1,"b":"x"}}' >keys.jsonl
    rows '{"n":[1,1.0,{"$numberLong":"1"},2,"1",null],"s":["ann","Ann",""]}' \
        '{"c":[{"a":1,"b":"x"},{"b":"x","a":1},{"a":1}]}' >uses.jsonl
    run -1 oid refs keys.jsonl uses.jsonl --json --ref uses.n=keys --ref uses.s=keys --ref uses.c=keys
    same "$(counts <<<"$output")" "$(rows '["c",1,0,2]' '["n",3,1,1]' '["s",1,0,1]')"
    run -1 oid refs keys.jsonl uses.jsonl --list --ref uses.s=keys
    same "$(jq .value <<<"$output")" '"Ann"'
}

@test "a file of rules may be untidy, and the last rule for a path wins" {
    make_app
    printf '\xef\xbb\xbf# ours\r\n\r\n orders.user=none\r\n\torders.\\user = users , orders,users # why\r\n  # end' >rules
    run -1 oid refs app --json --refs rules
    same "$(jq -c '.paths[2] | [.targets, .basis]' <<<"$output")" '[["orders","users"],"declared"]'
    run -0 oid refs app --json --ref orders.user=none --refs - <rules
    same "$(jq -c '.paths[2] | [.kind, .basis, .values]' <<<"$output")" '["unknown","declared",3]'
}

@test "a bad rule is refused with its place" {
    make_app
    while IFS='|' read -r rule column message; do
        rows "# first" "$rule" >rules
        refuses "rules: line 2, column $column: $message" app --refs rules
        refuses "column $column: $message" app --ref "$rule"
    done <<'END'
orders.user|1|expected COLLECTION.PATH=
orders=users|1|expected COLLECTION.PATH=
orders.user=|13|expected COLLECTION.PATH=
orders.user=users,|19|expected COLLECTION.PATH=
orders.user="users" x|21|'x' is no clause
orders.user=none,users|13|none stands alone
"orders.user=users|1|a quote is not closed
orders.a\x00=users|8|a name cannot hold a NUL byte
END
    refuses "'order' starts with the name of no collection among: orders, users" app --ref order.user=users
    refuses "there is no collection 'people'" app --ref orders.user=people
    refuses "there is no collection 'users._id'" app --ref orders.user=users._id
    printf '# a\rorders.user=users\r' >rules
    refuses "rules: line 1: a line must end in LF" app --refs rules
    echo orders.user=users | iconv -t UTF-16 >rules
    refuses "rules: line 1: a NUL byte" app --refs rules
    refuses "absent: No such file" app --refs absent
    refuses "stdin cannot be both" - --refs - <app/orders.jsonl
}

@test "a wrong call or bad input gives no verdict" {
    make_app
    refuses "do not go together" app --json --format dot
    refuses "do not go together" app --list --format text
    refuses "--format is one of" app --format svg
    refuses "there is no collection 'nobody'" app --collection nobody
    echo '{"_id":' >>app/users.jsonl
    for format in --json --list --format={text,refs,mermaid,dot}; do
        refuses "app/users.jsonl: line" app "$format"
    done
}

@test "hundreds of paths make a short report, with the worst first and no control character" {
    make_app
    jq -nc --arg id "$ID" --arg gone "$GONE" '
        range(300) | {"f\(.)\u001b[2J注": [{"$oid": $id}, (range(.) | {"$oid": $gone})], "u\(.)": $gone}' >app/wide.jsonl
    run -1 oid refs app
    contains "${lines[3]}" ' 299           0     300  values      wide.f299\x1b[2J注 -> users'
    contains "$output" "and 241 more, 240 of them broken"
    [[ $output != *$'\e'* ]]
    ((${#lines[@]} < 190)) # 60 rows, and an example of each
}

@test "a map with endless keys reaches the limit, and every format says so" {
    make_sound_app
    seq 51000 | sed "s/.*/{\"by\":{\"k&\":\"$OTHER\"}}/" >app/log.jsonl
    run -2 oid refs app
    contains "${lines[0]}" "Not everything was checked."
    contains "$output" "log has more paths than the limit of 50000"
    fails 2 "log has more paths than the limit" oid refs app --list
    run -2 --separate-stderr oid refs app --json
    same "$(jq -c '[.complete, .cut_short]' <<<"$output")" '[false,[{"collection":"log","database":null}]]'
}

@test "the report counts the missing documents, and dates the faults" {
    make_sound_app
    for id in 65f31a74f252e6b438535215 6606c442f252e6b43853521d 65f731def252e6b438535217; do
        echo "{\"_id\":{\"\$oid\":\"$id\"},\"user\":{\"\$oid\":\"$GONE\"}}"
    done >>app/orders.jsonl
    echo "{\"_id\":9,\"user\":{\"\$oid\":\"${GONE/f/0}\"}}" >>app/orders.jsonl
    run -1 oid refs app
    contains "$output" "$(rows "  4 values point at 2 missing documents." \
        "  most missed ObjectId('$GONE')  3 times" "              ObjectId('${GONE/f/0}')  1 time" \
        "  The documents with these faults date from 2024-03-14T15:40:36Z to 2024-03-29T13:38:10Z.")"
}

@test "each kind of fault has its column and its words, and a kept value is none" {
    mkdir app
    rows '{"_id":1,"on":true}' '{"_id":2,"on":false}' >app/users.jsonl
    rows '{"_id":1,"by":1}' '{"_id":2,"by":2}' '{"_id":3,"by":"undefined"}' '{"_id":4}' '{"_id":5,"by":7}' >app/log.jsonl
    run -1 oid refs app --ref 'log.by=users required where {on: true} on-delete keep'
    same "${lines[0]}" "3 of 5 references are broken, in 1 of 1 path: 1 is excluded by its rule, 1 is malformed, and 1 is missing."
    same "${lines[1]}" "1 dangling value is no fault, by 'on-delete keep'."
    same "${lines[2]}" "  dangling  wrong type  excluded  malformed  missing  values  basis       reference"
    contains "$output" "  missing     in _id 4"
    run -1 oid refs app --ref 'log.by=users required where {on: true}' --format dot
    contains "$output" 'by\n1 of 3 dangling\n1 of 3 excluded\n1 malformed\n1 missing'
}

@test "ids that are all text are offered as-text, and the rules allow a word among ids" {
    make_sound_app
    rows "{\"_id\":1,\"user\":\"$ID\"}" '{"_id":2,"user":"local:admin"}' >app/orders.jsonl
    run -1 oid refs app
    run -0 sh -c "$(grep as-text <<<"$output")"
    run -1 oid refs app --format refs
    contains "$output" "orders.user=users allow "
    contains "$output" "local:admin"
}
