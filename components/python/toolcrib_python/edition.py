"""What differs between the two builds of this component: the built-in one, and the one with numpy and pandas."""

import importlib
import importlib.util

from .tools import Toolbox


class Edition:
    """The built-in build. `toolcrib_science.edition` overrides each part."""

    libraries = (
        "It has the standard library, tabulate, dateutil, yaml and openpyxl (xlsx). "
        "There is no pandas, numpy, matplotlib or pip."
    )
    """The paragraph of the tool's description that says what scripts can import."""

    def prepare(self, toolbox: Toolbox) -> None:
        """Runs once, while the component is built."""

    def begin_script(self) -> None:
        """Runs before each script."""

    def end_script(self) -> None:
        """Runs after each script that succeeded, while its objects are still usable."""


def current() -> Edition:
    if importlib.util.find_spec("toolcrib_science") is None:
        return Edition()
    science: Edition = importlib.import_module("toolcrib_science.edition").Science()
    return science
