"""Why a script failed, in terms of its own lines."""

import linecache
import os
import sqlite3
import traceback

from .advice import NO_NETWORK, NO_PROCESSES

SCRIPT = "<script>"

# An exception's message can hold a whole data set.
MAX_TRACEBACK_CHARACTERS = 10_000

# What a system error means when it comes from one of these files of the standard library.
_HINTS = {
    "<socket.py>": NO_NETWORK,
    "<urllib/request.py>": NO_NETWORK,
    "<subprocess.py>": NO_PROCESSES,
    "<threading.py>": NO_PROCESSES,
}

# SQLite on WASI has no shared memory for a write-ahead log.
_SQLITE_HINTS = {
    "database is locked": (
        "Another program, or another connection of this script, is using the database. "
        "Read it with query_sql(), or try again later."
    ),
    "file is not a database": "This sqlite3 cannot open a database in WAL mode: read it with query_sql().",
}


def remember_source(code: str) -> None:
    """Lets tracebacks, warnings and `inspect` quote the script."""
    # Not `splitlines`, which also breaks at characters that the compiler does not.
    lines = code.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    linecache.cache[SCRIPT] = (len(code), None, [line + "\n" for line in lines], SCRIPT)


def explain(error: BaseException) -> str:
    """A traceback through the script and the workspace's modules, and a hint if there is one."""
    report = traceback.TracebackException.from_exception(error, lookup_lines=False)
    hint = _hint(error, report)
    _keep_own_frames(report)
    text = "".join(report.format())
    if len(text) > MAX_TRACEBACK_CHARACTERS:
        half = MAX_TRACEBACK_CHARACTERS // 2
        text = f"{text[:half]}\n[…]\n{text[-half:]}"
    return (text + hint).rstrip()


def _keep_own_frames(report: traceback.TracebackException) -> None:
    pending = [report]
    while pending:
        report = pending.pop()
        report.stack[:] = [frame for frame in report.stack if _is_own(frame.filename)]
        pending += filter(None, [report.__cause__, report.__context__, *(report.exceptions or [])])


def _is_own(file: str) -> bool:
    """All code that the sandbox brings has a name in angle brackets, or was compiled by Cython."""
    return file == SCRIPT or not (file.startswith("<") or file.endswith((".pyx", ".pxi", ".pxd")))


def _hint(error: BaseException, report: traceback.TracebackException) -> str:
    if isinstance(error, MemoryError):
        return "The script reached its memory limit. Work through the data in pieces, or aggregate it in SQL."
    if isinstance(error, SyntaxError) and (error.text or "").lstrip().startswith(("!", "%")):
        return "Lines that start with ! or % are commands of IPython. Leave them out: there is no shell and no pip."
    if isinstance(error, EOFError) and str(error) == "EOF when reading a line":
        return "Scripts have no standard input. Put the data in the code, or in a file."
    if isinstance(error, NameError) and "__" in (error.name or "").strip("_"):
        return "If that is a tool, the operator must add it to `calls` under [components.python] in config.toml."
    if isinstance(error, AttributeError) and error.obj is os and error.name in ("system", "fork", "execv", "pipe"):
        return NO_PROCESSES
    if isinstance(error, sqlite3.DatabaseError):
        return _SQLITE_HINTS.get(str(error), "")
    if isinstance(error, OSError | RuntimeError) and report.stack:
        return _HINTS.get(report.stack[-1].filename, "")
    return ""
