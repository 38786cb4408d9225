#!/usr/bin/env bats
# Dumps that are larger than a batch, on any number of threads, and gzip in all its shapes.
# shellcheck disable=SC2154 # bats sets $stderr

load ../support/helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir -p dump/app
    /usr/bin/python3 -c 'import bson, random
random.seed(1)
for name in "ab":
    with open(f"dump/app/{name}.bson", "wb") as file:
        for n in range(6000):
            pad = "x" * (600000 if n == 3000 else random.randrange(400))
            file.write(bson.encode({"_id": bson.ObjectId(b"%012d" % (n % 5990)), f"n{n}": pad}))'
    gzip -1 <dump/app/a.bson >a.bson.gz
    "$BUILD/tests/copy_source" dump dump.archive
    "$BUILD/tests/copy_source" dump dump.archive.gz
}

# agree STATUS ARGUMENT...: oid gives this status, and the same output and message, on any threads.
agree() {
    local expected=$1 threads status
    shift
    for threads in 1 2 7; do
        status=0
        oid "$@" --threads "$threads" >"out.$threads" 2>"err.$threads" || status=$?
        same "$status" "$expected"
        cmp out.1 "out.$threads"
        same "$(<"err.$threads")" "$(<err.1)"
    done
}

# spoil FILE NUMBER DISTANCE BYTES: overwrites a part of that document, and prints where it starts.
spoil() {
    local start
    start=$(($(LC_ALL=C grep -obUaP -m1 "\x02n$2\x00" "$1" | head -1 | cut -d: -f1) - 21))
    printf %b "$4" | dd of="$1" bs=1 seek=$((start + $3)) conv=notrunc status=none
    echo "$start"
}

@test "the output is the same on any number of threads" {
    for source in dump/app/a.bson a.bson.gz dump dump.archive dump.archive.gz; do
        agree 1 audit --json "$BATS_FILE_TMPDIR/$source"
        same "$(jq -c '[.collections[].documents] | unique' out.1)" "[6000]"
        agree 0 rewrite --to hex --field absent -o bson -c a "$BATS_FILE_TMPDIR/$source"
        cmp out.1 "$BATS_FILE_TMPDIR/dump/app/a.bson"
    done
}

@test "the first fault is the one that is told, on any number of threads" {
    for source in dump/app/a.bson dump.archive; do
        while IFS='|' read -r distance bytes cause; do
            head -c -3 "$BATS_FILE_TMPDIR/$source" >bad
            spoil bad 4000 4 '\x20' >/dev/null
            start=$(spoil bad 2000 "$distance" "$bytes")
            gzip -1 <bad >bad.gz
            for file in bad bad.gz; do
                agree 2 audit "$file"
                contains "$(<err.1)" "$file: byte $start: $cause"
                same "$(<out.1)" ""
            done
        done <<'END'
4|\x20|bad BSON at byte 4 of the document: a field has no known type
0|\0\0\0\0|bad BSON
0|\4\0\0\0|bad BSON
0|\0\0\1\0|bad BSON
0|\0\0\0\x70|the document is larger than the limit
END
    done
}

@test "gzip that is cut off or damaged is told alike on any number of threads" {
    for source in a.bson.gz dump.archive.gz; do
        head -c -5000 "$BATS_FILE_TMPDIR/$source" >bad
        agree 2 audit bad
        contains "$(<err.1)" "byte $(wc -c <bad): the gzip data is cut off"
        { head -c -8 "$BATS_FILE_TMPDIR/$source" && printf 12345678; } >bad
        agree 2 audit bad
        contains "$(<err.1)" "the gzip data is damaged"
    done
}

@test "gzip members with every optional field are read, however they arrive" {
    trickle() {
        /usr/bin/python3 -c 'import os, sys, time, zlib
text = b"{_id: 1, note: \"507f1f77bcf86cd799439011\"}\n"
head = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\4\0ab\0\0" + b"name\0" + b"comment\0"
head += zlib.crc32(head).to_bytes(4, "little")[:2]
for byte in (head + zlib.compress(text, wbits=31)[10:]) * 2 + bytes(3):
    os.write(1, bytes([byte]))
    time.sleep(0.002)'
    }
    same "$(trickle | oid scan)" "$(rows "$ID" "$ID")"
    same "$(trickle | oid rewrite --to hex | wc -l)" 2
    trickle >whole.gz
    same "$(oid rewrite --to hex whole.gz | wc -l)" 2
}

@test "what follows a gzip member must be another" {
    for junk in x xx 'a long line of text' '\x1f' '\x1f\x8b\x08\xe0\0\0\0\0\0\3\3\0\0\0\0\0\0\0\0\0'; do
        { cat "$SAMPLES/users.bson.gz" && printf %b "$junk"; } >bad
        fails 2 "the gzip data is" oid audit bad
        fails 2 "the gzip data is" oid scan bad
    done
}

@test "documents from a pipe are passed on before it ends" {
    mkfifo to from
    for source in users.bson users.bson.gz dump.archive dump.archive.gz; do
        choice=()
        [[ $source == users.* ]] || choice=(-c users)
        oid rewrite --to hex "${choice[@]}" <to >from 3>&- &
        exec {to}>to {from}<from
        cat "$SAMPLES/$source" >&"$to"
        same "$(timeout 20 head -n 44 <&"$from" | wc -l)" 44
        exec {to}>&- {from}<&-
        wait $!
    done
}

@test "a file that is read in ranges gives the documents and the first fault that a pipe gives" {
    # Documents end on a range's edge, have their length across it, and span several ranges.
    /usr/bin/python3 -c 'import bson
sizes = [262144, 262142, 30, 900000] + [5000] * 200 + [40] * 9000
with open("whole.bson", "wb") as file:
    file.writelines(bson.encode({"_id": n, "b": bytes(size - 22)}) for n, size in enumerate(sizes))'
    for size in 524288 524286 524316 1000000 1500000; do
        head -c $size whole.bson >"cut$size.bson"
    done
    { head -c 524286 whole.bson && printf '\1\0\0\0' && cat whole.bson; } >bad.bson
    outcome() {
        { oid rewrite --to hex -o bson "$@" 2>error || echo "status $?"; } | cksum
        grep -o 'byte .*' error || true
    }
    for file in *.bson; do
        expected=$(outcome - < <(cat "$file"))
        for threads in 1 4; do
            same "$(outcome --threads $threads "$file")" "$expected"
        done
    done
    contains "$(outcome cut1000000.bson)" "byte 524316"
    same "$(outcome whole.bson)" "$(cksum <whole.bson)"
}
