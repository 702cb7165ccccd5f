"""Python values as JSON, with no digit lost."""

import base64
import dataclasses
import datetime
import enum
import functools
import json
import math
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any

# The host's JSON parser stops at 128 levels, and a reply adds a few.
MAX_DEPTH = 100

# JSON parsers round integers beyond 64 bits, so those travel as text.
SMALLEST_INTEGER, LARGEST_INTEGER = -(2**63), 2**64 - 1

Convert = Callable[[object], object]

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Summarised:
    """A value that appears as its `repr`, however much it holds."""


@functools.singledispatch
def as_result(value: object) -> object:
    """A value one step nearer to JSON's types. The science build registers numpy's and pandas' types."""
    return _simpler(value)


@functools.singledispatch
def as_argument(value: object) -> object:
    """The same for a tool's argument, which may need a plainer form than a reader does."""
    return as_result(value)


def to_json(value: object, convert: Convert = as_result) -> str:
    """Compact JSON for any value. Raises ValueError when it has no faithful form."""
    return valid_text(_encode(_plain(value, 0, convert)))


def valid_text(text: str) -> str:
    """The text without lone surrogates, which cannot leave the sandbox."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _plain(value: Any, depth: int, convert: Convert) -> object:
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if kind is int:
        return value if SMALLEST_INTEGER <= value <= LARGEST_INTEGER else str(value)
    if kind is float:
        return value if math.isfinite(value) else json.dumps(value)
    if depth >= MAX_DEPTH:
        raise ValueError(f"it contains itself, or is nested more than {MAX_DEPTH} deep")
    if kind is list or kind is tuple:
        return [_plain(item, depth + 1, convert) for item in value]
    if kind is dict:
        plain = {
            key if type(key) is str else _key(key, depth): _plain(item, depth + 1, convert)
            for key, item in value.items()
        }
        if len(plain) < len(value):
            raise ValueError("two keys of a dict are the same as text, as 1 and '1' are")
        return plain
    return _plain(convert(value), depth, convert)


def _key(key: object, depth: int) -> str:
    plain = _plain(key, depth + 1, as_result)
    return plain if isinstance(plain, str) else _encode(plain)


def _simpler(value: Any) -> object:
    """The nearest value of a built-in type."""
    match value:
        case Summarised() | type():
            return repr(value)
        case enum.Enum():
            return value.value
        case str():
            return str.__str__(value)
        case int():
            return int(value)
        case float():
            return float(value)
        case Decimal():
            return _decimal(value)
        case Fraction():
            return value.numerator if value.denominator == 1 else str(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case bytes() | bytearray() | memoryview():
            return {"base64": base64.b64encode(value).decode()}
        case os.PathLike():
            return os.fsdecode(value)
        case Mapping() | sqlite3.Row():
            return dict(value)
        case Set():
            return _in_order(value)
        case _ if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        case Iterable():
            return list(value)
        case _:
            return str(value)


def _decimal(value: Decimal) -> object:
    """A number when one holds the same value, and otherwise text with every digit."""
    if value.is_finite():
        if value == value.to_integral_value() and SMALLEST_INTEGER <= value <= LARGEST_INTEGER:
            return int(value)
        if Decimal(repr(float(value))) == value:
            return float(value)
    return str(value)


def _in_order(items: Set[Any]) -> list[object]:
    if not isinstance(items, set | frozenset):
        return list(items)  # A dict's keys or items, whose order means something.
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=repr)
