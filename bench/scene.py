"""A scratch home for the server, and what Linux says about a running one."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from client import Client, Link


class Home:
    """Homes that are given the same `cache` share their compiled code."""

    def __init__(self, binary: Path, root: Path, cache: Path | None, config: str = "") -> None:
        self.binary, self.root, self.workspace = binary, root, root / "workspace"
        for folder in (self.workspace, root / "components"):
            folder.mkdir(parents=True)
        if cache:
            cache.mkdir(exist_ok=True)
            (root / "cache").symlink_to(cache)
        (root / "config.toml").write_text(config)

    def drop_in(self, name: str, file: Path) -> None:
        shutil.copy(file, self.root / "components" / f"{name}.wasm")

    def command(self) -> list[str]:
        return [str(self.binary), "serve", "--home", str(self.root)]

    def serve(self, link: Link = "pipe", under: Sequence[str] = ()) -> Client:
        return Client([*under, *self.command()], link=link)

    def run(self, *arguments: str, under: Sequence[str] = ()) -> subprocess.CompletedProcess[str]:
        """Runs a command on this home, whether it succeeds or not."""
        command = [*under, str(self.binary), "--home", str(self.root), *arguments]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def warm(self) -> None:
        """Lets a server compile everything."""
        with self.serve() as client:
            client.request("tools/list", {})
            wait_until_idle(self.root / "cache")


def wait_until_idle(cache: Path) -> None:
    """After a second, a new server compiles its other components in the background, holding this lock."""
    time.sleep(2)
    with (cache / "warming.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


@dataclass(frozen=True)
class Usage:
    resident_mib: float
    # The most that was ever resident.
    peak_mib: float
    # With its SQL workers', and without the pages of code, which belong to files and are shared with other processes.
    private_mib: float
    threads: int
    descriptors: int
    wake_ups: int

    @staticmethod
    def of(client: Client) -> Usage:
        process = Path(f"/proc/{client.process.pid}")
        tasks = list((process / "task").iterdir())
        return Usage(
            resident_mib=status(process, "VmRSS") / 1024,
            peak_mib=status(process, "VmHWM") / 1024,
            private_mib=sum(status(each, "RssAnon") for each in [process, *children(client.process.pid)]) / 1024,
            threads=len(tasks),
            descriptors=len(os.listdir(process / "fd")),
            wake_ups=sum(status(task, "voluntary_ctxt_switches") for task in tasks),
        )


def children(parent: int) -> list[Path]:
    return [process for process in Path("/proc").glob("[0-9]*") if status(process, "PPid") == parent]


def status(process: Path, key: str) -> int:
    """0 for a thread or process that has just ended."""
    try:
        lines = (process / "status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    if any(line.startswith("State:\tZ") for line in lines):
        return 0
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))
