"""Each reader on a document of a usual size and on one of ten times that: `python3 bench/readers.py BINARY`.

Memory is how far the call raises the peak of a new server that has already read a short document.
"""

from __future__ import annotations

import io
import struct
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import paging
import pdf
from figures import HEADING, Figure
from scene import Home, status

# Paragraphs, or rows of a sheet: about 150 pages.
USUAL = 3000
SENTENCE = "The north barn holds oats, rye and flax from the last harvest, and its roof was mended in the spring."
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def archive(parts: dict[str, str | bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in parts.items():
            writer.writestr(name, content)
    return file.getvalue()


def each(pattern: str, count: int) -> str:
    return "".join(pattern.format(n=n, text=f"{n}. {SENTENCE}") for n in range(count))


def relations(kind: str, target: str, count: int = 1) -> str:
    relation = f'<Relationship Id="r{{n}}" Type="{OFFICE}/{kind}" Target="{target}"/>'
    return f"<Relationships>{each(relation, count)}</Relationships>"


def docx(count: int) -> bytes:
    body = each("<p><r><t>{text}</t></r></p>", count)
    return archive({"word/document.xml": f"<document><body>{body}</body></document>"})


def pptx(count: int) -> bytes:
    slides = count // 20
    ids = each('<sldId r:id="r{n}"/>', slides)
    slide = (
        f"<sld><cSld><spTree><sp><txBody>{each('<p><r><t>{text}</t></r></p>', 20)}</txBody></sp></spTree></cSld></sld>"
    )
    parts: dict[str, str | bytes] = {f"ppt/{n}.xml": slide for n in range(slides)}
    parts["ppt/presentation.xml"] = f"<presentation><sldIdLst>{ids}</sldIdLst></presentation>"
    parts["ppt/_rels/presentation.xml.rels"] = relations("slide", "{n}.xml", slides)
    return archive(parts)


def open_document(kind: str, body: str) -> bytes:
    content = f"<document><body><{kind}>{body}</{kind}></body></document>"
    return archive({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def ods(count: int) -> bytes:
    row = '<table-row><table-cell value-type="float" value="{n}"/><table-cell><p>{text}</p></table-cell></table-row>'
    return open_document("spreadsheet", f'<table name="Rows">{each(row, count)}</table>')


def epub(count: int) -> bytes:
    chapters = count // 100
    parts: dict[str, str | bytes] = {f"{n}.html": each("<p>{text}</p>", 100) for n in range(chapters)}
    items = each('<item id="c{n}" href="{n}.html" media-type="application/xhtml+xml"/>', chapters)
    order = each('<itemref idref="c{n}"/>', chapters)
    parts["book.opf"] = f"<package><manifest>{items}</manifest><spine>{order}</spine></package>"
    parts["META-INF/container.xml"] = '<container><rootfile full-path="book.opf"/></container>'
    return archive(parts)


def xlsx(count: int) -> bytes:
    with tempfile.NamedTemporaryFile() as file:
        paging.write_workbook(Path(file.name), count)
        return file.read()


def xlsb(count: int) -> bytes:
    def record(kind: int, body: bytes = b"") -> bytes:
        short = [bytes([n]) if n < 128 else bytes([n & 127 | 128, n >> 7]) for n in (kind, len(body))]
        return b"".join(short) + body

    def text(words: str) -> bytes:
        return struct.pack("<I", len(words)) + words.encode("utf-16le")

    rows = b"".join(record(0, struct.pack("<I13x", n)) + record(6, bytes(8) + text(SENTENCE)) for n in range(count))
    return archive(
        {
            "xl/workbook.bin": record(0x9C, bytes(8) + text("r0") + text("Rows")) + record(0x90) + record(0x9D),
            "xl/_rels/workbook.bin.rels": relations("worksheet", "worksheets/1.bin"),
            "xl/worksheets/1.bin": record(0x94, bytes(16)) + record(0x91) + rows + record(0x92),
        }
    )


WRITERS: dict[str, Callable[[int], bytes]] = {
    "pdf": lambda count: pdf.report(max(count // 100, 1)),
    "docx": docx,
    "pptx": pptx,
    "odt": lambda count: open_document("text", each("<p>{text}</p>", count)),
    "epub": epub,
    "rtf": lambda count: b"{\\rtf1 %b}" % each("{text}\\par ", count).encode(),
    "eml": lambda count: ("Subject: Barn\n\n" + each("{text}\n", count)).encode(),
    "html": lambda count: each("<p>{text}</p>", count).encode(),
    "xlsx": xlsx,
    "xlsb": xlsb,
    "ods": ods,
}


def cost(home: Home, short: str, url: str) -> tuple[float, float]:
    """Milliseconds, and MiB."""
    with home.serve() as client:
        process, times = Path(f"/proc/{client.process.pid}"), []
        client.call("fetch_url_text", url=short)
        before = status(process, "VmHWM")
        for _ in range(paging.ROUNDS):
            started = time.perf_counter()
            read = client.call("fetch_url_text", url=url)
            times.append(time.perf_counter() - started)
            assert read["total_chars"] > 40 * USUAL, (url, read["total_chars"])
        return min(times) * 1000, (status(process, "VmHWM") - before) / 1024


def growth(binary: Path, scratch: Path) -> Iterator[Figure]:
    with pdf.site(binary, scratch, "readers") as (home, folder, origin):
        for kind, write in WRITERS.items():
            for count in (100, USUAL, 10 * USUAL):
                (folder / f"{count}.{kind}").write_bytes(write(count))
            usual, large = (cost(home, f"{origin}/100.{kind}", f"{origin}/{n}.{kind}") for n in (USUAL, 10 * USUAL))
            yield Figure(f"Reading {kind} at ten times the size", large[0], usual[0], "ms", paging.TARGET)
            yield Figure(f"Its memory, {kind}", large[1], usual[1], "MiB", None)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(HEADING)
        for measure in (pdf.reading, growth):
            for figure in measure(Path(sys.argv[1]), Path(temporary)):
                print(figure.row(), flush=True)
