#!/usr/bin/env bats
# objectid.hpp and objectid_bson.h, under each compiler and standard.
# shellcheck disable=SC2046 # pkg-config prints several words

load ../support/helpers

HERE=$ROOT/tests/headers
STRICT=(-Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror -I"$ROOT/include")
STRICT_CPP=("${STRICT[@]}" -Wold-style-cast -Wundef)

# values_work COMPILER OPTION...
values_work() {
    "$@" "${STRICT_CPP[@]}" "$HERE/values.cpp" "$BUILD/lib/libobjectid.a" -o values
    prints "" ./values
}

# bad_literals_fail COMPILER OPTION...: each stands where no constant is asked for.
bad_literals_fail() {
    local text bad=("" "${ID:1}" "${ID}0" "${ID:1}g" "G${ID:1}" "${ID:1}:" "${ID:1}\\0")
    printf '#include <objectid.hpp>\nusing namespace objectid::literals;\nvoid use(objectid_t);\n' >bad.cpp
    for text in "${bad[@]}"; do
        echo "void on_line_$(($(wc -l <bad.cpp) + 1))() { use(\"$text\"_oid); }" >>bad.cpp
    done
    run -1 "$@" -I"$ROOT/include" -fsyntax-only bad.cpp
    contains "$output" an_id_needs_24_hex_digits
    same "$(grep -oP '^bad.cpp:\K\d+' <<<"$output" | sort -nu)" "$(seq 4 $((3 + ${#bad[@]})))"
}

@test "C++17 with GCC, and no exceptions" {
    values_work g++ -std=c++17 -fno-exceptions
    bad_literals_fail g++ -std=c++17
}

@test "C++17 with Clang" {
    command -v clang++ >/dev/null || skip "there is no clang++"
    values_work clang++ -std=c++17
    bad_literals_fail clang++ -std=c++17
}

@test "C++20, with the header in two files" {
    echo '#include <objectid.hpp>' >other.cpp
    values_work g++ -std=c++20 other.cpp
    bad_literals_fail g++ -std=c++20
}

@test "std::format" {
    compiler=(g++)
    if ! g++ -std=c++20 -E -x c++ - <<<'#include <format>' &>/dev/null; then
        compiler=("$ROOT"/build/conda/gxx/bin/*-g++ -static-libstdc++)
        [[ -x ${compiler[0]} || ${REQUIRE_SERVERS:-} ]] ||
            skip "this g++ has no <format>; scripts/test --all fetches one that has"
    fi
    values_work "${compiler[@]}" -std=c++20 -DTEST_FORMAT
}

@test "ids pass to and from libbson, in C99 and C++" {
    package=libbson-1.0
    pkg-config --exists "$package" || package=bson2
    pkg-config --exists "$package" || skip "there is no libbson"
    for compiler in "cc -std=c99 -D_DEFAULT_SOURCE" "g++ -std=c++17 -x c++"; do
        $compiler "${STRICT[@]}" "$HERE/with_bson.c" -x none "$BUILD/lib/libobjectid.a" \
            $(pkg-config --cflags --libs "$package" | sed 's/-I/-isystem /g')
        prints "$(rows "$ID" "$ID" "_id is $ID" "n leaves ${ID//?/0}" "owner is $ID")" ./a.out
    done
}

@test "OBJECTID_VERSION_NUMBER serves in #if, and agrees with the text" {
    IFS=. read -r major minor patch < <(oid --version | cut -d' ' -f2)
    cc -E -P -I"$ROOT/include" - >seen <<END
#include <objectid.h>
#if OBJECTID_VERSION_NUMBER == $((major * 10000 + minor * 100 + patch))
agrees
#endif
END
    same "$(tail -1 seen)" agrees
}
