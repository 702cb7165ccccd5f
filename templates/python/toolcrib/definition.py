"""The `@tool` decorator."""

import inspect
import json
from collections.abc import Callable
from types import NoneType
from typing import Any, TypeVar, overload

from . import hints
from .host import ToolError

Function = TypeVar("Function", bound=Callable[..., Any])


class Tool:
    def __init__(self, function: Callable[..., Any], annotations: dict[str, bool]) -> None:
        name, parameters = function.__name__, inspect.signature(function).parameters.values()
        self.function, self.hints = function, hints.hints(function)
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"the tool `{name}` cannot be async: each call has a sandbox to itself, so just block")
        for parameter in parameters:
            by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if not by_name or parameter.name not in self.hints:
                raise TypeError(f"`{parameter}` of the tool `{name}` must be a named parameter with a type hint")

        returns = self.hints.pop("return", Any)
        takes = hints.record(self.hints, [it.name for it in parameters if it.default is it.empty])
        for parameter in parameters:
            if parameter.default is not parameter.empty:
                takes["properties"][parameter.name]["default"] = parameter.default
        self.description: dict[str, Any] = {
            "name": name,
            "title": name.replace("_", " ").capitalize(),
            "description": inspect.getdoc(function),
            "inputSchema": takes,
            "annotations": annotations,
        }
        if returns is not NoneType and (gives := hints.schema(returns)):
            # MCP's structured content is an object, so other values go under `result`.
            is_object = gives.get("type") == "object"
            self.description["outputSchema"] = gives if is_object else hints.record({"result": returns}, ["result"])
            self.wraps: bool | None = not is_object
        else:
            self.wraps = None

    def run(self, arguments: str) -> tuple[str | None, str | None]:
        """The result's text, where it is not just the JSON, and its structured content."""
        given = {}
        for name, value in json.loads(arguments).items():
            try:
                given[name] = hints.load(self.hints[name], value)
            except ValueError as error:
                raise ToolError(f"`{name}` is not valid: {error}") from None
        result = self.function(**given)
        if result is None and self.wraps is None:
            return "Done.", None
        written = to_json(result)
        wraps = not written.startswith("{") if self.wraps is None else self.wraps
        return result if isinstance(result, str) else None, f'{{"result":{written}}}' if wraps else written


TOOLS: dict[str, Tool] = {}


def to_json(value: Any) -> str:
    return json.dumps(value, default=hints.dump, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *, read_only: bool = False, destructive: bool = False, idempotent: bool = False, open_world: bool = False
) -> Callable[[Function], Function]: ...
def tool(
    function: Any = None,
    /,
    *,
    read_only: bool = False,
    destructive: bool = False,
    idempotent: bool = False,
    open_world: bool = False,
) -> Any:
    """Makes a function a tool. Its docstring is the description, and its type hints are the schemas."""
    annotations = {
        "readOnlyHint": read_only,
        "destructiveHint": destructive,
        "idempotentHint": idempotent or read_only,
        "openWorldHint": open_world,
    }

    def register(function: Function) -> Function:
        if function.__name__ in TOOLS:
            raise ValueError(f"there are two tools named `{function.__name__}`")
        TOOLS[function.__name__] = Tool(function, annotations)
        return function

    return register if function is None else register(function)
