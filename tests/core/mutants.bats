#!/usr/bin/env bats
# Takes each of the generator's safeguards out of a copy of the source, and expects a test to fail.

load ../support/helpers

# expect_caught SOURCE SED-SCRIPT TEST-PROGRAM FAILING-TEST
expect_caught() {
    cp -r "$ROOT/src/core" core
    sed -i "$2" "core/$1"
    run -1 cmp -s "core/$1" "$ROOT/src/core/$1"
    cc -O2 -w -I. -I"$ROOT/include" -I"$ROOT/tests/support" "core/$1" \
        "$ROOT/tests/core/fake_os.c" "$ROOT/tests/core/$3.c" "$BUILD/lib/libobjectid.a" \
        -o mutant -lcmocka -pthread \
        -Wl,--wrap=objectid_os_now,--wrap=objectid_os_random,--wrap=objectid_os_page_wiped_on_fork
    CMOCKA_MESSAGE_OUTPUT=TAP run ./mutant
    shift 3
    for test in "$@"; do
        grep -qE "^not ok [0-9]+ - $test" <<<"$output"
    done
}

@test "without a value for each lap, ids repeat" {
    expect_caught generator.c 's/if (!beyond_horizon)/if (0)/' test_generator \
        a_frozen_clock a_clock_that_steps_back a_given_second four_threads
}

@test "without horizons, a calm rate changes the value" {
    expect_caught generator.c 's/if (!beyond_horizon)/if (1)/' test_generator a_calm_rate
}

@test "without the check for entropy, ids are made from nothing" {
    expect_caught generator.c 's/if (!process.seed)/if (0)/' test_generator without_entropy
}

@test "without wiping on fork, children repeat their parent" {
    expect_caught os_posix.c 's/MADV_WIPEONFORK) == 0/MADV_NORMAL) == 0/' test_fork \
        fork_gives a_fork_without_handlers a_raw_clone fork_is_safe
}

@test "without wiping or the process id, a clone repeats its parent" {
    TEST_NO_WIPE=1 expect_caught process.c 's/!= self/!= self \&\& 0/' test_fork \
        a_fork_without_handlers a_raw_clone
}
