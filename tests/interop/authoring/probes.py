"""Appended to the example's tools.py, to try the rest of the SDK."""

import random
import sys
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum
from pathlib import Path
from typing import Any, Literal

from toolcrib import Database, http, tool


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


@dataclass
class Box:
    size: Size
    sent: date | None = None
    labels: list[str] = field(default_factory=list)


@tool
def pack(boxes: list[Box], speed: Literal["slow", "fast"] = "slow") -> dict[str, Any]:
    assert isinstance(boxes[0].size, Size)
    return {"boxes": boxes, "speed": speed, "year": datetime.strptime("2024", "%Y").year}


@tool
def crash() -> None:
    raise ValueError("the gears slipped")


@tool
def mutter() -> None:
    print("thinking aloud", end="", file=sys.stderr)


@tool
def roll() -> float:
    return random.random()


@tool
def post(url: str, body: str) -> str:
    return http.post(url, body).text()


@tool
def save(path: Path, text: str) -> str:
    path.write_text(text)
    return path.read_text()


@tool
def select(values: list[Any]) -> list[Any]:
    return [Database().query("SELECT ? AS it", [value])[0]["it"] for value in values]
