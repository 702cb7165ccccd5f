import collections
import dataclasses
import enum
import json
import sqlite3
import unittest
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath

from toolcrib_python.values import to_json


@dataclasses.dataclass
class Sale:
    day: date
    amount: Decimal


class Size(enum.StrEnum):
    SMALL = "s"


class Values(unittest.TestCase):
    def check(self, *cases: tuple[object, object]) -> None:
        for value, expected in cases:
            with self.subTest(value=value):
                self.assertEqual(to_json(value), json.dumps(expected, separators=(",", ":"), ensure_ascii=False))

    def test_dates_are_iso_text(self) -> None:
        self.check(
            (date(2025, 3, 9), "2025-03-09"),
            (datetime(2025, 3, 9, 14, 30, tzinfo=UTC), "2025-03-09T14:30:00+00:00"),
            (time(7, 5), "07:05:00"),
            (timedelta(days=1, hours=2), "1 day, 2:00:00"),
        )

    def test_a_number_that_json_would_round_becomes_text(self) -> None:
        self.check(
            (Decimal("19.90"), 19.9),
            (Decimal("12.00"), 12),
            (Decimal("0.12345678901234567890123"), "0.12345678901234567890123"),
            (Decimal("1e400"), "1E+400"),
            (2**64 - 1, 2**64 - 1),
            (2**64, "18446744073709551616"),
            (Fraction(1, 3), "1/3"),
            ([float("nan"), float("-inf"), Decimal("NaN")], ["NaN", "-Infinity", "NaN"]),
        )

    def test_collections_become_arrays_and_objects(self) -> None:
        self.check(
            ({10, 9, 2}, [2, 9, 10]),
            ({1, "a"}, ["a", 1]),
            ({"b": 1, "a": 2}.keys(), ["b", "a"]),
            ((n * n for n in range(3)), [0, 1, 4]),
            (collections.Counter("aab"), {"a": 2, "b": 1}),
            ({date(2025, 1, 2): 1, (1, "x"): 2, None: 3}, {"2025-01-02": 1, '[1,"x"]': 2, "null": 3}),
            (Sale(date(2025, 1, 2), Decimal("1.5")), {"day": "2025-01-02", "amount": 1.5}),
        )

    def test_other_values_have_a_readable_form(self) -> None:
        with closing(sqlite3.connect(":memory:")) as database:
            database.row_factory = sqlite3.Row
            self.check((database.execute("SELECT 1 AS n").fetchall(), [{"n": 1}]))
        self.check((Size.SMALL, "s"), (PurePosixPath("a/b"), "a/b"), (b"\xff", {"base64": "/w=="}), ("é\ud800", "é?"))

    def test_a_cycle_or_a_clash_of_keys_is_an_error(self) -> None:
        cycle: list[object] = []
        cycle.append(cycle)
        self.assertRaisesRegex(ValueError, "contains itself", to_json, cycle)
        self.assertRaisesRegex(ValueError, "same as text", to_json, {1: "a", "1": "b"})
