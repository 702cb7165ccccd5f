"""Makes the libraries importable: their Python from an archive, and their native modules from the component."""

import io
import os
import sys
import zipfile
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from pathlib import Path

from toolcrib_python.library import Library
from toolcrib_python.snapshot import SOURCES

# Where componentize-py mounts what builder/packages.py lays out. The folder is gone once the component is built.
FOLDER = "/2"
MODULE_SUFFIX = ".cpython-314-wasm32-wasi.so"


class NativeModules:
    """Finds extension modules. The component's `dlopen` knows each by the path that it had at build time."""

    def __init__(self) -> None:
        files = Path(FOLDER).rglob(f"*{MODULE_SUFFIX}")
        self._files = {
            str(file.relative_to(FOLDER)).removesuffix(MODULE_SUFFIX).replace("/", "."): str(file) for file in files
        }

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        file = self._files.get(name)
        return ModuleSpec(name, ExtensionFileLoader(name, file), origin=file) if file else None


def install() -> Library:
    library = Library(Path(FOLDER, "library.zip").open("rb"), {})  # noqa: SIM115 `move_into_memory` closes it.
    sys.meta_path[2:2] = [NativeModules(), library]
    return library


def move_into_memory(library: Library) -> None:
    """Copies the archive into the snapshot, less the modules that are there already."""
    specs = (getattr(module, "__spec__", None) for module in list(sys.modules.values()))
    imported = {spec.loader_state for spec in specs if spec and spec.loader is library}
    scratch, on_disk = Path(SOURCES, "science.zip"), library.archive.fp
    with zipfile.ZipFile(scratch, "w") as rest:
        for path in sorted(library.paths - imported):
            rest.writestr(zipfile.ZipInfo(path), library.archive.read(path), zipfile.ZIP_DEFLATED)
    library.open(io.BytesIO(scratch.read_bytes()))
    os.remove(scratch)
    if on_disk:
        on_disk.close()
