"""`kill -9` during writes, with several servers on one home."""

from __future__ import annotations

import contextlib
import itertools
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from random import Random

from scene import Home

from endurance.trial import Trial

SERVERS = 4
LINES = 5000


def write_until_killed(home: Home, writer: int, kills: int, seed: int) -> dict[str, str]:
    """Returns the documents that were acknowledged, by id. The file is checked after each kill."""
    random, versions, documents = Random(seed + writer), itertools.count(), {}
    file = home.workspace / f"{writer}.txt"
    for _ in range(kills):
        with home.serve() as client:
            acknowledged, killer = -1, threading.Timer(random.uniform(0, 0.25), client.process.kill)
            with contextlib.suppress(EOFError, BrokenPipeError, ConnectionResetError):
                for version in versions:
                    content = f"written by w{writer}v{version} " + "filler " * random.randrange(2000)
                    documents[client.call("add_document", content=content)["id"]] = content
                    client.call("write_file", path=file.name, content=f"{version}\n" * LINES)
                    # Started only now, so that every kill lands among writes.
                    if acknowledged < 0:
                        killer.start()
                    acknowledged = version
        lines = file.read_text().split()
        assert len(lines) == LINES and len(set(lines)) == 1, "half a file"
        assert int(lines[0]) >= acknowledged, "an acknowledged write was lost"
    return documents


def killed_while_writing(trial: Trial) -> str:
    home, kills = trial.home(), 12 if trial.short else 100
    with ThreadPoolExecutor(SERVERS) as pool:
        written = pool.map(
            lambda writer: write_until_killed(home, writer, kills // SERVERS, trial.seed), range(SERVERS)
        )
        documents = [pair for part in written for pair in part.items()]
    assert len(dict(documents)) == len(documents), "an id was given twice"
    with home.serve() as client:
        for key, content in documents:
            assert client.call("get_document", document_id=key)["content"].strip() == content.strip()
            assert client.call("search_documents", query=content.split()[2])["results"][0]["id"] == key
    with contextlib.closing(sqlite3.connect(home.root / "data" / "documents.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    strays = len(list(home.workspace.iterdir())) - SERVERS
    return f"{kills} kills; all {len(documents):,} acknowledged documents and every file whole; {strays} stray files"
