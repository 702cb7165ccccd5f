"""What the journal costs: the same calls with it and without, and a large deletion with its undo."""

from __future__ import annotations

import functools
import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from client import Client
from figures import Figure
from scene import Home

WITHOUT = "[journal]\nenabled = false"
ROUNDS = 1000
WARM_UP_ROUNDS = 50
TEXT = "A line of a note, forty characters long\n" * 100

TREE = 1000
FILES_IN_A_FOLDER = 50
TREE_ROUNDS = 3
# So that a slow machine gives a figure, and not a timeout.
PATIENT = "[components.files]\ntimeout = '5m'"
# The most that ten times the files may cost, as a multiple.
LINEAR = 12


def milliseconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return (time.perf_counter() - started) * 1000


def edit(client: Client, number: int) -> None:
    """Each version is new, since the journal stores identical contents once."""
    client.call("edit_file", path="note.txt", old_text=f"version {number}.", new_text=f"version {number + 1}.")


def read(client: Client, _: int) -> None:
    assert client.call("read_file", path="note.txt")["text"].startswith(TEXT)


def small_calls(journalled: Home, bare: Home) -> Iterator[Figure]:
    for home in (journalled, bare):
        (home.workspace / "note.txt").write_text(f"{TEXT}version 0.\n")
    with journalled.serve() as first, bare.serve() as second:
        for tool, job, target in [("edit_file", edit, 1.5), ("read_file", read, 1.05)]:
            times: dict[Client, list[float]] = {first: [], second: []}
            for number in range(WARM_UP_ROUNDS + ROUNDS):
                # Each goes first in turn, since a server still works for a moment after it has replied.
                for client in (first, second) if number % 2 else (second, first):
                    times[client].append(milliseconds(functools.partial(job, client, number)))
            ours, baseline = (statistics.median(taken[WARM_UP_ROUNDS:]) for taken in times.values())
            yield Figure(f"`{tool}` on 4 KB, against the same with no journal", ours, baseline, "ms", target)
    assert journalled.run("undo", "--yes").returncode == 0 and bare.run("undo", "--yes").returncode == 1


def contents(tree: Path) -> dict[Path, str]:
    return {path: path.read_text() for path in tree.rglob("*.txt")}


def delete_and_undo(home: Home, client: Client, name: str, count: int) -> tuple[float, float]:
    tree = home.workspace / name
    for number in range(count):
        folder = tree / str(number // FILES_IN_A_FOLDER)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(f"File {number} of {name}\n" * 40)
    before = contents(tree)
    # Or the journal's first sync would pay for writing the tree.
    os.sync()
    deleting = milliseconds(lambda: client.call("delete_file", path=name, recursive=True))
    assert not tree.exists()
    undoing = milliseconds(lambda: home.run("undo", "--yes").check_returncode())
    assert contents(tree) == before
    return deleting, undoing


def trees(home: Home) -> Iterator[Figure]:
    times: dict[int, list[tuple[float, float]]] = {10 * TREE: [], TREE: []}
    with home.serve() as client:
        client.call("write_file", path="first.txt", content="This opens the journal.")
        for number in range(TREE_ROUNDS):
            for count, taken in times.items():
                taken.append(delete_and_undo(home, client, f"tree-{count}-{number}", count))
    for index, name in enumerate([f"Deleting a tree of {10 * TREE:,} files", "`undo` of that"]):
        large, small = (statistics.median(pair[index] for pair in taken) for taken in times.values())
        yield Figure(f"{name}, against {TREE:,}", large, small, "ms", LINEAR)


def measure(home: Callable[[str, str], Home]) -> Iterator[Figure]:
    yield from small_calls(home("journalled", ""), home("bare", WITHOUT))
    yield from trees(home("trees", PATIENT))
