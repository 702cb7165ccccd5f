"""The component's exports. This module's body runs once, during the build; each call gets a copy of the result."""

import importlib
import inspect
import json
import linecache
import os
import sys
import traceback
from contextlib import suppress
from typing import Any

from .definition import TOOLS, to_json
from .host import ToolError, interface

# Where componentize-py mounts the project during the build.
PROJECT = "/0/"

# Enough to find a fault, without the thousand frames of a runaway recursion.
MOST_FRAMES = 20

# The standard library imports these on first use, which would be too late.
LAZY_MODULES = "_strptime encodings.ascii encodings.cp1252 encodings.latin_1 encodings.utf_16 encodings.utf_8_sig"
INTERFACES = "calls context database files error poll streams outgoing_handler wasi_http_types"

for name in LAZY_MODULES.split():
    importlib.import_module(name)
for name in INTERFACES.split():
    interface(name)
types = interface("toolcrib_tool_types")
Err = importlib.import_module("componentize_py_types").Err
project = importlib.import_module("tools")

FILES = [str(getattr(module, "__file__", "")) for module in list(sys.modules.values())]
SOURCES = {file: linecache.getlines(file) for file in FILES if file.startswith(PROJECT) and "/.venv/" not in file}
DESCRIPTION = to_json(
    {
        "format": 1,
        "description": inspect.getdoc(project) or "",
        "tools": [tool.description for tool in TOOLS.values()],
        "grants": getattr(project, "GRANTS", {}),
    }
)


class Tools:
    """The `tools` interface."""

    def describe(self) -> str:
        return DESCRIPTION

    def call(self, name: str, arguments: str) -> Any:
        try:
            sys.path.clear()  # The build's folders are gone, and looking in one would count as a denial.
            _enter_workspace()
            text, structured = TOOLS[name].run(arguments)
            return types.Output([types.Content_Text(text)] if text else [], structured)
        except ToolError as error:
            message = str(error)
        except (Exception, SystemExit) as error:
            message = "The tool crashed with an exception.\n\n" + _traceback(error)
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
        raise Err(types.Failure_Message(message))


def _enter_workspace() -> None:
    """Gives relative paths and `~` the meaning that they have in the standard tools."""
    info = json.loads(interface("context").info())
    if home := info.get("home"):
        os.environ.setdefault("HOME", home)
    if workspace := info.get("workspace"):
        with suppress(OSError):  # The folder has gone. A tool that needs no files can still run.
            os.chdir(workspace[0])


def _traceback(error: BaseException) -> str:
    """As Python prints it, less our frames. `traceback` would look for source files, which would count as a denial."""
    lines = ["Traceback (most recent call last):"]
    for frame, number in list(traceback.walk_tb(error.__traceback__))[-MOST_FRAMES:]:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if not file.startswith(f"{PROJECT}toolcrib/"):
            lines.append(f'  File "{file.removeprefix(PROJECT)}", line {number}, in {function}')
            lines += [f"    {source.strip()}" for source in SOURCES.get(file, [])[number - 1 : number]]
    lines.append(f"{type(error).__name__}: {error}")
    if cause := error.__cause__:
        lines.append(f"Caused by {type(cause).__name__}: {cause}")
    return "\n".join(lines)
