"""Links Linux builds against an old glibc, so that the archive runs on older systems than the one that made it."""

from __future__ import annotations

import platform
import re
import sys
from pathlib import Path

from notices import ROOT, output

# That of CentOS 7, and the oldest that Rust supports.
FLOOR = (2, 17)


def toolchain(target: str) -> dict[str, str]:
    """Cargo's settings for conda-forge's C compiler and its copy of that glibc. Empty on other platforms."""
    if not target.endswith("-linux-gnu"):
        return {}
    machine = platform.machine()
    kind = "linux-64" if machine == "x86_64" else f"linux-{machine}"
    packages = f"gcc_impl_{kind}=14 sysroot_{kind}={FLOOR[0]}.{FLOOR[1]}"
    script = f'. "$0" && need_conda gcc {packages} && command -v {machine}-conda-linux-gnu-gcc'
    compiler, name = output("bash", "-c", script, ROOT / "scripts" / "installers.sh").strip(), target.replace("-", "_")
    return {f"CC_{name}": compiler, f"CARGO_TARGET_{name.upper()}_LINKER": compiler}


def check(binary: Path) -> None:
    versions = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", output("readelf", "--version-info", binary))
    needed = max((int(major), int(minor)) for major, minor in versions)
    if needed > FLOOR:
        sys.exit(f"error: {binary} needs glibc {needed[0]}.{needed[1]}, which is newer than the docs promise")
