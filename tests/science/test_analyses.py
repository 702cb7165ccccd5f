"""Each script in analyses/ must print exactly what it prints on a 64-bit machine, dtypes included."""

import csv
import datetime
import random
from pathlib import Path

from sandbox import SandboxTest, run_natively

ANALYSES = sorted(Path(__file__).with_name("analyses").glob("*.py"))
ORDERS, CUSTOMERS = 20_000, 900


def write_tables(folder: Path) -> None:
    """Large enough that totals in cents pass 2^31."""
    draw, start = random.Random(7), datetime.datetime(2023, 1, 1)
    orders: list[list[object]] = [
        ["order", "placed", "customer", "region", "product", "units", "unit_cents", "discount"]
    ]
    for order in range(ORDERS):
        placed = start + datetime.timedelta(seconds=draw.randrange(730 * 86400))
        kind = [draw.choice(["north", "south", "east", "west"]), draw.choice(["tea", "jam", "oil", "rye", "salt"])]
        amounts = [draw.randint(1, 50), int(draw.lognormvariate(12, 0.8)), draw.choice(["", round(draw.random(), 2)])]
        orders.append([10**10 + order, placed, draw.randrange(CUSTOMERS + 50), *kind, *amounts])
    customers: list[list[object]] = [["customer", "name", "email", "postcode", "segment"]]
    for customer in range(CUSTOMERS):
        name = draw.choice([" café nord", "CAFÉ NORD ", "mill & co", "Straße 5"])
        email, postcode = f"c{customer}@{draw.choice('abc')}.example", f"{draw.randrange(30_000):05}"
        customers.append([customer, name, email, postcode, draw.choice(["retail", "trade", ""])])
    for table, rows in {"orders": orders, "customers": customers}.items():
        with (folder / f"{table}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


class Analyses(SandboxTest):
    maxDiff = None

    def test_ordinary_analyses_print_what_they_print_natively(self) -> None:
        self.assertEqual(len(ANALYSES), 30)
        write_tables(self.sandbox.workspace)
        for script in ANALYSES:
            with self.subTest(script.stem):
                printed = self.sandbox.run(script.read_text()).stdout
                self.assertEqual(printed, run_natively(script.read_text(), self.sandbox.workspace))
        self.assertEqual(self.sandbox.denials(), [])
