"""How long a 300-page PDF takes to read, against Poppler's pdftotext.

The pages are two columns of kerned text over a table, compressed, as a report's are. `read_file` reads them all to give
the first piece. `fetch_url_text`'s time includes the download over loopback and keeping the text for later pieces;
pdftotext's includes starting it. They take turns.
"""

from __future__ import annotations

import statistics
import subprocess
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

from documents import vocabulary
from figures import Figure
from scene import Home

PAGES, ROUNDS, TARGET = 300, 7, 2.0


def page(random: Random, words: list[str]) -> bytes:
    def line(x: int, y: int, text: str) -> str:
        kerned = " 8 ".join(f"({text[start : start + 6]})" for start in range(0, len(text), 6))
        return f"1 0 0 1 {x} {y} Tm [{kerned}] TJ"

    prose = [line(x, y, " ".join(random.choices(words, k=6))) for x in (50, 310) for y in range(780, 240, -12)]
    table = [line(x, y, str(random.randrange(9999))) for y in range(200, 80, -12) for x in range(50, 550, 100)]
    return zlib.compress("\n".join(["BT /F 10 Tf", *prose, *table, "ET"]).encode())


def report(pages: int) -> bytes:
    random, words = Random(3), vocabulary()
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for _ in range(pages):
        content = page(random, words)
        objects.append(b"<</Type/Page/Parent 2 0 R/Contents %d 0 R>>" % (len(objects) + 2))
        objects.append(b"<</Filter/FlateDecode/Length %d>>\nstream\n%b\nendstream" % (len(content), content))
    file, table = bytearray(b"%PDF-1.7\n"), bytearray(b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1))
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(file))
    return bytes(file + table + trailer)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def site(binary: Path, scratch: Path, name: str) -> Iterator[tuple[Home, Path, str]]:
    """Serves a new folder on loopback. Gives a home that may fetch from it, the folder, and its origin."""
    folder = scratch / f"{name}-site"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        home = Home(binary, scratch / name, scratch / "cache", f"[components.fetch]\nnet = ['{origin}']")
        home.warm()
        yield home, folder, origin
        server.shutdown()


def reading(binary: Path, scratch: Path) -> Iterator[Figure]:
    times: dict[str, list[float]] = {"read_file": [], "fetch_url_text": [], "pdftotext": []}

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        times[name].append((time.perf_counter() - started) * 1000)

    with site(binary, scratch, "pdf") as (home, folder, origin), home.serve() as client:
        file, content = folder / "report.pdf", report(PAGES)
        for place in (folder, home.workspace):
            (place / file.name).write_bytes(content)
        for _ in range(ROUNDS):
            with timed("read_file"):
                read = client.call("read_file", path=file.name)
            with timed("fetch_url_text"):
                fetched = client.call("fetch_url_text", url=f"{origin}/{file.name}")
            with timed("pdftotext"):
                text = subprocess.run(["pdftotext", file, "-"], capture_output=True, check=True).stdout
            assert read["page_count"] == PAGES, read["page_count"]
            assert fetched["total_chars"] > 0.9 * len(text), (fetched["total_chars"], len(text))
    theirs = statistics.median(times.pop("pdftotext"))
    for tool, ours in times.items():
        yield Figure(
            f"`{tool}`, a PDF of {PAGES} pages, against pdftotext", statistics.median(ours), theirs, "ms", TARGET
        )
