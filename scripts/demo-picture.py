#!/usr/bin/env python3
"""Draws docs/demo.svg from the real output of `toolcrib demo`.

Usage: scripts/demo-picture.py [TOOLCRIB [PICTURE]]
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent

COLUMNS = 80
FONT_SIZE = 14
CELL_WIDTH = 8.4
LINE_HEIGHT = 18
MARGIN = 20

# Classes are named after the ANSI codes that select them.
STYLE = f"""
text {{ font: {FONT_SIZE}px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #dcdfe4 }}
.s1 {{ font-weight: bold }}
.s2 {{ fill: #8b929e }}
.s31 {{ fill: #f27983 }}
.s32 {{ fill: #98c379 }}
.s33 {{ fill: #e5c07b }}
.s36 {{ fill: #61c6d4 }}
"""


def runs(line: str) -> Iterator[tuple[int, str, list[str]]]:
    """Yields each stretch of one style: its column, its text and its ANSI codes."""
    column = 0
    codes: list[str] = []
    for index, piece in enumerate(re.split(r"\x1b\[(\d+)m", line)):
        if index % 2:
            codes = [] if piece == "0" else [*codes, piece]
            continue
        # Renderers disagree about runs of spaces, so those become a change of position.
        for words in re.finditer(r"\S+( \S+)*", piece):
            yield column + words.start(), words.group(), codes
        column += len(piece)


def draw(lines: list[str]) -> str:
    width, height = round(COLUMNS * CELL_WIDTH) + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        "<title>The output of toolcrib demo</title>",
        f"<style>{STYLE}</style>",
        f'<rect width="{width}" height="{height}" rx="8" fill="#1d2027"/>',
    ]
    for row, line in enumerate(lines):
        for column, text, codes in runs(line):
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + FONT_SIZE + row * LINE_HEIGHT
            classes = f' class="{" ".join(f"s{code}" for code in codes)}"' if codes else ""
            # The length keeps the columns straight in any monospaced font.
            length = f'textLength="{len(text) * CELL_WIDTH:.1f}"'
            parts.append(f'<text x="{x:.1f}" y="{y}" {length}{classes}>{escape(text, quote=False)}</text>')
    return "\n".join([*parts, "</svg>", ""])


def main() -> None:
    toolcrib = sys.argv[1] if len(sys.argv) > 1 else str(REPOSITORY / "target/debug/toolcrib")
    picture = Path(sys.argv[2]) if len(sys.argv) > 2 else REPOSITORY / "docs/demo.svg"
    environment = {**os.environ, "CLICOLOR_FORCE": "1"}
    demo = subprocess.run([toolcrib, "demo"], env=environment, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    picture.write_text(draw(["\x1b[2m$\x1b[0m toolcrib demo", *demo.stdout.splitlines()]), encoding="utf-8")


if __name__ == "__main__":
    main()
