"""Compiles libraries that are plain lists of files."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from .sysroot import toolchain
from .workspace import MODULE_SUFFIX, Workspace, write_if_changed

RULES = """\
rule compile
  command = $compiler $flags -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule archive
  command = rm -f $out && $bin/ar rcs $out $in
rule module
  command = $bin/cc -shared $in -o $out
"""


def files(folder: Path, pattern: str, names: str) -> list[Path]:
    return [folder / pattern.format(name) for name in names.split()]


class Project:
    """A ninja file in the making. `modules` maps each module's path among installed packages to its file."""

    def __init__(self, work: Workspace, name: str) -> None:
        self.modules: dict[str, Path] = {}
        self._work, self._name, self._folder = work, name, work.objects(name)
        self._bin = shlex.quote(str(work.sysroot / "bin"))
        self._lines = [f"bin = {self._bin}", RULES]

    def objects(self, group: str, sources: Iterable[Path], flags: Sequence[str]) -> list[str]:
        """Compiles sources into the folder `group`, and returns the objects' names."""
        objects = []
        for source in sorted(sources):
            objects.append(f"{group}/{source.name}.o")
            escaped = str(source).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")
            self._lines.append(f"build {objects[-1]}: compile {escaped}")
            self._lines.append(f"  compiler = {self._bin}/{'cc' if source.suffix == '.c' else 'c++'}")
            self._lines.append(f"  flags = -w {shlex.join(flags)}")
        return objects

    def archive(self, name: str, objects: list[str]) -> str:
        self._lines.append(f"build {name}.a: archive {' '.join(objects)}")
        return f"{name}.a"

    def module(self, name: str, inputs: list[str]) -> None:
        file = name.replace(".", "/") + MODULE_SUFFIX
        self._lines.append(f"build {file}: module {' '.join(inputs)}")
        self.modules[file] = self._folder / file

    def build(self) -> None:
        self._work.step(self._folder, toolchain(self._work), lambda: None)
        write_if_changed(self._folder / "build.ninja", "\n".join(self._lines) + "\n")
        self._work.run(f"compile {self._name}", ["ninja", "-C", self._folder, "-k0", "-j", str(self._work.jobs)])
