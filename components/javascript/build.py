"""Builds the JavaScript engine: `python3 build.py OUT.wasm WORKDIR`.

`python3 build.py --clippy WORKDIR` lints it, and `--licences WORKDIR` prints the licences of what it holds.

QuickJS is written in C, so this installs a C compiler for WASI under WORKDIR, from PyPI, and then runs cargo.
A failure is one line on standard error.
"""

from __future__ import annotations

import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = "wasm32-wasip2"
HEADERS = ["include", "libc/include/wasm-wasi-musl", "libc/include/generic-musl"]
CARGO = os.environ.get("CARGO", "cargo")

# The Python component's build knows how to install pinned wheels, and how to take turns with another build.
shared = runpy.run_path(str(HERE.parent / "python" / "build.py"))


def cargo(work: Path, command: str, *rest: str) -> None:
    shared["install"](HERE / "requirements-build.txt", work / "compiler", [])
    zig = work / "compiler" / "ziglang"
    includes = [flag for folder in HEADERS for flag in ["-isystem", (zig / "lib" / folder).as_posix()]]
    settings = {
        "PATH": f"{zig}{os.pathsep}{os.environ['PATH']}",
        # Without this, the bindings download a toolchain of their own, unpinned.
        "RQUICKJS_SYS_NO_WASI_SDK": "1",
        "CC_wasm32_wasip2": "zig clang",
        "AR_wasm32_wasip2": "zig ar",
        "CFLAGS_wasm32_wasip2": shlex.join(["-nostdinc", *includes]),
        "CC_SHELL_ESCAPED_FLAGS": "1",
    }
    options = ["--locked", "--target", TARGET, "--manifest-path", str(HERE / "Cargo.toml")]
    options += ["--release", "--target-dir", str(work / "target")]
    shared["run"](f"{command} the JavaScript engine", [CARGO, command, *options, *rest], work, settings)


def build(output: Path, work: Path) -> None:
    cargo(work, "build")
    output.parent.mkdir(parents=True, exist_ok=True)
    # By way of a neighbour, so that a reader of the output never sees half of it.
    shutil.copyfile(work / "target" / TARGET / "release" / "javascript.wasm", output.with_suffix(".partial"))
    output.with_suffix(".partial").replace(output)


def licences() -> bytes:
    """The runtime's authors list those of QuickJS, of the JavaScript that they bundle, and of their crates."""
    command = [CARGO, "metadata", "--format-version=1", "--locked"]
    packages = json.loads(subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, check=True).stdout)["packages"]
    manifest = next(package["manifest_path"] for package in packages if package["name"] == "wasm-rquickjs")
    return (Path(manifest).parent / "licenses" / "THIRD_PARTY_COMPONENT_LICENSES_P2.txt").read_bytes()


def main() -> int:
    if len(sys.argv) != 3:
        print("usage: build.py (OUT.wasm | --clippy | --licences) WORKDIR", file=sys.stderr)
        return 2
    job, work = sys.argv[1], Path(sys.argv[2]).resolve()
    try:
        with shared["alone_in"](work):
            if job == "--licences":
                sys.stdout.buffer.write(licences())
            elif job == "--clippy":
                cargo(work, "clippy", "--", "-D", "warnings")
            else:
                build(Path(job).resolve(), work)
    except (shared["BuildError"], OSError) as error:
        print(f"The JavaScript engine was not built: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
