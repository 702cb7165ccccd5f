"""Type hints as JSON Schema, and JSON as the values that they promise."""

import dataclasses
from datetime import date, datetime
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

Schema = dict[str, Any]

SCALARS: dict[object, Schema] = {
    Any: {},
    object: {},
    NoneType: {"type": "null"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    str: {"type": "string"},
    Path: {"type": "string"},
    date: {"type": "string", "format": "date"},
    datetime: {"type": "string"},
}


def schema(hint: Any) -> Schema:
    """In `Annotated`, a string is the description and a dict holds more keywords, such as `maximum`."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Annotated, Required, NotRequired):
        written = schema(parts[0])
        for note in parts[1:]:
            written |= {"description": note} if isinstance(note, str) else note if isinstance(note, dict) else {}
        return written
    if kind in SCALARS:
        return dict(SCALARS[kind])
    if kind in (Union, UnionType):
        return {"anyOf": [schema(part) for part in parts]}
    if kind is Literal or _is_enum(kind):
        choices = list(parts) or [member.value for member in kind]
        kinds = {type(choice) for choice in choices}
        return (schema(kinds.pop()) if len(kinds) == 1 else {}) | {"enum": choices}
    if kind is list:
        return {"type": "array", "items": schema(parts[0] if parts else Any)}
    if kind is dict:
        return {"type": "object", "additionalProperties": schema(parts[1] if parts else Any)}
    if is_typeddict(kind):
        return record(hints(kind), [name for name in hints(kind) if name in kind.__required_keys__])
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        needed = [field.name for field in fields if field.default is field.default_factory is dataclasses.MISSING]
        return record({field.name: hints(kind)[field.name] for field in fields}, needed)
    raise TypeError(f"{hint!r} has no JSON form; use str, int, float, bool, list, dict, Literal or a dataclass")


def record(fields: dict[str, Any], required: list[str]) -> Schema:
    properties = {name: schema(hint) for name, hint in fields.items()}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def hints(owner: Any) -> dict[str, Any]:
    return get_type_hints(owner, include_extras=True)


def load(hint: Any, value: Any) -> Any:
    """`value` has passed the hint's schema. Of a union of several types, it stays as JSON gave it."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if value is None:
        return None
    if kind in (Annotated, Required, NotRequired):
        return load(parts[0], value)
    if kind in (Union, UnionType):
        forms = [part for part in parts if part is not NoneType]
        return load(forms[0], value) if len(forms) == 1 else value
    if kind is list and parts:
        return [load(parts[0], item) for item in value]
    if kind is dict and parts:
        return {key: load(parts[1], item) for key, item in value.items()}
    if kind in (date, datetime):
        return kind.fromisoformat(value)
    if kind in (int, float, Path) or _is_enum(kind):
        return kind(value)
    if is_typeddict(kind) or (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        fields = hints(kind)
        return kind(**{name: load(fields[name], item) for name, item in value.items()})
    return value


def dump(value: Any) -> Any:
    """For `json.dumps`: one step towards JSON, for what it cannot write itself."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"a tool cannot return {type(value).__name__}, which has no JSON form")


def _is_enum(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Enum)
