#!/usr/bin/env bash
# The official MCP conformance suite, against `serve --http` with an ordinary component for its fixtures.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"

need_npm conformance @modelcontextprotocol/conformance@0.2.0-alpha.12
requirements=$TOOLS/npm-conformance/node_modules/@modelcontextprotocol/conformance/requirements

fixtures=$(component conformance)
cp "$fixtures" "$TOOLCRIB_HOME/components/"
cat >"$TOOLCRIB_HOME/config.toml" <<'END'
[components.conformance]
prefix = false
client = ["input", "sampling", "roots"]
write = ["$workspace"]
END

# Some scenarios call a tool and expect the lists to change. Only an operator can change them, so
# the tool leaves a file, and this installs or removes a second copy of the component.
play_the_operator() {
    local copy=$TOOLCRIB_HOME/components/copy.wasm
    while sleep 0.05; do
        [ -e "$TOOLCRIB_HOME/workspace/change-wanted" ] || continue
        rm "$TOOLCRIB_HOME/workspace/change-wanted"
        if [ -e "$copy" ]; then rm "$copy"; else cp "$fixtures" "$copy"; fi
    done
}
play_the_operator &

port=$(free_port)
"$TOOLCRIB" serve --http "$port" 2>"$SCRATCH/server.log" &

# The suite gives some replies half a second, which is no time for a first compile.
python3 -B "$ROOT/tests/interop/conformance/warm_up.py" "http://127.0.0.1:$port" || {
    cat "$SCRATCH/server.log"
    exit 1
}

# check REVISION COUNT: every scored scenario passes, and there are this many.
check() {
    # Its exit status would not notice a scenario that did not run, so its results are read.
    conformance server --url "http://127.0.0.1:$port/mcp" --requirements "$1" --output-dir "$SCRATCH/$1" \
        >"$SCRATCH/$1.log" 2>&1 || tail -n 80 "$SCRATCH/$1.log"
    python3 -B "$ROOT/tests/interop/conformance/score.py" "$requirements/$1.yaml" "$SCRATCH/$1" "$2"
}
check 2025-11-25 30
check 2026-07-28 37
