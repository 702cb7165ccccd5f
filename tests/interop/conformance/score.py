"""Scores one run of the conformance suite: score.py REQUIREMENTS.yaml RESULTS_FOLDER EXPECTED_COUNT."""

import json
import re
import sys
from pathlib import Path


def scored_scenarios(requirements: Path) -> list[str]:
    """The items of the file's `server:` list."""
    section = re.split(r"^server:\n", requirements.read_text(), flags=re.MULTILINE)[1]
    return re.findall(r"^  - (\S+)", re.split(r"^\w+:", section, flags=re.MULTILINE)[0], flags=re.MULTILINE)


def checks_of(scenario: str, results: Path) -> list[dict[str, str]]:
    files = results.glob(f"server-{scenario}-[0-9][0-9][0-9][0-9]-*/checks.json")
    return [check for file in files for check in json.loads(file.read_text())]


def main(requirements: Path, results: Path, expected: int) -> None:
    scenarios = scored_scenarios(requirements)
    passed = warnings = 0
    for scenario in scenarios:
        checks = checks_of(scenario, results)
        statuses = [check["status"] for check in checks]
        for check in checks:
            if check["status"] in ("FAILURE", "WARNING", "SKIPPED"):
                print(f"{check['status']} {scenario}: {check['id']}: {check.get('errorMessage', '')}")
        if "SUCCESS" not in statuses:
            print(f"FAILURE {scenario}: none of its checks passed")
        passed += "SUCCESS" in statuses and "FAILURE" not in statuses
        warnings += statuses.count("WARNING")
    print(f"{requirements.stem}: {passed} of {len(scenarios)} scenarios passed, with {warnings} warnings")
    if not passed == len(scenarios) == expected:
        sys.exit(f"expected {expected} of {expected}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
