"""What a scenario is given."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from scene import Home


@dataclass(frozen=True)
class Trial:
    binary: Path
    guests: Path
    cache: Path
    scratch: Path
    short: bool
    seed: int

    def home(self, config: str = "", **drop_ins: str) -> Home:
        """A home with its cache filled. Each keyword installs a test component under that name."""
        home = Home(self.binary, self.scratch / "home", self.cache, config)
        for name, package in drop_ins.items():
            home.drop_in(name, self.guests / f"{package}.wasm")
        home.warm()
        return home
