#!/usr/bin/env bash
# The archive, the MCP Bundle and `cargo install --git` each work away from the checkout.
# To spare a release build, all three use the debug profile.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"

python3 -B "$ROOT/scripts/packaging/dist.py" --binary "$TOOLCRIB" --out "$SCRATCH/dist"
cd "$SCRATCH/dist"
sha256sum --check --quiet SHA256SUMS

tar -xzf ./*.tar.gz --strip-components=1
grep -q wasmtime THIRD-PARTY-NOTICES.txt
./toolcrib demo >demo.txt
grep -q run_python demo.txt
./toolcrib install books.wasm --yes
./toolcrib call books__query_books limit=1 | grep -q author

need_npm mcpb @anthropic-ai/mcpb@2.1.2
mcpb unpack ./*.mcpb bundle
mcpb validate bundle/manifest.json
# As Claude Desktop unpacks and starts it.
chmod 600 bundle/server/toolcrib
mkdir "$SCRATCH/my notes"
PYTHONPATH=$ROOT/bench python3 -B - "$PWD/bundle" "$SCRATCH/my notes" <<'END'
import json, os, sys
from client import Client

launch = json.load(open("bundle/manifest.json"))["server"]["mcp_config"]
words = [word.replace("${__dirname}", sys.argv[1]).replace("${user_config.workspace}", sys.argv[2]) for word in launch["args"]]
with Client([launch["command"], *words], env=os.environ) as client:
    assert client.call("list_directory")["path"] == sys.argv[2]
END
python3 -B "$ROOT/scripts/packaging/registry.py" owner/toolcrib "v$(./toolcrib --version | cut -d' ' -f2)" ./*.mcpb >server.json
grep -q "$(sha256sum ./*.mcpb | cut -d' ' -f1)" server.json
if python3 -B "$ROOT/scripts/packaging/registry.py" owner/toolcrib v99.0.0 ./*.mcpb 2>/dev/null; then exit 1; fi

# Cargo keeps a checkout of its own, which has to go too.
cargo_home=${CARGO_HOME:-$HOME/.cargo}
git clone --quiet "$ROOT" "$SCRATCH/source"
# Dependencies are reused. Cargo would take any earlier build of toolcrib for this one too, so those
# are cleaned away, and a setting of its own keeps this build from being taken for the checkout's.
own=()
for package in toolcrib{,-model,-sandbox,-capabilities,-inference,-runtime,-trust,-mcp}; do
    (cd "$ROOT" && cargo clean --quiet --locked --package "$package")
    own+=(--config "profile.dev.package.$package.debug=\"line-tables-only\"")
done
cargo install --locked --debug "${own[@]}" \
    --git "file://$SCRATCH/source" --root "$SCRATCH/installed" --target-dir "$TARGET" toolcrib 2>&1 | tee installing.txt
grep -q 'Compiling toolcrib ' installing.txt
checkout=$(grep -lF "$SCRATCH/source" "$cargo_home"/git/db/source-*/FETCH_HEAD | xargs dirname | xargs basename)
rm -rf "$SCRATCH/source" "$cargo_home/git/db/${checkout:?}" "$cargo_home/git/checkouts/$checkout"
"$SCRATCH/installed/bin/toolcrib" demo >demo.txt
grep -q run_python demo.txt
echo "the archive, the bundle and cargo install all work"
