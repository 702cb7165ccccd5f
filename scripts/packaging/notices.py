"""The licences of everything that is linked into the binary and its components."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|copyright|unlicense|ofl|ufl)", re.IGNORECASE)


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def crates(manifest: str, platform: str) -> Iterator[tuple[str, str, Path]]:
    """The name and version, licence and folder of each crate that a workspace links for `platform`."""
    where = ["--locked", "--manifest-path", manifest]
    tree = output("cargo", "tree", *where, "--workspace", "--target", platform, "--edges=normal", "--prefix=none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(output("cargo", "metadata", *where, "--format-version=1", "--filter-platform", platform))
    for package in metadata["packages"]:
        title = f"{package['name']} v{package['version']}"
        if package["source"] and title in linked:
            yield title, package["license"] or "see its text", Path(package["manifest_path"]).parent


def notices(platform: str, guests: Path, science: Path | None) -> str:
    """`science` is the science build, if the binary holds it."""
    found = sorted({*crates("Cargo.toml", platform), *crates("components/Cargo.toml", "wasm32-wasip2")})
    users: dict[str, list[str]] = defaultdict(list)
    for title, _, folder in found:
        # One level down too, where crates keep the licences of the fonts and C code that they bundle.
        for file in sorted([*folder.glob("*"), *folder.glob("*/*")]):
            if file.is_file() and LICENCE_FILE.match(file.name) and file.suffix != ".rs":
                users[file.read_text(encoding="utf-8", errors="replace").strip()].append(title)

    parts = ["toolcrib includes these published Rust crates, unmodified, and CPython with some libraries."]
    parts.append("\n".join(f"{title}: {licence}" for title, licence, _ in found))
    parts += [f"From {', '.join(titles)}:\n\n{text}" for text, titles in users.items()]
    for font in sorted((ROOT / "components" / "charts" / "licences").iterdir()):
        parts.append(f"From the font {font.stem}:\n\n{font.read_text(encoding='utf-8').strip()}")
    for guest in ("python", "javascript"):
        parts.append(output(sys.executable, "-B", f"components/{guest}/build.py", "--licences", guests / guest))
    if science:
        parts.append(science.with_suffix(".licences.txt").read_text(encoding="utf-8", errors="replace"))
    return f"\n\n{'=' * 80}\n\n".join(parts)
