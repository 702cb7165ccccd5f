"""`run_python` against native CPython: a small script with its start-up, and a loop without."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from client import Client

# The version in the sandbox.
NATIVE = "python3.14"

SCRIPT = """
import json, statistics
sales = json.loads('[{"item": "tea", "price": 3.5}, {"item": "jam", "price": 4.25}, {"item": "oil", "price": 9}]')
print(json.dumps({"items": len(sales), "median": statistics.median(sale["price"] for sale in sales)}))
"""
PRINTED = '{"items": 3, "median": 4.25}\n'

LOOP = """
import time
def work():
    total, counts = 0, {}
    for number in range(2_000_000):
        total += number * number % 7
        counts[number % 1000] = total
    return total
started = time.perf_counter()
assert work() == 3999997
print((time.perf_counter() - started) * 1000)
"""
LOOP_ROUNDS, LOOP_TARGET = 9, 2.5

ROUNDS = 200
WARM_UP_ROUNDS = 10

# The most that `ours` may be, as a share of `baseline`.
TARGET = 0.1


def milliseconds(run: Callable[[], str]) -> float:
    started = time.perf_counter()
    printed = run()
    elapsed = time.perf_counter() - started
    if printed != PRINTED:
        raise RuntimeError(f"the script printed {printed!r}")
    return elapsed * 1000


def started_afresh(*options: str) -> Callable[[], str]:
    return lambda: subprocess.run([sys.executable, *options, "-c", SCRIPT], stdout=subprocess.PIPE, text=True).stdout


def measure(binary: Path, scratch: Path) -> list[dict[str, Any]]:
    """Medians of interleaved rounds. The second row's Python skips `site`, whose cost depends on what is installed."""
    home = scratch / "python-home"
    home.mkdir(parents=True, exist_ok=True)
    # With the others off, nothing is compiled in the background meanwhile.
    others = ["calculator", "charts", "documents", "fetch", "files", "github", "sql", "web-search"]
    (home / "config.toml").write_text("".join(f"[components.{name}]\nenabled = false\n" for name in others))
    with Client([str(binary), "--home", str(home), "serve"], env=os.environ) as client:
        ways = [lambda: client.call("run_python", code=SCRIPT)["stdout"], started_afresh(), started_afresh("-I", "-S")]
        rounds = [[milliseconds(way) for way in ways] for _ in range(WARM_UP_ROUNDS + ROUNDS)]
        loops = [
            (client.call("run_python", code=LOOP)["stdout"], subprocess.check_output([NATIVE, "-c", LOOP], text=True))
            for _ in range(LOOP_ROUNDS)
        ]
    looped, natively = (statistics.median(map(float, times)) for times in zip(*loops, strict=True))
    loop = {"measure": "A pure-Python loop, against CPython 3.14", "ours": looped, "baseline": natively, "unit": "ms"}
    ours, usual, bare = (round(statistics.median(times), 3) for times in zip(*rounds[WARM_UP_ROUNDS:], strict=True))
    return [
        {
            "measure": f"`run_python`, a small script, against {against}",
            "ours": ours,
            "baseline": baseline,
            "unit": "ms",
            "target": target,
        }
        for against, baseline, target in [("starting python3", usual, TARGET), ("python3 -I -S", bare, None)]
    ] + [loop | {"target": LOOP_TARGET}]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of toolcrib")
    binary = parser.parse_args().binary.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        rows = measure(binary, Path(scratch))
    print(json.dumps(rows, indent=2))
    return int(any(row["target"] and row["ours"] > row["target"] * row["baseline"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
