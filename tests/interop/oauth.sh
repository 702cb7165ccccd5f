#!/usr/bin/env bash
# The official TypeScript client signs in through a real OpenID provider, and tokens that are wrong in each way are refused.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"

need_npm oauth oidc-provider@9 jose@6 @modelcontextprotocol/sdk@1.32.0
# An ES module finds its packages only above itself.
cp "$ROOT"/tests/interop/oauth/*.mjs "$SCRATCH"
ln -s "$TOOLS/npm-oauth/node_modules" "$SCRATCH/node_modules"
node "$SCRATCH/check.mjs" "$(free_port)" "$(free_port)" "$SCRATCH/people"
