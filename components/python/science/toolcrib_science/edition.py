"""Joins the libraries to the component."""

import builtins
import os
from typing import Any

from toolcrib_python import advice
from toolcrib_python.edition import Edition
from toolcrib_python.snapshot import SOURCES
from toolcrib_python.tools import Toolbox

from . import data_files, packages

BUNDLED = (
    "numpy, pandas, matplotlib, PIL (no JPEG), openpyxl (xlsx), docx, reportlab (PDF), tabulate, dateutil and yaml"
)

INSTEAD = {
    ("polars", "duckdb"): f"{advice.NATIVE} Use pandas, or query_dataframe() for SQL.",
    ("pyarrow", "fastparquet"): f"{advice.NATIVE} Read Parquet with query_dataframe(\"SELECT * FROM 'file.parquet'\").",
    ("scipy", "sklearn", "statsmodels"): f"{advice.NATIVE} Use numpy (linalg, polyfit, fft), pandas and statistics.",
    ("seaborn", "plotly", "altair", "bokeh"): "Use matplotlib or df.plot(). Figures come back as pictures.",
    ("bs4",): "Use lxml.html, or pandas.read_html for tables.",
    ("fpdf", "weasyprint", "pdfkit"): "Use reportlab, or matplotlib's PdfPages.",
    (advice.ANY_OTHER,): (
        f"Nothing can be installed. Scripts have the standard library as far as WASI allows, {BUNDLED}, "
        "and the .py files in the workspace."
    ),
}


class Science(Edition):
    libraries = (
        f"It has the standard library, {BUNDLED}. There is no scipy, scikit-learn, seaborn or pip. Figures that are "
        "shown or left open come back as pictures. `result` and tool arguments take DataFrames, Series and arrays, "
        'and `query_dataframe("SELECT …")` runs query_sql into a DataFrame.'
    )

    def prepare(self, toolbox: Toolbox) -> None:
        library = packages.install()
        data_files.serve(library)
        os.environ |= {"HOME": SOURCES, "MPLCONFIGDIR": f"{SOURCES}/matplotlib"}
        # Workbooks are read and written as in the built-in build, though lxml is here.
        os.environ["OPENPYXL_LXML"] = "False"
        # Only now can these import the libraries.
        import numpy

        from . import conversions, figures, queries, warm_up

        def query_dataframe(*positional: object, **named: object) -> Any:
            """Takes the arguments of query_sql, and returns all the rows as a DataFrame."""
            return queries.frame(toolbox.call_tool("query_sql", *positional, **named))

        self._reseed = numpy.random.seed
        self._figures = figures.Figures(toolbox.pictures)
        self._figures.capture_shown()
        conversions.register()
        advice.advise(INSTEAD)
        vars(builtins).update(display=self._figures.display, query_dataframe=query_dataframe)
        warm_up.run()
        packages.move_into_memory(library)

    def begin_script(self) -> None:
        # Every call starts from one snapshot of the generator.
        self._reseed()

    def end_script(self) -> None:
        self._figures.show_open()
