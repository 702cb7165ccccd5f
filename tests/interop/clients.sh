#!/usr/bin/env bash
# The official Python and TypeScript clients, old and new, list and call the core tools,
# and the Inspector finds nothing wrong with any schema.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"
here=$ROOT/tests/interop/clients

port=$(free_port)
python3 "$here/answers.py" "$port" &
cat >"$TOOLCRIB_HOME/config.toml" <<END
[components.web-search]
net = []
env = { DUCKDUCKGO_URL = "http://127.0.0.1:$port", WIKIPEDIA_URL = "http://127.0.0.1:$port" }
END

need_python mcp-1 mcp==1.30.0
python "$here/client.py" 2025-11-25
need_python mcp-2 mcp==2.4.0
python "$here/client.py" 2026-07-28

need_npm clients @modelcontextprotocol/sdk@1.32.0 @modelcontextprotocol/client@2.6.0 @modelcontextprotocol/inspector@2.12.0
for era in 2025-11-25 2026-07-28; do
    NODE_PATH=$TOOLS/npm-clients/node_modules node "$here/client.cjs" "$era"
done

# The Inspector starts the server with a bare environment, and reads flags meant for it as its own.
printf '#!/usr/bin/env bash\n%s\nexec %q serve --log-level off\n' "$(export -p | grep TOOLCRIB_)" "$TOOLCRIB" >"$SCRATCH/serve"
chmod +x "$SCRATCH/serve"
HOME=$SCRATCH mcp-inspector --cli "$SCRATCH/serve" --method tools/list --strict >"$SCRATCH/list" 2>"$SCRATCH/findings"
grep -q '"calculate"' "$SCRATCH/list"
if [ -s "$SCRATCH/findings" ]; then
    cat "$SCRATCH/findings" >&2
    exit 1
fi
echo "Inspector: no findings"
