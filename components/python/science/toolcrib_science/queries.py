"""What `query_sql` returns, as a DataFrame."""

import base64
import re
from decimal import Decimal
from typing import Any

import pandas as pd

# How the result's note lists the columns in which JSON would have rounded a number.
QUOTED_COLUMNS = re.compile(r"sent as strings in: (.*?)(?: and \d+ more)?\.$")
INTEGER, DECIMAL = re.compile(r"-?\d+"), re.compile(r"-?\d+\.\d+")
NOT_FINITE = {"Infinity", "-Infinity", "NaN"}


def frame(result: Any) -> pd.DataFrame:
    names, rows = result["columns"], result["rows"]
    table = pd.DataFrame(rows, columns=names)
    listed = QUOTED_COLUMNS.search(result.get("note") or "")
    for position, name in enumerate(names):
        if listed and f", {name}, " in f", {listed[1]}, ":
            table.isetitem(position, _exact([_number(row[position]) for row in rows]))
        elif table.dtypes.iloc[position] == "object":
            table.isetitem(position, pd.Series([_blob(row[position]) for row in rows], dtype=object))
    return table


def _number(value: object) -> object:
    if not isinstance(value, str):
        return value
    if INTEGER.fullmatch(value):
        return int(value)
    if DECIMAL.fullmatch(value):
        return Decimal(value)
    return float(value) if value in NOT_FINITE else value


def _exact(values: list[object]) -> pd.Series:
    """Beside a null or a float, pandas would make a long integer a float, and round it."""
    kinds = set(map(type, values))
    if int not in kinds or kinds == {int}:
        return pd.Series(values)
    is_nullable = kinds == {int, type(None)} and all(abs(value) < 2**63 for value in values if isinstance(value, int))
    return pd.Series(values, dtype="Int64" if is_nullable else object)


def _blob(value: object) -> object:
    if isinstance(value, dict) and value.get("type") == "blob" and "base64" in value:
        return base64.b64decode(value["base64"])
    return value
