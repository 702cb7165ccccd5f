"""A machine that is short of something."""

from __future__ import annotations

import itertools
import json
import re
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
# As the system says it, and as SQLite does.
NO_ROOM = re.compile("No space left|disk is full")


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


def fill(file: Path) -> None:
    assert subprocess.run(["dd", "if=/dev/zero", f"of={file}", "bs=4k"], capture_output=True).returncode != 0


def seen_by(client: Client, path: Path) -> Path:
    """A path among the server's own mounts."""
    return Path(f"/proc/{client.process.pid}/root{path}")


def serve_on_small_disk(trial: Trial, home: Home) -> Client | None:
    """The home, with its workspace and journal, is on a disk of 8 MiB."""
    root, cache, config = (
        shlex.quote(str(it)) for it in (home.root, trial.cache, (home.root / "config.toml").read_text())
    )
    mount = f"mount -t tmpfs -o size=8m,mode=700 none {root}; ln -s {cache} {root}/cache"
    return serve_after(home, f"{mount}; mkdir {root}/workspace; printf %s {config} >{root}/config.toml")


def full_disk(trial: Trial) -> str:
    home = trial.home()
    if not (client := serve_on_small_disk(trial, home)):
        return SKIPPED
    with client:
        kept = client.call("add_document", content="kept")["id"]
        client.call("write_file", path="a.txt", content="old")
        filler = seen_by(client, home.root / "filler")
        fill(filler)

        large = "word " * 100_000
        assert NO_ROOM.search(refusal(lambda: client.call("write_file", path="a.txt", content=large)))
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


def full_journal(trial: Trial) -> str:
    """One folder shares the journal's full disk. The other has room, so only the journal stops its changes."""
    folders = [trial.scratch / "home" / "workspace", trial.scratch / "roomy"]
    folders[1].mkdir()
    home = trial.home(f"workspace = {json.dumps([str(folder) for folder in folders])}")
    if not (client := serve_on_small_disk(trial, home)):
        return SKIPPED

    def files() -> dict[Path, bytes]:
        return {path: path.read_bytes() for folder in folders for path in seen_by(client, folder).iterdir()}

    def undo_all() -> subprocess.CompletedProcess[str]:
        enter = ["nsenter", f"--target={client.process.pid}", "--user", "--mount", "--preserve-credentials"]
        return home.run("undo", "--since", "1h", "--yes", under=enter)

    with client:
        # The journal keeps small contents in its database, and large ones as files.
        for folder, name, size in itertools.product(folders, ("early", "edited", "deleted"), (100, 300_000)):
            seen_by(client, folder / f"{name}-{size}").write_text(f"{folder} {name}\n".ljust(size, "."))
        start = files()
        for folder in folders:
            client.call("write_file", path=f"{folder}/early-100", content="changed while there was room")
            client.call("delete_file", path=f"{folder}/early-300000")
        filler = seen_by(client, home.root / "filler")

        refused = 0
        for folder, size in itertools.product(folders, (100, 300_000)):
            for tool, arguments in [
                ("write_file", {"path": f"{folder}/edited-{size}", "content": "changed on a full disk"}),
                ("delete_file", {"path": f"{folder}/deleted-{size}"}),
            ]:
                fill(filler)
                before = files()
                try:
                    client.call(tool, **arguments)
                except ToolError as error:
                    assert NO_ROOM.search(str(error)) and files() == before, (tool, arguments, error)
                    refused += 1
        assert refused, "the journal never ran out of room"
        fill(filler)
        before, on_a_full_disk = files(), undo_all()
        assert files() == (before if on_a_full_disk.returncode else start), on_a_full_disk

        filler.unlink()
        with_room = undo_all()
        assert with_room.returncode == 0 and files() == start, with_room
    return f"{refused} of 8 changes were refused with the reason; once there was room, undo brought back every file"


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
