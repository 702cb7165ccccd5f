"""Measures search on long manuals, and prints the figures for docs/performance.md."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from figures import HEADING

from retrieval import answers, embedding, scale
from retrieval.setting import Setting

GROUPS = {"answers": answers.measure, "embedding": embedding.measure, "scale": scale.measure}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--manuals", type=Path, required=True, help="the folder of documents")
    parser.add_argument("--model", required=True, help="what `toolcrib model use` is given")
    parser.add_argument("groups", nargs="*", help=f"some of: {' '.join(GROUPS)}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        setting = Setting(options.binary, options.manuals, options.model, Path(scratch))
        print(HEADING)
        for group in options.groups or GROUPS:
            for figure in GROUPS[group](setting):
                print(figure.row(), flush=True)


if __name__ == "__main__":
    main()
