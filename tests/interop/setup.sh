# Sourced by each check in this folder: the binary under test, a scratch folder, and installers.
# shellcheck shell=bash
set -euo pipefail

# shellcheck source=scripts/installers.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/installers.sh"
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

can_isolate() {
    unshare --map-root-user --net true 2>/dev/null && need_apt ip iproute2
}

# isolated COMMAND...: runs it in a network with nothing but loopback, so that other people's programs cannot call home.
isolated() {
    unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# certify FOLDER: writes a self-signed certificate.pem for 127.0.0.1 there, and its key.pem.
certify() {
    need_apt openssl openssl
    mkdir -p "$1"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=127.0.0.1 \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
        -keyout "$1/key.pem" -out "$1/certificate.pem" 2>/dev/null
}
