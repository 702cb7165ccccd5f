"""Times `search_files` by content against `rg -j1`, on a seeded tree of 10,000 source-like files."""

from __future__ import annotations

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any

from client import Client
from scene import wait_until_idle

FILES = 10_000
ROUNDS = 7
# The aim is at most this many times ripgrep's time.
TARGET = 1.5
NEEDLE = "retry_budget"
# Few enough matches for one result, so that both sides read every file.
FILES_PER_MATCH = 200


def plant(tree: Path) -> None:
    """About 45 MB in 500 folders. Sizes are log-normal and words Zipfian, as in a repository."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucmfwypvbg_", k=chance.randint(2, 10))) for _ in range(5000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [
        "    " * chance.randrange(4) + " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(1, 10)))
        for _ in range(20_000)
    ]
    for number in range(FILES):
        body = chance.choices(lines, k=1 + int(chance.lognormvariate(4.1, 1.0)))
        if number % FILES_PER_MATCH == 0:
            body.insert(chance.randrange(len(body)), f"let {NEEDLE} = {number};")
        path = tree / f"package{number // 500}" / f"module{number // 20}" / f"file{number}.rs"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(body) + "\n")
    (tree / ".gitignore").write_text("target/\n*.log\n")


def medians(searches: list[Callable[[], set[str]]]) -> list[float]:
    """Each search's median milliseconds, taking turns. A first round warms the caches and is not counted."""
    times: list[list[float]] = [[] for _ in searches]
    for _ in range(1 + ROUNDS):
        found = []
        for search, taken in zip(searches, times, strict=True):
            started = time.perf_counter()
            found.append(search())
            taken.append((time.perf_counter() - started) * 1000)
        if any(paths != found[0] or len(paths) != FILES // FILES_PER_MATCH for paths in found):
            raise RuntimeError("the searches did not find the same files")
    return [statistics.median(taken[1:]) for taken in times]


def measure(binary: Path, scratch: Path) -> list[dict[str, Any]]:
    """Rows of measure, ours, baseline, unit and target, which is the most that ours / baseline may be."""
    if shutil.which("rg") is None:
        raise RuntimeError("the baseline is ripgrep; install it, so that `rg` is on the PATH")
    tree = scratch / "search-tree"
    plant(tree)
    home = scratch / "search-home"
    with Client([str(binary), "--home", str(home), "serve", "--workspace", str(tree)]) as client:
        client.call("list_directory")
        wait_until_idle(home / "cache")

        def row(name: str, text: str, *, regex: bool) -> dict[str, Any]:
            def ours() -> set[str]:
                return {match["path"] for match in client.call("search_files", text=text, regex=regex)["matches"]}

            def ripgrep() -> set[str]:
                options = ["-j1", "--no-config", "--no-require-git", "--ignore-case", "--line-number"]
                command = ["rg", *options, *([] if regex else ["--fixed-strings"]), text, "."]
                output = subprocess.run(command, cwd=tree, capture_output=True, text=True, check=True).stdout
                return {Path(line.split(":")[0]).as_posix() for line in output.splitlines()}

            mine, baseline = medians([ours, ripgrep])
            return {"measure": name, "ours": mine, "baseline": baseline, "unit": "ms", "target": TARGET}

        return [
            row(f"`search_files` by content, {FILES:,} files", NEEDLE, regex=False),
            row(f"`search_files` by regular expression, {FILES:,} files", r"retry_\w+ = \d+;", regex=True),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of toolcrib")
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(parser.parse_args().binary.resolve(), Path(scratch)), indent=2))


if __name__ == "__main__":
    main()
