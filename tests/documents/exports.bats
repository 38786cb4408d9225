#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr

load ../support/helpers

COUNT=24000
FILLER=$(printf '%0100d' 0 | tr 0 x)

# generate START FORMAT BETWEEN END: documents 1 to COUNT. FORMAT takes the number and some filler.
generate() {
    awk -v start="$1" -v format="$2" -v between="$3" -v end="$4" -v count="$COUNT" \
        -v filler="$FILLER" 'BEGIN {
            printf "%s", start
            for (i = 1; i <= count; i++)
                printf format "%s", i, substr(filler, i % 37), i < count ? between : end
        }'
}

copy() {
    oid rewrite --to hex --field absent -o jsonl "$@"
}

# place_of TEXT FILE: "line L, column C" of the one place where the text is.
place_of() {
    LC_ALL=C awk -v text="$1" 'index($0, text) { print "line " NR ", column " index($0, text) }' "$2"
}

# reads_alike FILE: any number of threads gives the documents in `expected`, and one report.
reads_alike() {
    local threads report
    sed -E 's/(:|^)(9000|23000),/\117,/g' "$1" >"twins.$1"
    run -1 oid audit --threads 1 "twins.$1"
    report=$output
    for threads in 1 2 7; do
        copy --threads "$threads" "$1" 2>/dev/null | cmp - expected
        gzip -1 <"$1" | copy --threads "$threads" - 2>/dev/null | cmp - expected
        run -1 oid audit --threads "$threads" "twins.$1"
        same "$output" "$report"
    done
}

# text_reads_alike START FORMAT BETWEEN END REST: REST is how the fields after `s` are printed.
text_reads_alike() {
    local threads
    generate "$1" "$2" "$3" "$4" >in.json
    generate '' "{\"_id\":%d,\"s\":\"%s\"$5}" '\n' '\n' >expected
    reads_alike in.json

    sed -E 's/:15000,/:?first,/; s/:(17000|22000),/:?later,/g' in.json >bad.json
    for threads in 1 2 7; do
        fails 2 "bad.json: $(place_of '?first' bad.json): " oid audit --threads "$threads" bad.json
    done
}

@test "threads agree on JSON lines" {
    text_reads_alike '' '{"_id":%d,"s":"%s"}' '\n' '\n' ''
    run -1 oid audit --threads 7 twins.in.json
    contains "$output" "line 9000"
}

@test "threads agree on an indented array with CR LF" {
    text_reads_alike '[\r\n' '  {\r\n    "_id":%d,\r\n    "s": "%s"\r\n  }' ',\r\n' '\r\n]\r\n' ''
}

@test "threads agree on an array of one line, with brackets in strings" {
    text_reads_alike '[' '{"_id":%d,"s":"%s","a":[{"_id":1},{"_id":2}],"t":"},{{["}' , ']' \
        ',"a":[{"_id":1},{"_id":2}],"t":"},{{["'
    run -1 oid audit --threads 7 twins.in.json
    contains "$output" "byte $(grep -bo '{"_id":9000,' in.json | cut -d : -f 1)"
}

@test "threads agree where nested objects start in column one" {
    text_reads_alike '[' '{_id:%d,s:"%s",a:[\n{_id:1},\n{_id:2}]}' ',\n' ']' ',"a":[{"_id":1},{"_id":2}]'
}

@test "threads agree where comments and strings hold whole documents" {
    # shellcheck disable=SC2016 # the backquotes are JavaScript's
    text_reads_alike '' '{_id:%d,s:"%s",t:`\n{_id:1}\n`}' '/*\n{_id:2}\n*/\n' '\n' \
        ',"t":"\\n{_id:1}\\n"'
}

@test "threads agree where arrays and bare documents take turns" {
    generate '' '{"_id":%d,"s":"%s"}' '\n' '\n' >expected
    awk 'int(NR / 3000) % 2 == 0 { print; next }
        { print (NR % 3000 == 0 ? "[" : "") $0 (NR % 3000 == 2999 ? "]" : ",") }' expected >in.json
    reads_alike in.json
    sed -i '10001,11999s/,$//' in.json
    for threads in 1 2 7; do
        fails 2 "line 10002, column 1: expected ',' or ']'" oid audit --threads "$threads" in.json
    done
}

@test "threads agree on CSV, also where cells hold rows" {
    generate '_id,s\r\n' '%d,%s' '\r\n' '\r\n' >in.csv
    generate '' '{"_id":%d,"s":"%s"}' '\n' '\n' >expected
    reads_alike in.csv

    generate '_id,s\n' '%d,"%s\n1,a\n_id,s\n2,b"' '\n' '\n' >in.csv
    generate '' '{"_id":%d,"s":"%s\\n1,a\\n_id,s\\n2,b"}' '\n' '\n' >expected
    reads_alike in.csv
    sed -E 's/^(15000|22000),/&,/' in.csv >bad.csv
    for threads in 1 2 7; do
        fails 2 "bad.csv: line 59998: the row has 3 cells" oid audit --threads "$threads" bad.csv
    done
}

