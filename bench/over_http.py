"""`calculate` over HTTP on loopback: the rate beside rmcp's server, and what one principal's flood costs another."""

from __future__ import annotations

import contextlib
import http.client
import json
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from client import Json
from figures import Figure
from scene import Home

VERSION = "2026-07-28"
SUM = ("calculate", {"expression": "1+2"})
ROUNDS, SECONDS = 3, 3


def request(tool: str, arguments: Json, token: str) -> tuple[str, dict[str, str]]:
    meta = {"io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    headers = {
        "authorization": f"Bearer {token}",
        "accept": "application/json, text/event-stream",
        "content-type": "application/json",
        "mcp-protocol-version": VERSION,
        "mcp-method": "tools/call",
        "mcp-name": tool,
    }
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}), headers


def latencies(port: int, token: str, count: int) -> list[float]:
    """In milliseconds, of calls that are 5 ms apart."""
    times = []
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for _ in range(count):
            start = time.perf_counter()
            connection.request("POST", "/mcp", *request(*SUM, token))
            assert json.loads(connection.getresponse().read())["result"]["structuredContent"]["value"] == 3
            times.append((time.perf_counter() - start) * 1000)
            time.sleep(0.005)
    return times


@contextlib.contextmanager
def serving(command: Sequence[str], token: str) -> Iterator[int]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(1)
            latencies(port, token, 10)
            yield port
        finally:
            process.kill()


def wrk(folder: Path, port: int, call: tuple[str, dict[str, str]], connections: int, seconds: int) -> list[str]:
    body, headers = call
    lines = [
        'wrk.method = "POST"',
        f"wrk.body = [==[{body}]==]",
        *(f'wrk.headers["{k}"] = "{v}"' for k, v in headers.items()),
    ]
    (folder / "call.lua").write_text("\n".join(lines))
    return [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{seconds}",
        "-s",
        str(folder / "call.lua"),
        f"http://127.0.0.1:{port}/mcp",
    ]


def rate(folder: Path, port: int, token: str) -> float:
    printed = subprocess.check_output(wrk(folder, port, request(*SUM, token), 32, SECONDS), text=True)
    assert "Non-2xx" not in printed, printed
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", printed)[0])


def measure(home: Home, peer: Path, unruly: Path) -> Iterator[Figure]:
    home.drop_in("unruly", unruly)
    home.warm()
    greedy, other = (home.run("token", "create", name).stdout.strip() for name in ["greedy", "other"])
    with serving([*home.command(), "--http"], greedy) as ours, serving([str(peer)], "") as theirs:
        rates = [(rate(home.root, ours, greedy), rate(home.root, theirs, "")) for _ in range(ROUNDS)]
        mine, baseline = (statistics.median(column) for column in zip(*rates, strict=True))
        yield Figure("`calculate` over HTTP with a token, against rmcp", mine, baseline, "calls/s", 0.8, at_least=True)

        def p99() -> float:
            return statistics.quantiles(latencies(ours, other, 1000), n=100)[98]

        alone = p99()
        for kind, (tool, arguments) in {"quick": SUM, "endless": ("unruly__spin", {})}.items():
            command = wrk(home.root, ours, request(tool, arguments, greedy), 512, 60)
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as flood:
                time.sleep(1)
                added = p99() - alone
                flood.kill()
            yield Figure(f"Added to another principal's p99 by 512 connections of {kind} calls", added, None, "ms", 50)
