"""Runs one script as `python script.py` would, or as a notebook runs a cell."""

import ast
import contextlib
import inspect
import textwrap
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType

from .ending import finish
from .failure import SCRIPT, explain, remember_source
from .values import to_json

# The variable that receives the value of a script's last expression. No script can spell it.
LAST_VALUE = "<last value>"

# A last expression may be there only for its effect, so a long value must neither fail nor crowd out the prints.
MAX_LAST_VALUE_CHARACTERS = 20_000


class ScriptError(Exception):
    """The script failed. The message is for the caller."""


def run(code: str, main: ModuleType, on_success: Callable[[], None] = lambda: None) -> str:
    """Runs `code` in the module `main`, and returns its `result` as JSON. `on_success` counts as its last line."""
    remember_source(code)
    try:
        _execute(_compile(code), main)
        result = _result(main)
        on_success()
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
        return _compile_cell(code)
    except IndentationError:
        if (flush_left := textwrap.dedent(code)) == code:
            raise
    remember_source(flush_left)
    return _compile_cell(flush_left)


def _compile_cell(code: str) -> CodeType:
    """Allows `await` outside functions, and keeps the value of a last expression unless a `;` follows it."""
    tree = ast.parse(code, SCRIPT)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr) and not code.rstrip().endswith(";"):
        target = ast.copy_location(ast.Name(LAST_VALUE, ast.Store()), last)
        tree.body[-1] = ast.copy_location(ast.Assign([target], last.value), last)
    compiled: CodeType = compile(tree, SCRIPT, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return compiled


def _execute(compiled: CodeType, main: ModuleType) -> None:
    try:
        if compiled.co_flags & inspect.CO_COROUTINE:
            import asyncio

            asyncio.run(eval(compiled, vars(main)))
        else:
            exec(compiled, vars(main))
    except SystemExit as request:
        if request.code not in (None, 0):
            raise


def _result(main: ModuleType) -> str:
    if "result" not in vars(main):
        return _last_value(vars(main).get(LAST_VALUE))
    try:
        return to_json(vars(main)["result"])
    except ValueError as error:
        raise ScriptError(f"The script ran, but `result` cannot be returned as JSON.\n{explain(error)}") from None


def _last_value(value: object) -> str:
    try:
        # An iterator may be endless, or an open file.
        text = to_json(repr(value) if isinstance(value, Iterator) else value)
    except ValueError:
        text = to_json(repr(value))
    if len(text) <= MAX_LAST_VALUE_CHARACTERS:
        return text
    return to_json(f"{text[:1000]}… [{len(text):,} characters. To get more of a value, assign it to `result`.]")


def _release_memory(error: BaseException, main: ModuleType) -> None:
    """Makes room to format the traceback."""
    vars(main).clear()
    entry = error.__traceback__
    while entry is not None:
        with contextlib.suppress(RuntimeError):  # A frame that is still running.
            entry.tb_frame.clear()
        entry = entry.tb_next
