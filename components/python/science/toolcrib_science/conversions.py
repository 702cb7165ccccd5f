"""numpy's and pandas' values as JSON."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from toolcrib_python.values import as_argument, as_result

# Far more than fit in a reply. Converting millions would only reach the time or memory limit first.
MAX_RESULT_VALUES = 200_000


def register() -> None:
    for missing in (pd.NA, pd.NaT):
        as_result.register(type(missing), lambda _: None)
    as_result.register(np.generic, _scalar)
    as_result.register(np.ndarray, lambda array: _array(_small(array)))
    as_result.register(pd.DataFrame, lambda frame: _records(_small(frame)))
    as_result.register(pd.Series, lambda series: _labelled(_small(series)))
    for kind in (pd.Index, pd.api.extensions.ExtensionArray):
        as_result.register(kind, lambda column: _column(_small(column)))
    # A tool takes a plain list where a reader wants labels, and null for a gap.
    for kind in (pd.Series, pd.Index, pd.api.extensions.ExtensionArray):
        as_argument.register(kind, _column)
    as_argument.register(np.ndarray, lambda array: _column(array) if array.ndim == 1 else _array(array))
    as_argument.register(pd.DataFrame, _records)


def _small(values: Any) -> Any:
    if values.size > MAX_RESULT_VALUES:
        raise ValueError(f"it has {values.size:,} values; return a summary or a slice, or write it to a file")
    return values


def _scalar(value: Any) -> object:
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else pd.Timestamp(value) if _has_time(value) else str(value)
    if isinstance(value, np.timedelta64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, np.floating):
        # By way of its shortest digits, or a float32's 0.1 would read 0.10000000149.
        return float(str(value))
    if isinstance(value, np.complexfloating):
        return str(value)
    if isinstance(value, np.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    return value.item()


def _has_time(value: np.datetime64) -> bool:
    return np.datetime_data(value.dtype)[0] not in ("Y", "M", "W", "D")


def _array(array: Any) -> object:
    # `tolist` would give dates as numbers, and lengthen short floats.
    if array.dtype.kind in "biuOUT" or array.dtype == np.float64 or np.ma.isMaskedArray(array):
        return array.tolist()
    return list(np.asarray(array)) if array.ndim else array[()]


def _column(values: Any) -> list[object]:
    """Missing values are None."""
    if isinstance(values, pd.MultiIndex) or getattr(values.dtype, "names", None):
        return list(values)
    if np.ma.isMaskedArray(values):
        return list(values.tolist())
    items = np.asarray(values) if values.dtype in (np.float16, np.float32) else values
    return [None if is_missing else item for item, is_missing in zip(items, pd.isna(values), strict=True)]


def _numbers_its_rows(index: pd.Index) -> bool:
    return bool(index.names == [None] and (index.empty or index.equals(pd.RangeIndex(len(index)))))


def _labelled(series: pd.Series) -> object:
    if _numbers_its_rows(series.index):
        return _column(series)
    if series.index.nlevels == 1 and series.index.is_unique:
        return dict(zip(_column(series.index), _column(series), strict=True))
    return series.to_frame("value" if series.name is None else series.name)


def _records(frame: pd.DataFrame) -> list[dict[str, object]]:
    """An object for each row. The index leads, unless it only numbers the rows."""
    levels = [] if _numbers_its_rows(frame.index) else range(frame.index.nlevels)
    names = ["index" if frame.index.names[level] is None else frame.index.names[level] for level in levels]
    columns = [*map(frame.index.get_level_values, levels), *(column for _, column in frame.items())]
    keys = _distinct(map(_heading, [*names, *frame.columns]))
    return [dict(zip(keys, row, strict=True)) for row in zip(*map(_column, columns), strict=True)]


def _heading(label: object) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def _distinct(names: Iterable[str]) -> list[str]:
    """Numbers a repeated name as `read_csv` does, so that no column is lost."""
    taken: dict[str, None] = {}
    for name in names:
        key, repeats = name, 0
        while key in taken:
            repeats += 1
            key = f"{name}.{repeats}"
        taken[key] = None
    return list(taken)
