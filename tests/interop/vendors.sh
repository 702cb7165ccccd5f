#!/usr/bin/env bash
# Claude Code, Codex and Gemini CLI call the tools for a mock model, which checks what it receives. They run in a
# network with nothing but loopback. Arguments name some of them: claude-code, codex, codex:code-mode, gemini.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"
HERE=$ROOT/tests/interop/vendors

need_npm tokens js-tiktoken@1.0.21
"$TOOLCRIB" list --json | NODE_PATH=$TOOLS/npm-tokens/node_modules node "$HERE/tokens.cjs" "$ROOT"

if ! can_isolate; then
    echo "skipped the vendors' clients: no network namespace can be made here" >&2
    exit
fi
need_npm vendors --ignore-scripts @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
"$TOOLCRIB" install npm:@modelcontextprotocol/server-sequential-thinking@2026.8.31 --name thinking --yes
isolated python3 -B "$HERE/check.py" "$TOOLS/npm-vendors/node_modules" "$SCRATCH" "$@"
