#!/usr/bin/env bash
# `list` and `call` use servers on the official Python SDK, old and new, over stdio and HTTP.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"
script=$ROOT/tests/servers/official.py

check() {
    "$TOOLCRIB" list --server "$1" | grep -E '^total +Adds numbers$'
    "$TOOLCRIB" call --server "$1" total numbers=1,2,39 label=7 | grep -Fx "'7' 42"
}

for version in 1.30.0 2.4.0; do
    need_python "mcp-${version%%.*}" "mcp==$version"
    check "python '$script'"

    port=$(free_port)
    python "$script" "$port" 2>"$SCRATCH/server.log" &
    for _ in $(seq 600); do
        (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null && break
        sleep 0.1
    done
    check "http://127.0.0.1:$port/mcp"
done
