# shellcheck shell=bash
# What the scripts share. All but run_checks speaks on stderr only, and leaves stdin alone.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${XDG_CACHE_HOME:-~/.cache}/objectid # shared by every clone, and safe to delete
mkdir -p "$ROOT/build"
PATH=$PATH:$ROOT/build/conda/mongodb/bin

# shellcheck disable=SC2034 # for the scripts that load this
BUILD_PACKAGES=(gcc libc6-dev cmake ninja-build pkg-config tzdata zlib1g-dev
    libarchive-dev libbson-dev libisal-dev libmongoc-dev libsqlite3-dev libxxhash-dev)
# shellcheck disable=SC2034
TEST_PACKAGES=(abigail-tools bats binutils bsdutils ccache dpkg-dev file fish g++ git jq
    libcmocka-dev postgresql postgresql-server-dev-all procps python3 python3-bson-ext
    python3-pymongo sqlite3 make meson scdoc strace time zsh
    bzip2 lz4 xz-utils zip zstd)

# locked PATH COMMAND...: runs it while no other script works on that path.
locked() {
    mkdir -p "$(dirname "$1")"
    (
        flock 9
        "${@:2}" 9>&-
    ) 9>"$1.lock" </dev/null >&2
}

exclusively() {
    locked "$ROOT/build/scripts" "$@"
}

# link_to_cache NAME: makes build/NAME lead to that folder of the cache.
link_to_cache() {
    mkdir -p "$CACHE/$1"
    [[ $ROOT/build/$1 -ef $CACHE/$1 ]] || locked "$ROOT/build/$1" replace_with_link "$1"
}

replace_with_link() {
    [[ -L $ROOT/build/$1 ]] || rm -rf "$ROOT/build/$1"
    ln -sfn "$CACHE/$1" "$ROOT/build/$1"
}

# Paths within the clone are hashed as relative ones, so that another clone finds the same objects.
use_ccache() {
    command -v ccache >/dev/null || return 0
    export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_DIR=$CACHE/ccache CCACHE_BASEDIR=$ROOT \
        CCACHE_NOHASHDIR=1
}

missing_packages() {
    local installed package
    installed=$(dpkg-query -W -f '<${db:Status-Status} ${Package}>' "$@" 2>/dev/null || true)
    for package; do
        [[ $installed == *"<installed $package>"* ]] || echo "$package"
    done
}

install_missing() {
    local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0

    echo "Installing: ${missing[*]}"
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update || true # one unreachable source need not stop the rest
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        echo "Going on without them. As root, run: apt-get install ${missing[*]}"
    # A part that was left out for lack of them gets another chance.
    rm -f "$ROOT"/build/*/options
}

need_packages() {
    command -v apt-get >/dev/null || return 0
    [[ -z $(missing_packages "$@") ]] || locked "$CACHE/apt" install_missing "$@"
}

# The list of packages is written last, so an environment without it was left half made.
install_conda_packages() {
    local prefix=$1 list=$1/packages.txt
    shift
    if [[ ! -f $list ]]; then
        rm -rf "$prefix"
        micromamba create -y -q -p "$prefix" -c conda-forge "$@" || return
    elif printf '%s\n' "$@" | grep -qvxFf "$list"; then
        micromamba install -y -q -p "$prefix" -c conda-forge "$@" || return
    else
        return 0
    fi
    printf '%s\n' "$@" >"$list"
}

# use_conda NAME PACKAGE...: makes sure of build/conda/NAME, from conda-forge.
use_conda() {
    link_to_cache conda
    locked "$CACHE/conda/$1" install_conda_packages "$CACHE/conda/$1" "${@:2}"
}

fetch_mongodb() {
    use_conda mongodb mongodb mongo-tools
}

CONDA_PYTHON=$ROOT/build/conda/python/bin/python
PYTHON_SITE=$ROOT/build/python/site

fetch_python() {
    use_conda python python=3.13 pip pyarrow pandas polars numpy pymongo pydantic python-build \
        setuptools wheel mypy psycopg sqlalchemy django python-duckdb pytest
}

# Builds the sdist, and from it the wheel, in build/python/dist. Installs the wheel in PYTHON_SITE.
install_python_package() {
    local dist=$ROOT/build/python/dist log
    fetch_python
    # setuptools would add to the sdist whatever its last list of files names.
    rm -rf "$dist" "$PYTHON_SITE" "$ROOT/bindings/python/objectid.egg-info"
    log=$("$CONDA_PYTHON" -m build --no-isolation --outdir "$dist" "$ROOT" 2>&1) ||
        { echo "$log" >&2 && return 1; }
    "$CONDA_PYTHON" -m pip install --quiet --root-user-action=ignore --no-index \
        --target "$PYTHON_SITE" "$dist"/*.whl >&2
}

# npm writes its list of what is installed last.
install_node_packages() {
    local package missing=() list=$CACHE/node/node_modules/.package-lock.json
    for package; do
        [[ $package =~ ^@?[^@]+ ]] && grep -qsF "\"node_modules/${BASH_REMATCH[0]}\"" "$list" ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    # Under "npm pack --dry-run" the option is inherited, and nothing would be installed.
    npm install --silent --ignore-scripts --no-dry-run --prefix "$(readlink -f "$CACHE/node")" \
        "${missing[@]}"
}

# need_node_packages NAME[@VERSION]...: makes sure of them in build/node.
need_node_packages() {
    command -v npm >/dev/null || need_packages npm
    link_to_cache node
    locked "$CACHE/node" install_node_packages "$@"
}

# run_checks FUNCTION...: prints a line of TAP for each, after the output of one that fails.
run_checks() {
    local check report status=0
    for check; do
        if report=$("$check" 2>&1); then
            echo "ok - $check"
        else
            sed '/warnings\? generated/d' <<<"$report"
            echo "not ok - $check"
            status=1
        fi
    done
    return "$status"
}

build_quietly() {
    local tree=$ROOT/build/$1 log
    shift
    if [[ ! -f $tree/build.ninja || $(cat "$tree/options" 2>/dev/null) != "$*" ]]; then
        echo "Building in $tree"
        rm -f "$tree/CMakeCache.txt"
        cmake -S "$ROOT" -B "$tree" -G Ninja --log-level=NOTICE "$@" >/dev/null || return
        echo "$*" >"$tree/options"
    fi
    log=$(cmake --build "$tree" 2>&1) || {
        grep -v '^\[[0-9]*/[0-9]*\] ' <<<"$log"
        return 1
    }
}

# build NAME CMAKE-OPTION...: brings build/NAME up to date.
build() {
    locked "$ROOT/build/$1" build_quietly "$@"
}
