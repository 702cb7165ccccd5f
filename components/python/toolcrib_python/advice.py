"""What to use in place of a module that the sandbox does not have."""

import sys
from collections.abc import Mapping

NO_NETWORK = "Scripts have no network: use the fetch_url_text or web_search tool, and pass on what it returns."
NO_PROCESSES = "Scripts cannot start processes or threads: do the work in plain Python, one step after another."

# Stands for every module that has no advice of its own.
ANY_OTHER = "*"

NATIVE = "It needs native code that is not built for this sandbox."
_SCIENCE = "The operator can add numpy, pandas and matplotlib by running scripts/install-science in toolcrib's source."
_TABLES = (
    "Read tables with csv, json or openpyxl, group and join them with sqlite3 (in :memory:), "
    "collections or query_sql(), and print them with tabulate."
)
_NUMBERS = (
    "Use lists with math, random and statistics (mean, stdev, quantiles, correlation, linear_regression, NormalDist)."
)
_CHARTS = (
    'Call draw_chart(kind="line", labels=[…], series=[{"name": "…", "values": […]}], title="…"), '
    "which also draws bar, scatter, histogram and pie charts. The picture comes back with the result."
)
_INSTEAD = {
    ("pandas",): f"{_TABLES} {_SCIENCE}",
    ("numpy",): f"{_NUMBERS} {_SCIENCE}",
    ("matplotlib", "mpl_toolkits", "pylab"): f"{_CHARTS} {_SCIENCE}",
    ("polars", "pyarrow", "duckdb"): f"{NATIVE} {_TABLES}",
    ("scipy", "sklearn", "statsmodels"): f"{NATIVE} {_NUMBERS}",
    ("seaborn", "plotly", "altair", "bokeh"): f"{NATIVE} {_CHARTS}",
    ("requests", "httpx", "aiohttp", "urllib3", "_ssl"): NO_NETWORK,
    ("_multiprocessing", "_posixsubprocess"): NO_PROCESSES,
    ("xlsxwriter", "xlrd", "xlwt"): "Use openpyxl, which reads and writes xlsx.",
    ("pytz", "arrow", "pendulum"): "Use datetime, zoneinfo and dateutil.",
    ("bs4", "lxml"): "Use html.parser or xml.etree.ElementTree.",
    ("toml", "tomli"): "Use tomllib.",
    ("sympy", "mpmath"): "Use fractions, decimal or calculate().",
    ("_bz2", "_lzma", "_zstd"): "Only deflate is built in: use gzip, zipfile or zlib.",
    ("tools", "toolcrib"): 'The tools are global functions already: call query_sql(query="…") with no import.',
    (ANY_OTHER,): (
        "Nothing can be installed. Scripts have the standard library as far as WASI allows, tabulate, dateutil, yaml, "
        "openpyxl, and the .py files in the workspace."
    ),
}
_ADVICE: dict[str, str] = {}


def advise(instead: Mapping[tuple[str, ...], str]) -> None:
    """Sets the advice for each of some groups of modules."""
    _ADVICE.update({module: advice for modules, advice in instead.items() for module in modules})


advise(_INSTEAD)


class MissingModules:
    """The last finder on `sys.meta_path`: it puts advice in the error of an import that is about to fail."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        # `importlib.util.find_spec` asks too, and must get None for an answer.
        importing = sys._getframe(2).f_code.co_name == "_find_and_load_unlocked"
        if importing and "." not in name:
            raise ModuleNotFoundError(f"No module named {name!r}. {_ADVICE.get(name, _ADVICE[ANY_OTHER])}", name=name)
