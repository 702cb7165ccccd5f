name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, command: .ci/run }
          - { os: macos-latest, command: scripts/test }
          - { os: windows-latest, command: scripts/test }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install --profile default --target wasm32-wasip2,wasm32-wasip1 "$RUSTUP_TOOLCHAIN"
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: |
            .
            components
      - run: ${{ matrix.command }}

  full:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install --profile default --target wasm32-wasip2,wasm32-wasip1 "$RUSTUP_TOOLCHAIN"
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: |
            .
            components
      # Outside the target folder, which rust-cache prunes.
      - run: echo "TOOLCRIB_TOOLS=$HOME/toolcrib-tools" >>"$GITHUB_ENV"
      - uses: actions/cache@v4
        with:
          path: |
            ~/toolcrib-tools/science
            ~/toolcrib-tools/conda-python
            ~/toolcrib-tools/conda-ninja
          key: science-${{ hashFiles('components/python/**', 'wit/**') }}
          restore-keys: science-
      - run: pipx run --spec rust-just==1.59.0 just ci-full
      - uses: actions/upload-artifact@v4
        with:
          name: science
          path: ~/toolcrib-tools/science/python-science.*

  # Apart from .ci/run, because advisories need the network and change without a commit.
  deny:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: scripts/deny

  # The science build is WebAssembly, so every platform embeds the one that was tested.
  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [check, full, deny]
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install --profile minimal --target wasm32-wasip2,wasm32-wasip1 "$RUSTUP_TOOLCHAIN"
      - uses: actions/download-artifact@v5
        with:
          name: science
          path: target/science
      - run: python -B scripts/packaging/dist.py --science target/science/python-science.wasm
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist

  publish:
    needs: release
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          path: platforms
      # Each archive and bundle holds its own platform's notices.
      - run: |
          mkdir dist
          mv platforms/*/toolcrib-* dist
          python3 -B scripts/packaging/registry.py "$GITHUB_REPOSITORY" "$GITHUB_REF_NAME" dist/*.mcpb >dist/server.json
          cat platforms/*/SHA256SUMS | grep ' toolcrib-' >dist/SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
