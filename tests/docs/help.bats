#!/usr/bin/env bats
# The man pages and completions.

load ../support/helpers
set -o pipefail

commands() {
    oid --help | sed -n '/^Commands/,/^$/s/^  \(\w*\).*/\1/p'
}

# offered_by_bash WORD...: the completions of the last word.
offered_by_bash() {
    # shellcheck source=/dev/null
    . "$BUILD/completions/oid.bash"
    COMP_WORDS=(oid "$@")
    _oid oid "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "an option with fixed choices has them in its table, and so in the completions" {
    checked=0
    for command in $(commands); do
        help=$(oid "$command" --help)
        read -ra arguments < <(sed -E '1!d; s/^Usage: oid \w+|\[[^]]*\]\.*//g; s/[^ ]+/x/g' <<<"$help")
        [[ $command != rewrite ]] || arguments+=(--to=hex)
        while read -r option; do
            run oid "$command" "${arguments[@]}" "$option=?" </dev/null
            [[ $output =~ $option\ is\ one\ of\ (.*)\;\ not ]] || continue
            choices=${BASH_REMATCH[1]//,/}
            same "$command $option $(offered_by_bash "$command" "$option" '')" "$command $option $choices"
            checked=$((checked + 1))
        done < <(sed -n 's/^  [-, a-zA-Z]\{4\}\(--[a-z-]*\) [^ ].*/\1/p' <<<"$help")
    done
    ((checked >= 9))
}

@test "the man pages name every option and every function" {
    commands=$(commands)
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

@test "the help and the man page have the same four groups of commands" {
    groups=$(oid --help | sed -n 's/^\(Commands.*\):$/\U\1/p')
    same "$(wc -l <<<"$groups")" 4
    same "$(sed -n 's/^.SH \(COMMANDS\)/\1/p' "$BUILD/man/oid.1")" "$groups"
}

@test "bash completes commands, options and values" {
    offered() {
        offered_by_bash "$@"
    }
    same "$(offered in)" "inspect insert"
    for command in $(commands); do
        contains "$(offered "$command")" "$command"
    done
    same "$(offered scan --u)" "--unique --until"
    same "$(offered rewrite x -o c)" canonical
    same "$(offered scan '')" ""
}

@test "fish does" {
    offered() {
        fish --no-config -c "source $BUILD/completions/oid.fish; complete -C '$1'" | cut -f1 | xargs
    }
    same "$(offered 'oid ins')" "insert inspect"
    same "$(offered 'oid scan --un')" "--unique --until"
    same "$(offered 'oid range --format m')" mongo
}

@test "zsh does" {
    cp "$BUILD/completions/oid.zsh" _oid
    # Completion needs a terminal. This oid prints the line that the tabs have completed.
    zsh -f -c '
        zmodload zsh/zpty && zpty shell zsh -f
        zpty -w shell "fpath+=($PWD); autoload compinit; compinit -u -D; oid() echo got:\$@ >out"
        zpty -w shell $'"'oid conv\tx --f\tb\t'"'
        zpty -w shell exit
        zpty -r shell >/dev/null'
    same "$(<out)" "got:convert x --from=base64"
}
