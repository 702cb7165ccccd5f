"""Builds the python component: `python3 build.py OUT.wasm WORKDIR`.

`python3 build.py --licences WORKDIR` prints the licences of what the component holds.

Needs Python 3.9 or later with pip or venv. Everything that it installs goes under WORKDIR, and it
does nothing when OUT.wasm was built from the same inputs. A failure is one line on standard error.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

HERE = Path(__file__).resolve().parent
PACKAGE = HERE / "toolcrib_python"
WIT = HERE.parent.parent / "wit"
COMPILER_PINS = HERE / "requirements-build.txt"
LIBRARY_PINS = HERE / "requirements.txt"

# The same wheels on every machine, whatever its Python. PyYAML has no pure wheel, but its
# platform wheels hold the whole pure implementation.
LIBRARY_WHEELS = ["--python-version", "3.14", "--implementation", "cp", "--platform", "manylinux2014_x86_64"]


class BuildError(Exception):
    """Why there is no component, in one line."""


def digest(files: list[Path]) -> str:
    state = hashlib.sha256()
    for file in files:
        state.update(file.name.encode() + hashlib.sha256(file.read_bytes()).digest())
    return state.hexdigest()


def holds(stamp: Path, text: str) -> bool:
    return stamp.is_file() and stamp.read_text() == text


def succeeds(command: list[str]) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def run(purpose: str, command: list[str], work: Path, settings: dict[str, str]) -> None:
    done = subprocess.run(
        command,
        cwd=work,
        env={**os.environ, **settings},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode != 0:
        log = work / "build.log"
        log.write_bytes(done.stdout)
        lines = [line.strip() for line in done.stdout.decode(errors="replace").splitlines() if line.strip()]
        reasons = [line for line in lines if line.startswith("ERROR")] or lines or [f"exit status {done.returncode}"]
        raise BuildError(f"could not {purpose}: {reasons[-1][:200]} (all output is in {log})")


def find_pip(work: Path) -> list[str]:
    private = work / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if succeeds([sys.executable, "-m", "pip", "--version"]):
        return [sys.executable, "-m", "pip"]
    if succeeds([sys.executable, "-m", "venv", "--clear", str(work / "venv")]):
        return [str(private), "-m", "pip"]
    raise BuildError(f"{sys.executable} has neither pip nor venv; install one (Debian and Ubuntu: python3-venv)")


def install(pins: Path, target: Path, options: list[str]) -> None:
    stamp, wanted = target.with_suffix(".stamp"), digest([pins])
    if target.is_dir() and holds(stamp, wanted):
        return
    stamp.unlink(missing_ok=True)
    shutil.rmtree(target, ignore_errors=True)
    command = [*find_pip(target.parent), "install", "--target", str(target), "--requirement", str(pins), *options]
    command += ["--require-hashes", "--only-binary", ":all:", "--no-deps", "--no-compile", "--no-input"]
    # Users set these two for their own installs, and either would refuse --target.
    settings = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    run(f"install the packages in {pins.name}", command, target.parent, settings)
    stamp.write_text(wanted)


def componentize(work: Path, packages: Sequence[Path] = (), folders: Sequence[str] = ()) -> Path:
    """The science build adds `packages` to the component's own, and `folders` of `work` to the Python path."""
    # The guest interpreter writes bytecode beside what it imports, so it gets a copy of the sources.
    sources = work / "sources"
    shutil.rmtree(sources, ignore_errors=True)
    for package in (PACKAGE, *packages):
        shutil.copytree(package, sources / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    # componentize-py adds the machine's own packages to the guest's path unless it is given a venv.
    empty = work / "empty"
    (empty / "lib" / "site-packages").mkdir(parents=True, exist_ok=True)
    built = work / "component.wasm"
    command = [sys.executable, "-c", "import componentize_py; componentize_py.script()"]
    command += ["--wit-path", str(WIT), "--world", "tool", "componentize", f"{PACKAGE.name}.component"]
    command += [*(f"--python-path={folder}" for folder in ("sources", "libraries", *folders)), "--output", built.name]
    settings = {"PYTHONPATH": "compiler", "VIRTUAL_ENV": str(empty), "RUST_BACKTRACE": "0"}
    run("build the component", command, work, settings)
    return built


def wait_for_turn(lock: IO[str]) -> None:
    """Cargo may run this twice at once, as for a build and an editor's check."""
    if sys.platform == "win32":
        import errno
        import msvcrt

        while True:
            try:
                return msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
            except OSError as error:  # LK_LOCK gives up every ten seconds.
                if error.errno != errno.EDEADLOCK:
                    raise
    else:
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX)


