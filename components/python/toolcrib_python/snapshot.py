"""Prepares the interpreter while the component is built. Every call starts from the memory that this leaves."""

import _imp
import gc
import importlib
import io
import os
import sys
from pathlib import Path
from types import FunctionType

from .adjustments import ADJUSTMENTS
from .advice import MissingModules
from .library import Library, label, pack

# Where componentize-py mounts the standard library, the bindings, and the two folders that build.py gives it.
STANDARD_LIBRARY, BINDINGS, SOURCES, LIBRARIES = "/python", "/world", "/0", "/1"

# They need a screen, a terminal, native code or an installer.
UNUSABLE = {"_yaml", "antigravity.py", "ctypes", "curses", "ensurepip", "idlelib", "tkinter"}
UNUSABLE |= {"turtle.py", "turtledemo", "venv", "site-packages", "bin"}

# Imported now, so that scripts get them for nothing. The rest cost milliseconds each, and no memory until then.
PRELOADED = """
    _strptime array base64 bisect calendar cmath collections copy csv dataclasses datetime dateutil.parser
    dateutil.relativedelta dateutil.rrule dateutil.tz decimal difflib encodings.ascii encodings.cp1252 encodings.cp437
    encodings.latin_1 encodings.utf_16 encodings.utf_8_sig fractions functools glob gzip hashlib heapq
    importlib.resources._adapters itertools json logging math operator pathlib pprint random re shutil sqlite3
    statistics string struct tabulate tempfile textwrap time traceback typing tzdata.zoneinfo unicodedata urllib.parse
    uuid warnings xml.etree.ElementTree yaml zipfile zoneinfo
"""

# Each of CPython 3.14.0's collections may walk the whole heap. At its default of 2,000, filling a dict
# with a million tuples takes longer than the deadline.
OBJECTS_PER_COLLECTION = 200_000

# CPython's allocator keeps objects up to this size in pools of 4 KiB.
SMALL_OBJECT_BYTES = 512
FRESH_BYTES = 3 * 4096
FILLERS: list[bytes] = []


def prepare() -> None:
    """Makes imports independent of the build's folders."""
    packed = pack([STANDARD_LIBRARY, LIBRARIES], _wanted, Path(SOURCES, "library.zip"))
    library = Library(io.BytesIO(packed), ADJUSTMENTS)
    # After the built-in and frozen modules, and before the workspace, whose files must not shadow the library.
    sys.meta_path.insert(2, library)
    sys.meta_path.append(MissingModules())
    for name in ADJUSTMENTS.keys() & sys.modules.keys():
        ADJUSTMENTS[name](sys.modules[name])
    for name in PRELOADED.split():
        importlib.import_module(name)
    sys.dont_write_bytecode = True
    # The limit protects servers from slow conversions; here the deadline does.
    sys.set_int_max_str_digits(0)
    gc.set_threshold(OBJECTS_PER_COLLECTION)


def seal() -> None:
    """Removes all mention of the build's folders, and spares the collector from visiting the snapshot."""
    gc.unfreeze()
    for module in list(sys.modules.values()):
        if isinstance(file := vars(module).get("__file__"), str):
            module.__file__ = _relabel(file)
        if isinstance(folders := vars(module).get("__path__"), list):
            folders.clear()
    for function in gc.get_objects():
        if isinstance(function, FunctionType):
            code = function.__code__
            _imp._fix_co_filename(code, _relabel(code.co_filename))  # type: ignore[attr-defined]
    # Logging finds its caller by comparing file names with this.
    vars(sys.modules["logging"])["_srcfile"] = label("logging/__init__.py")
    sys.path.clear()
    sys.path_importer_cache.clear()
    os.environ.clear()
    gc.collect()
    _fill_holes()
    gc.freeze()


def _fill_holes() -> None:
    """Takes the free blocks scattered through the heap, so that a call's objects lie together on a few pages.

    Most of a small call's time goes to copying the pages that it writes to.
    """
    for size in range(sys.getsizeof(b"ab"), SMALL_OBJECT_BYTES + 1, 8):
        length, run, last = size - sys.getsizeof(b""), 0, 0
        # Blocks come in order of address once the allocator has had to start on fresh memory.
        while run * size < FRESH_BYTES:
            FILLERS.append(filler := bytes(length))
            run = run + 1 if 0 < id(filler) - last < 3 * size + 64 else 0
            last = id(filler)


def _wanted(path: str) -> bool:
    top = path.partition("/")[0]
    is_module = top.removesuffix(".py").replace("-", "_").isidentifier() and not top.startswith("config-")
    return is_module and top not in UNUSABLE and not path.endswith(".so")


def _relabel(file: str) -> str:
    folder, _, rest = file[1:].partition("/")
    return label(rest) if f"/{folder}" in (STANDARD_LIBRARY, BINDINGS, SOURCES, LIBRARIES) else file
