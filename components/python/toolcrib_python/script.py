"""Runs one script as `python script.py` would."""

import contextlib
import textwrap
from types import CodeType, ModuleType

from .ending import finish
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
        finish()
        return result
    except BaseException as error:
        if isinstance(error, MemoryError):
            _release_memory(error, main)
        reason = str(error) if isinstance(error, ScriptError) else explain(error)
        # The script's own failure is the one to report.
        with contextlib.suppress(OSError, MemoryError):
            finish()
        raise ScriptError(reason) from None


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


def _release_memory(error: BaseException, main: ModuleType) -> None:
    """Makes room to format the traceback."""
    vars(main).clear()
    entry = error.__traceback__
    while entry is not None:
        with contextlib.suppress(RuntimeError):  # A frame that is still running.
            entry.tb_frame.clear()
        entry = entry.tb_next
