"""Times toolcrib beside its peers, and prints the figures for docs/performance.md. scripts/bench sets it up."""

from __future__ import annotations

import argparse
import base64
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import calls
import documents
import footprint
import journal
import large_requests
import latency
import npm
import over_http
import paging
import pdf
import python
import readers
import search
import tables
from figures import HEADING, Figure
from scene import Home


def draw(home: Home, figures: list[Figure], file: Path) -> None:
    """The round trips over a pipe, by toolcrib's own chart tool."""
    rows = [figure for figure in figures if "round trip, pipe" in figure.measure]
    times = {"toolcrib": rows[0].ours} | {row.measure.split("against ")[1]: row.baseline or 0 for row in rows}
    kinds = {"toolcrib": "fresh sandbox", "ACT": "shared sandbox"}
    with home.serve() as client:
        blocks = client.call(
            "draw_chart",
            kind="bar",
            horizontal=True,
            title="Median round trip of one tool call",
            y_label="microseconds",
            labels=[f"{name} ({kinds.get(name, 'no sandbox')})" for name in times],
            series=[{"values": [round(time) for time in times.values()]}],
            width=900,
            height=320,
        )
    file.write_bytes(base64.b64decode(next(block["data"] for block in blocks if block["type"] == "image")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("binary", "guests", "peers", "tools"):
        parser.add_argument(f"--{flag}", type=Path, required=True)
    parser.add_argument("--chart", type=Path, help="where to save a chart of the round trips")
    names = "calls files spinning start idle heavy large queued latency journal search documents pdf readers python"
    parser.add_argument("groups", nargs="*", help=f"some of: {names} paging npm tables")
    options = parser.parse_args()
    binary, guests, peers, tools = options.binary, options.guests, options.peers, options.tools

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # ACT keeps a cache and an audit trail under the user's home.
        os.environ["HOME"] = folder

        def home(name: str, config: str = "") -> Home:
            return Home(binary, scratch / name, scratch / "cache", config)

        def rows(measure: Callable[[Path, Path], list[dict[str, object]]]) -> Iterable[Figure]:
            return [Figure(**row) for row in measure(binary, scratch)]  # type: ignore[arg-type]

        plain = home("plain")
        plain.warm()
        programs = tools / "python-bench" / "bin"
        servers = {
            "toolcrib": plain.command(),
            "rmcp": [str(peers / "release" / "native-peer")],
            "ACT": [str(programs / "act"), "run", "--mcp", str(peers / "act-peer.wasm")],
            "Python SDK": [str(programs / "python"), str(Path(__file__).parent / "peers" / "python_sdk.py")],
        }
        filesystem = [str(tools / "npm-bench" / "node_modules" / ".bin" / "mcp-server-filesystem")]
        groups: dict[str, Callable[[], Iterable[Figure]]] = {
            "calls": lambda: calls.calculating(servers),
            "files": lambda: calls.reading(home("files"), filesystem),
            "spinning": lambda: calls.beside_spinning(home("spinning"), guests / "unruly.wasm"),
            "start": lambda: footprint.starting(
                plain, Home(binary, scratch / "empty", None), home("many"), guests / "hello.wasm", servers["Python SDK"]
            ),
            "idle": lambda: footprint.idling(home("idle", footprint.OFFLINE)),
            "heavy": lambda: footprint.after_heavy_use(home("heavy", footprint.HEAVY), guests / "unruly.wasm"),
            "large": lambda: large_requests.largest(home("large")),
            "queued": lambda: large_requests.queued(home("queued")),
            "latency": lambda: latency.measure(home("latency")),
            "journal": lambda: journal.measure(home),
            "search": lambda: rows(search.measure),
            "documents": lambda: rows(documents.measure),
            "pdf": lambda: pdf.reading(binary, scratch),
            "readers": lambda: readers.growth(binary, scratch),
            "python": lambda: rows(python.measure),
            "paging": lambda: paging.measure(home),
            "http": lambda: over_http.measure(home("http"), peers / "release" / "native-peer", guests / "unruly.wasm"),
            "npm": lambda: npm.measure(home("no-npm"), home("npm"), tools / "npm-bench" / "node_modules"),
            "tables": lambda: tables.measure(home("tables"), tools / "python-duckdb" / "bin" / "python"),
        }
        print(HEADING)
        figures = []
        for group in options.groups or groups:
            for figure in groups[group]():
                print(figure.row(), flush=True)
                figures.append(figure)
        if options.chart:
            draw(plain, figures, options.chart)


if __name__ == "__main__":
    main()
