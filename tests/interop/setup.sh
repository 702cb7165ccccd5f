# Sourced by each check in this folder: the binary under test, a scratch folder, and installers.
# shellcheck shell=bash
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}
SCRATCH=$(mktemp -d)
export TOOLCRIB_HOME=$SCRATCH/home
mkdir -p "$TOOLCRIB_HOME/components"

# Background jobs and the scratch folder end with the check.
finish() {
    local job
    for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
    wait
    rm -rf "$SCRATCH"
}
trap finish EXIT

if [ -z "${TOOLCRIB_BIN:-}" ]; then
    (cd "$ROOT" && cargo build --quiet --locked --workspace)
fi
export TOOLCRIB=${TOOLCRIB_BIN:-$TARGET/debug/toolcrib}
mkdir -p "${TOOLCRIB_TEST_CACHE:=$TARGET/test-cache}"
ln -s "$TOOLCRIB_TEST_CACHE" "$TOOLCRIB_HOME/cache"

# shellcheck source=scripts/installers.sh
. "$ROOT/scripts/installers.sh"

# component PACKAGE: builds a package of components/, and prints the path of its .wasm file.
component() {
    (cd "$ROOT/components" &&
        cargo build --quiet --locked --release --target wasm32-wasip2 --target-dir "$TARGET/guests" --package "$1")
    echo "$TARGET/guests/wasm32-wasip2/release/${1//-/_}.wasm"
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}
