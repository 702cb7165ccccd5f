"""Turns the figures that a script shows, or leaves open, into pictures for the reply."""

import io
from typing import Any

import matplotlib
from matplotlib import pyplot
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.figure import Figure

from toolcrib_python.tools import Media

# Clients scale a larger picture down before a model sees it. `savefig` is not limited.
LONGEST_SIDE_PIXELS = 1600


class Figures:
    def __init__(self, pictures: list[Media]) -> None:
        self._pictures = pictures

    def capture_shown(self) -> None:
        """Works on every non-interactive backend, since scripts often choose Agg for themselves."""
        FigureManagerBase.show = lambda manager: self.show(manager.canvas.figure)
        FigureManagerBase.pyplot_show = staticmethod(lambda **_: self.show_open())

    def show_open(self) -> None:
        for number in pyplot.get_fignums():
            self.show(pyplot.figure(number))

    def show(self, figure: Figure) -> None:
        """Closes it too, as a notebook does, so that the next plot starts a new figure."""
        # `plt.figure()` before `df.plot()` leaves an empty one, whose only child is its background.
        if len(figure.get_children()) > 1:
            png, dpi = io.BytesIO(), min(figure.dpi, LONGEST_SIDE_PIXELS / max(figure.get_size_inches()))
            with matplotlib.rc_context({"savefig.transparent": False}):
                figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight")
            self._pictures.append(Media("image/png", png.getvalue()))
        pyplot.close(figure)

    def display(self, *values: Any, **options: Any) -> None:
        """Shows figures, and prints everything else."""
        for figure in (value for value in values if isinstance(value, Figure)):
            self.show(figure)
        if others := [value for value in values if not isinstance(value, Figure)]:
            print(*others, **options)
