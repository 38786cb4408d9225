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

@test "journals of version 1, finished or interrupted, go on and are undone" {
    for case in 'finished uuid' 'interrupted objectid'; do
        read -r state to <<<"$case"
        fresh
        oid mend app.db --twins keep-string --to "$to" --out "$to"
        for resumes in false true; do
            cp "$V1/$state/app.db" app.db
            cp "$V1/$state/app.journal" j
            if $resumes; then
                apply --to "$to"
                oid diff app.db "$to"
            fi
            oid mend app.db --undo j
            oid diff app.db "$V1/app.db"
        done
    done
}

@test "a journal of version 1 takes a later round" {
    cd "$BATS_TEST_TMPDIR"
    cp "$V1/finished/app.db" app.db
    cp "$V1/finished/app.journal" j
    oid insert --db app.db likes "{_id: 1, who: '$ANN'}"
    apply --to uuid
    [[ $(oid find --db app.db likes) == *'$binary'* ]]
    oid mend app.db --undo j
    [[ $(oid find --db app.db likes) == *"\"$ANN\""* ]]
}

@test "a new mend reaches references to ids that have the new form already" {
    for to in uuid base64; do
        fresh
        apply --to "$to"
        oid insert --db app.db likes "{_id: 1, who: '$ANN'}"
        rm j
        run -0 apply --to "$to" --json
        [[ $output == *'"matched_before":0,"matched_after":1'*'"mended":1,'* ]]
        rm j
    done
}

@test "a second mend changes nothing, also under keys that the first has changed" {
    cd "$BATS_TEST_TMPDIR"
    for to in uuid base64; do
        rm -f app.db j
        oid insert --db app.db users "{_id: ObjectId('$ANN'), id: '$ANN'}"
        oid insert --db app.db prefs "{_id: ObjectId('$ANN')}"
        oid insert --db app.db posts \
            "{_id: 1, userId: '$ANN', seen: {'$ANN': {kept: ObjectId('$ANN'), text: '$ANN', url: '/$ANN'}}}"
        options=(--to "$to" --keep prefs --keep 'posts.seen.*.kept' --ref 'posts.seen.*.text=none'
            --keep 'posts.seen.*.url')
        run -0 apply "${options[@]}" --json
        [[ $output == *'"mended":2,'* ]]
        [[ $(oid find --db app.db posts) == *"{\"\$oid\":\"$ANN\"},\"text\":\"$ANN\""* ]]
        run -0 oid mend app.db "${options[@]}" --json
        [[ $output == *'"changes":0,"matched_before"'* ]]
    done
}

@test "a document that two rounds changed in turn goes all the way back" {
    fresh
    oid insert --db app.db orders "{_id: 3, userId: '$ANN', code: '${ANN%1}f'}"
    before=$(oid find --db app.db orders)
    apply
    oid insert --db app.db coupons "{_id: ObjectId('${ANN%1}f')}"
    apply
    [[ $(oid find --db app.db orders '{_id: 3}') == *'"code":{"$oid"'* ]]
    for _ in 1 2; do
        oid mend app.db --undo j
        [ "$(oid find --db app.db orders)" = "$before" ]
    done
}

@test "an undo is refused if what a later round found holds a new id" {
    fresh
    apply
    oid insert --db app.db likes "{_id: 1, old: '$ANN', new: ObjectId('$ANN')}"
    apply
    cp app.db written.db
    run -1 oid mend app.db --undo j
    [[ $output == "Nothing was changed"*likes* ]]
    cmp app.db written.db
}

@test "text that comes to hold an old id is a cause to refuse what is left" {
    fresh
    apply --to uuid
    oid insert --db app.db links "{_id: 1, url: '/users/$ANN'}"
    run -1 apply --to uuid
    [[ $output == *"links.url"*"run the same command again"* ]]
    oid delete --db app.db links '{_id: 1}'
    apply --to uuid
}

@test "rules from a pipe hold for every round" {
    fresh
    echo 'orders.userId=users' | apply --refs -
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
