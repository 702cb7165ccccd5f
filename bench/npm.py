"""npm servers in toolcrib, beside the same servers under Node."""

from __future__ import annotations

import json
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from client import Client, Json
from figures import Figure
from scene import Home, Usage

OFFICIAL = "@modelcontextprotocol/server-"
VERSION = "2026.8.31"
# The last six are only listed. Each package is followed by what it needs to start.
INSTALLED = {
    "memory": [f"{OFFICIAL}memory@{VERSION}"],
    "sequential-thinking": [f"{OFFICIAL}sequential-thinking@{VERSION}"],
    "everything": [f"{OFFICIAL}everything@{VERSION}"],
    "filesystem": [f"{OFFICIAL}filesystem@{VERSION}", "--yes", "--", "FOLDER"],
    "context7": ["@upstash/context7-mcp@4.7.1"],
    "notion": ["@notionhq/notion-mcp-server@2.5.2"],
    "hub": [f"{OFFICIAL}github@2025.4.8"],
    "slack": [f"{OFFICIAL}slack@2025.4.25", "--env", "SLACK_TEAM_ID=T1"],
    "brave": [f"{OFFICIAL}brave-search@0.6.2"],
    "tavily": ["tavily-mcp@0.2.22"],
}
# A network with nothing in it.
ISOLATED = ["unshare", "--map-root-user", "--net"]
STARTS, CALLS = 5, 200


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def listing(home: Home) -> tuple[float, float]:
    """The time from starting a server to its list of tools, and its private memory then."""
    start = time.perf_counter()
    with home.serve() as client:
        client.request("tools/list", {})
        return (time.perf_counter() - start) * 1000, Usage.of(client).private_mib


def use(client: Client, tool: str, arguments: Json) -> tuple[float, float, float]:
    """The first call's time, the median of later ones, and the private memory after them."""
    times = [milliseconds(lambda: client.call(tool, **arguments)) for _ in range(CALLS)]
    return times[0], statistics.median(times[1:]), Usage.of(client).private_mib


def medians(rows: list[tuple[float, ...]]) -> list[float]:
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def measure(empty: Home, home: Home, modules: Path) -> Iterator[Figure]:
    folder = str(home.workspace)
    (home.workspace / "note.txt").write_text("A line of text.\n" * 100)
    for name, (package, *rest) in INSTALLED.items():
        done = home.run("install", f"npm:{package}", "--name", name, *(folder if it == "FOLDER" else it for it in rest))
        assert done.returncode == 0, done.stderr
    home.warm()

    bare_time, bare_memory, time_with, memory_with = medians([listing(empty) + listing(home) for _ in range(31)])
    yield Figure("Added to start-up and `tools/list` by ten npm servers", time_with - bare_time, None, "ms", 10)
    yield Figure("Private memory added by ten unused npm servers", memory_with - bare_memory, None, "MiB", None)

    thought = {"thought": "a", "thoughtNumber": 1, "totalThoughts": 2, "nextThoughtNeeded": True}
    for name, tool, arguments in [
        ("memory", "search_nodes", {"query": "a"}),
        ("sequential-thinking", "sequentialthinking", thought),
        ("everything", "echo", {"message": "a"}),
        ("filesystem", "read_text_file", {"path": f"{folder}/note.txt"}),
    ]:
        installed = modules / (OFFICIAL + name)
        script = next(iter(json.loads((installed / "package.json").read_text())["bin"].values()))
        rows: list[tuple[float, ...]] = []
        for _ in range(STARTS):
            start = time.perf_counter()
            with Client(
                [*ISOLATED, "node", str(installed / script), *([folder] if name == "filesystem" else [])]
            ) as node:
                theirs = ((time.perf_counter() - start) * 1000, *use(node, tool, arguments)[1:])
            with home.serve() as client:
                client.request("tools/list", {})
                rows.append(theirs + use(client, f"{name}__{tool}", arguments))
        node_start, node_call, node_memory, first, later, memory = medians(rows)
        yield Figure(f"`{name}`: first call, against Node's start-up", first, node_start, "ms", 1 + 1000 / node_start)
        yield Figure(f"`{name}`: later calls, against Node's", later, node_call, "ms", 5)
        yield Figure(f"`{name}`: the whole server's private memory, against Node's", memory, node_memory, "MiB", 1)
