"""The component's exports. This module's body runs once, during the build; each call gets a copy of the result."""

import importlib
import inspect
import json
import linecache
import os
import sys
import traceback
from typing import Any

from .definition import TOOLS, to_json
from .host import ToolError, interface

# Where componentize-py mounts the project during the build.
PROJECT = "/0/"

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
        except (ToolError, OSError) as error:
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
        os.chdir(workspace[0])


def _traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(f"{PROJECT}toolcrib/")]
    return "".join(report.format()).replace(f'File "{PROJECT}', 'File "')


def _keep_sources() -> None:
    """Lets tracebacks quote the project's lines, and never look for a file, which would count as a denial."""
    files = [str(getattr(module, "__file__", "")) for module in list(sys.modules.values())]
    kept = {file: linecache.getlines(file) for file in files if file.startswith(PROJECT)}
    vars(linecache).update(getlines=lambda file, _=None: kept.get(file, []), checkcache=lambda _=None: None)
    # Python imports these to underline the part of a line that failed.
    for helper in ("ast", "unicodedata"):
        importlib.import_module(helper)


_keep_sources()
