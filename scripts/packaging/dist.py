"""Writes the release archive, the MCP Bundle and their checksums, for the platform that it runs on."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import glibc
from notices import ROOT, notices, output

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).absolute()
PROGRAM = "toolcrib.exe" if sys.platform == "win32" else "toolcrib"
NOTICES = "THIRD-PARTY-NOTICES.txt"


def build(folder: Path, *arguments: str | Path, **settings: str) -> None:
    subprocess.run(["cargo", "build", "--locked", *arguments], cwd=folder, env=os.environ | settings, check=True)


def science_build(named: Path | None) -> Path:
    """The python component with numpy, pandas and matplotlib."""
    return named.resolve() if named else Path(output(ROOT / "scripts" / "build-science").strip())


def manifest(version: str, tools: list[dict[str, Any]]) -> dict[str, Any]:
    workspace = {
        "type": "directory",
        "title": "Workspace",
        "description": "The folder that the tools may read and write. Choose a folder inside your home folder",
        "required": True,
    }
    program, serve = f"${{__dirname}}/server/{PROGRAM}", ["serve", "--workspace", "${user_config.workspace}"]
    launch = {"command": program, "args": serve}
    if sys.platform != "win32":
        # Claude Desktop unpacks every file without its permission to run.
        launch = {"command": "/bin/sh", "args": ["-c", 'chmod u+x "$0"; exec "$0" "$@"', program, *serve]}
    return {
        "manifest_version": "0.3",
        "name": "toolcrib",
        "version": version,
        "description": "Calculator, documents, web, files, SQL, Python and your own tools, each in its own sandbox",
        "author": {"name": "The toolcrib contributors"},
        "license": "MIT",
        "server": {"type": "binary", "entry_point": f"server/{PROGRAM}", "mcp_config": launch},
        "user_config": {"workspace": workspace},
        "tools": [{"name": tool["name"], "description": tool["title"]} for tool in tools],
        "tools_generated": True,
        "compatibility": {"platforms": [sys.platform]},
    }


def pack(folder: Path, bundle: Path) -> Path:
    """A zip of files alone: the official unpacker fails on an entry for a folder."""
    with zipfile.ZipFile(bundle, "w", zipfile.ZIP_DEFLATED) as packed:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            packed.write(file, file.relative_to(folder))
    return bundle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    parser.add_argument("--binary", type=Path, help="package this binary, and do not build one")
    parser.add_argument("--science", type=Path, help="what scripts/build-science made, with its licences beside it")
    options = parser.parse_args()
    platform = output("rustc", "--print", "host-tuple").strip()
    binary, guests = options.binary or TARGET / "dist" / PROGRAM, TARGET / "guests"
    if not options.binary:
        old_glibc, science_file = glibc.toolchain(platform), str(science_build(options.science))
        build(ROOT, "--profile=dist", "--package=toolcrib", TOOLCRIB_SCIENCE=science_file, **old_glibc)
        if old_glibc:
            glibc.check(binary)
    build(ROOT / "components", "--release", "--package=books", "--target=wasm32-wasip2", "--target-dir", guests)

    version = output(binary, "--version").split()[1]
    name = f"toolcrib-{version}-{platform}"
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        archive, bundle = Path(folder, name), Path(folder, "bundle")
        tools = json.loads(output(binary, "--home", Path(folder, "home"), "list", "--json"))
        python = next((tool for tool in tools if tool["name"] == "run_python"), None)
        if python is None:
            sys.exit("error: this binary was built without run_python; install Python 3 with pip and venv, then retry")

        shutil.copytree(ROOT / "docs", archive / "docs")
        for file in (binary, ROOT / "README.md", ROOT / "LICENSE", guests / "wasm32-wasip2/release/books.wasm"):
            shutil.copy(file, archive)
        science = science_build(options.science) if "query_dataframe" in python["description"] else None
        (archive / NOTICES).write_text(notices(platform, guests, science), encoding="utf-8")

        (bundle / "server").mkdir(parents=True)
        shutil.copy(binary, bundle / "server")
        for text in ("LICENSE", NOTICES):
            shutil.copy(archive / text, bundle)
        (bundle / "manifest.json").write_text(json.dumps(manifest(version, tools), indent=2) + "\n")

        kind = "zip" if sys.platform == "win32" else "gztar"
        made: list[str | Path] = [
            shutil.make_archive(str(options.out / name), kind, folder, name),
            pack(bundle, options.out / f"{name}.mcpb"),
            shutil.copy(archive / NOTICES, options.out),
        ]
    sums = "".join(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in map(Path, made))
    (options.out / "SHA256SUMS").write_text(sums)
    print(sums, end="")


if __name__ == "__main__":
    main()
