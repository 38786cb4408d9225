#!/usr/bin/env bats
# Each way to get the project runs the main job outside the checkout.
# shellcheck disable=SC2046 # pkg-config prints several words

load ../support/helpers

CONSUMER=$ROOT/tests/packages/consumer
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
    same "$(./link audit --json "$SAMPLES/users.bson" | jq .collections[0].documents)" 44
    prints "2012-10-17 21:13:27" sqlite3 :memory: ".load $1/lib/sqlite3/objectid" \
        "SELECT objectid_time('$ID')"
    ls "$1"/share/{man/man1/oid.1,man/man3/objectid.3,bash-completion/completions/oid} \
        "$1"/share/{zsh/site-functions/_oid,fish/vendor_completions.d/oid.fish}
}

consumer_works() {
    cmake -S "$CONSUMER" -B tree -G Ninja "$@"
    cmake --build tree
    prints 1350508407 tree/shared
    prints 1350508407 tree/static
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
    contains "$(readelf -d shared)" "[libobjectid.so.1]"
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
    same "$(find tree/_deps/objectid-build -name '*.o' ! -path '*/src/core/*')" ""
}

@test "a .deb from CPack unpacks, and runs" {
    cpack --config "$BUILD/CPackConfig.cmake" -B .
    contains "$(dpkg-deb -f objectid_*.deb Depends)" libbson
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
    same "$(nm -gj --defined-only objectid.o | grep -v ^objectid_)" ""
    cc -Ivendor "$CONSUMER/main.c" objectid.o
    prints 1350508407 ./a.out
    cc -Ivendor -I"$ROOT/tests/support" -DTEST_DATA="\"$ROOT/tests/data\"" \
        "$ROOT/tests/core/test_readers.c" objectid.o -lcmocka
    ./a.out
}

@test "the library needs only libc, and exports just what the header declares" {
    same "$(readelf -d "$PREFIX/lib/libobjectid.so" | grep NEEDED | grep -o '\[.*')" "[libc.so.6]"
    same "$(nm -Dj --defined-only "$PREFIX/lib/libobjectid.so" | sort)" \
        "$(grep -oP '\bobjectid_\w+(?=\()' "$ROOT/include/objectid.h" | sort)"
}

@test "the ABI keeps all that the baseline has" {
    [[ $(uname -m) == x86_64 ]] || skip "the baseline is for x86-64"
    cmake -S "$ROOT" -B tree -G Ninja -DCMAKE_BUILD_TYPE=Debug -DOBJECTID_TOOLS=OFF
    cmake --build tree --target objectid
    abidiff --no-added-syms "$ROOT/abi/libobjectid.so.1.abi" tree/lib/libobjectid.so
}
