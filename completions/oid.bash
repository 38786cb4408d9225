# Written by scripts/generate-help.py from oid's --help.
# shellcheck shell=bash

_oid() {
    local words=
    case ${COMP_WORDS[1]}:$3 in
    *:"$1" | help:*) words='new inspect time range convert check scan audit rewrite insert find update replace delete --help --version' ;;
    new:-n | new:--count) words='' ;;
    new:--at) words='' ;;
    new:-f | new:--format) words='hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw' ;;
    new:-z | new:--zone) words='' ;;
    new:*) [[ $2 == -* ]] && words='--count --at --ordered --format --zone --help' ;;
    inspect:-z | inspect:--zone) words='' ;;
    inspect:*) [[ $2 == -* ]] && words='--json --legacy --zone --help' ;;
    time:-z | time:--zone) words='' ;;
    time:*) [[ $2 == -* ]] && words='--unix --zone --help' ;;
    range:--from) words='' ;;
    range:--to) words='' ;;
    range:--split) words='' ;;
    range:-f | range:--format) words='hex mongo shell sql' ;;
    range:-z | range:--zone) words='' ;;
    range:*) [[ $2 == -* ]] && words='--from --to --split --format --zone --help' ;;
    convert:--from) words='hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw' ;;
    convert:--to) words='hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw' ;;
    convert:*) [[ $2 == -* ]] && words='--from --to --help' ;;
    check:*) [[ $2 == -* ]] && words='--help' ;;
    scan:--since) words='' ;;
    scan:--until) words='' ;;
    scan:-z | scan:--zone) words='' ;;
    scan:*) [[ $2 == -* ]] && words='--count --unique --since --until --annotate --histogram --line-number --with-filename --zone --help' ;;
    audit:-c | audit:--collection) words='' ;;
    audit:*) [[ $2 == -* ]] && words='--json --collection --as-one --help' ;;
    rewrite:--to) words='objectid hex uuid uuid-zeros-after uuid-zeros-before base64' ;;
    rewrite:--field) words='' ;;
    rewrite:--from) words='hex uuid uuid-zeros-after uuid-zeros-before base64' ;;
    rewrite:-c | rewrite:--collection) words='' ;;
    rewrite:-o | rewrite:--output) words='jsonl canonical shell bson' ;;
    rewrite:*) [[ $2 == -* ]] && words='--to --field --from --collection --output --help' ;;
    insert:-d | insert:--db) return ;;
    insert:-f | insert:--file) return ;;
    insert:-c | insert:--collection) words='' ;;
    insert:*) [[ $2 == -* ]] && words='--db --file --collection --unordered --quiet --help' ;;
    find:-d | find:--db) return ;;
    find:--sort) words='1 -1' ;;
    find:-n | find:--limit) words='' ;;
    find:--since) words='' ;;
    find:--until) words='' ;;
    find:-o | find:--output) words='jsonl canonical shell bson' ;;
    find:-z | find:--zone) words='' ;;
    find:*) [[ $2 == -* ]] && words='--db --sort --limit --since --until --count --output --zone --help' ;;
    update:-d | update:--db) return ;;
    update:*) [[ $2 == -* ]] && words='--db --help' ;;
    replace:-d | replace:--db) return ;;
    replace:*) [[ $2 == -* ]] && words='--db --help' ;;
    delete:-d | delete:--db) return ;;
    delete:*) [[ $2 == -* ]] && words='--db --many --help' ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -o default -F _oid oid
