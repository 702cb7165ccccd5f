"""The folder that the build works in, and steps that run only when their inputs have changed."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from build import BuildError, holds

SCIENCE = Path(__file__).resolve().parent.parent
SUPPORT = SCIENCE / "support"

# componentize-py links the files with this ending that it finds on the Python path.
MODULE_SUFFIX = ".cpython-314-wasm32-wasi.so"


@dataclass(frozen=True)
class Workspace:
    root: Path
    jobs: int

    @property
    def tools(self) -> Path:
        """The packages of requirements-build.txt."""
        return self.root / "tools"

    @property
    def zig(self) -> Path:
        return self.tools / "ziglang"

    @property
    def sysroot(self) -> Path:
        return self.root / "sysroot"

    def source(self, name: str) -> Path:
        return self.root / "upstream" / name

    def objects(self, name: str) -> Path:
        return self.root / "objects" / name

    def step(self, folder: Path, inputs: object, make: Callable[[], object]) -> None:
        """Empties `folder` and calls `make` to fill it, unless that was last done with equal `inputs`."""
        stamp, wanted = folder / ".inputs", hashlib.sha256(repr(inputs).encode()).hexdigest()
        if not holds(stamp, wanted):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make()
            stamp.write_text(wanted)

    def run(self, purpose: str, command: Sequence[str | Path], settings: Mapping[str, str] | None = None) -> None:
        """Runs a command with its output in a log, since a compiler's is thousands of lines."""
        print(f"science: {purpose}", file=sys.stderr, flush=True)
        log = self.root / "logs" / f"{purpose.replace(' ', '-')}.log"
        log.parent.mkdir(exist_ok=True)
        environment = {**os.environ, **(settings or {})}
        with log.open("wb") as output:
            done = subprocess.run(
                command, cwd=self.root, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        if done.returncode != 0:
            raise BuildError(f"could not {purpose}; the output is in {log}")


def write_if_changed(file: Path, text: str) -> None:
    """Leaves an equal file alone, since ninja goes by modification times."""
    if not holds(file, text):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