@contextmanager
def alone_in(work: Path) -> Iterator[None]:
    work.mkdir(parents=True, exist_ok=True)
    with open(work / "lock", "a") as lock:
        wait_for_turn(lock)
        yield


def install_all(work: Path) -> None:
    install(COMPILER_PINS, work / "compiler", [])
    install(LIBRARY_PINS, work / "libraries", LIBRARY_WHEELS)


def wheel_licences(wheels: Iterable[Path]) -> list[tuple[str, list[Path]]]:
    """The name and the licence files of each `.dist-info` folder."""
    notices = []
    for wheel in sorted(wheels):
        files = sorted(file for file in wheel.rglob("LICEN[CS]E*") if file.is_file())
        if not files:
            raise BuildError(f"{wheel.stem} comes with no licence text")
        notices.append((wheel.stem, files))
    return notices


def format_licences(notices: list[tuple[str, list[Path]]]) -> bytes:
    return b"".join(
        f"===== {name} =====\n\n".encode() + b"".join(file.read_bytes() + b"\n\n" for file in files)
        for name, files in notices
    )


def licences(work: Path) -> bytes:
    """Those of the interpreter, which its wheel leaves out, and then those in each wheel."""
    with alone_in(work):
        install_all(work)
        notices = [(file.stem, [file]) for file in sorted(HERE.glob("licences/*.txt"))]
        notices += wheel_licences([*work.glob("compiler/*.dist-info"), *work.glob("libraries/*.dist-info")])
        return format_licences(notices)


def inputs() -> list[Path]:
    return [HERE / "build.py", COMPILER_PINS, LIBRARY_PINS, *sorted(PACKAGE.glob("*.py")), *sorted(WIT.glob("*.wit"))]


def refresh(output: Path, work: Path, sources: list[Path], make: Callable[[], Path]) -> None:
    """Moves the file that `make` returns to `output`, unless that was made from the same sources."""
    with alone_in(work):
        stamp, wanted = work / "component.stamp", digest(sources)
        if output.is_file() and holds(stamp, f"{wanted} {digest([output])}"):
            return
        output.parent.mkdir(parents=True, exist_ok=True)
        # By way of a neighbour, so that a reader of the output never sees half of it.
        partial = output.with_suffix(".partial")
        shutil.move(str(make()), partial)
        partial.replace(output)
        stamp.write_text(f"{wanted} {digest([output])}")


def build(output: Path, work: Path) -> None:
    def make() -> Path:
        install_all(work)
        return componentize(work)

    refresh(output, work, inputs(), make)


def main() -> int:
    if len(sys.argv) != 3:
        print("usage: build.py (OUT.wasm | --licences) WORKDIR", file=sys.stderr)
        return 2
    try:
        if sys.version_info < (3, 9):  # noqa: UP036
            raise BuildError(f"it needs Python 3.9 or later, and this is {sys.version.split()[0]}")
        work = Path(sys.argv[2]).resolve()
        if sys.argv[1] == "--licences":
            sys.stdout.buffer.write(licences(work))
        else:
            build(Path(sys.argv[1]).resolve(), work)
    except (BuildError, OSError) as error:
        print(f"The python component was not built: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