@test "each note on a CSV comes once, with its line, on any number of threads" {
    generate ',_id\n' '%d,%s' '\n' '\n' | awk '{ print NR == 15000 ? ",_id" : $0 }' >in.csv
    for threads in 1 7; do
        run --separate-stderr oid audit --threads "$threads" in.csv
        same "$(grep -o 'line [0-9]*: the [a-z]*' <<<"$stderr")" \
            "$(rows 'line 2: the unnamed' 'line 15000: the header')"
    done
}

@test "documents far larger than a chunk lie among small ones" {
    generate '' '{"_id":%d,"s":"%s"}' '\n' '\n' >small
    generate '{"_id":0,"a":[' '{"_id":%d,"s":"%s"}' , ']}\n' >large
    cat large small large large small >expected
    sed 's/},{/},\n{/g' expected >in.json
    for threads in 1 2 7; do
        copy --threads "$threads" in.json 2>/dev/null | cmp - expected
    done
}

@test "a long name in a CSV header does not multiply into memory" {
    skip_if_sanitized
    { printf '_id,%020000d\n' 0 | tr 0 x && seq -f %g,1 20000; } >in.csv
    under_mib 100 oid audit --threads 2 --json in.csv >report
    same "$(jq '.collections[0].documents' report)" 20000
}

@test "a refusal has the same words however slowly the text comes" {
    slowly() {
        { printf %s "$1" && sleep 0.2 && cat "$2"; } | oid audit -
    }
    echo '.. 5 more items ]' >rest
    fails 2 "line 1, column 11: the shell left documents out" slowly '[{_id: 1} .' rest
    echo '{}' >users.json
    tar cf - users.json | head -c 1024 | tail -c +11 >rest
    fails 2 "tar" slowly users.json rest
}

# ---- Folders

listed() {
    oid audit --json "$@" | jq -c '[.collections[] | [.database, .name, .documents]]'
}

@test "each file of a folder is a collection, even if two have one stem" {
    mkdir in
    rows '{_id: 1}' '{_id: 2}' >in/users.json
    rows _id 1 >in/users.csv
    rows '[{_id: 1}]' | gzip >in/orders.2024.json.gz
    rows '{_id: 1}' >in/printed.txt
    rows junk >in/.DS_Store
    same "$(listed in | jq -c 'map(.[1:])')" \
        '[["orders.2024",1],["printed",1],["users",1],["users",2]]'
    run -0 oid audit in
    contains "$output" "All clear"
}

@test "a first part that all names share is the database, unless it is fs" {
    mkdir in
    echo '{_id: 1}' | tee in/shop.users.json >in/shop.fs.files.json
    echo 'Exports' >in/README.md
    same "$(listed in)" '[["shop","fs.files",1],["shop","users",1]]'
    same "$(listed in -c shop.users)" '[["shop","users",1]]'
    mv in/shop.users.json in/fs.chunks.json
    same "$(listed in | jq -c 'map(.[1])')" '["fs.chunks","shop.fs.files"]'
    mv in/shop.fs.files.json in/fs.files.json
    same "$(listed in | jq -c 'map(.[1])')" '["fs.chunks","fs.files"]'
}

@test "all that is not read in a folder is named" {
    mkdir -p in/older
    echo '{_id: 1}' | tee in/older/users.json >in/users.json
    rows '[![badge](x)](y)' 'Some, prose' >in/README.md
    touch in/empty.json
    mkfifo in/pipe.txt
    printf '\x28\xb5\x2f\xfd....' >in/logs.txt.zst
    run -2 oid audit --json in
    same "$(jq -r '.skipped[].file' <<<"$output")" \
        "$(rows in/README.md in/empty.json in/logs.txt.zst in/older in/pipe.txt)"
    run -2 oid audit in
    [[ $output != *"All clear"* ]]
}

@test "a damaged export in a folder is an error" {
    mkdir in
    echo '{_id: 1}' >in/users.json
    for damage in '{_id: 1' 'Unauthorized' '\x28\xb5\x2f\xfd....' '\0\0\0\0\0\0\0\0' '\x1f\x8b\x08'; do
        printf %b "$damage" >in/orders.json
        fails 2 in/orders.json oid audit in
        same "$(listed in --exclude orders | jq -c 'map(.[1])')" '["users"]'
    done
    rm in/orders.json
    rows _id,a 1,2 3 >in/orders.csv
    fails 2 "in/orders.csv: line 3" oid audit in
}

@test "a folder with no export is refused" {
    mkdir in
    echo Exports >in/README
    fails 2 "no .bson file" oid audit in
}

@test "a folder may hold more files than can be open at once" {
    mkdir in
    seq 2000 | awk '{ file = "in/c" $1 ".json"; print "{_id: 1}" >file; close(file) }'
    ulimit -n 64
    same "$(listed in | jq 'map(.[2]) | add')" 2000
}
