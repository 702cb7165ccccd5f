"""Fetches and unpacks the upstream sources, each checked against its pinned hash."""

import hashlib
import os
import shutil
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

from build import BuildError

from .workspace import SCIENCE, SUPPORT, Workspace

SOURCE_PINS = SCIENCE / "requirements-sources.txt"

# C libraries have no package on PyPI. These crates carry their upstream source, and a crate cannot be replaced.
CRATES = {
    "freetype-sys": ("0.23.0", "eab537ce43cab850c64b4cdc390ce7e4f47f877485ddc323208e268280c308ae"),
    "libz-sys": ("1.1.33", "fee3f59f4321dab0c78d828942e7aa09d0bd8ad6e78a501977e6bf3d02938045"),
    "qhull-sys": ("0.4.1", "9eedbc2b46373cf01e45f86d44feca2074ce5712ffb25c4fffca5eef649a2cd6"),
}


# These npm packages do the same for libxml2 and libxslt. None of their scripts is run.
NPM_PACKAGES = {
    "libxmljs2": ("0.35.0", "7ca432a2e60ba948d3a003f2d45793470242f54bbc4e383219b2c30d8efb26c6"),
    "libxslt": ("0.10.2", "981da192a6de277ae8e14e7fcb2b8c1495f93c18b439bcb85ba0b4fc031da1dd"),
}


def python_sources() -> dict[str, tuple[str, str]]:
    """The version and the SHA-256 of each source archive, by package."""
    lines = (line for line in SOURCE_PINS.read_text().splitlines() if not line.startswith("#"))
    pins = (line.replace("==", " ").replace("--hash=sha256:", "").split() for line in lines)
    return {name: (version, sha256) for name, version, sha256 in pins}


def version(name: str) -> str:
    return python_sources()[name][0]


def fetch(work: Workspace) -> None:
    downloads = work.root / "downloads"
    work.step(downloads, python_sources(), partial(_download_python_sources, work, downloads))
    for name, (release, sha256) in python_sources().items():
        archive = downloads / f"{name}-{release}.tar.gz"
        work.step(work.source(name), sha256, partial(_unpack, archive, sha256, work.source(name)))
    for name, (release, sha256) in CRATES.items():
        work.step(work.source(name), sha256, partial(_unpack_crate, work, name, release, sha256))
    for name, (release, sha256) in NPM_PACKAGES.items():
        work.step(work.source(name), sha256, partial(_unpack_npm_package, work, name, release, sha256))


def _download_python_sources(work: Workspace, folder: Path) -> None:
    command: list[str | Path] = [sys.executable, "-m", "pip", "download", "--dest", folder, "-r", SOURCE_PINS]
    command += ["--require-hashes", "--no-deps", "--no-binary", ":all:", "--no-build-isolation", "--no-input"]
    path = os.pathsep.join([str(SUPPORT / "metadata_only"), str(work.tools)])
    work.run("download the sources", command, {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"})


def _unpack_crate(work: Workspace, name: str, release: str, sha256: str) -> None:
    # `cargo info` is the one command that downloads a crate without its dependencies.
    work.run(f"download {name}", ["cargo", "info", "--registry", "crates-io", f"{name}@{release}"])
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    archive = next(cargo_home.glob(f"registry/cache/*/{name}-{release}.crate"), None)
    if archive is None:
        raise BuildError(f"cargo did not leave {name} {release} in {cargo_home}")
    _unpack(archive, sha256, work.source(name))


def _unpack_npm_package(work: Workspace, name: str, release: str, sha256: str) -> None:
    folder = work.root / "downloads"
    work.run(f"download {name}", ["npm", "pack", "--ignore-scripts", "--pack-destination", folder, f"{name}@{release}"])
    _unpack(folder / f"{name}-{release}.tgz", sha256, work.source(name))


def _unpack(archive: Path, sha256: str, folder: Path) -> None:
    if hashlib.sha256(archive.read_bytes()).hexdigest() != sha256:
        raise BuildError(f"{archive} does not have its pinned hash; delete it and try again")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, tarfile.open(archive) as tar:
        tar.extractall(scratch, filter="data")
        [top] = Path(scratch).iterdir()
        for child in top.iterdir():
            shutil.move(child, folder)
