"""A measurement beside its target, and the table of them."""

from __future__ import annotations

from dataclasses import dataclass

HEADING = "| Measure | toolcrib | Baseline | Ratio | Target | Met |\n|---|--:|--:|--:|--:|---|"


@dataclass(frozen=True)
class Figure:
    measure: str
    ours: float
    baseline: float | None
    unit: str
    # For the ratio to the baseline if there is one, or else for our own figure.
    target: float | None
    at_least: bool = False

    def row(self) -> str:
        judged = self.ours / self.baseline if self.baseline else self.ours
        cells = [self.measure, self.amount(self.ours)]
        cells += [self.amount(self.baseline), f"{judged:.3g}"] if self.baseline else ["", ""]
        if self.target is None:
            cells += ["", ""]
        else:
            met = judged >= self.target if self.at_least else judged <= self.target
            bound = f"{self.target:.3g}" if self.baseline else self.amount(self.target)
            cells += [f"{'≥' if self.at_least else '≤'} {bound}", "yes" if met else "**no**"]
        return f"| {' | '.join(cells)} |"

    def amount(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"
