#!/usr/bin/env bash
# bats.sh FILE: runs its tests. With UNSANITIZED_ONLY, runs just those that a sanitizer skips.
set -euo pipefail

# Prints a pattern for each such test. A mention outside a test may concern any of them.
patterns() {
    awk 'BEGIN { pattern = "." }
        /^@test / {
            pattern = $0
            gsub(/^@test +.|. +[{]$/, "", pattern)
            gsub(/[^[:alnum:] ]+/, ".*", pattern)
        }
        /SANITIZED|skip_if_sanitized/ { print pattern }
        /^}/ { pattern = "." }' "$1"
}

[[ -n ${UNSANITIZED_ONLY:-} ]] || exec bats --tap "$1"
exec bats --tap --filter "$(patterns "$1" | paste -sd '|')" "$1"
