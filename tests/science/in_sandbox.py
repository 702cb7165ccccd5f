"""Runs one file of a library's own tests, inside `run_python`. upstream.py copies this into the workspace."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import numpy
import numpy.ctypeslib  # Before it could mistake the stand-in for ctypes.
import pandas
import pytest

# The default plugins need descriptors that can be duplicated, /dev/null, or a terminal.
OPTIONS = "-p no:faulthandler -p no:cacheprovider -p no:logging -p no:terminal --capture=sys --assert=plain"


class MissingModule(ModuleType):
    """Lets a file that imports a module which WASI lacks be collected, and skips the tests that use it."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        if "PYTEST_CURRENT_TEST" in os.environ:
            pytest.skip(f"there is no {self.__name__}")
        return mock.MagicMock(name=f"{self.__name__}.{name}")


class Recorder:
    """A pytest plugin that takes the sample, and keeps each test's outcome with its reason."""

    def __init__(self, share: float, excluded: list[str]) -> None:
        self.outcomes: dict[str, tuple[str, str]] = {}
        self.collected = 0
        self._share, self._excluded = share, excluded

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        self.collected = len(items)
        items[:] = (item for item in self._sample(items) if item.nodeid not in self._excluded)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> None:
        # Its failure would leave pytest's capture broken for the tests after it.
        if "capfd" in item.fixturenames:
            pytest.skip("descriptors cannot be duplicated")

    def _sample(self, items: list[Any]) -> Iterator[Any]:
        """The first case of every test function, and a fixed share of its other cases."""
        functions = set()
        for item in items:
            function = item.nodeid.partition("[")[0]
            if function not in functions or hashlib.sha256(item.nodeid.encode()).digest()[0] < 256 * self._share:
                yield item
            functions.add(function)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        # The host reports the last output of a script that traps.
        os.write(1, f"\nrunning {json.dumps(nodeid)}\n".encode())

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._keep(report)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self._keep(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        # pytest would read and parse source files to format the traceback.
        item.repr_failure = item._repr_failure_py = lambda error, *_, **__: error.exconly()

    def _keep(self, report: Any) -> None:
        self.outcomes[report.nodeid] = (report.outcome, " ".join(str(report.longrepr or "").split())[-400:])


def run(file: str, share: float, excluded: list[str]) -> None:
    """Writes the outcomes to outcomes.json."""
    # The test packages lie in the workspace, and must import as parts of the libraries.
    for package in (numpy, numpy._core, numpy.linalg, numpy.random, pandas):
        package.__path__.append(os.path.abspath(f"suites/{package.__name__.replace('.', '/')}"))
    sys.path.append(os.path.abspath("packages"))
    sys.modules |= {name: MissingModule(name) for name in ("ctypes", "mmap")}
    # test_ufunc.py looks at every attribute of numpy, and the Fortran compiler's front end is not bundled.
    vars(numpy)["f2py"] = MissingModule("numpy.f2py")
    library, recorder = file.partition("/")[0], Recorder(share, excluded)
    options = [*OPTIONS.split(), "--basetemp=scratch", "--rootdir=suites", "-c", f"suites/{library}.ini"]
    options += ["-m", "not slow and not network and not single_cpu"]
    options += ["--no-strict-data-files"] if library == "pandas" else []
    status = pytest.main([*options, f"suites/{file}"], [recorder])
    if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
        raise RuntimeError(f"pytest could not run {file}")
    Path("outcomes.json").write_text(json.dumps({"collected": recorder.collected, "outcomes": recorder.outcomes}))
