#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

documents() {
    oid rewrite "${1:--}" --to hex --field absent -o shell 2>/dev/null
}

@test "a cell is typed only where nothing is lost" {
    while IFS='|' read -r cell value; do
        same "$(rows v "$cell" | documents)" "{ v: $value }"
    done <<END
ObjectId($ID)|ObjectId('$ID')
"ObjectId(""$ID"")"|ObjectId('$ID')
$ID|'$ID'
650123456789012345678901|'650123456789012345678901'
5e8454301455190020332049|'5e8454301455190020332049'
42|42
-3000000000|Long('-3000000000')
1.5|1.5
007|'007'
1.50|'1.50'
1e5|'1e5'
-0|'-0'
-Infinity|'-Infinity'
true|'true'
"[1,{""\$oid"":""$ID""}]"|[ 1, ObjectId('$ID') ]
[draft] plan|'[draft] plan'
[1] or [2]|'[1] or [2]'
{a: 1}|'{a: 1}'
ObjectId(x) is slow|'ObjectId(x) is slow'
END
}

@test "a dotted header nests, and an empty cell is a missing field" {
    same "$(rows a.x,b,a.y.z,No. 1,2,3,4 ,2,, | documents)" \
        "$(rows "{ a: { x: 1, y: { z: 3 } }, b: 2, 'No.': 4 }" "{ b: 2 }")"
}

@test "a file as people save it gives the same documents" {
    rows _id,name,n "ObjectId($ID),Ann,1" "ObjectId($OTHER),\"B \"\"b\"\"\",2" >clean.csv
    expected=$(documents clean.csv)
    contains "$expected" "name: 'B \"b\"', n: 2"
    while read -r change; do
        same "$change: $(sed -E "$change" clean.csv | documents)" "$change: $expected"
    done <<'END'
s/$/\r/
:a;N;$!ba;s/\n/\r/g
1s/^/\xef\xbb\xbf/
s/,/;/g
s/,/\t/g
s/,/, /g
s/$/,,/
s/$/\n\n,,/
1s/_id/_ID/
1s/^/Users, as of March\n\n/
1s/^/Users,,\n,,\n/
1s/^/sep=;\n/;s/,/;/g
1s/[a-z_]+/"&"/g
2s/$/\n_id,name,n/
END
    fails 0 "name it _id" oid insert c --file <(sed '1s/_id/Id/' clean.csv)
    fails 0 "line 2: this is the header, and the text above it is skipped" oid audit <(sed '1s/^/Users\n/' clean.csv)
}

@test "JSON as people save it gives the same documents" {
    expected=$(documents "$SAMPLES/users.relaxed.jsonl")
    for change in 's/$/\r/' 's/^/\xef\xbb\xbf/' 's/$/\n/' 's/$/,/' '1s|^|// users\n|'; do
        same "$(sed "$change" "$SAMPLES/users.relaxed.jsonl" | documents)" "$expected"
    done
}

@test "a bad row names its line and cause" {
    while IFS='|' read -r text cause; do
        fails 2 "$cause" oid audit - < <(printf %b "$text")
    done <<END
a,b\n"x\ny",1\n1|line 4: the row has 1 cell, but the header has 2
a,b\n1,2,3|line 2: the row has 3 cells
a,,b\n1,2,3|line 2: column 2 has a value, but no name
a,b\n1,"2|line 2: a quoted cell is never closed
a,b\n1,"2"x|line 2: text follows
a,a\n1,2|line 1: the column 'a' occurs twice
a,a.b\n1,2|line 2: 'a' has both a value and fields
a,b\n1,\xe9|line 2: the text is not UTF-8
_id\nObjectId(${ID:1})|line 2: column '_id': an ObjectId
_id\nObjectId()|line 2: column '_id': an ObjectId needs
a\n"[{""\$oid"":""x""}]"|line 2: column 'a': an ObjectId
ObjectId($ID),1\nObjectId($ID),2|the first row must name the columns
Dear reader\nhello|starts no JSON
END
}

