#!/usr/bin/env bash
# Real npm servers, installed at pinned versions and compared with themselves under Node; then install, update and adopt
# against a mock registry. With `others`, it prints the table of docs/npm.md instead.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"
HERE=$ROOT/tests/interop/npm
export PYTHONPATH=$ROOT/bench SCRATCH
need_node

if [ "${1:-}" = others ]; then
    python3 -B "$HERE/others.py" "${@:2}"
    exit
fi

mapfile -t packages < <(python3 -B "$HERE/servers.py" list)
need_npm servers --ignore-scripts "${packages[@]}"
python3 -B "$HERE/servers.py" install

# Under Node these servers could call their vendors, so they get a network with nothing but loopback.
if unshare --map-root-user --net true 2>/dev/null; then
    need_apt ip iproute2
    isolated() { unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"; }
    isolated python3 -B "$HERE/compare.py" "$TOOLS/npm-servers/node_modules" "$@"
    isolated python3 -B "$HERE/builtins_of_node.py"
else
    echo "skipped the comparison with Node: no network namespace can be made here" >&2
fi
python3 -B "$HERE/registry.py"
