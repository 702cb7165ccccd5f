"""`query_sql` on a file of a million rows, beside DuckDB on one thread: `python3 bench/tables.py BINARY PYTHON`.

PYTHON is an interpreter that has duckdb. Both are timed in a process that is already running.
"""

from __future__ import annotations

import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from json import dumps, loads
from pathlib import Path

from client import Json
from figures import HEADING, Figure
from scene import Home

ROUNDS = 5
FORMATS = {"csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}
ORDERS = """
    SELECT i AS id, (random() * 49999)::int AS customer, ['north', 'south', 'east', 'west'][1 + i % 4] AS region,
        date '2024-01-01' + (random() * 700)::int AS day, (1 + random() * 9)::int AS quantity,
        round(random() * 500, 2) AS price
    FROM range(1000000) t(i)"""
CUSTOMERS = "SELECT i AS customer, 'tier ' || i % 5 AS tier FROM range(50000) t(i)"
QUERIES = {
    "grouping": "SELECT region, count(*), sum(quantity * price) FROM '{orders}' GROUP BY region ORDER BY region",
    "filter": "SELECT count(*), avg(price) FROM '{orders}' WHERE quantity > 5 AND day >= '2025-01-01'",
    "join": "SELECT tier, sum(price) FROM '{orders}' JOIN '{customers}' USING (customer) GROUP BY tier ORDER BY tier",
}
# Runs the statement on each line of its input, and prints the seconds and the rows.
PEER = """
import duckdb, json, sys, time
database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
database.execute("SET enable_progress_bar = false; SELECT setseed(0.5)")
for line in sys.stdin:
    started = time.perf_counter()
    rows = database.execute(json.loads(line)).fetchall()
    print(json.dumps([time.perf_counter() - started, rows]), flush=True)
"""


def agree(ours: Json, theirs: Json) -> bool:
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    return math.isclose(ours, theirs, rel_tol=1e-9) if isinstance(ours, float) else bool(ours == theirs)


def measure(home: Home, python: Path) -> Iterator[Figure]:
    home.warm()
    peer = subprocess.Popen([python, "-c", PEER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with peer, home.serve() as client:

        def duckdb(sql: str) -> Json:
            assert peer.stdin and peer.stdout
            print(dumps(sql), file=peer.stdin, flush=True)
            return loads(peer.stdout.readline())

        def in_turns(sql: str, changed: Path | None) -> tuple[float, float]:
            """The median milliseconds of each."""
            ours, theirs = [], []
            for _ in range(ROUNDS):
                if changed:
                    os.utime(changed)
                started = time.perf_counter()
                rows = client.call("query_sql", query=sql)["rows"]
                ours.append(time.perf_counter() - started)
                seconds, expected = duckdb(sql)
                theirs.append(seconds)
                assert agree(rows, expected), (sql, rows, expected)
            return statistics.median(ours) * 1000, statistics.median(theirs) * 1000

        client.call("query_sql", query="SELECT 1")
        for extension, kind in FORMATS.items():
            files = {name: home.workspace / f"{name}.{extension}" for name in ("orders", "customers")}
            duckdb(f"COPY ({ORDERS}) TO '{files['orders']}'; COPY ({CUSTOMERS}) TO '{files['customers']}'")
            queries = {name: query.format(**files) for name, query in QUERIES.items()}
            yield Figure(f"{kind}, first grouping", *in_turns(queries["grouping"], files["orders"]), "ms", 10)
            for name, query in queries.items():
                yield Figure(f"{kind}, repeated {name}", *in_turns(query, None), "ms", 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(HEADING)
        scratch = Path(temporary)
        for figure in measure(Home(Path(sys.argv[1]), scratch / "home", scratch / "cache"), Path(sys.argv[2])):
            print(figure.row(), flush=True)
