"""The component's exports. This module's body runs once, at build time; each call gets a copy of the result."""

import builtins
import gc
import io
import json
import os
import sys
import tempfile
from types import ModuleType
from typing import Any

from componentize_py_types import Err

# componentize-py looks for every interface of the world, after the build's folders are off the path.
from wit_world.imports import calls, context, database, files, types  # noqa: F401

from . import edition, reply, script, snapshot
from .description import describe
from .failure import SCRIPT
from .tools import Media, Output, Toolbox, ToolError
from .transcript import Transcript

REHEARSALS = 20
REHEARSED = """
import json
rows = [{"n": n, "half": n / 2} for n in range(3)]
print(f"{len(rows):>3} rows", json.dumps(rows), file=stream)
result = {"rows": sorted(rows, key=lambda row: -row["n"]), "sum": sum(row["n"] for row in rows)}
"""


class Tools:
    """The `tools` interface."""

    def describe(self) -> str:
        return json.dumps(describe(EDITION.libraries))

    def call(self, name: str, arguments: str) -> Any:
        if name != "run_python":
            raise Err(types.Failure_Message(f"There is no tool named {name}."))
        info = json.loads(context.info())
        nested, room = bool(info.get("nested")), reply.room(info.get("pageSize"))
        if nested:
            PRINTED.keep_bytes = None
        _enter(info.get("workspace") or [], info.get("home"))
        vars(builtins).update(TOOLBOX.other_names(calls.available()))
        vars(sys).update(STREAMS)
        sys.modules["__main__"], sys.argv = MAIN, [SCRIPT]
        EDITION.begin_script()
        try:
            result = script.run(json.loads(arguments)["code"], MAIN, EDITION.end_script)
            output = reply.success(result, PRINTED, TOOLBOX.pictures, nested, room)
        except script.ScriptError as error:
            raise Err(types.Failure_Message(reply.failure(str(error), PRINTED, room))) from None
        return types.Output([_to_host(block) for block in output.content], output.structured)


def _enter(workspace: list[str], home: str | None) -> None:
    if home:
        os.environ["HOME"] = home
    if workspace:
        try:
            os.chdir(workspace[0])
        except OSError:
            return  # The folder has gone. A script that needs no files can still run.
        sys.path.append(workspace[0])
        tempfile.tempdir = workspace[0]


def _call_host(tool: str, arguments: str) -> Output:
    try:
        output = calls.call(tool, arguments)
    except Err as error:
        message = error.value
    else:
        return Output([_from_host(block) for block in output.content], output.structured)
    raise ToolError(message)


def _from_host(block: Any) -> str | Media | dict[str, Any]:
    if isinstance(block, types.Content_Text):
        return str(block.value)
    if isinstance(block, types.Content_Other):
        return dict(json.loads(block.value))
    return Media(block.value.mime_type, block.value.data)


def _to_host(block: str | Media | dict[str, Any]) -> Any:
    if isinstance(block, Media):
        return types.Content_Image(types.Media(block.mime_type, block.data))
    return types.Content_Text(block)


def _echo(data: bytes) -> None:
    while data:
        data = data[os.write(1, data) :]


def _rehearse() -> None:
    """Fills the interpreter's caches and lets it specialise this code, once rather than in every call."""
    for _ in range(REHEARSALS):
        printed, main = Transcript(len, reply.KEEP_BYTES), ModuleType("__main__")
        vars(main)["stream"] = printed.stream()
        gc.freeze()  # Or the script's end would close the sandbox's own files.
        code = json.loads(json.dumps({"code": REHEARSED}))["code"]
        reply.success(script.run(code, main), printed, [], nested=False)


snapshot.prepare()
PRINTED = Transcript(_echo, reply.KEEP_BYTES)
STREAMS = {"stdin": io.TextIOWrapper(io.BytesIO(), "utf-8"), "stdout": PRINTED.stream(), "stderr": PRINTED.stream()}
STREAMS |= {f"__{name}__": stream for name, stream in STREAMS.items()}
MAIN = ModuleType("__main__")
MAIN.__file__ = SCRIPT
TOOLBOX = Toolbox(_call_host)
vars(builtins).update(TOOLBOX.standard_names(), display=print)
EDITION = edition.current()
EDITION.prepare(TOOLBOX)
_rehearse()
snapshot.seal()
