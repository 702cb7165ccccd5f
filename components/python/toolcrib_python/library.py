"""Modules and their data files, in an archive in memory.

The folders that Python imports from exist only while the component is built. Importing all of them then
would swell the snapshot, so they are kept as compressed bytecode and imported on demand.
"""

import marshal
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, BinaryIO


def label(path: str) -> str:
    """The file name for code from the archive. Angle brackets stop `linecache` from looking for it on disk."""
    return f"<{path}>"


def pack(folders: Iterable[str], wanted: Callable[[str], bool], scratch: Path) -> bytes:
    """An archive of the files and folders that `wanted` accepts by relative path, with sources compiled.

    It grows in the file `scratch`, because a buffer's discarded copies would stay in the snapshot.
    """
    with zipfile.ZipFile(scratch, "w") as archive:
        for folder in folders:
            for path in _walk(folder, "", wanted):
                contents = Path(folder, path).read_bytes()
                if path.endswith(".py"):
                    contents = marshal.dumps(compile(contents, label(path), "exec", dont_inherit=True))
                archive.writestr(zipfile.ZipInfo(path), contents, zipfile.ZIP_DEFLATED)
    return scratch.read_bytes()


def _walk(folder: str, prefix: str, wanted: Callable[[str], bool]) -> Iterator[str]:
    for name in sorted(os.listdir(os.path.join(folder, prefix))):
        path = prefix + name
        if name != "__pycache__" and wanted(path):
            yield from _walk(folder, path + "/", wanted) if os.path.isdir(os.path.join(folder, path)) else [path]


class Library:
    """A finder and loader for an archive from `pack`. `adjustments` run on a module, by name, once it is loaded."""

    def __init__(self, packed: BinaryIO, adjustments: Mapping[str, Callable[[Any], None]]) -> None:
        self._adjustments = adjustments
        self.open(packed)

    def open(self, packed: BinaryIO) -> None:
        """Serves this archive from now on."""
        self.archive = zipfile.ZipFile(packed)
        self.paths = frozenset(self.archive.namelist())
        self._root = zipfile.Path(self.archive)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for file, is_package in ((f"{stem}/__init__.py", True), (f"{stem}.py", False)):
            if file in self.paths:
                loader: Any = self
                spec = ModuleSpec(name, loader, origin=label(file), loader_state=file, is_package=is_package)
                spec.has_location = True
                return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec is not None
        code: CodeType = marshal.loads(self.archive.read(spec.loader_state))
        exec(code, vars(module))
        if adjust := self._adjustments.get(spec.name):
            adjust(module)

    def get_resource_reader(self, package: str) -> "Resources":
        """Serves `importlib.resources`, which is how time zones are found."""
        return Resources(self._root / package.replace(".", "/"))


class Resources:
    """The data files of one package."""

    def __init__(self, folder: zipfile.Path) -> None:
        self._folder = folder

    def files(self) -> zipfile.Path:
        return self._folder
