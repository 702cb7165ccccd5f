"""Tracks parcels."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from toolcrib import Database, ToolError, http, tool

API = "https://parcels.example.com"
GRANTS = {
    "net": [API],
    "read": ["~/Downloads"],
    "database": True,
    "secrets": [{"origin": API, "header": "Authorization", "value": "Bearer ${PARCELS_TOKEN}"}],
}


@dataclass
class Parcel:
    place: Annotated[str, "Where the carrier last saw it."]
    delivered: bool


@tool(read_only=True, open_world=True)
def track(code: Annotated[str, "The tracking code.", {"minLength": 1, "maxLength": 40}]) -> Parcel:
    """Says where a parcel is now."""
    response = http.get(f"{os.environ.get('PARCELS_URL', API)}/parcels/{quote(code, safe='')}")
    if response.status == 404:
        raise ToolError(f"The carrier has no parcel {code}. Check the code.")
    if response.status != 200:
        raise ToolError(f"The carrier answered with status {response.status}.")
    found = response.json()
    return Parcel(found["place"], found["delivered"])


@tool(idempotent=True)
def watch(codes: Annotated[list[str], "Their tracking codes."]) -> list[str]:
    """Adds parcels to the watch list, and returns the whole list."""
    database = Database()
    with database.transaction():
        database.execute("CREATE TABLE IF NOT EXISTS watched (code TEXT PRIMARY KEY)")
        for code in codes:
            database.execute("INSERT OR IGNORE INTO watched VALUES (?)", [code])
        return [row["code"] for row in database.query("SELECT code FROM watched ORDER BY code")]


@tool(idempotent=True)
def import_codes(path: Annotated[Path, "The file."]) -> list[str]:
    """Watches every tracking code in a text file."""
    return watch(path.read_text().split())
