"""`python3.14 -m builder OUT.wasm WORKDIR [--jobs N]`, with this folder's parent and its parent on PYTHONPATH.

It also writes the libraries' licences to OUT.licences.txt. It does nothing if OUT.wasm was built from the same inputs.
"""

import argparse
import os
import sys
from pathlib import Path

import build

from . import licences, lxml, meson, packages, patches, plotting, runtime, sources, sysroot
from .workspace import MODULE_SUFFIX, SCIENCE, Workspace

# Bytecode and headers are taken from this interpreter, so it must be the one that componentize-py holds.
GUEST_VERSION = (3, 14)

PURE_WHEELS = ["--python-version", "3.14", "--implementation", "py", "--platform", "any"]


def inputs() -> list[Path]:
    patterns = ["requirements*.txt", "builder/*.py", "patches/*", "support/**/*.*", "toolcrib_science/*.py"]
    own = (file for pattern in patterns for file in sorted(SCIENCE.glob(pattern)))
    return [*build.inputs(), *(file for file in own if file.suffix != ".pyc")]


def compile_libraries(work: Workspace) -> dict[str, Path]:
    """Returns their files and folders, by their paths among installed packages."""
    build.install_all(work.root)
    build.install(SCIENCE / "requirements-build.txt", work.tools, [])
    build.install(SCIENCE / "requirements.txt", work.root / "pure", PURE_WHEELS)
    sources.fetch(work)
    patches.apply_all(work)
    sysroot.prepare(work)
    files = {f"_float_flags{MODULE_SUFFIX}": runtime.build(work)}
    files |= {path.name: path for path in (work.root / "pure").iterdir()}
    return files | meson.build(work) | plotting.build(work) | lxml.build(work)


def make_component(work: Workspace, output: Path) -> Path:
    packages.lay_out(work, compile_libraries(work), work.root / "packages")
    output.with_suffix(".licences.txt").write_bytes(licences.collect(work))
    print("science: import the libraries, and make the component", file=sys.stderr, flush=True)
    return build.componentize(work.root, [SCIENCE / "toolcrib_science"], ["packages"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--jobs", type=int, default=os.process_cpu_count())
    options = parser.parse_args()
    work, output = Workspace(options.work.resolve(), options.jobs), options.output.resolve()
    try:
        if sys.version_info[:2] != GUEST_VERSION:
            raise build.BuildError(f"it needs Python 3.14, and this is {sys.version.split()[0]}")
        build.refresh(output, work.root, inputs(), lambda: make_component(work, output))
    except (build.BuildError, OSError) as error:
        print(f"error: the science libraries were not built: {error}", file=sys.stderr)
        return 1
    return 0


sys.exit(main())
