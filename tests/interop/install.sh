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
bundle/server/toolcrib call calculate expression=6*7 | grep -q 42

# Cargo keeps a checkout of its own, which has to go too.
cargo_home=${CARGO_HOME:-$HOME/.cargo}
git clone --quiet "$ROOT" "$SCRATCH/source"
# Dependencies are reused. Cargo would take any earlier build of toolcrib for this one too, so those
# are cleaned away, and a setting of its own keeps this build from being taken for the checkout's.
own=()
for package in toolcrib{,-model,-sandbox,-capabilities,-runtime,-trust,-mcp}; do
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
