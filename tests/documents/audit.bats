#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

# figures JQ-FILTER ARGUMENT...
figures() {
    oid audit --json "${@:2}" | jq -cS "[.collections[] | $1]"
}

@test "every form of the sample gives the expected figures" {
    expected=$(jq -cS '[{documents, id_types, oldest, newest, duplicates: 0, implausible_times: 2,
        hex_strings: (.hex_string_ids | length), string_twins: (.string_twins | length),
        mixed_fields: ["_id"]}]' "$SAMPLES/expected.json")
    keys='{documents, id_types, oldest, newest, duplicates, implausible_times, hex_strings,
        string_twins, mixed_fields}'
    for file in "$SAMPLES"/users.*; do
        want=$expected
        [[ $file != *.csv ]] || want=$(jq -cS '.[0].id_types |= (del(.binData) | .string += 2)' <<<"$want")
        same "$(figures "$keys" "$file")" "$want"
        same "$(gzip -cdf "$file" | gzip | figures "$keys" -)" "$want"
    done
    for dump in dump dump/app dump.archive dump.archive.gz; do
        same "$(figures "$keys" --collection users "$SAMPLES/$dump")" "$expected"
        same "$(figures '[.database, .name, .documents]' "$SAMPLES/$dump" | jq -c sort)" \
            '[["app","orders",15],["app","users",44]]'
    done
}

@test "the report gives a verdict, places, bars, and a command that mends" {
    cp "$SAMPLES/users.relaxed.jsonl" "it's here.jsonl"
    run -1 oid audit "it's here.jsonl"
    same "${lines[0]}" "Problems found in 1 of 1 collection."
    contains "$output" "4 _ids are strings of 24 hex digits"
    contains "$output" "'6055df2416063fc7e35ed106'  it's here.jsonl line 10 and it's here.jsonl line 18"
    contains "$output" "2018  7  █"
    sh -c "$(grep -m1 'oid mend' <<<"$output")"
    same "$(figures '[.documents, .hex_strings, .duplicates]' mended | jq -c sort)" "[[2,2,0],[42,0,0]]"
}

