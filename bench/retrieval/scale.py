"""The time of a search with the model, as the store grows.

The store repeats the manuals' passages, so words are as common as real ones. Queries go through the model, but most
stored vectors are seeded noise, because a search's time does not depend on their values and embedding takes long.
"""

from __future__ import annotations

import itertools
import json
import statistics
import time
from collections.abc import Iterator
from random import Random

from client import Json
from documents import import_all
from figures import Figure
from scene import Home, wait_until_idle

from retrieval.setting import Setting, open_store, questions

SMALL, LARGE = 10_000, 100_000
# Documents have these numbers of passages, in turn.
LENGTHS = (1, 1, 1, 2, 5, 10, 30)
ROUNDS = 3
TARGET_MS = 50
# About as many as components/documents/src/store/vectors.rs puts in a block.
BLOCK = 286


def write_documents(home: Home, passages: list[str], count: int) -> None:
    texts = itertools.islice(itertools.cycle(text for text in passages if 300 < len(text.encode()) < 1050), count)
    with (home.workspace / "all.jsonl").open("w") as file:
        for length in itertools.cycle(LENGTHS):
            if not (sections := [f"## Part {n}\n{text}" for n, text in enumerate(itertools.islice(texts, length))]):
                break
            print(json.dumps({"title": sections[0][10:50], "text": "\n\n".join(sections)}), file=file)


def fill_vectors(home: Home) -> None:
    random = Random(0)
    with open_store(home) as store, store:
        last, signs, size = store.execute("SELECT max(block), length(signs), length(vector) FROM vectors").fetchone()
        waiting = store.execute("SELECT number, digest FROM unembedded JOIN passages ON number = passage ORDER BY 1")
        rows = [(number, digest, random.randbytes(signs), random.randbytes(size)) for number, digest in waiting]
        for block, start in enumerate(range(0, len(rows), BLOCK), last + 1):
            part = rows[start : start + BLOCK]
            store.executemany(f"INSERT INTO vectors VALUES (?, ?, {block}, ?, ?)", part)
            entries = b"".join(row[0].to_bytes(8, "little") + row[2] for row in part)
            store.execute("INSERT INTO sign_blocks VALUES (?, ?)", [block, entries])
        store.execute("DELETE FROM unembedded")


def build(setting: Setting, count: int) -> Home:
    home = setting.home(f"scale-{count}")
    setting.use_model(home)
    home.run("model", "embed").check_returncode()
    config = home.root / "config.toml"
    config.write_text("[components.documents]\nbackground = false")
    write_documents(home, setting.passages, count)
    with home.serve() as client:
        import_all(client, "all.jsonl")
    fill_vectors(home)
    config.write_text("")
    return home


def times(home: Home, **arguments: Json) -> list[float]:
    """The milliseconds of each question, at its best of a few rounds."""
    with home.serve() as client:
        wait_until_idle(home.root / "cache")

        def once(query: str) -> float:
            started = time.perf_counter()
            found = client.call("search_documents", query=query, **arguments)
            assert found["pending"] == 0 and "model failed" not in found["note"], found["note"]
            return (time.perf_counter() - started) * 1000

        rounds = [[once(question.text) for question in questions()] for _ in range(ROUNDS)]
    return [min(each) for each in zip(*rounds, strict=True)]


def measure(setting: Setting) -> Iterator[Figure]:
    small, home = times(build(setting, SMALL)), build(setting, LARGE)
    large, name = times(home), f"A search of {LARGE:,} passages with the model"
    yield Figure(name, statistics.median(large), None, "ms", TARGET_MS)
    yield Figure("The same, for the slowest question", max(large), None, "ms", TARGET_MS)
    filtered = statistics.median(times(home, since="2000-01-01"))
    yield Figure("The same, with a `since` that keeps every document", filtered, None, "ms", TARGET_MS)
    yield Figure(f"{name}, against {SMALL:,}", statistics.median(large), statistics.median(small), "ms", LARGE / SMALL)
    yield Figure("That store's size", (home.root / "data" / "documents.db").stat().st_size / 2**20, None, "MiB", None)
