"""Checks the calculator against Python's own libraries, on seeded random input, through a real server.

Usage: PYTHONPATH=bench calculator.py BINARY [SEED]. PROPTEST_CASES sets the number of cases of each kind.
"""

from __future__ import annotations

import calendar
import decimal
import math
import operator
import os
import sys
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple

from client import Client, ToolError

SUM, PRODUCT, SIGNED, POWER, ATOM = range(5)
FUNCTIONS = "sqrt exp ln log10 power sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
Fields = dict[str, Any]


class Case(NamedTuple):
    """A call, and fields of its result. `near` stands for a `value` that a double's rounding may have moved."""

    tool: str
    arguments: Fields
    expected: Fields


class Term(NamedTuple):
    """An expression, its value, and how tightly it binds."""

    text: str
    value: Fraction
    binding: int

    def within(self, binding: int) -> str:
        """The text, bracketed only where precedence demands it."""
        return self.text if self.binding >= binding else f"({self.text})"


OPERATORS: list[tuple[str, int, Callable[[Fraction, Fraction], Fraction | int]]] = [
    ("+", SUM, operator.add),
    ("-", SUM, operator.sub),
    ("*", PRODUCT, operator.mul),
    ("/", PRODUCT, operator.truediv),
    ("//", PRODUCT, operator.floordiv),
    ("%", PRODUCT, operator.mod),
]


def literal(random: Random) -> Term:
    whole = random.randrange(10 ** random.choice([1, 2, 3, 9, 25]))
    text = random.choice(
        [
            f"{whole}",
            f"{whole:_}",
            f"{whole}.{random.randrange(1000):03}",
            f"{whole}e{random.randint(-9, 9)}",
        ]
    )
    return Term(text, Fraction(text.replace("_", "")), ATOM)


def term(random: Random, depth: int) -> Term:
    if depth == 0:
        return literal(random)
    left = term(random, depth - 1)
    kind = random.randrange(8)
    if kind == 0:
        return Term(f"-{left.within(SIGNED)}", -left.value, SIGNED)
    if kind == 1:
        exponent = random.randint(-2, 3)
        text = f"{left.within(ATOM)}{random.choice(['^', '**'])}{exponent}"
        return Term(text, left.value**exponent, POWER)
    symbol, binding, apply = random.choice(OPERATORS)
    right = term(random, random.randrange(depth))
    text = f"{left.within(binding)} {symbol} {right.within(binding + 1)}"
    return Term(text, Fraction(apply(left.value, right.value)), binding)


def fraction_case(random: Random) -> Case:
    try:
        text, value, _ = term(random, random.randint(1, 4))
    except ZeroDivisionError:
        return fraction_case(random)
    exact = 10 ** value.denominator.bit_length() % value.denominator == 0
    digits = 20_000 if exact else max(30, len(str(abs(int(value)))) + 10)
    context = decimal.Context(prec=digits, rounding=decimal.ROUND_HALF_UP)
    result = context.divide(value.numerator, value.denominator).normalize(context)
    expected: Fields = {"exact": exact, "result": spell(result, exact)}
    if 1e-300 < abs(value) < 2**53:
        expected["value"] = float(value)
    return Case("calculate", {"expression": text}, expected)


def spell(number: Decimal, plain: bool) -> str:
    return f"{number:f}" if plain or number.adjusted() >= -7 else f"{number:e}"


def function_case(random: Random) -> Case:
    """`decimal` gives all 30 digits where it has the function, and `math` a double elsewhere."""
    name = random.choice(FUNCTIONS.split())
    low, high = {"asin": (-1, 1), "acos": (-1, 1), "atanh": (-1, 1), "acosh": (1, 50)}.get(name, (-50, 50))
    # A multiple of 1/4096 is the same number in a double and in decimal.
    x = Decimal(random.randrange(low * 4096 + 1, high * 4096, 2)) / 4096
    wide, shown = decimal.Context(prec=60), decimal.Context(prec=30, rounding=decimal.ROUND_HALF_UP)
    if name == "power":
        base, exponent = 1 + abs(x) / 10**6, Decimal(random.randrange(10**7)) / 10
        text, result = f"{base:f}^{exponent}", wide.power(base, exponent)
    elif hasattr(wide, name):
        x = x if name == "exp" else abs(x)
        text, result = f"{name}({x})", getattr(wide, name)(x)
    else:
        return Case("calculate", {"expression": f"{name}({x})"}, {"near": getattr(math, name)(float(x))})
    return Case("calculate", {"expression": text}, {"result": spell(result.normalize(shown), plain=False)})


def plus_months(day: date, count: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def spell_date(random: Random, day: date) -> str:
    year, week, weekday = day.isocalendar()
    return random.choice(
        [
            day.isoformat(),
            f"{day.day} {day:%B} {day.year:04}",
            f"{day:%a, %b} {day.day}, {day.year:04}",
            f"{day.year:04}{day:%m%d}",
            f"{day.year:04}-{day:%j}",
            f"{year:04}-W{week:02}-{weekday}",
        ]
    )


def date_case(random: Random) -> Case:
    start = datetime(20, 1, 1) + timedelta(days=random.randrange(3_630_000))
    end = start + timedelta(days=random.randint(-1, 1) * random.randrange(random.choice([10, 70, 3000])))
    expected: Fields = {}
    if random.random() < 0.5:
        written = [spell_date(random, moment.date()) for moment in (start, end)]
    else:
        start, end = (
            (moment + timedelta(seconds=random.randrange(86_400))).replace(
                tzinfo=timezone(timedelta(minutes=15 * random.randint(-48, 56)))
            )
            for moment in (start, end)
        )
        written = [start.isoformat(), end.isoformat(sep=" ")]
        expected["seconds"] = (end - start).total_seconds()
    sign, days, first = (1 if end >= start else -1), abs(end - start).days, min(start, end).date()
    last = first + timedelta(days=days)
    months = max(count for count in range(110) if plus_months(first, count) <= last)
    expected |= {
        "days": sign * days,
        "weeks": sign * (days // 7),
        "weekdays": sign * sum((first + timedelta(days=n)).weekday() < 5 for n in range(days)),
        "calendar": {
            "years": sign * (months // 12),
            "months": sign * (months % 12),
            "days": sign * (last - plus_months(first, months)).days,
        },
        "start_weekday": f"{start:%A}",
    }
    return Case("date_difference", {"start": written[0], "end": written[1]}, expected)


def disagreement(client: Client, case: Case) -> str | None:
    try:
        result = client.call(case.tool, **case.arguments)
    except ToolError as error:
        return f"{case} failed: {error}"
    agrees = all(
        math.isclose(result["value"], value, rel_tol=1e-14) if name == "near" else result.get(name) == value
        for name, value in case.expected.items()
    )
    return None if agrees else f"{case} gave {result}"


def main(binary: str, seed: str = "1") -> int:
    count, failed = int(os.environ.get("PROPTEST_CASES", "300")), False
    with Client([binary, "serve"]) as client:
        for kind, make in [("fractions", fraction_case), ("functions", function_case), ("dates", date_case)]:
            random = Random(int(seed))
            wrong = [problem for _ in range(count) if (problem := disagreement(client, make(random)))]
            print(f"{kind}: {count - len(wrong)} of {count} agree", *wrong[:10], sep="\n")
            failed |= bool(wrong)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
