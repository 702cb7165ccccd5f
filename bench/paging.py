"""Whole jobs at one size and at ten times that size: `python3 bench/paging.py BINARY`."""

from __future__ import annotations

import argparse
import contextlib
import functools
import json
import sqlite3
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from client import Client, Json
from figures import HEADING, Figure
from scene import Home

# The most that ten times the size may cost, as a multiple.
TARGET = 12
ROUNDS = 3
# A job that takes longer than this is timed once.
SLOW_MS = 5000
ROWS = 10_000
CONFIG = "[components.documents]\ntimeout = '5m'"


def rows(count: int) -> Iterator[tuple[int, str, float]]:
    return ((n, f"Customer number {n} of the corner shop", n / 4) for n in range(count))


def write_workbook(path: Path, count: int) -> None:
    office, package = (
        "http://schemas.openxmlformats.org/officeDocument/2006",
        "http://schemas.openxmlformats.org/package/2006",
    )
    links = f'<Relationships xmlns="{package}/relationships"><Relationship Id="r" Type="{office}/relationships/%s" Target="%s"/></Relationships>'  # noqa: E501
    text = '<c t="inlineStr"><is><t>%s</t></is></c>'
    cells = [text % "id" + text % "name" + text % "amount"]
    cells += [f"<c><v>{n}</v></c>{text % name}<c><v>{amount}</v></c>" for n, name, amount in rows(count)]
    sheets = '<sheets><sheet name="Rows" sheetId="1" r:id="r"/></sheets>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("_rels/.rels", links % ("officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/_rels/workbook.xml.rels", links % ("worksheet", "sheet.xml"))
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}/relationships">{sheets}</workbook>')
        body = "".join(f"<row>{row}</row>" for row in cells)
        archive.writestr("xl/sheet.xml", f"<worksheet><sheetData>{body}</sheetData></worksheet>")


def write_files(folder: Path, count: int) -> None:
    folder.mkdir()
    (folder / "rows.csv").write_text("id,name,amount\n" + "".join("{},{},{}\n".format(*row) for row in rows(count)))
    records = [dict(zip(("id", "name", "amount"), row, strict=True)) for row in rows(count)]
    (folder / "rows.json").write_text(json.dumps(records))
    (folder / "line.txt").write_text("word, " * count * 3)
    write_workbook(folder / "rows.xlsx", count)
    with contextlib.closing(sqlite3.connect(folder / "rows.db")) as database, database:
        database.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, name, amount)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?)", rows(count))


def read_all(client: Client, name: str, parse: bool, key: str, count: int) -> None:
    """Follows `next_start` or `next_cursor` to the end."""
    arguments: Json = {"path": f"{count}/{name}", "parse": parse}
    seen = 0
    while True:
        page = client.call("read_file", **arguments)
        seen += len(page["data"]) if parse else page["text"].count("\n")
        if "next_start" not in page:
            break
        arguments[key] = page[f"next_{key}"]
    if seen != count + (not parse):
        raise RuntimeError(f"{name} gave {seen} of {count} rows")


def query_all(client: Client, by_key: bool, count: int) -> None:
    seen = 0
    while seen < count:
        query = f"SELECT * FROM t WHERE id >= {seen if by_key else 0} ORDER BY id"
        seen += len(
            client.call("query_sql", database=f"{count}/rows.db", query=query, offset=0 if by_key else seen)["rows"]
        )


def break_lines(client: Client, count: int) -> None:
    client.call("edit_file", path=f"{count}/line.txt", old_text=", ", new_text="\n", replace_all=True, dry_run=True)


def export(homes: dict[int, Home], count: int) -> None:
    home = homes[count]
    subprocess.run([home.binary, "export", "--home", home.root], capture_output=True, check=True)


def compare(name: str, job: Callable[[int], None]) -> Figure:
    """The best of a few rounds at each size, taken in turn."""
    best = {ROWS: float("inf"), 10 * ROWS: float("inf")}
    for _ in range(ROUNDS):
        for count in best:
            started = time.perf_counter()
            job(count)
            best[count] = min(best[count], (time.perf_counter() - started) * 1000)
        if best[10 * ROWS] > SLOW_MS:
            break
    return Figure(f"{name}, against a tenth of the size", best[10 * ROWS], best[ROWS], "ms", TARGET)


def measure(home: Callable[[str, str], Home]) -> Iterator[Figure]:
    files = home("paging", "")
    stores = {count: home(f"export-{count}", CONFIG) for count in (ROWS, 10 * ROWS)}
    files.warm()
    for count, store in stores.items():
        write_files(files.workspace / str(count), count)
        with store.serve() as client:
            client.call("add_document", content="Fifty characters of text for each row in a table. " * count)
    with files.serve() as client:
        for kind, name, parse, keys in [
            ("text", "rows.csv", False, ["cursor", "start"]),
            ("CSV", "rows.csv", True, ["cursor", "start"]),
            ("JSON", "rows.json", True, ["cursor", "start"]),
            ("xlsx", "rows.xlsx", True, ["start"]),
        ]:
            for key in keys:
                job = functools.partial(read_all, client, name, parse, key)
                yield compare(f"Paging 100,000 rows of {kind} by `{key}`", job)
        yield compare("Paging 100,000 rows of SQL by `offset`", functools.partial(query_all, client, False))
        yield compare("Paging 100,000 rows of SQL by key", functools.partial(query_all, client, True))
        yield compare("300,000 line breaks put into one line", functools.partial(break_lines, client))
    yield compare("`export` of 5 million characters", functools.partial(export, stores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary
    with tempfile.TemporaryDirectory() as folder:
        print(HEADING)
        for figure in measure(lambda name, config: Home(binary, Path(folder, name), Path(folder, "cache"), config)):
            print(figure.row(), flush=True)


if __name__ == "__main__":
    main()
