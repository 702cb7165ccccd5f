"""The host's interfaces, which exist only inside the sandbox."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class ToolError(Exception):
    """A failure that the caller sees as an `isError` result. Say how to fix the call."""


def interface(name: str) -> Any:
    """The bindings that componentize-py generates for an imported interface."""
    try:
        return importlib.import_module(f"wit_world.imports.{name}")
    except ModuleNotFoundError:
        raise RuntimeError("this needs toolcrib's sandbox: try the tool with `toolcrib call --component`") from None


@contextmanager
def reporting(what: str) -> Iterator[None]:
    """Turns the `err` of a host function into a `ToolError`."""
    try:
        yield
    except Exception as error:
        if type(error).__module__ != "componentize_py_types":
            raise
        case = vars(error)["value"]
        detail = getattr(case, "value", None)
        reason = detail if isinstance(detail, str) else type(case).__name__.partition("_")[2] or "it is not valid"
        raise ToolError(f"{what} failed: {reason}") from None
