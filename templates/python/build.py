"""Builds {{name}}.wasm with componentize-py, which it installs in .venv."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
VENV = HERE / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
OUTPUT = "{{name}}.wasm"


def run(program: str, *arguments: str) -> None:
    # componentize-py finds libraries through VIRTUAL_ENV.
    done = subprocess.run([PROGRAMS / program, *arguments], cwd=HERE, env={**os.environ, "VIRTUAL_ENV": str(VENV)})
    if done.returncode != 0:
        sys.exit(done.returncode)


def main() -> None:
    wanted, installed = HERE / "requirements.txt", VENV / "requirements.txt"
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        venv.create(VENV, with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", wanted.name)
        shutil.copy(wanted, installed)
    run("componentize-py", "--wit-path", "toolcrib/wit", "componentize", "toolcrib.component", "--output", OUTPUT)


if __name__ == "__main__":
    main()
