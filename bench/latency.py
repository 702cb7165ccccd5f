"""The least that a call to SQLite or to Python costs."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator

from client import Client, Json
from figures import Figure
from footprint import create_table
from scene import Home

ROUNDS = 1000
WARM_UP_ROUNDS = 50


def median_milliseconds(client: Client, tool: str, arguments: Json, key: str, expected: Json) -> float:
    times = []
    for _ in range(WARM_UP_ROUNDS + ROUNDS):
        started = time.perf_counter()
        result = client.call(tool, **arguments)
        times.append((time.perf_counter() - started) * 1000)
        assert result[key] == expected, result
    return statistics.median(times[WARM_UP_ROUNDS:])


def measure(home: Home) -> Iterator[Figure]:
    create_table(home, 10_000)
    query = {"database": "a.db", "query": "SELECT name FROM t WHERE n = ?", "parameters": [5000]}
    with home.serve() as client:
        took = median_milliseconds(client, "query_sql", query, "rows", [["Customer number 5000"]])
        yield Figure("`query_sql` for one row, through a worker process", took, None, "ms", 1)
        took = median_milliseconds(client, "run_python", {"code": "result = 1"}, "result", 1)
        yield Figure("`run_python` of `result = 1`", took, None, "ms", None)
