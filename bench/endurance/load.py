"""Many calls at once."""

from __future__ import annotations

import json
import os
import threading
import time
from random import Random

from client import Client, Json
from scene import Usage

from endurance.trial import Trial

# Calls awaiting a reply at any moment.
WINDOW = 48

# Idle threads end after half a second.
SETTLING_SECONDS = 2

MIXED = """
[components.slow]
timeout = "25ms"
[components.greedy]
memory = "8MiB"
"""
FOREVER = {"milliseconds": 3_600_000}

# Weight, tool, arguments, and what the reply must hold. A call with no reply to hold is cancelled.
KINDS: list[tuple[int, str, Json, bytes | None]] = [
    (550, "calculate", {"expression": "3^40 + 1"}, b"12157665459056928802"),
    (100, "date_difference", {"start": "2026-01-01", "end": "2026-03-01"}, b'"days":59'),
    (100, "read_file", {"path": "a.txt"}, b"some text"),
    (50, "search_documents", {"query": "sandbox"}, b'"snippet"'),
    (50, "query_sql", {"query": "SELECT 6 * 7"}, b"[[42]]"),
    (25, "read_file", {"path": "/etc/hosts"}, b"Denied"),
    (20, "calculate", {}, b"Invalid arguments"),
    (5, "run_python", {"code": "result = calculate(expression='6 * 7')['value'] + 1"}, b"43"),
    (25, "unruly__panic", {"message": "on purpose"}, b"on purpose"),
    (5, "unruly__recurse", {"wide": False}, b"stack overflow"),
    (5, "greedy__eat", {"mebibytes": 64}, b"out of memory"),
    (28, "slow__sleep", FOREVER, b"timed out"),
    (2, "slow__spin", {}, b"timed out"),
    (30, "unruly__sleep", FOREVER, None),
    (5, "unruly__spin", {}, None),
]


def run_mixed(client: Client, count: int, random: Random) -> None:
    waiting: dict[int, bytes] = {}
    doomed: list[int] = []

    def cancel() -> None:
        while doomed:
            client.notify("notifications/cancelled", {"requestId": doomed.pop()})

    def receive() -> None:
        line = client.reader.readline()
        # A second reply, or one for a cancelled call, is not being waited for.
        assert waiting.pop(json.loads(line)["id"]) in line, line

    for _, tool, arguments, expected in random.choices(KINDS, [kind[0] for kind in KINDS], k=count):
        client.write(client.encode("tools/call", {"name": tool, "arguments": arguments}))
        if expected is None:
            doomed.append(client.last_id)
        else:
            waiting[client.last_id] = expected
        # Some are cancelled before they start, and some while they run.
        if random.random() < 0.1 or len(doomed) > 3:
            cancel()
        while len(waiting) >= WINDOW:
            receive()
    cancel()
    while waiting:
        receive()
    client.write(client.encode("ping", {}))
    assert client.read()["id"] == client.last_id


def mixed_calls(trial: Trial) -> str:
    home, random = trial.home(MIXED, unruly="unruly", slow="unruly", greedy="unruly"), Random(trial.seed)
    (home.workspace / "a.txt").write_text("some text")
    total, usages = 5000 if trial.short else 200_000, []
    with home.serve() as client:
        for _ in range(5):
            run_mixed(client, total // 5, random)
            time.sleep(SETTLING_SECONDS)
            usages.append(Usage.of(client))
    first, last = usages[0], usages[-1]
    assert last.resident_mib <= first.resident_mib * 1.15 + 16, usages
    assert last.threads <= first.threads and last.descriptors <= first.descriptors + 4, usages
    return (
        f"{total:,} calls, one reply for each that was not cancelled; after each fifth, "
        f"MiB {[round(usage.resident_mib) for usage in usages]}, threads {[usage.threads for usage in usages]}, "
        f"descriptors {[usage.descriptors for usage in usages]}"
    )


def replaced_under_load(trial: Trial) -> str:
    home = trial.home(hello="hello")
    original, swaps = (trial.guests / "hello.wasm").read_bytes(), 3 if trial.short else 30
    assert original.count(b"Hello, ") == 1
    calls = 0
    with home.serve() as client:
        greeting = "Hello, "
        for swap in range(swaps):
            old, greeting = greeting, f"No.{swap:03} "
            (trial.scratch / "next").write_bytes(original.replace(b"Hello, ", greeting.encode()))
            os.replace(trial.scratch / "next", home.root / "components" / "hello.wasm")
            replies = [f"{old}you!"]
            while replies[-1] != f"{greeting}you!":
                client.write(b"".join(client.encode("tools/call", GREET) for _ in range(WINDOW)))
                replies = [read_result(client)["content"][0]["text"] for _ in range(WINDOW)]
                assert set(replies) <= {f"{old}you!", f"{greeting}you!"}, replies
                calls += WINDOW
    return f"{swaps} replacements, and each of {calls:,} calls was answered by the old version or the new"


GREET = {"name": "hello__greet", "arguments": {"name": "you"}}


def read_result(client: Client) -> Json:
    while "id" not in (message := client.read()):
        pass
    return message["result"]


def client_stops_reading(trial: Trial) -> str:
    home, count, size = trial.home(unruly="unruly"), 400 if trial.short else 3000, 400_000
    with home.serve() as client:
        client.call("unruly__count")
        before = Usage.of(client)
        call = {"name": "unruly__large", "arguments": {"bytes": size}}
        lines = b"".join(client.encode("tools/call", call) for _ in range(count))
        threading.Thread(target=client.write, args=(lines,), daemon=True).start()
        time.sleep(5)
        grew = Usage.of(client).resident_mib - before.resident_mib
        assert grew < 150, grew
        assert all(len(read_result(client)["content"][0]["text"]) == size for _ in range(count))
    return f"with {count * 2 * size >> 20:,} MiB of replies unread, memory grew by {grew:.0f} MiB; then all arrived"
