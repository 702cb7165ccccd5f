"""What the largest requests cost a server, and whether it answers others meanwhile."""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from client import Client, Json
from figures import Figure
from scene import Home, Usage

MIB = 1 << 20
# The largest message that a server reads.
SIZE = 16 * MIB
ADDRESS_LIMIT = ["prlimit", f"--as={2 << 30}"]

# Small values, which take the most memory for their text.
VALUES = {"zeros": "0", "strings": '"a"', "lists": "[0]", "objects": '{"a":0}'}
# A server refuses too many values unparsed, so the worst request may be one with fewer. Text fills the rest.
SHARES = [1, 2, 4, 8, 16, 32, 64]
# Where the values and the text go: arguments that the schema rejects, the same as a string to mend, and metadata.
PLACES = {
    "arguments": '"name":"search_documents","arguments":{"limit":[VALUES],"tags":[VALUES],"query":"TEXT"}',
    "quoted": '"name":"search_documents","arguments":{"limit":0,"tags":"[VALUES]","query":"TEXT"}',
    "metadata": '"name":"calculate","arguments":{"expression":"1"},"_meta":{"a":[VALUES],"b":"TEXT"}',
}
# A request that is valid, and that a component has to hold too.
WRITE = '"name":"write_file","arguments":{"path":"large.txt","content":"TEXT"}'

QUEUED = 40


@dataclass(frozen=True)
class Cost:
    request: str
    peak_mib: float
    ping_ms: float


def message(params: str, value: str = "", share: int = 1) -> bytes:
    """A `tools/call` of exactly SIZE bytes, a `share`th of it copies of `value`."""
    line = '{"jsonrpc":"2.0","id":"large","method":"tools/call","params":{' + params + "}}\n"
    if value:
        value = json.dumps(value)[1:-1] if '"[VALUES]"' in line else value
        count = (SIZE - len(line)) // share // line.count("VALUES") // (len(value) + 1)
        line = line.replace("VALUES", ",".join([value] * count))
    return line.replace("TEXT", "a" * (SIZE - len(line) + len("TEXT"))).encode()


def awkward_requests() -> Iterator[tuple[str, bytes]]:
    for place, value, share in itertools.product(PLACES, VALUES, SHARES):
        yield f"1/{share} {value} in {place}", message(PLACES[place], VALUES[value], share)


def send_and_ping(client: Client, line: bytes) -> tuple[Json, float]:
    """Pings until the request is answered. Returns its reply, and the slowest ping in milliseconds."""
    client.write(line)
    reply, slowest = None, 0.0
    while reply is None:
        started = time.perf_counter()
        client.write(client.encode("ping", {}))
        while (received := client.read()).get("id") != client.last_id:
            reply = reply if "method" in received else received
        slowest = max(slowest, (time.perf_counter() - started) * 1000)
        time.sleep(0.001)
    return reply, slowest


def cost(home: Home, name: str, line: bytes, under: Sequence[str] = ()) -> tuple[Json, Cost]:
    """On a new server, so that the peak is this request's."""
    with home.serve(under=under) as client:
        client.request("tools/list", {})
        reply, ping_ms = send_and_ping(client, line)
        return reply, Cost(name, Usage.of(client).peak_mib, ping_ms)


def survives(home: Home, line: bytes) -> bool:
    try:
        cost(home, "", line, ADDRESS_LIMIT)
    except (EOFError, BrokenPipeError):
        return False
    return True


def largest(home: Home) -> Iterator[Figure]:
    costs = [cost(home, name, line)[1] for name, line in awkward_requests()]
    heaviest = max(costs, key=lambda each: each.peak_mib)
    name = f"Peak memory for the worst of {len(costs)} awkward 16 MiB requests ({heaviest.request}), against its size"
    yield Figure(name, heaviest.peak_mib, SIZE / MIB, "MiB", 10)

    # `content` may have 16 million characters, which is a little less than SIZE.
    valid = message(WRITE).replace(b"a" * 800_000, b"", 1)
    reply, writing = cost(home, "write_file", valid)
    assert not reply["result"].get("isError"), reply
    yield Figure(
        "Peak memory for a `write_file` of 16 MB, against its size", writing.peak_mib, len(valid) / MIB, "MiB", 10
    )
    yield Figure("The slowest `ping` during any of those", max(it.ping_ms for it in [*costs, writing]), None, "ms", 100)

    lines = itertools.chain((line for _, line in awkward_requests()), [valid])
    deaths = sum(not survives(home, line) for line in lines)
    yield Figure("Servers that those requests kill, under a 2 GiB address limit", deaths, None, "servers", 0)


def queued(home: Home) -> Iterator[Figure]:
    data = [0] * (int(1.1 * MIB) // len("0, "))
    with home.serve() as client:
        results = client.call_at_once("write_file", [{"path": f"{n}.json", "data": data} for n in range(QUEUED)])
        peak = Usage.of(client).peak_mib
    assert not any(result.get("isError") for result in results), results
    assert all(json.loads((home.workspace / f"{n}.json").read_text()) == data for n in range(QUEUED))
    yield Figure(
        f"Peak memory for {QUEUED} `write_file` calls at once, of 1.1 MiB of zeros each", peak, None, "MiB", None
    )
