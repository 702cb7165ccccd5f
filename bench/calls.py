"""The cost of a call: round trips, throughput, and latency beside calls that spin."""

from __future__ import annotations

import statistics
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from client import Client, Json, Link
from figures import Figure
from scene import Home

Commands = Mapping[str, list[str]]
Call = tuple[str, Json]

SUM: Call = ("calculate", {"expression": "1234 + 4321"})
LINKS: tuple[Link, ...] = ("pipe", "socket")

# Servers take turns, so that drift in the machine's speed falls on all alike.
TURNS, CALLS_A_TURN = 40, 100
PIPELINE_TURNS, PIPELINED = 9, 2000
# The most calls awaiting a reply: within every server's queue.
WINDOW = 256


def round_trips(client: Client, call: Call, count: int, expected: bytes) -> list[float]:
    """In microseconds. Encoding and decoding are outside the timed part."""
    times = []
    for _ in range(count):
        line = client.encode("tools/call", {"name": call[0], "arguments": call[1]})
        started = time.perf_counter_ns()
        client.write(line)
        reply = client.reader.readline()
        times.append((time.perf_counter_ns() - started) / 1000)
        assert expected in reply, reply
    return times


def calls_a_second(client: Client, count: int) -> float:
    batch = WINDOW // 4
    lines = [client.encode("tools/call", {"name": SUM[0], "arguments": SUM[1]}) for _ in range(count)]
    room = threading.Semaphore(4)

    def send() -> None:
        for start in range(0, count, batch):
            room.acquire()
            client.write(b"".join(lines[start : start + batch]))

    started = time.perf_counter()
    threading.Thread(target=send, daemon=True).start()
    for answered in range(1, count + 1):
        assert b"5555" in client.reader.readline()
        if answered % batch == 0:
            room.release()
    return count / (time.perf_counter() - started)


def interleaved(
    commands: Commands, link: Link, turns: int, sample: Callable[[Client], list[float]]
) -> dict[str, float]:
    """Each server's median sample, after one turn of warming up."""
    with ExitStack() as stack:
        clients = {name: stack.enter_context(Client(command, link=link)) for name, command in commands.items()}
        samples: dict[str, list[float]] = {name: [] for name in clients}
        for turn in range(turns + 1):
            for name, client in clients.items():
                taken = sample(client)
                samples[name] += taken if turn else []
    return {name: statistics.median(taken) for name, taken in samples.items()}


def calculating(commands: Commands) -> Iterator[Figure]:
    for link in LINKS:
        took = interleaved(commands, link, TURNS, lambda client: round_trips(client, SUM, CALLS_A_TURN, b"5555"))
        for peer, target in [("rmcp", 1.0), ("ACT", 1.0), ("Python SDK", 0.1)]:
            yield Figure(f"`calculate` round trip, {link}, against {peer}", took["toolcrib"], took[peer], "µs", target)
        pair = {name: commands[name] for name in ("toolcrib", "rmcp")}
        rate = interleaved(pair, link, PIPELINE_TURNS, lambda client: [calls_a_second(client, PIPELINED)])
        yield Figure(f"Pipelined, {link}, against rmcp", rate["toolcrib"], rate["rmcp"], "calls/s", 2.0, at_least=True)


def reading(home: Home, filesystem_server: list[str]) -> Iterator[Figure]:
    for number in range(50):
        (home.workspace / f"note-{number}.txt").write_text("A line of an ordinary text file, of some length.\n" * 80)
    (home.workspace / "many").mkdir()
    for number in range(1000):
        (home.workspace / "many" / f"note-{number}.txt").touch()
    commands = {"toolcrib": home.command(), "npm": [*filesystem_server, str(home.workspace)]}
    for measure, tool, path, expected in [
        ("`read_file`", "read_file", "note-7.txt", b"ordinary"),
        ("`list_directory` of 50 files", "list_directory", "", b"note-7.txt"),
        ("`list_directory` of 1,000 files", "list_directory", "many", b"note-999.txt"),
    ]:
        call = (tool, {"path": str(home.workspace / path)})

        def sample(client: Client, call: Call = call, expected: bytes = expected) -> list[float]:
            return round_trips(client, call, CALLS_A_TURN, expected)

        for link in LINKS:
            took = interleaved(commands, link, TURNS // 2, sample)
            yield Figure(f"{measure}, {link}, against the npm server", took["toolcrib"], took["npm"], "µs", 1.0)


def beside_spinning(home: Home, unruly: Path) -> Iterator[Figure]:
    home.drop_in("unruly", unruly)
    home.warm()
    with home.serve() as client:
        client.call("unruly__count")
        round_trips(client, SUM, 10, b"5555")
        for _ in range(4):
            client.write(client.encode("tools/call", {"name": "unruly__spin"}))
        times = []
        for _ in range(2000):
            times += round_trips(client, SUM, 1, b"5555")
            time.sleep(0.002)
    yield Figure("`calculate` while 4 calls spin, p99", statistics.quantiles(times, n=100)[98] / 1000, None, "ms", 25)
