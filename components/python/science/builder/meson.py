"""Compiles numpy and pandas, which describe their own builds to meson."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from . import sources
from .sysroot import toolchain
from .workspace import MODULE_SUFFIX, SCIENCE, Workspace, write_if_changed

CROSS_FILE = """\
[binaries]
c = '{bin}/cc'
cpp = '{bin}/c++'
ar = '{bin}/ar'
cython = '{bin}/cython'
python = '{python}'
[host_machine]
system = 'wasi'
cpu_family = 'wasm32'
cpu = 'wasm32'
endian = 'little'
[properties]
needs_exe_wrapper = true
longdouble_format = 'IEEE_QUAD_LE'
"""

NUMPY_OPTIONS = ["-Dblas=none", "-Dlapack=none", "-Ddisable-optimization=true", "-Ddisable-highway=true"]
NUMPY_OPTIONS += ["-Ddisable-threading=true", "-Ddisable-svml=true", "-Ddisable-intel-sort=true"]

# Not built: a window onto SIMD instructions, and static libraries for other extensions.
UNWANTED = re.compile(r"/_simd\.|\.a$")


def build(work: Workspace) -> dict[str, Path]:
    """Returns the files of both packages, by their paths among installed packages."""
    numpy = _build(work, "numpy", NUMPY_OPTIONS)
    _lay_out_numpy_headers(work, numpy)
    return numpy | _build(work, "pandas", [])


def _build(work: Workspace, name: str, options: list[str]) -> dict[str, Path]:
    folder, cross_file = work.objects(name), work.sysroot / "cross.ini"
    write_if_changed(cross_file, CROSS_FILE.format(bin=work.sysroot / "bin", python=sys.executable))
    path = [work.sysroot / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    settings = {"PATH": os.pathsep.join(map(str, path))}
    settings["PYTHONPATH"] = os.pathsep.join(map(str, [work.tools, work.sysroot / "python"]))
    # numpy needs its own fork of meson, which serves for pandas too.
    setup: list[str | Path] = [sys.executable, work.source("numpy") / "vendored-meson/meson/meson.py", "setup"]
    setup += [folder, work.source(name), "--cross-file", cross_file, "--wrap-mode=nodownload", *options]
    setup += [
        "-Dbuildtype=release",
        "-Db_ndebug=true",
        "--prefix=/",
        "-Dpython.platlibdir=site",
        "-Dpython.purelibdir=site",
    ]
    tools = (SCIENCE / "requirements-build.txt").read_text()
    inputs = [
        sources.version("numpy"),
        sources.version(name),
        options,
        toolchain(work),
        re.findall(r"\S+==\S+", tools),
    ]
    work.step(folder, inputs, lambda: work.run(f"configure {name}", setup, settings))

    installed = json.loads((folder / "meson-info/intro-installed.json").read_text())
    files = {to.partition("/site/")[2]: Path(file) for file, to in installed.items() if not UNWANTED.search(file)}
    generated = [str(file.relative_to(folder)) for file in files.values() if file.is_relative_to(folder)]
    targets = [target for target in generated if target.endswith(".so") or not (folder / target).exists()]
    work.run(f"compile {name}", ["ninja", "-C", folder, "-k0", "-j", str(work.jobs), *targets], settings)
    return {re.sub(r"\.cpython-[^.]*\.so$", MODULE_SUFFIX, path): file for path, file in files.items() if path}


def _lay_out_numpy_headers(work: Workspace, files: dict[str, Path]) -> None:
    """pandas finds numpy's headers by importing it, and must find those that were configured for WASI."""
    folder = work.sysroot / "python"
    for path, file in files.items():
        if path.endswith((".h", ".pxd")) and not (folder / path).exists():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder / path)
    write_if_changed(folder / "numpy/__init__.py", f"def get_include():\n    return '{folder}/numpy/_core/include'\n")
