"""The other tools, as Python functions."""

import base64
import builtins
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from .values import Summarised, as_argument, to_json

# The leading arguments of each standard tool, which a script may give by position. Every one has a
# function, granted or not, so that the host explains and records a refusal.
POSITIONAL = {
    "add_document": ["content", "title", "tags"],
    "calculate": ["expression"],
    "date_difference": ["start", "end"],
    "delete_document": ["document_id"],
    "delete_file": ["path"],
    "describe_database": ["database"],
    "download_file": ["url", "path"],
    "draw_chart": ["kind", "series"],
    "edit_file": ["path", "old_text", "new_text", "replace_all"],
    "fetch_url_text": ["url", "max_chars", "start"],
    "get_document": ["document_id", "start"],
    "import_documents": ["path", "tags"],
    "list_directory": ["path"],
    "list_documents": ["limit", "cursor", "tags"],
    "move_file": ["source", "destination"],
    "query_sql": ["query", "database", "parameters", "offset"],
    "read_file": ["path", "start", "count", "parse"],
    "run_python": ["code"],
    "search_documents": ["query", "limit", "tags"],
    "search_files": ["glob", "text", "path"],
    "search_github_repos": ["username", "query", "limit"],
    "update_document": ["document_id", "content", "title", "tags"],
    "web_search": ["query", "limit"],
    "write_file": ["path", "content"],
}


class ToolError(Exception):
    """A tool failed or was refused. The message is the one that a client would get."""

    __module__ = "builtins"


@dataclass(frozen=True)
class Media:
    """A picture or a sound."""

    mime_type: str
    data: bytes


@dataclass(frozen=True)
class Output:
    """A tool's result: text, media and other MCP blocks, and structured content as JSON."""

    content: list[str | Media | dict[str, Any]]
    structured: str | None = None


class Host(Protocol):
    """Calls a tool with JSON arguments, or raises ToolError."""

    def __call__(self, tool: str, arguments: str, /) -> Output: ...


class MediaBlock(Summarised, dict[str, str]):
    """An MCP image or audio block. It prints briefly, since base64 is no use to a model."""

    def __repr__(self) -> str:
        return f"<{self['mimeType']}>"


class Toolbox:
    """Makes the functions, and collects the pictures that their calls return."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.pictures: list[Media] = []

    def standard_names(self) -> dict[str, object]:
        """The globals that every script has."""
        return {"ToolError": ToolError, "call_tool": self.call_tool, **{tool: self._bind(tool) for tool in POSITIONAL}}

    def other_names(self, granted: Iterable[str]) -> dict[str, object]:
        """Functions for the granted tools that are not standard. One named like a built-in needs `call_tool`."""
        others = (tool for tool in granted if tool not in POSITIONAL and not hasattr(builtins, tool))
        return {tool.replace("-", "_"): self._bind(tool) for tool in others}

    def call_tool(self, tool: str, /, *positional: object, **named: object) -> object:
        """Calls a tool by name. Returns its structured content; without any, its text, or else its MCP blocks."""
        output = self._host(tool, to_json(_arguments(tool, positional, named), as_argument))
        media = [block for block in output.content if isinstance(block, Media)]
        self.pictures += [block for block in media if block.mime_type.startswith("image/")]
        if output.structured is not None:
            return json.loads(output.structured)
        texts = [block for block in output.content if isinstance(block, str)]
        return "\n".join(texts) if len(texts) == len(output.content) else [_block(block) for block in output.content]

    def _bind(self, tool: str) -> Callable[..., object]:
        def function(*positional: object, **named: object) -> object:
            return self.call_tool(tool, *positional, **named)

        function.__name__ = function.__qualname__ = tool
        function.__doc__ = f"Calls the tool {tool}, with the same arguments and result as over MCP."
        return function


def _arguments(tool: str, positional: tuple[object, ...], named: dict[str, object]) -> dict[str, object]:
    if len(positional) == 1 and isinstance(positional[0], dict):
        given = dict(positional[0])
    else:
        names = POSITIONAL.get(tool, [])
        if len(positional) > len(names):
            which = f"arguments after {names[-1]}" if names else "arguments"
            raise TypeError(f"{tool}() takes its {which} by name, as in {tool}(name=value)")
        given = dict(zip(names, positional, strict=False))
    if repeated := given.keys() & named.keys():
        raise TypeError(f"{tool}() got multiple values for argument {min(repeated)!r}")
    return given | named


def _block(block: str | Media | dict[str, Any]) -> dict[str, Any]:
    if isinstance(block, Media):
        kind = "image" if block.mime_type.startswith("image/") else "audio"
        return MediaBlock(type=kind, data=base64.b64encode(block.data).decode(), mimeType=block.mime_type)
    return {"type": "text", "text": block} if isinstance(block, str) else block
