"""Runs one script as `python script.py` would."""

import _io
import atexit
import contextlib
import gc
import textwrap
from types import CodeType, ModuleType

from .failure import SCRIPT, explain, remember_source
from .values import to_json


class ScriptError(Exception):
    """The script failed. The message is for the caller."""


def run(code: str, main: ModuleType) -> str:
    """Runs `code` in the module `main`, and returns its `result` as JSON."""
    remember_source(code)
    try:
        _execute(_compile(code), main)
        result = _result(main)
        atexit._run_exitfuncs()
        _flush_open_files()
        return result
    except ScriptError:
        raise
    except BaseException as error:
        if isinstance(error, MemoryError):
            _release_memory(error, main)
        raise ScriptError(explain(error)) from None
    finally:
        # An instance ends without finalising anything, so finish the archives that were left open.
        vars(main).clear()


def _compile(code: str) -> CodeType:
    try:
        return compile(code, SCRIPT, "exec", dont_inherit=True)
    except IndentationError:
        if (flush_left := textwrap.dedent(code)) == code:
            raise
    remember_source(flush_left)
    return compile(flush_left, SCRIPT, "exec", dont_inherit=True)


def _execute(compiled: CodeType, main: ModuleType) -> None:
    try:
        exec(compiled, vars(main))
    except SystemExit as request:
        if request.code not in (None, 0):
            raise


def _result(main: ModuleType) -> str:
    try:
        return to_json(vars(main).get("result"))
    except ValueError as error:
        raise ScriptError(f"The script ran, but `result` cannot be returned as JSON.\n{explain(error)}") from None


def _flush_open_files() -> None:
    """Raises if buffered data cannot be written, where a finaliser would lose it silently."""
    for file in gc.get_objects():
        # The C base class: an abstract one would take ten times as long over a large heap.
        if isinstance(file, _io._IOBase):
            with contextlib.suppress(ValueError):  # Closed or detached.
                file.flush()


def _release_memory(error: BaseException, main: ModuleType) -> None:
    """Makes room to format the traceback."""
    vars(main).clear()
    entry = error.__traceback__
    while entry is not None:
        with contextlib.suppress(RuntimeError):  # A frame that is still running.
            entry.tb_frame.clear()
        entry = entry.tb_next
