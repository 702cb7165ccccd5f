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

if can_isolate; then
    isolated python3 -B "$HERE/compare.py" "$TOOLS/npm-servers/node_modules" "$@"
    isolated python3 -B "$HERE/builtins_of_node.py"
else
    echo "skipped the comparison with Node: no network namespace can be made here" >&2
fi
python3 -B "$HERE/registry.py"
