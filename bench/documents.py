"""How fast the document store imports and searches, on seeded synthetic documents.

Words are drawn by Zipf's law. A question is five words from one document, so its words are as common as real ones;
the hundred commonest are left out, as stop words would be. The native baseline is Python's SQLite, ranking whole
documents in the tool's own file, interleaved with the tool. It ranks no passages, and makes no snippets and no JSON.
"""

from __future__ import annotations

import argparse
import itertools
import json
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from random import Random
from typing import Any

from client import Client
from scene import wait_until_idle

RELEASE_BUILD = Path(__file__).resolve().parent.parent / "target" / "release" / "toolcrib"
SMALL, LARGE = 5_000, 50_000
VOCABULARY, STOP_WORDS = 50_000, 100
QUESTIONS, ROUNDS = 100, 3
SEARCH_TARGET, RARE_WORD_TARGET, IMPORT_TARGET = 1.5, 3.0, 12.0

NATIVE = """
    SELECT id, title, tags, created_at, updated_at, score, CASE WHEN content_bytes <= 100000 THEN content END
    FROM (SELECT rowid AS number, -bm25(search, 3.0, 2.0, 1.0) AS score FROM search
          WHERE search MATCH ? ORDER BY score DESC LIMIT 5)
    CROSS JOIN documents USING (number) ORDER BY score DESC, created_at DESC"""


def serve(binary: Path, home: Path) -> Client:
    """A server with default settings and no starter documents, its code compiled."""
    client = Client([str(binary), "--home", str(home), "serve"])
    for starter in client.call("list_documents")["documents"]:
        if starter["id"].startswith("starter-"):
            client.call("delete_document", document_id=starter["id"])
    return client


def import_all(client: Client, path: str) -> int:
    """Imports a file, over as many calls as it takes, and returns how many documents were added."""
    added = 0
    while True:
        report = client.call("import_documents", path=path)
        assert not report["skipped"], report
        added += int(report["added"])
        if report["complete"]:
            return added


def vocabulary() -> list[str]:
    """Commonest first. They go through the stemmer, but end in `k`, so that the native query can spell their stems."""
    syllables = [consonant + vowel for consonant in "bdfgmnprstvz" for vowel in "aeiou"]
    words = ("".join(parts) + "k" for length in (2, 3) for parts in itertools.product(syllables, repeat=length))
    chosen = list(itertools.islice(words, VOCABULARY))
    Random(0).shuffle(chosen)
    return chosen


def texts(words: list[str], count: int) -> Iterator[list[str]]:
    """About as long as the abstracts of papers."""
    random, weights = Random(1), list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for _ in range(count):
        yield random.choices(words, cum_weights=weights, k=random.randint(80, 320))


def search_times(client: Client, store: Path, questions: list[list[str]]) -> tuple[float, float]:
    """The median milliseconds of the tool and of the native query."""
    ours, native = [], []
    with closing(sqlite3.connect(f"{store.resolve().as_uri()}?mode=ro", uri=True)) as database:
        for question in questions * (ROUNDS + 1):
            query, expression = " ".join(question), " OR ".join(f'"{word}"' for word in question)
            started = time.perf_counter()
            results = client.call("search_documents", query=query)["results"]
            between = time.perf_counter()
            rows = database.execute(NATIVE, [expression]).fetchall()
            native.append(time.perf_counter() - between)
            ours.append(between - started)
            assert len(results) == len(rows) and (not rows or {it["id"] for it in results} & {it[0] for it in rows})
    # The first round fills the caches.
    return statistics.median(ours[len(questions) :]) * 1000, statistics.median(native[len(questions) :]) * 1000


def row(name: str, ours: float, baseline: float, unit: str, target: float | None) -> dict[str, Any]:
    return {"measure": name, "ours": ours, "baseline": baseline, "unit": unit, "target": target}


def measure(binary: Path, scratch: Path) -> list[dict[str, Any]]:
    """`target` is the most that ours / baseline should be, or None for a figure that is only reported."""
    words, random = vocabulary(), Random(2)
    common = set(words[:STOP_WORDS])
    questions = [random.sample(sorted(set(text) - common), 5) for text in texts(words, QUESTIONS)]
    rare = [[word] for word in words[-QUESTIONS:]]
    rows, seconds, cache = [], {}, scratch.resolve() / "cache"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    for count in (SMALL, LARGE):
        home = scratch / f"documents-{count}"
        home.mkdir()
        (home / "cache").symlink_to(cache)
        with serve(binary, home) as client:
            with (home / "workspace" / "all.jsonl").open("w") as file:
                for text in texts(words, count):
                    print(json.dumps({"title": " ".join(text[:8]), "text": " ".join(text[8:])}), file=file)
            wait_until_idle(cache)
            started = time.perf_counter()
            added = import_all(client, "all.jsonl")
            seconds[count] = time.perf_counter() - started
            assert added == count, added
            kinds = [("five words", questions, SEARCH_TARGET), ("one rare word", rare, RARE_WORD_TARGET)]
            for kind, asked, target in kinds:
                ours, native = search_times(client, home / "data" / "documents.db", asked)
                name = f"`search_documents`, {count:,} documents, {kind}, against native FTS5"
                rows.append(row(name, ours, native, "ms", target))
    name = f"`import_documents`, {LARGE:,} documents against {SMALL:,}"
    return [*rows, row(name, seconds[LARGE], seconds[SMALL], "s", IMPORT_TARGET)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, nargs="?", default=RELEASE_BUILD, help="default: %(default)s")
    with tempfile.TemporaryDirectory() as scratch:
        for found in measure(parser.parse_args().binary, Path(scratch)):
            target = f", target {found['target']}x" if found["target"] else ""
            print(
                "{measure}: {ours:.2f} against {baseline:.2f} {unit}".format(**found),
                f"({found['ours'] / found['baseline']:.2f}x{target})",
            )


if __name__ == "__main__":
    main()
