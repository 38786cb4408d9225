#!/usr/bin/env bats
# A new dump holds what it was given, and appears whole or not at all.
# shellcheck disable=SC2154 # bats sets $stderr

load ../support/helpers

FORMS=(new new.archive new.archive.gz)

copy() {
    "$BUILD/tests/copy_source" "$@"
}

# large_dump: the folder large/app, with three collections of several batches each.
large_dump() {
    mkdir -p large/app
    /usr/bin/python3 -c 'import bson, random
random.seed(1)
for name in "abc":
    with open(f"large/app/{name}.bson", "wb") as file:
        file.writelines(bson.encode({"_id": n, name: random.randbytes(900)}) for n in range(1500))
        file.write(bson.encode({"_id": name, "large": bytes(1500000)}))'
}

@test "every form gives back the documents and metadata of mongodump, byte for byte" {
    for form in "${FORMS[@]}"; do
        copy "$SAMPLES/dump.archive.gz" "$form"
        copy "$form" "$form.again"
        diff -r -x prelude.json "$SAMPLES/dump" "$form.again"
        same "$(jq -r .ServerVersion "$form.again/prelude.json")" 8.3.7
    done
    gzip -dc new.archive.gz | cmp - new.archive
}

@test "appends may interleave, and an archive still has one collection after another" {
    large_dump
    for form in "${FORMS[@]}"; do
        copy large "$form" interleave
        copy "$form" "$form.again"
        diff -r -x '*.json' large "$form.again"
    done
    same "$(LC_ALL=C grep -aoP 'collection\x00\x02\x00{3}\K.(?=\x00\x08EOF)' new.archive | uniq)" \
        "$(rows a b c)"
    gzip -dc new.archive.gz | cmp - new.archive
}

@test "a collection with no database lies at the top of a folder, and in an archive's test" {
    copy "$SAMPLES/users.bson" new
    cmp new/users.bson "$SAMPLES/users.bson"
    copy "$SAMPLES/users.bson" new.archive
    copy new.archive again
    cmp again/test/users.bson "$SAMPLES/users.bson"
}

@test "nothing is overwritten, even what appears meanwhile" {
    mkfifo pipe
    for form in "${FORMS[@]}"; do
        for make in touch mkdir 'ln -s nowhere'; do
            $make "$form"
            fails 2 "$form: it exists already" copy "$SAMPLES/dump" "$form"
            rm -d "$form"
        done
    done
    large_dump
    for form in "${FORMS[@]}"; do
        { cat large/app/a.bson && mkdir "$form"; } >pipe 3>&- &
        fails 2 "$form: it exists already" copy pipe "$form"
        rmdir "$form"
    done
    same "$(ls -A)" "$(rows large pipe)"
}

@test "a failure leaves nothing behind" {
    large_dump
    head -c -9 large/app/a.bson >cut.bson
    mkdir out
    limited() { (trap '' XFSZ && ulimit -f 500 && copy "$@"); }
    for form in "${FORMS[@]}"; do
        fails 2 "cut off" copy cut.bson "out/$form"
        fails 2 "out/$form: File too large" limited large "out/$form"
        fails 2 "cannot be written: it was not read" copy "$FAULTS/partial" "out/$form"
        fails 2 "No such file" copy large "out/missing/$form"
    done
    same "$(ls -A out)" ""
}

@test "a full disk leaves nothing behind" {
    mkdir out
    unshare -rm mount -t tmpfs none out || skip "no file system can be mounted"
    large_dump
    for form in "${FORMS[@]}"; do
        # shellcheck disable=SC2016 # the inner shell expands it
        run --separate-stderr unshare -rm sh -c \
            'mount -t tmpfs -o size=1m none out && "$@"; echo $?; ls -A out' - \
            "$BUILD/tests/copy_source" large "out/$form"
        same "$stderr" "out/$form: No space left on device"
        same "$output" 2
    done
}

@test "a writer that is killed leaves no dump" {
    large_dump
    mkfifo pipe
    for form in "${FORMS[@]}"; do
        "$BUILD/tests/copy_source" pipe "$form" 3>&- &
        { cat large/app/a.bson && kill -9 $!; } >pipe
        wait $! || same $? 137
        [[ ! -e $form ]]
    done
}

@test "names that would clash, or lead out of the folder, are refused" {
    mkdir -p week/{mon,tue}/app
    cp "$SAMPLES/users.bson" week/mon/app
    cp "$SAMPLES/users.bson" week/tue/app
    for form in "${FORMS[@]}"; do
        fails 2 "app.users cannot be written: another collection has the same name" copy week "$form"
    done
    LC_ALL=C sed 's|app\x00|../\x00|g' "$SAMPLES/dump.archive" >odd
    fails 2 "starts with a dot, or has a slash" copy odd new
    same "$(ls -A)" "$(rows odd week)"
}

@test "many collections need few descriptors" {
    mkdir -p many/app
    for number in {1..60}; do
        cp "$SAMPLES/dump/app/orders.bson" "many/app/$number.bson"
    done
    (ulimit -n 32 && copy many new)
    diff -r -x '*.json' many new
}
