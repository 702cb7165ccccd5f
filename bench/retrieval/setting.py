"""The manuals, the questions about them, and homes to search them in."""

from __future__ import annotations

import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from documents import import_all
from scene import Home


@dataclass(frozen=True)
class Question:
    text: str
    # Empty if the manuals have no answer.
    answer: str


def questions() -> list[Question]:
    lines = Path(__file__).with_name("questions.tsv").read_text().splitlines()
    return [Question(*line.partition("\t")[::2]) for line in lines if not line.startswith("#")]


def open_store(home: Home) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(home.root / "data" / "documents.db"))


@dataclass
class Setting:
    binary: Path
    manuals: Path
    model: str
    scratch: Path

    def home(self, name: str) -> Home:
        cache = Path(os.environ.get("TOOLCRIB_TEST_CACHE", self.scratch / "cache"))
        return Home(self.binary, self.scratch / name, cache)

    def use_model(self, home: Home) -> None:
        home.run("model", "use", self.model, "--yes").check_returncode()

    @cached_property
    def with_manuals(self) -> Home:
        home = self.home("manuals")
        shutil.copytree(self.manuals, home.workspace / "manuals")
        with home.serve() as client:
            import_all(client, "manuals")
        return home

    @cached_property
    def passages(self) -> list[str]:
        """Those of the manuals, each on one line and with no markup that the store would treat specially."""
        with open_store(self.with_manuals) as store:
            texts = [text for (text,) in store.execute("SELECT text FROM passages")]
        return [" ".join(text.replace("](", "] (").replace("#", "").split()) for text in texts]
