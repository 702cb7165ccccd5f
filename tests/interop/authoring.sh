#!/usr/bin/env bash
# Projects from `toolcrib new`, built outside the checkout in all four ways, dropped in and called;
# then the guide's example and plain WIT components, in Python and JavaScript.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"
HERE=$ROOT/tests/interop/authoring
EXAMPLE=$ROOT/components/examples/parcels
unset CARGO_TARGET_DIR
need_node
PATH=$(dirname "$TOOLCRIB"):$TOOLS/cargo-component/bin:$PATH

# No registry has a build of it, and this takes minutes, so the rest goes on meanwhile.
if ! command -v cargo-component >/dev/null; then
    cargo install --quiet --locked --debug --config profile.dev.debug=false \
        --root "$TOOLS/cargo-component" cargo-component@0.21.1 &
    installing=$!
fi

# greets NAME: the component of that name is served, and answers.
greets() {
    [ "$(toolcrib call "$1__greet" name=Ada)" = "Hello, Ada!" ]
}

# start NAME LANGUAGE: makes a project and follows what `new` prints, to the letter. Ends in its folder.
start() {
    echo "== $2"
    cd "$SCRATCH"
    toolcrib new "$1" --lang "$2" | sed -n 's/^  //p' >"$SCRATCH/steps"
    [ "$(wc -l <"$SCRATCH/steps")" = 2 ]
    # shellcheck disable=SC1091
    . "$SCRATCH/steps" </dev/null
    greets "$1"
}

# passes PATTERN COMMAND...: the command succeeds and says so, which an empty test suite would not.
passes() {
    if "${@:2}" >"$SCRATCH/tested" 2>&1 && grep -- "$1" "$SCRATCH/tested"; then return; fi
    cat "$SCRATCH/tested"
    return 1
}

drop_in() {
    cp "$1" "$TOOLCRIB_HOME/components/$2.wasm"
}

start in-python python
passes '^Ran 2 tests' python3 -m unittest
cat "$EXAMPLE/tools.py" "$HERE/probes.py" >tools.py
python3 build.py
drop_in in-python.wasm parcels-python
mkdir "$SCRATCH/plain" && cp "$HERE/plain.py" "$SCRATCH/plain"
.venv/bin/componentize-py --wit-path "$HERE/wit" componentize plain --python-path "$SCRATCH/plain" --output plain.wasm
drop_in plain.wasm plain-python

start in-js js
passes ' pass 2' npm test
cat "$EXAMPLE/tools.js" "$HERE/probes.js" >tools.js
npm run --silent build
drop_in in-js.wasm parcels-js
# jco has an older componentize-js of its own, as Wassette's examples do. It cannot read files with a newer shim.
need_npm jco @bytecodealliance/jco@1.17.9 @bytecodealliance/preview2-shim@0.17.9
cp "$HERE/plain.js" .
jco componentize plain.js --wit "$HERE/wit" --out plain.wasm
drop_in plain.wasm plain-js

echo "== the guide's example, and plain components"
PYTHONPATH=$ROOT/bench python3 -B "$HERE/check.py"

start in-rust rust
passes '2 passed' cargo test --quiet

echo "== cargo-component"
[ -z "${installing:-}" ] || wait "$installing"
cargo component build --quiet --release
drop_in target/wasm32-wasip1/release/in_rust.wasm adapted
greets adapted

echo "== an edit needs no approval, and its panic reaches the author"
toolcrib grant in-rust --database --no-pin
sed -i.before 's/Ok(format!("Hello, {name}!"))/eprintln!("about to fail"); panic!("no greeting for {name}")/' src/lib.rs
cargo build --quiet --release --target wasm32-wasip2
drop_in target/wasm32-wasip2/release/in_rust.wasm in-rust
for tool in "in-rust__greet" "--component target/wasm32-wasip2/release/in_rust.wasm greet"; do
    # shellcheck disable=SC2086
    if toolcrib call $tool name=Ada 2>said; then exit 1; fi
    for words in "about to fail" "src/lib.rs" "no greeting for Ada"; do grep -F "$words" said; done
done