@test "a clean file gets a short all-clear" {
    run -0 oid audit "$SAMPLES/dump/app/orders.bson"
    contains "${lines[0]}" "All clear"
    ((${#lines[@]} <= 5))
    contains "$(oid audit - <<<$'Id,n\n1,2')" "No document has a field named _id"
    echo '[]' >none.json
    same "$(figures '[.documents, .oldest]' none.json - <<<'{_id: 1}')" "[[0,null],[1,null]]"
}

@test "duplicates go by MongoDB's equality, and count values" {
    cat >in.json <<END
{_id: 1} {_id: 1.0} {_id: Long(1)} {_id: Decimal128('1')}
{_id: 9007199254740993} {_id: 9007199254740992.0}
{_id: '$ID'} {_id: '${ID^^}'} {_id: ObjectId('$ID'), a: 1} {_id: ObjectId('$ID'), a: 1}
{_id: {a: 1}, v: 1} {_id: {a: 1}, v: 2} {_id: null} {} {}
END
    same "$(figures '[.duplicates, .conflicting_duplicates, .hex_strings, .string_twins, .id_types.missing]' in.json)" \
        "[[3,2,2,2,2]]"
}

@test "duplicates are found among many ids in any order" {
    { oid new -n 30000 && oid range --from 2010-01 --to 2020-01 --split 30000 | cut -f1; } >ids
    { cat ids && sed -n '0~100p' ids && yes "$ID" | head -100; } | shuf --random-source=ids |
        sed 's/.*/{_id: ObjectId(&)}/' >in.json
    same "$(figures '[.documents, .duplicates, .conflicting_duplicates]' in.json)" "[[60700,601,0]]"
}

@test "--as-one joins the dumps of shards" {
    echo "{_id: ObjectId('$ID'), region: 'eu'}" >eu.json
    printf '_id,region\nObjectId(%s),us\n' "$ID" >us.csv
    same "$(figures .duplicates eu.json us.csv)" "[0,0]"
    same "$(figures '.examples.conflicting_duplicates[0].places' --as-one eu.json us.csv)" \
        '[[{"file":"eu.json","line":1},{"file":"us.csv","line":2}]]'
    same "$(figures .duplicates --as-one -c users "$SAMPLES/dump" "$SAMPLES/dump.archive")" "[44]"
    fails 1 "also joins" oid audit --as-one "$SAMPLES/dump"
}

@test "mixed fields are paths, through arrays" {
    cat >in.json <<END
{a: {b: [{c: ObjectId('$ID')}]}, only: '$ID', list: [[ObjectId('$ID')]], c: ObjectId('$ID')}
{a: {b: {c: '$OTHER'}}, only: '$ID', list: ['$ID'], c: '${ID}0'}
END
    same "$(figures .mixed_fields in.json)" '[["a.b.c","list"]]'
    run -1 oid audit in.json
}

@test "endless paths are cut short, and the report says so" {
    oid new -n 60000 | sed "s/.*/{_id: 'k&', 'k&': ObjectId(&)}/" >in.json
    run -2 oid audit --json in.json
    same "$(jq -c '[.complete, .collections[].all_fields_checked]' <<<"$output")" "[false,false]"
    run -2 oid audit in.json
    contains "${lines[0]}" "Not everything was checked"
}

@test "implausible times lie before 2009 or over a day ahead" {
    now=$(date +%s)
    for time in 2008-12-31T23:59:59 2009-01 $((now + 86000)) $((now + 87000)); do
        echo "{_id: $(oid new --at "$time" -f shell)}"
    done >in.json
    same "$(figures .implausible_times in.json)" "[2]"
}

@test "a folder's oplog and metadata are no collections, and a lost file is an error" {
    cp -r "$SAMPLES/dump" .
    touch dump/oplog.bson
    gzip dump/app/orders.*
    same "$(figures .name dump)" '["orders","users"]'
    rm dump/app/users.bson
    fails 2 "users.metadata.json: the .bson file that goes with it is missing" oid audit dump
    mkdir empty
    fails 2 "no .bson file" oid audit empty
    fails 2 "no collection 'user' among: app.orders, app.users" oid audit -c user "$SAMPLES/dump"
}

@test "names and values stay text on a terminal" {
    printf '{_id: "\\u001b[2J", "\\u001b]0;": ObjectId(%s)} {_id: "\\u001b[2J", "\\u001b]0;": "%s"}' \
        "$ID" "$ID" >$'\e[2J.json'
    run -1 oid audit ./*.json
    [[ $output != *$'\e'* ]]
}

@test "long work shows progress on a terminal, and only there" {
    slow='{ echo {}; echo {}; sleep 1.5; echo {}; } | oid audit --json - >/dev/null'
    contains "$(script -qec "$slow" /dev/null)" "3 documents"
    prints "" sh -c "$slow"
}

@test "memory stays under 48 bytes a document, and running out is said plainly" {
    skip_if_sanitized
    oid new -n 3000000 | awk '{ print "{_id:ObjectId(" $0 ")}" }' >in.json
    under_mib $((3000000 * 48 / 1024 / 1024)) oid audit in.json
    fails 2 "out of memory after" sh -c 'ulimit -d 40000 && oid audit in.json'
    same "$output" ""
}

@test "a file's progress is a bar, and BSON is kept off a terminal" {
    yes '{a: 1}' | head -100000 >in.json
    contains "$(script -qec 'oid rewrite in.json --to hex | { sleep 1.5; cat; } >/dev/null' /dev/null)" "% "
    contains "$(script -qc 'oid rewrite in.json --to hex -o bson' /dev/null)" "not for a terminal"
}

@test "stores and files can be audited as one" {
    oid insert --db a.db users "{_id: ObjectId('$ID')}"
    oid insert --db b.db users "{_id: ObjectId('$ID'), n: 2}"
    prints '[3,1,1]' jq -c '.collections[] | [.documents, .duplicates, .conflicting_duplicates]' \
        < <(echo "{_id: ObjectId('$ID')}" | oid audit --as-one --json a.db b.db -)
}

@test "a report says what it leaves out" {
    fields() { seq "$1" | sed "s/.*/f&: $2,/" | { echo '{' && cat && echo '}'; }; }
    run -1 oid audit - < <(fields 25 "'$ID'" && fields 50001 "ObjectId('$ID')")
    contains "$output" "and 5 more, which --json lists"
    contains "$output" "too many distinct paths"
}
