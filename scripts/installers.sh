# Sourced by scripts that need other programs. They go under $TOOLS, once, unless they come from apt.
# shellcheck shell=bash

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}
TOOLS=${TOOLCRIB_TOOLS:-$TARGET/tools}
mkdir -p "$TOOLS"

# need_apt PROGRAM PACKAGE: installs a Debian package if its program is missing.
need_apt() {
    PATH=$PATH:/usr/sbin
    command -v "$1" >/dev/null && return
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$2" >/dev/null
}

# need_conda NAME SPEC...: installs conda-forge packages, and puts their programs on the PATH.
need_conda() {
    local prefix=$TOOLS/conda-$1
    if [ ! -e "$prefix/installed" ]; then
        if ! command -v micromamba >/dev/null; then
            echo "error: $1 is missing: install it, or install micromamba, which will fetch it" >&2
            return 1
        fi
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" >/dev/null
        touch "$prefix/installed"
    fi
    PATH=$prefix/bin:$PATH
}

# Puts Node 22 or later on the PATH.
need_node() {
    [ "$(node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0)" -ge 22 ] || need_conda node 'nodejs=22'
}

# need_npm NAME SPEC...: installs npm packages into $TOOLS/npm-NAME, and puts their programs on the PATH.
need_npm() {
    local prefix=$TOOLS/npm-$1
    shift
    need_node
    if [ "$(cat "$prefix/installed" 2>/dev/null)" != "$*" ]; then
        rm -rf "$prefix"
        mkdir -p "$prefix"
        npm install --prefix "$prefix" --silent --no-audit --no-fund --no-update-notifier "$@"
        echo "$*" >"$prefix/installed"
    fi
    PATH=$prefix/node_modules/.bin:$PATH
}

# need_python NAME SPEC...: makes the environment $TOOLS/python-NAME, and puts its programs on the PATH.
need_python() {
    local prefix=$TOOLS/python-$1
    shift
    if [ "$(cat "$prefix/installed" 2>/dev/null)" != "$*" ]; then
        python3 -m venv --clear "$prefix"
        "$prefix/bin/pip" install --quiet --disable-pip-version-check "$@"
        echo "$*" >"$prefix/installed"
    fi
    PATH=$prefix/bin:$PATH
}

# Puts a Python on the PATH that has this machine's builds of the versions that scripts/build-science compiles.
need_native_science() {
    local pins
    pins=$(grep -hoE '^(numpy|pandas|matplotlib|openpyxl|python-docx)==[^ ]+' "$ROOT"/components/python/{,science/}requirements*.txt)
    need_conda python python=3.14.0
    # shellcheck disable=SC2086 # One word for each pin.
    need_python science $pins
}

# need_cargo CRATE VERSION: builds a program from its crate into $TOOLS/cargo-CRATE, and puts it on the PATH.
need_cargo() {
    local prefix=$TOOLS/cargo-$1
    cargo install --quiet --locked --debug --root "$prefix" --target-dir "$prefix/build" "$1@$2"
    rm -rf "$prefix/build"
    PATH=$prefix/bin:$PATH
}

# component PACKAGE: builds a package of components/, and prints the path of its .wasm file.
component() {
    (cd "$ROOT/components" &&
        cargo build --quiet --locked --release --target wasm32-wasip2 --target-dir "$TARGET/guests" --package "$1")
    echo "$TARGET/guests/wasm32-wasip2/release/${1//-/_}.wasm"
}
