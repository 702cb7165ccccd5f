"""A machine that is short of something."""

from __future__ import annotations

import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

from client import Client, ToolError
from scene import Home

from endurance.trial import Trial

# Runs a command with mounts of its own, with no privilege needed.
UNSHARE = ["unshare", "--map-root-user", "--mount"]
SKIPPED = "SKIPPED: this machine does not allow mount namespaces"


def serve_after(home: Home, mounts: str) -> Client | None:
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode != 0:
        return None
    return home.serve(under=[*UNSHARE, "sh", "-ec", f'{mounts}; exec "$@"', "sh"])


def refusal(call: Callable[[], object]) -> str:
    try:
        call()
    except ToolError as error:
        return str(error)
    raise AssertionError("it was not refused")


def full_disk(trial: Trial) -> str:
    home = trial.home()
    root, cache = shlex.quote(str(home.root)), shlex.quote(str(trial.cache))
    client = serve_after(home, f"mount -t tmpfs -o size=4m,mode=700 none {root}; ln -s {cache} {root}/cache")
    if not client:
        return SKIPPED
    with client:
        kept = client.call("add_document", content="kept")["id"]
        client.call("write_file", path="a.txt", content="old")
        filler = Path(f"/proc/{client.process.pid}/root{home.root}/filler")
        assert subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=4k"], capture_output=True).returncode != 0

        large = "word " * 100_000
        assert "space" in refusal(lambda: client.call("write_file", path="a.txt", content=large))
        assert "full" in refusal(lambda: client.call("add_document", content=large))
        assert client.call("read_file", path="a.txt")["text"] == "old"
        # Enough to overflow the audit log's last block.
        assert all(client.call("calculate", expression="1 + 1")["value"] == 2 for _ in range(50))

        filler.unlink()
        client.call("write_file", path="a.txt", content=large)
        client.call("add_document", content=large)
        assert client.call("get_document", document_id=kept)["content"] == "kept"
        assert [entry["name"] for entry in client.call("list_directory")["entries"]] == ["a.txt"]
    return "writes were refused with the reason, nothing was lost, and all worked again once there was room"


def read_only_cache(trial: Trial) -> str:
    home = Home(trial.binary, trial.scratch / "home", trial.scratch / "cache")
    client = serve_after(home, f"mount -t tmpfs -o ro none {shlex.quote(str(trial.scratch / 'cache'))}")
    if not client:
        return SKIPPED
    with client:
        assert client.call("calculate", expression="1 + 1")["value"] == 2
    return "the component was compiled into memory, and answered"


def limited_address_space(trial: Trial) -> str:
    home = trial.home(unruly="unruly")
    with home.serve(under=["prlimit", f"--as={2 << 30}"]) as client:
        assert client.call("calculate", expression="1 + 1")["value"] == 2
        assert client.call("unruly__eat", mebibytes=100)["result"] == "100"
        assert "out of memory" in refusal(lambda: client.call("unruly__eat", mebibytes=300))
        assert "stack overflow" in refusal(lambda: client.call("unruly__recurse", wide=True))
        assert client.call("list_directory")["entries"] == []
    return "calls and limits worked within 2 GiB of addresses"
