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

# Rewrite the files that are made from the standard components' descriptions
update:
    UPDATE=1 cargo test --workspace --test e2e each_committed_description
    UPDATE=1 cargo test --workspace --test e2e the_tools_page
