"""Serves fonts and the libraries' other data files from the archive, to code that opens them by path."""

import builtins
import io
import os
from collections.abc import Callable
from typing import Any

from toolcrib_python.library import Library

from .packages import FOLDER

# A data file is named by where it was at build time, or from a module's `__file__`, which is `<package/module.py>`.
PREFIXES = (f"{FOLDER}/", "<")


class DataFile(io.BytesIO):
    name: str


class DataFiles:
    """Stands in for `open`. It is an object because a function would become a method when a class holds it."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.__wrapped__ = builtins.open
        self.__name__ = self.__qualname__ = "open"

    def __call__(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        entry = self._entry(file)
        if entry is None or mode not in ("r", "rt", "rb"):
            return self.__wrapped__(file, mode, *arguments, **options)
        contents = DataFile(self._library.archive.read(entry))
        contents.name = os.fspath(file)
        return contents if mode == "rb" else io.TextIOWrapper(contents, "utf-8")

    def or_in_archive(self, exists: Callable[[Any], bool]) -> Callable[[Any], bool]:
        return lambda path: self._entry(path) is not None or exists(path)

    def _entry(self, file: object) -> str | None:
        path = os.fspath(file) if isinstance(file, os.PathLike) else file
        if not isinstance(path, str) or not path.startswith(PREFIXES):
            return None
        entry = os.path.normpath(path.removeprefix(PREFIXES[0]).removeprefix(PREFIXES[1]))
        return entry if entry in self._library.paths else None


def serve(library: Library) -> None:
    files = DataFiles(library)
    vars(builtins)["open"] = vars(io)["open"] = files
    for test in ("exists", "isfile"):
        setattr(os.path, test, files.or_in_archive(getattr(os.path, test)))
