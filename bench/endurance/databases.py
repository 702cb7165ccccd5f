"""Another program writes a SQLite file while scripts, searches and queries use it through one server."""

from __future__ import annotations

import contextlib
import json
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from client import Client, Json

from endurance.trial import Trial

ACCOUNTS = 4000
BALANCE = 100
# The invariant: money moves between accounts, so every committed state has this sum.
TOTAL = ACCOUNTS * BALANCE
# For a slow machine to answer each kind of call once.
OVERTIME_SECONDS = 60

# `randomblob` slows the scan, so that searches close the file and commits are tried while it runs.
SUM = "SELECT sum(balance), sum(length(randomblob(1000))) FROM accounts"
OPEN = "import sqlite3\nshop = sqlite3.connect('shop.db')\n"
CALLS: dict[str, tuple[str, Json]] = {
    "queries": ("query_sql", {"database": "shop.db", "query": SUM}),
    "searches": ("search_files", {"text": "needle"}),
    "reading scripts": ("run_python", {"code": f"{OPEN}result = shop.execute({SUM!r}).fetchone()[0]"}),
    "writing scripts": ("run_python", {"code": f"{OPEN}shop.execute('UPDATE visits SET n = n + 1')\nshop.commit()"}),
}
# Every process that uses a WAL database maps this file, and dies if it is cut short.
TRUNCATE_INDEX = ("run_python", {"code": "open('shop.db-shm', 'w').close()"})


def create(path: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    assert database.execute(f"PRAGMA journal_mode = {mode}").fetchone() == (mode,)
    # With so small a cache, a large transaction writes pages to the file long before it commits.
    database.executescript("""
        PRAGMA cache_size = 10;
        CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance INTEGER, padding);
        CREATE TABLE visits AS SELECT 0 AS n;
        BEGIN;
    """)
    database.executemany("INSERT INTO accounts VALUES (?, ?, zeroblob(200))", [(n, BALANCE) for n in range(ACCOUNTS)])
    database.execute("COMMIT")
    return database


def move_money(database: sqlite3.Connection, stop: threading.Event, random: Random) -> tuple[list[int], int]:
    """Returns the balances that it committed, and the number of commits. Any error is a failure."""
    balances, commits = [BALANCE] * ACCOUNTS, 0
    while not stop.is_set():
        count = random.choice([1, 1, ACCOUNTS // 4])
        payers, payees = (random.randrange(ACCOUNTS - count) for _ in range(2))
        moves = [(-50, payers, payers + count), (50, payees, payees + count)]
        database.execute("BEGIN IMMEDIATE")
        for move in moves:
            database.execute("UPDATE accounts SET balance = balance + ? WHERE id >= ? AND id < ?", move)
            time.sleep(random.uniform(0, 0.01))
        if random.random() < 0.1:
            database.execute("ROLLBACK")
        else:
            database.execute("COMMIT")
            commits += 1
            for amount, first, end in moves:
                balances[first:end] = [balance + amount for balance in balances[first:end]]
        # SQLite's locks are not fair, so readers need a pause to get in.
        time.sleep(random.uniform(0, 0.03))
    return balances, commits


def check(kind: str, result: Json) -> bool:
    """False for a script that was turned away with advice. A wrong answer, or any other error, is a failure."""
    if result.get("isError"):
        assert kind.endswith("scripts") and "query_sql" in result["content"][0]["text"], (kind, result)
        return False
    data = result["structuredContent"]
    assert kind != "truncating scripts", "a script truncated the index of a database in use"
    if kind == "queries":
        assert data["rows"][0][0] == TOTAL, f"query_sql read a torn state: {data}"
    elif kind == "reading scripts":
        assert data["result"] == TOTAL, f"a script read a torn state: {data}"
    elif kind == "searches":
        assert "notes.txt" in json.dumps(data), data
    return True


def keep_calling(client: Client, mode: str, seconds: int) -> tuple[Counter[str], int]:
    """Keeps one call of each kind in flight. Counts those that were answered, and those that were turned away."""
    calls = (CALLS | {"truncating scripts": TRUNCATE_INDEX}) if mode == "wal" else CALLS
    # Scripts cannot open a WAL database.
    answered = Counter({kind: 0 for kind in CALLS if mode != "wal" or not kind.endswith("scripts")})
    waiting: dict[int, str] = {}
    refused, until = 0, time.monotonic() + seconds

    def send(kind: str) -> None:
        client.write(client.encode("tools/call", dict(zip(("name", "arguments"), calls[kind], strict=True))))
        waiting[client.last_id] = kind

    for kind in calls:
        send(kind)
    while waiting:
        if "id" not in (reply := client.read()):
            continue
        kind = waiting.pop(reply["id"])
        if check(kind, reply["result"]):
            answered[kind] += 1
        else:
            refused += 1
        # Refusing everything would keep the invariant too, so each kind has to succeed beside the writer.
        if time.monotonic() < until or not all(answered.values()):
            assert time.monotonic() < until + OVERTIME_SECONDS, answered
            send(kind)
    return answered, refused


def share(client: Client, path: Path, mode: str, seconds: int, random: Random) -> str:
    with contextlib.closing(create(path, mode)) as database, ThreadPoolExecutor(1) as pool:
        writer = pool.submit(move_money, database, stop := threading.Event(), random)
        try:
            answered, refused = keep_calling(client, mode, seconds)
        finally:
            stop.set()
        balances, commits = writer.result()
    with contextlib.closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert [row[0] for row in database.execute("SELECT balance FROM accounts ORDER BY id")] == balances
        assert database.execute("SELECT n FROM visits").fetchone() == (answered["writing scripts"],)
    assert commits > 0 and not path.with_name(f"{path.name}.lock").exists()
    counts = ", ".join(f"{count:,} {kind}" for kind, count in answered.items())
    return f"{mode} mode, {commits:,} commits beside {counts}, and {refused:,} scripts refused"


def beside_native_writer(trial: Trial) -> str:
    home, random, reports = trial.home(), Random(trial.seed), []
    (home.workspace / "notes.txt").write_text("a needle")
    path = home.workspace / "shop.db"
    with home.serve() as client:
        for mode in ("delete", "wal"):
            reports.append(share(client, path, mode, 5 if trial.short else 60, random))
            path.unlink()
    return "; ".join([*reports, "every sum was right, and the file whole"])
