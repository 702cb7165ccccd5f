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
VALUES = ["0", '"a"', "[0]", '{"a":0}']
# The values go in a list, in a list that was sent as a string, or in metadata. Text fills the rest of the message.
INVALID = [
    '"name":"search_documents","arguments":{"limit":0,"tags":[VALUES],"query":"TEXT"}',
    '"name":"search_documents","arguments":{"limit":0,"tags":"[VALUES]","query":"TEXT"}',
    '"name":"calculate","arguments":{},"_meta":{"a":[VALUES],"b":"TEXT"}',
]
# These reach a component, which holds them too.
VALID = ['"name":"write_file","arguments":{"path":"large.json","data":[VALUES,"TEXT"]}']
# The search for the most values that a server parses ends within this share of the message.
PRECISION = 1 / 512

QUEUED = 40


@dataclass(frozen=True)
class Request:
    params: str
    value: str
    # Of the message, taken by copies of the value.
    share: float

    def line(self) -> bytes:
        """A `tools/call` of exactly SIZE bytes."""
        line = '{"jsonrpc":"2.0","id":"large","method":"tools/call","params":{' + self.params + "}}\n"
        value = json.dumps(self.value)[1:-1] if '"[VALUES]"' in line else self.value
        count = max(1, int((SIZE - len(line)) * self.share) // (len(value) + 1))
        line = line.replace("VALUES", ",".join([value] * count))
        return line.replace("TEXT", "a" * (SIZE - len(line) + len("TEXT"))).encode()


@dataclass(frozen=True)
class Cost:
    request: Request
    peak_mib: float
    ping_ms: float


def send_and_ping(client: Client, request: Request) -> tuple[Json, float]:
    """Pings until the request is answered. Returns its reply, and the slowest ping in milliseconds."""
    client.write(request.line())
    reply, slowest = None, 0.0
    while reply is None:
        started = time.perf_counter()
        client.write(client.encode("ping", {}))
        while (received := client.read()).get("id") != client.last_id:
            reply = reply if "method" in received else received
        slowest = max(slowest, (time.perf_counter() - started) * 1000)
        time.sleep(0.001)
    return reply, slowest


def worst_requests(home: Home, places: list[str]) -> Iterator[Request]:
    """A server refuses too many values unparsed. So each shape is sent full, and with the most that is parsed."""
    with home.serve() as client:
        for params, value in itertools.product(places, VALUES):
            parsed, refused = 0.0, 1.0
            while refused - parsed > PRECISION:
                share = (parsed + refused) / 2
                reply, _ = send_and_ping(client, Request(params, value, share))
                parsed, refused = (parsed, share) if "too many values" in str(reply) else (share, refused)
            yield from (Request(params, value, share) for share in (parsed, 1.0))


def cost(home: Home, request: Request, under: Sequence[str] = ()) -> Cost:
    """On a new server, so that the peak is this request's."""
    with home.serve(under=under) as client:
        client.request("tools/list", {})
        _, ping_ms = send_and_ping(client, request)
        return Cost(request, Usage.of(client).peak_mib, ping_ms)


def survives(home: Home, request: Request) -> bool:
    try:
        cost(home, request, ADDRESS_LIMIT)
    except (EOFError, BrokenPipeError):
        return False
    return True


def largest(home: Home) -> Iterator[Figure]:
    costs: list[Cost] = []
    for kind, places in [("invalid", INVALID), ("valid", VALID)]:
        measured = [cost(home, request) for request in list(worst_requests(home, places))]
        peak = max(each.peak_mib for each in measured)
        yield Figure(f"Peak memory for the worst {kind} 16 MiB request, against its size", peak, SIZE / MIB, "MiB", 10)
        costs += measured
    slowest = max(each.ping_ms for each in costs)
    yield Figure(f"The slowest `ping` behind any of {len(costs)} such requests", slowest, None, "ms", 100)
    deaths = sum(not survives(home, each.request) for each in costs)
    yield Figure("Servers that those requests kill, under a 2 GiB address limit", deaths, None, "servers", 0)


def queued(home: Home) -> Iterator[Figure]:
    data = [0] * (int(1.1 * MIB) // len("0, "))
    with home.serve() as client:
        results = client.call_at_once("write_file", [{"path": f"{n}.json", "data": data} for n in range(QUEUED)])
        peak = Usage.of(client).peak_mib
    assert not any(result.get("isError") for result in results), results
    assert all(json.loads((home.workspace / f"{n}.json").read_text()) == data for n in range(QUEUED))
    name = f"Peak memory for {QUEUED} `write_file` calls at once, of 1.1 MiB of zeros each"
    yield Figure(name, peak, None, "MiB", None)
