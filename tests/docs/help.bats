#!/usr/bin/env bats
# The man pages and completions.

load ../support/helpers
set -o pipefail

@test "they are in step with --help; if not, run scripts/generate-help.py" {
    "$ROOT/scripts/generate-help.py" oid .
    diff -r completions "$ROOT/completions"
    diff man/oid.1.scd "$ROOT/man/oid.1.scd"
}

@test "the man pages name every option and every function" {
    commands=$(oid --help | sed -n '/^Commands/,/^$/s/^  \(\w*\).*/\1/p')
    contains "$commands" audit
    checked=0
    for command in $commands; do
        section=$(tr -d "\\\\" <"$BUILD/man/oid.1" | sed -n "/^.SS oid $command /,/^.S[SH]/p")
        for option in $(oid "$command" --help | sed -n 's/^  [-, a-zA-Z]\{4\}\(--[a-z-]*\).*/\1/p'); do
            contains "$section" "fB${option}fR"
            checked=$((checked + 1))
        done
    done
    ((checked > 0))
    functions=$(nm -Dj --defined-only "$BUILD/lib/libobjectid.so")
    contains "$functions" objectid_parse
    for function in $functions; do
        grep -qw "fB$function" "$BUILD/man/objectid.3"
    done
}

@test "bash completes commands, options and values" {
    offered() {
        # shellcheck source=completions/oid.bash
        . "$ROOT/completions/oid.bash"
        COMP_WORDS=(oid "$@")
        _oid oid "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    }
    same "$(offered in)" "inspect insert"
    same "$(offered scan --u)" "--unique --until"
    same "$(offered rewrite x -o c)" canonical
    same "$(offered scan '')" ""
}

@test "fish does" {
    offered() {
        fish --no-config -c "source $ROOT/completions/oid.fish; complete -C '$1'" | cut -f1 | xargs
    }
    same "$(offered 'oid ins')" "insert inspect"
    same "$(offered 'oid scan --un')" "--unique --until"
    same "$(offered 'oid range --format m')" mongo
}

@test "zsh does" {
    cp "$ROOT/completions/oid.zsh" _oid
    # Completion needs a terminal. This oid prints the line that the tabs have completed.
    zsh -f -c '
        zmodload zsh/zpty && zpty shell zsh -f
        zpty -w shell "fpath+=($PWD); autoload compinit; compinit -u -D; oid() echo got:\$@ >out"
        zpty -w shell $'"'oid conv\tx --f\tb\t'"'
        zpty -w shell exit
        zpty -r shell >/dev/null'
    same "$(<out)" "got:convert x --from=base64"
}
