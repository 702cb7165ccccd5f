"""Holds the server to its promises under load and misfortune. scripts/stress sets it up."""

from __future__ import annotations

import argparse
import faulthandler
import os
import tempfile
import time
from pathlib import Path

from endurance import crashes, databases, fuzz, load, shortages
from endurance.trial import Trial

SCENARIOS = {
    "mixed": load.mixed_calls,
    "replaced": load.replaced_under_load,
    "deaf": load.client_stops_reading,
    "kills": crashes.killed_while_writing,
    "sqlite": databases.beside_native_writer,
    "disk": shortages.full_disk,
    "journal": shortages.full_journal,
    "read-only": shortages.read_only_cache,
    "addresses": shortages.limited_address_space,
    "fuzz": fuzz.mutated_input,
}

# Ends a scenario that hangs, with every thread's traceback.
PATIENCE_SECONDS = 1200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("binary", "guests", "cache"):
        parser.add_argument(f"--{flag}", type=Path, required=True)
    parser.add_argument("--short", action="store_true", help="the form that CI runs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("scenarios", nargs="*", help=f"some of: {' '.join(SCENARIOS)}")
    options = parser.parse_args()
    os.environ["TOOLCRIB_LOG"] = "error"
    for name in options.scenarios or SCENARIOS:
        faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
        with tempfile.TemporaryDirectory() as scratch:
            trial = Trial(options.binary, options.guests, options.cache, Path(scratch), options.short, options.seed)
            started = time.monotonic()
            print(f"{name}: {SCENARIOS[name](trial)} ({time.monotonic() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
