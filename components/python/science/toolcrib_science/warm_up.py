"""Does ordinary work once at build time, so that no call pays for the libraries' lazy imports and caches."""

import importlib
import io

import numpy as np
import pandas as pd
from matplotlib import pyplot

from toolcrib_python.values import to_json

# reportlab's settings search system folders as they load, which a call would be denied.
PRELOADED = """
    numpy.fft numpy.linalg numpy.ma numpy.polynomial numpy.random numpy.rec numpy.strings matplotlib.dates
    openpyxl reportlab.rl_config
"""

TABLE = "day,region,units,price\n2024-01-05,north,3,1.5\n2024-02-06,south,4,\n2024-02-07,north,5,2.25\n"

# The interpreter specialises code after a few runs, and would otherwise write to its pages in every call.
ROUNDS = 10


def run() -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)
    for _ in range(ROUNDS):
        sales = _analyse()
        np.random.seed()
    _plot(sales)


def _analyse() -> pd.DataFrame:
    sales = pd.read_csv(io.StringIO(TABLE), parse_dates=["day"])
    sales["total"] = sales["units"] * sales["price"].fillna(0)
    regions = pd.DataFrame({"region": ["north", "south"], "staff": [2, 3]})
    for summary in (
        sales.groupby("region")["total"].sum(),
        sales.groupby("region").agg(units=("units", "mean")).reset_index(),
        sales[sales["units"] > 3].merge(regions).sort_values("total"),
        sales.pivot_table("units", "region", sales["day"].dt.month),
        sales.set_index("day")["units"].resample("MS").sum(),
        sales["region"].str.upper().value_counts(),
        sales.describe(),
    ):
        to_json([summary, summary.to_dict(), summary.to_csv(), str(summary), str(summary.to_numpy())])
    return sales


def _plot(sales: pd.DataFrame) -> None:
    figure, (left, right) = pyplot.subplots(1, 2)
    sales.plot.bar(x="region", y="units", title="Units", ax=left)
    # A logarithmic axis builds the parser for mathematical text.
    right.semilogy([1, 10, 100])
    figure.tight_layout()
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)
