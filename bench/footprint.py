"""The cost of a server: starting it, and leaving it idle."""

from __future__ import annotations

import contextlib
import shutil
import sqlite3
import statistics
import time
from collections.abc import Iterator
from pathlib import Path


from client import Client, ToolError
from figures import Figure
from scene import Home, Usage

STARTS = 21
DROP_INS = 100
IDLE_SECONDS = 5

# A loopback port with nothing on it, so that the network tools run and reach no one.
NOWHERE = "http://127.0.0.1:9"
OFFLINE = f"""
[components.web-search]
net = []
env = {{ DUCKDUCKGO_URL = "{NOWHERE}", WIKIPEDIA_URL = "{NOWHERE}" }}
[components.github]
net = []
env = {{ GITHUB_API_URL = "{NOWHERE}" }}
[components.fetch]
net = ["{NOWHERE}"]
"""


def time_to_list(command: list[str]) -> tuple[float, int]:
    """Milliseconds from starting the process to its list of tools, and their number."""
    started = time.perf_counter()
    with Client(command) as client:
        client.write(client.encode("tools/list", {}))
        reply = client.reader.readline()
        return (time.perf_counter() - started) * 1000, reply.count(b'"inputSchema"')


def starting(warm: Home, empty: Home, crowded: Home, hello: Path, python_sdk: list[str]) -> Iterator[Figure]:
    for number in range(DROP_INS):
        # A custom section of its own gives each copy its own digest, and so its own cache entry.
        section = b"\x00\x04\x03" + b"%03d" % number
        (crowded.root / "components" / f"hello{number}.wasm").write_bytes(hello.read_bytes() + section)
    with crowded.serve() as client:
        for number in range(DROP_INS):
            client.call(f"hello{number}__greet", name="you")

    commands = {"warm": warm.command(), "empty": empty.command(), "crowded": crowded.command(), "sdk": python_sdk}
    samples: dict[str, list[tuple[float, int]]] = {name: [] for name in commands}
    for _ in range(STARTS):
        shutil.rmtree(empty.root / "cache", ignore_errors=True)
        for name, command in commands.items():
            samples[name].append(time_to_list(command))
    tools = {name: min(count for _, count in taken) for name, taken in samples.items()}
    assert tools["empty"] == tools["warm"] == tools["crowded"] - DROP_INS > 0, tools
    took = {name: statistics.median(time for time, _ in taken) for name, taken in samples.items()}
    for cache in ("warm", "empty"):
        yield Figure(
            f"Start to `tools/list`, {cache} cache, against Python SDK", took[cache], took["sdk"], "ms", 1 / 30
        )
    yield Figure(f"The same with {DROP_INS} drop-ins, against none", took["crowded"], took["warm"], "ms", 3)


def call_each(client: Client) -> None:
    client.call("calculate", expression="1 + 1")
    client.call("search_documents", query="sandbox")
    client.call("list_directory")
    client.call("query_sql", query="SELECT count(*) FROM t", database="a.db")
    client.call("run_python", code="result = 1")
    client.call("draw_chart", kind="bar", series=[{"values": [1, 2]}])
    for tool, argument in [("web_search", "query"), ("search_github_repos", "username"), ("fetch_url_text", "url")]:
        with contextlib.suppress(ToolError):
            client.call(tool, **{argument: NOWHERE if argument == "url" else "a"})


def idling(home: Home) -> Iterator[Figure]:
    """`home` has the OFFLINE config."""
    with contextlib.closing(sqlite3.connect(home.workspace / "a.db")) as database:
        database.execute("CREATE TABLE t(n)")
    with home.serve() as client:
        client.request("tools/list", {})
        call_each(client)
        
        time.sleep(3)
        before = Usage.of(client)
        time.sleep(IDLE_SECONDS)
        after = Usage.of(client)
        yield Figure("Private memory when idle, after a call to each standard component", after.private_mib, None, "MiB", 15)
    yield Figure(f"Idle for {IDLE_SECONDS} s", after.wake_ups - before.wake_ups, None, "wake-ups", 0)