@test "indexes in a header build arrays" {
    contains "$(documents "$FAULTS/compass-arrays.csv")" \
        "items: [ { _id: '65e660800000000000000002', qty: 1 }, { _id: '65e660800000000000000003', qty: 2 } ]"
    same "$(rows 'a[1],a[0],a[2][0],a,a.b' 2,1,3,, ,1,,, 2,,,, ,,,4, ,,,,5 | documents)" \
        "$(rows '{ a: [ 1, 2, [ 3 ] ] }' '{ a: [ 1 ] }' '{ a: [ null, 2 ] }' '{ a: 4 }' '{ a: { b: 5 } }')"
    same "$(rows 'price[2020],size[cm]' 1,2 | documents)" "{ 'price[2020]': 1, 'size[cm]': 2 }"
    fails 2 "'a' has both a value and elements" oid audit <(rows 'a,a[0]' 1,2)
    fails 2 "more fields than the limit" oid audit <(rows 'a[0],a[99999999999]' 1,2)
}

@test "flattened Extended JSON gives its types" {
    while IFS='|' read -r header cells value; do
        same "$(rows "$header" "$cells" | documents)" "{ v: $value }"
    done <<'END'
v.$oid,w.$oid|650123456789012345678901,|ObjectId('650123456789012345678901')
v[0].$oid| 650123456789012345678901 |[ ObjectId('650123456789012345678901') ]
v.$date|2024-03-05T10:00:00Z|ISODate('2024-03-05T10:00:00.000Z')
v.$date|5.0|ISODate('1970-01-01T00:00:00.005Z')
v.$date,v.$date.$numberLong|,-5|new Date(-5)
v.$numberLong|5|Long('5')
v.$numberInt|5|5
v.$numberDouble|5|Double(5.0)
v.$numberDecimal|1.5|Decimal128('1.5')
v.$binary.base64,v.$binary.subType|1234,80|Binary.createFromBase64('1234', 128)
v.$binary.base64,v.$binary.subType|,00|Binary.createFromBase64('', 0)
v.$binary,v.$type|1234,80|Binary.createFromBase64('1234', 128)
v.$uuid|00112233-4455-6677-8899-aabbccddeeff|UUID('00112233-4455-6677-8899-aabbccddeeff')
v.$timestamp.t,v.$timestamp.i|1,2.0|Timestamp({ t: 1, i: 2 })
v.$regularExpression.pattern,v.$regularExpression.options|[1],|BSONRegExp('[1]', '')
v.$code,v.$scope.a|1,2|Code('1', { a: 2 })
v.$symbol|1|BSONSymbol('1')
v.$dbPointer.$ref,v.$dbPointer.$id.$oid|1,650123456789012345678901|DBPointer('1', ObjectId('650123456789012345678901'))
v.$minKey|1|MinKey()
v.$maxKey|1.0|MaxKey()
v.$undefined|True|undefined
END
    contains "$(sed '1s/^/Users\n/' "$FAULTS/flattened.csv" | documents)" "{ _id: ObjectId('$ID'), owner: ObjectId("
    fails 2 "line 2: column 'v': an ObjectId" oid audit <(rows 'v.$oid' x)
}

@test "row numbers under no name are passed over aloud, and nothing else is" {
    same "$(documents "$FAULTS/pandas-index.csv")" "{ _id: '$ID', name: 'a' }"
    run oid audit "$FAULTS/pandas-index.csv"
    contains "$output" "the unnamed first column"
    fails 2 "column 1 has a value, but no name" oid audit <(rows ,a "$ID,1")
}

@test "lists from mongoexport and pandas are arrays" {
    contains "$(documents "$FAULTS/mongoexport-nan.csv")" "v: [ ObjectId('6b2f4a7d455a4d2a0861e2e6'), NaN ]"
    same "$(rows v '"[+Infinity,-Infinity]"' "\"[ObjectId('$ID'), None]\"" | documents)" \
        "$(rows '{ v: [ Infinity, -Infinity ] }' "{ v: [ ObjectId('$ID'), null ] }")"
}

@test "an empty ObjectId() never becomes a new id" {
    for cell in 'ObjectID()' ' ObjectId()' 'ObjectId( )'; do
        fails 2 "an ObjectId needs" oid audit <(rows _id "$cell")
    done
}
