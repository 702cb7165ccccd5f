"""Finishes what a script left open. An instance just ends, with none of an interpreter's shutdown.

Dropping the script's variables would do this too, but freeing a long chain of objects overflows the stack on WASI.
"""

import _io
import atexit
import gc
import sqlite3
from typing import Any

# A connection closes, and rolls back its open transaction, only after its cursors have.
_CLOSED = (_io._IOBase, sqlite3.Cursor, sqlite3.Connection)


def finish() -> None:
    """Runs exit handlers and finalisers, and closes files. Raises if buffered data could not be written.

    It acts on every object that the collector tracks, so all but the script's must be frozen.
    """
    atexit._run_exitfuncs()
    objects = gc.get_objects()
    finalised = {kind for kind in set(map(type, objects)) if hasattr(kind, "__del__") or sqlite3.Cursor in kind.__mro__}
    if not finalised:
        return
    lost: list[OSError] = []
    for item in sorted((item for item in objects if type(item) in finalised), key=_layer):
        try:
            item.close() if isinstance(item, _CLOSED) else type(item).__del__(item)
        except OSError as error:
            lost.append(error)
        except Exception:  # As at any interpreter's exit, a faulty finaliser does not fail the script.
            pass
    if lost:
        raise lost[0]


def _layer(item: Any) -> int:
    """Lower for an object that may write through another as it closes."""
    if isinstance(item, _io._TextIOBase | sqlite3.Cursor):
        return 0
    if isinstance(item, _io.FileIO | _io.BytesIO):
        return 5
    if isinstance(item, _io.BufferedWriter | _io.BufferedRandom):
        return 4 if isinstance(getattr(item, "raw", None), _io.FileIO) else 1
    # A compressed stream or an archive's member, and then the archive.
    return 2 if isinstance(item, _io._IOBase) else 3
