"""pandas in `run_python`, against the Python that runs this: `python3 bench/science.py BINARY HOME`.

HOME has the science build installed. `scripts/bench-science` prepares both it and a Python with the same versions.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from client import Client

SMALL = """
import pandas as pd
sales = pd.DataFrame({"item": ["tea", "jam", "tea", "oil"], "price": [3.5, 4.25, 3.0, 9.0]})
print(sales.groupby("item")["price"].sum().to_dict())
"""

# It times itself, so that the baseline's start and imports do not count.
LARGE = """
import json, time
import pandas as pd
started = time.perf_counter()
orders = pd.read_csv("million.csv")
totals = orders.groupby("region").agg(units=("units", "sum"), price=("price", "mean"))
print(json.dumps([(time.perf_counter() - started) * 1000, len(orders), totals.round(6).to_dict()]))
"""

PLAIN = "print(sum(range(101)))"

ROWS = 1_000_000
SMALL_ROUNDS, LARGE_ROUNDS, PLAIN_ROUNDS = 30, 7, 300
SMALL_TARGET, LARGE_TARGET, PLAIN_TARGET_MS = 0.1, 3, 15


def write_orders(file: Path) -> None:
    draw = random.Random(1)
    with file.open("w") as csv:
        csv.write("order,day,region,units,price\n")
        for order in range(ROWS):
            day = f"2024-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"
            csv.write(f"{order},{day},region {draw.randrange(50)},{draw.randint(1, 99)},{draw.uniform(1, 500):.2f}\n")


def by_the_clock(run: Callable[[str], str], script: str) -> tuple[float, object]:
    started = time.perf_counter()
    printed = run(script)
    return (time.perf_counter() - started) * 1000, printed


def by_its_own_clock(run: Callable[[str], str], script: str) -> tuple[float, object]:
    milliseconds, *answer = json.loads(run(script))
    return milliseconds, answer


def medians(rounds: int, *ways: Callable[[], tuple[float, object]]) -> list[float]:
    """Of rounds taken in turn, after one to warm up. Every way must give the same answer."""
    samples = [[way() for way in ways] for _ in range(1 + rounds)][1:]
    if len({repr(answer) for sample in samples for _, answer in sample}) > 1:
        raise RuntimeError(f"the answers differ: {samples[0]}")
    return [round(statistics.median(taken for taken, _ in way), 2) for way in zip(*samples, strict=True)]


def measure(binary: Path, home: Path, workspace: Path) -> list[dict[str, Any]]:
    write_orders(workspace / "million.csv")

    def native(script: str) -> str:
        return subprocess.check_output([sys.executable, "-c", script], cwd=workspace, text=True)

    with Client([str(binary), "--home", str(home), "serve", "--workspace", str(workspace)], env=os.environ) as client:

        def ours(script: str) -> str:
            return str(client.call("run_python", code=script)["stdout"])

        large = medians(LARGE_ROUNDS, lambda: by_its_own_clock(ours, LARGE), lambda: by_its_own_clock(native, LARGE))
        small = medians(SMALL_ROUNDS, lambda: by_the_clock(ours, SMALL), lambda: by_the_clock(native, SMALL))
        plain = medians(PLAIN_ROUNDS, lambda: by_the_clock(ours, PLAIN))
    rows = [
        ("A small pandas script, against starting python3 for it", *small, SMALL_TARGET * small[1]),
        ("`read_csv` and `groupby` on a million rows, against native", *large, LARGE_TARGET * large[1]),
        ("A script that uses none of the libraries", *plain, None, PLAIN_TARGET_MS),
    ]
    return [dict(zip(("measure", "ours_ms", "baseline_ms", "limit_ms"), row, strict=True)) for row in rows]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of toolcrib")
    parser.add_argument("home", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as workspace:
        rows = measure(options.binary.resolve(), options.home, Path(workspace))
    print(json.dumps(rows, indent=2))
    return int(any(row["ours_ms"] > row["limit_ms"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
