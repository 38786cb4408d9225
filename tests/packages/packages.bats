#!/usr/bin/env bats
# Each way to get the project runs the main job outside the checkout.
# shellcheck disable=SC2046 # pkg-config prints several words

load ../support/helpers

set -o pipefail

CONSUMER=$ROOT/tests/packages/consumer
PLUGIN=$ROOT/tests/packages/plugin
STRICT=(-Wall -Wextra -Wconversion -Wpedantic -Werror)

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/moved
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
    cmake --install "$BUILD" --prefix "$BATS_FILE_TMPDIR/first" >/dev/null
    mv "$BATS_FILE_TMPDIR/first" "$PREFIX"
}

# tools_work PREFIX
tools_work() {
    prints 2012-10-17T21:13:27Z "$1/bin/oid" time "$ID"
    ln -s "$1/bin/oid" link
    run -1 --separate-stderr ./link audit --json "$SAMPLES/users.bson"
    prints 44 jq '.collections[0].documents' <<<"$output"
    prints "2012-10-17 21:13:27" sqlite3 :memory: ".load $1/lib/sqlite3/objectid" \
        "SELECT objectid_time('$ID')"
    ls "$1"/include/{objectid.h,objectid.hpp,objectid_bson.h}
    ls "$1"/share/{man/man1/oid.1,man/man3/objectid.3,bash-completion/completions/oid} \
        "$1"/share/{zsh/site-functions/_oid,fish/vendor_completions.d/oid.fish}
}

consumer_works() {
    cmake -S "$CONSUMER" -B tree -G Ninja "$@"
    cmake --build tree
    prints 1350508407 tree/shared
    prints 1350508407 tree/static
    prints "$ID" tree/cpp
}

# The functions that the header declares.
public_names() {
    grep -oP '\bobjectid_\w+(?=\()' "$ROOT/include/objectid.h" | sort
}

# defined_names NM-ARGUMENT...
defined_names() {
    nm -j --defined-only "$@" | sort
}

# plugin_works CC-ARGUMENT...: builds plugin.so with these, and loads it over and over.
plugin_works() {
    cc -O2 "${STRICT[@]}" -shared -fPIC "$PLUGIN/plugin.c" "$@" -o plugin.so
    cc -O2 "${STRICT[@]}" -I"$ROOT/include" "$PLUGIN/host.c" -o host -ldl -pthread
    ./host ./plugin.so
}

@test "a prefix that was moved" {
    tools_work "$PREFIX"
    run -1 grep -rlF -e "$BATS_FILE_TMPDIR" -e "$BUILD" "$PREFIX"
}

@test "find_package" {
    consumer_works -DCMAKE_PREFIX_PATH="$PREFIX"
}

@test "pkg-config, shared and static" {
    cc "$CONSUMER/main.c" $(pkg-config --cflags --libs objectid) -o shared
    run -0 readelf -d shared
    contains "$output" "[libobjectid.so.1]"
    LD_LIBRARY_PATH=$PREFIX/lib prints 1350508407 ./shared
    cc -static "$CONSUMER/main.c" $(pkg-config --static --cflags --libs objectid) -o static
    prints 1350508407 ./static
}

@test "the header is C99 and C++17" {
    cc -std=c99 "${STRICT[@]}" -fsyntax-only "$CONSUMER/main.c" $(pkg-config --cflags objectid)
    c++ -std=c++17 "${STRICT[@]}" -static -x c++ "$CONSUMER/main.c" \
        $(pkg-config --static --cflags --libs objectid)
    prints 1350508407 ./a.out
}

@test "FetchContent builds only the core" {
    git init -q -b main repository
    cp -r "$ROOT"/{CMakeLists.txt,cmake,include,src,extensions,man} repository
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@example.com commit -qm test
    consumer_works -DREPOSITORY="file://$PWD/repository"
    prints "" find tree/_deps/objectid-build -name '*.o' ! -path '*/src/core/*'
}

@test "Meson's cmake.subproject builds only the core" {
    mkdir -p subprojects/objectid
    cp -r "$ROOT"/{CMakeLists.txt,cmake,include,src,extensions,man} subprojects/objectid
    cp "$CONSUMER"/{meson.build,main.c} .
    meson setup tree
    meson compile -C tree
    prints 1350508407 tree/shared
    prints 1350508407 tree/static
    prints "" find tree/subprojects -name '*.o' ! -name '*src_core*' ! -path '*/__CMake_build/*'
}

@test "a plugin with the static library leaks nothing, and exports none of it" {
    plugin_works -I"$PREFIX/include" "$PREFIX/lib/libobjectid.a"
    prints plugin_new_id defined_names -D plugin.so
}

@test "a plugin with the two files leaks nothing, and exports none of their internals" {
    "$ROOT/scripts/amalgamate" vendor
    plugin_works -Ivendor vendor/objectid.c
    prints "$(public_names && echo plugin_new_id)" defined_names -D plugin.so
}

@test "a .deb from CPack unpacks, and runs" {
    cpack --config "$BUILD/CPackConfig.cmake" -B .
    run -0 dpkg-deb -f objectid_*.deb Depends
    contains "$output" libbson
    # In a root of its own, and without the script that would run this system's ldconfig.
    mkdir -p root/var/lib/dpkg
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log=/dev/null \
        --force-not-root --unpack objectid_*.deb
    tools_work "$PWD/root/usr"
}

@test "the single .c and .h" {
    "$ROOT/scripts/amalgamate" vendor
    same "$(ls vendor)" "$(rows objectid.c objectid.h)"
    cc -std=c11 -O2 "${STRICT[@]}" -c vendor/objectid.c
    defined_names -g objectid.o >names
    run -1 grep -v ^objectid_ names
    cc -Ivendor "$CONSUMER/main.c" objectid.o
    prints 1350508407 ./a.out
    cc -Ivendor -I"$ROOT/tests/support" -DTEST_DATA="\"$ROOT/tests/data\"" \
        "$ROOT/tests/core/test_readers.c" objectid.o -lcmocka
    ./a.out
}

@test "the library needs only libc, and exports just what the header declares" {
    readelf -d "$PREFIX/lib/libobjectid.so" >dynamic
    prints "[libc.so.6]" grep -oP 'NEEDED.*\K\[.*' dynamic
    public_names >declared
    prints "$(<declared)" defined_names -D "$PREFIX/lib/libobjectid.so"
}

@test "the ABI keeps all that the baseline has" {
    [[ $(uname -m) == x86_64 ]] || skip "the baseline is for x86-64"
    cmake -S "$ROOT" -B tree -G Ninja -DCMAKE_BUILD_TYPE=Debug -DOBJECTID_TOOLS=OFF
    cmake --build tree --target objectid
    abidiff --no-added-syms "$ROOT/abi/libobjectid.so.1.abi" tree/lib/libobjectid.so
}
