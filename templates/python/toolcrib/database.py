"""The component's own durable SQLite database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from .host import ToolError, interface, reporting

Value = int | float | str | bytes | None

UNLIMITED = 2**32 - 1


class Database:
    """Needs the `database` grant. Parameters stand for the `?` marks of a statement."""

    def __init__(self) -> None:
        self._host = interface("database")
        with reporting("Opening the database"):
            self._connection = self._host.open_private()

    def execute(self, sql: str, parameters: Sequence[Value] = ()) -> int:
        """Runs one statement that returns no rows, and says how many it changed."""
        with reporting("The statement"):
            return int(self._connection.execute(sql, self._bind(parameters)).rows)

    def query(self, sql: str, parameters: Sequence[Value] = ()) -> list[dict[str, Any]]:
        """Every row, by column name."""
        with reporting("The query"):
            page = self._connection.query(sql, self._bind(parameters), self._host.Window(0, UNLIMITED, UNLIMITED))
        if page.more:
            raise ToolError("The query's result is too large to hold in memory.")
        rows = ([getattr(cell, "value", None) for cell in row] for row in page.rows)
        return [dict(zip(page.columns, row, strict=True)) for row in rows]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock, and commits unless the block raises."""
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            with suppress(ToolError):  # SQLite may have rolled back already.
                self.execute("ROLLBACK")
            raise
        self.execute("COMMIT")

    def _bind(self, parameters: Sequence[Value]) -> Any:
        return self._host.Parameters_Positional([self._value(parameter) for parameter in parameters])

    def _value(self, value: Value) -> Any:
        match value:
            case None:
                return self._host.Value_Null()
            case int():
                return self._host.Value_Integer(int(value))
            case float():
                return self._host.Value_Real(value)
            case str():
                return self._host.Value_Text(value)
            case bytes():
                return self._host.Value_Blob(value)
        raise TypeError(f"SQLite cannot store {type(value).__name__}")
