#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # $oid is MongoDB's; bats sets $stderr

load ../support/helpers

ANN=650000000000000000000001
V1=$ROOT/tests/data/journal-v1

fresh() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$V1/app.db" app.db
}

apply() {
    oid mend app.db --twins keep-string --apply --journal j "$@"
}

@test "each form is applied as --out writes it, and undone to the same bytes" {
    for to in objectid hex uuid base64; do
        fresh
        oid mend app.db --twins keep-string --to "$to" --out "$to"
        apply --to "$to"
        [ "$(stat -c %a j)" = 600 ]
        oid diff app.db "$to"
        oid mend app.db --undo j
        oid diff app.db "$V1/app.db"
        rm j
    done
}

@test "a journal of version 1 is resumed and undone, and says when it is through" {
    fresh
    cp "$V1/app.journal" j
    run -0 apply
    [[ $output == *"going on"*"Mended 4 documents"* ]]
    run -0 apply
    [[ $output == *"already finished"* ]]
    oid mend app.db --undo j
    oid diff app.db "$V1/app.db"
    run -0 oid mend app.db --undo j
    [[ $output == *"already undone"* ]]
    run -2 apply
    [[ $output == *"has been undone"* ]]
}

@test "a refusal writes no journal" {
    fresh
    run -1 oid mend app.db --apply --journal j
    run -2 oid mend "$ROOT/examples/shop" --apply --journal j
    run -2 oid mend app.db --apply --journal app.db-journal
    [ ! -e j ]
    cmp app.db "$V1/app.db"
}

@test "another source, other options, damage and other files are refused untouched" {
    fresh
    cp "$V1/app.journal" j
    cp app.db other.db
    run -2 oid mend other.db --undo j
    [[ $output == *"not for the store file other.db"* ]]
    run -2 apply --to hex
    [[ $output == *"not with --to hex"* ]]
    cmp j "$V1/app.journal"
    printf '\377' | dd of=j bs=1 seek=200 conv=notrunc
    run -2 apply
    [[ $output == *damaged* ]]
    echo notes >j
    run -2 apply
    [ "$(cat j)" = notes ]
    cmp app.db "$V1/app.db"
}

@test "an undo that would break a reference changes nothing" {
    for change in 'update|orders|{_id: 1}|{$set: {a: 1}}' 'update|users|{n: 1}|{$set: {a: 1}}' \
        "insert|orders|{_id: 9, userId: ObjectId('$ANN')}"; do
        fresh
        apply
        IFS='|' read -ra words <<<"$change"
        oid "${words[@]}" --db app.db
        cp app.db written.db
        run -1 oid mend app.db --undo j
        [[ $output == "Nothing was changed"* ]]
        cmp app.db written.db
        rm j
    done
}

@test "an undo lists and skips what has gone since" {
    fresh
    apply
    oid delete --db app.db orders '{_id: 1}'
    run -1 oid mend app.db --undo j --json
    [[ $output == '{"restored":3,'*'"_id":1,"status":"changed"}]}' ]]
}
