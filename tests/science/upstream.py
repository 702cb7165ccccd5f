"""Runs numpy's and pandas' own tests inside `run_python`, and prints their pass rates.

It fails if a test traps, or fails for a reason that known_differences.toml does not give.
"""

import argparse
import compileall
import json
import re
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

from client import ToolError
from sandbox import SOURCES, Sandbox

HERE = Path(__file__).parent

SUITES = {
    "numpy core": "numpy/_core/tests",
    "numpy linalg": "numpy/linalg/tests",
    "numpy random": "numpy/random/tests",
    "pandas frame": "pandas/tests/frame",
    "pandas groupby": "pandas/tests/groupby",
    "pandas reshape": "pandas/tests/reshape",
    "pandas CSV": "pandas/tests/io/parser",
    "pandas Excel": "pandas/tests/io/excel",
}

# Tests make far larger arrays than scripts do, and a file of them takes longer.
LIMITS = 'timeout = "30m"\nmemory = "2GiB"\n'

# Enough for a file with a few traps. More means that pytest itself cannot run.
MAX_TRAPS_IN_A_FILE = 8

Outcomes = dict[str, tuple[str, str]]


def prepare(workspace: Path) -> None:
    for library, folders in {"numpy": list(SUITES.values())[:3], "pandas": ["pandas/tests"]}.items():
        for folder in folders:
            shutil.copytree(SOURCES / library / folder, workspace / "suites" / folder)
        shutil.copy(SOURCES / library / library / "conftest.py", workspace / "suites" / library)
        (workspace / "suites" / f"{library}.ini").write_text("[pytest]\n")
    # With these, pytest names each test module as a part of its library.
    for folder in SUITES.values():
        for package in (Path(folder), *Path(folder).parents[:-1]):
            (workspace / "suites" / package / "__init__.py").touch()
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--require-hashes", "--no-deps", "--only-binary=:all:"]
    pip += ["--platform=any", "--target", str(workspace / "packages"), "-r", str(HERE / "requirements.txt")]
    subprocess.run(pip, check=True)
    shutil.copy(HERE / "in_sandbox.py", workspace / "packages")
    for folder in ("packages", *(f"suites/{folder}" for folder in SUITES.values())):
        compileall.compile_dir(workspace / folder, quiet=2)


def run_file(sandbox: Sandbox, file: str, share: float) -> tuple[int, Outcomes]:
    """How many cases the file has, and the outcomes of those that ran. A trap restarts it without that case."""
    traps: Outcomes = {}
    while len(traps) <= MAX_TRAPS_IN_A_FILE:
        start = "import os, sys; sys.path.append(os.path.abspath('packages')); import in_sandbox"
        try:
            sandbox.run(f"{start}; in_sandbox.run({file!r}, {share}, {list(traps)!r})")
        except ToolError as error:
            started = re.findall(r'(?m)^running (".*")$', str(error))
            if not started:
                return 0, {**traps, file: ("trapped", str(error)[-2000:])}
            traps[json.loads(started[-1])] = ("trapped", str(error).partition("\n")[0])
        else:
            report = json.loads((sandbox.workspace / "outcomes.json").read_text())
            return report["collected"], {**report["outcomes"], **traps}
    return 0, traps


def explanation(test: str, reason: str, differences: list[dict[str, str]]) -> str | None:
    matching = (known for known in differences if re.search(known["matches"], f"{test} {reason}", re.VERBOSE))
    return next((known["difference"] for known in matching), None)


def summarise(results: dict[str, tuple[int, Outcomes]]) -> bool:
    """Prints the tables, and says whether every failure is a known one."""
    differences = tomllib.loads((HERE / "known_differences.toml").read_text())["known"]
    causes: Counter[str | None] = Counter()
    print("| Suite | Cases | Run | Skipped | Passed | Failed | Pass rate |\n|---|--:|--:|--:|--:|--:|--:|")
    for suite, folder in SUITES.items():
        files = [result for file, result in results.items() if file.startswith(folder)]
        counts = Counter(outcome for _, outcomes in files for outcome, _ in outcomes.values())
        passed, failed = counts["passed"], counts["failed"] + counts["trapped"]
        if passed + failed:
            numbers = [sum(cases for cases, _ in files), counts.total(), counts["skipped"], passed, failed]
            print(f"| {suite} | {' | '.join(f'{n:,}' for n in numbers)} | {100 * passed / (passed + failed):.1f} % |")
    for test, (outcome, reason) in (each for _, outcomes in results.values() for each in outcomes.items()):
        if outcome in ("failed", "trapped"):
            cause = explanation(test, reason, differences) if outcome == "failed" else None
            causes[cause] += 1
            if cause is None:
                print(f"{outcome}: {test}: {reason}", file=sys.stderr)
    print("\n| Failures | Difference |\n|--:|---|")
    for cause, count in causes.most_common():
        print(f"| {count:,} | {cause or '**Not explained**'} |")
    return bool(results) and None not in causes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=0.1, help="of each test's cases after its first [default: 0.1]")
    parser.add_argument("--files", default="", help="a regular expression for the test files to run")
    parser.add_argument("--results", type=Path, help="a JSON file that keeps the outcomes, and gains those of this run")
    options = parser.parse_args()
    results = json.loads(options.results.read_text()) if options.results and options.results.exists() else {}
    with Sandbox(LIMITS) as sandbox:
        prepare(sandbox.workspace)
        suites = sandbox.workspace / "suites"
        paths = (path for folder in SUITES.values() for path in sorted((suites / folder).rglob("test_*.py")))
        for file in (path.relative_to(suites).as_posix() for path in paths):
            if re.search(options.files, file):
                print(file, file=sys.stderr, flush=True)
                # Most Excel cases are for engines that are not bundled, so a sample would hold few that can run.
                share = 1 if file.startswith(SUITES["pandas Excel"]) else options.share
                results[file] = run_file(sandbox, file, share)
                if options.results:
                    options.results.write_text(json.dumps(results))
    return 0 if summarise(results) else 1


if __name__ == "__main__":
    sys.exit(main())
