set positional-arguments

[private]
default:
    @just --list --unsorted

# Build, and walk through the tools
demo *arguments:
    scripts/demo "$@"

# Run the tests that need only Rust, a C compiler and Python
test:
    scripts/test

# Run every formatter and linter
lint:
    scripts/lint

# Check against other people's clients, servers and toolchains; all checks, or those named
interop *checks:
    scripts/interop "$@"

# Run what .ci/run leaves out; arguments go to tests/science/upstream.py
ci-full *arguments:
    scripts/interop --slow
    scripts/test-science "$@"

# Check the dependencies' licences, and look them up in RustSec's advisories
deny *checks:
    scripts/deny "$@"

# Time a release build beside its peers
bench *arguments:
    scripts/bench "$@"

# Measure search with the embedding model, which it downloads
bench-search *arguments:
    scripts/bench-search "$@"

# Load it, kill it and starve it; --short is the form that CI runs
stress *arguments:
    scripts/stress "$@"

# Write the release archive, its checksums and the MCP Bundle to dist/
dist:
    scripts/install-wasi-targets
    python3 -B scripts/packaging/dist.py

# Rewrite the files that are made from the standard components' descriptions
update:
    UPDATE=1 cargo test --workspace --test e2e each_committed_description
    UPDATE=1 cargo test --workspace --test e2e the_tools_page
