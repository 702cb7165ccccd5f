"""Lays out the packages for componentize-py: native modules as files, and all else in one archive."""

import hashlib
import marshal
import re
import shutil
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path

from toolcrib_python.library import label

from . import exceptions
from .workspace import MODULE_SUFFIX, Workspace

ARCHIVE = "library.zip"

# matplotlib lists this folder as it is imported, so it must also be real then.
LISTED_DATA = "matplotlib/mpl-data/"

# Tests, what only compilers and type checkers read, what needs a screen or a Fortran compiler, and sample fonts.
UNWANTED = re.compile(
    r"""(^|/)(tests|conftest\.py|meson\.build|__pycache__|py\.typed|[^/]*\.dist-info)(/|$)
    | \.(pyi|pyx|pxd|pxi|in|h|c|cpp|build|upstream|pc|ini)$
    | ^(bin|numpy/(f2py|_pyinstaller|random/_examples)|matplotlib/(sphinxext|backends/(web_backend|qt_editor)))/
    | ^reportlab/fonts/(?!Vera)
    | ^(docx/templates/default-docx-template|matplotlib/mpl-data/(images|sample_data|plot_directive))/""",
    re.VERBOSE,
)


def lay_out(work: Workspace, packages: dict[str, Path], folder: Path) -> None:
    """`packages` holds files and folders, by their paths among installed packages."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with zipfile.ZipFile(folder / ARCHIVE, "w") as archive:
        for path, file in sorted(dict(files_of(packages)).items()):
            if UNWANTED.search(path):
                continue
            if path.endswith(MODULE_SUFFIX):
                _copy(_without_exceptions(work, file), folder / path)
                continue
            if path.startswith(LISTED_DATA):
                _copy(file, folder / path)
            contents = _bytecode(path, file) if path.endswith(".py") else file.read_bytes()
            archive.writestr(zipfile.ZipInfo(path), contents, zipfile.ZIP_DEFLATED)


def files_of(packages: dict[str, Path]) -> Iterator[tuple[str, Path]]:
    for path, source in packages.items():
        if source.is_dir():
            files = filter(Path.is_file, source.rglob("*"))
            yield from ((f"{path.rstrip('/')}/{file.relative_to(source).as_posix()}", file) for file in files)
        else:
            yield path, source


def _bytecode(path: str, file: Path) -> bytes:
    """As `Library` loads it. This interpreter is the guest's version, and several times quicker."""
    with warnings.catch_warnings(action="ignore"):
        return marshal.dumps(compile(file.read_bytes(), label(path), "exec", dont_inherit=True))


def _without_exceptions(work: Workspace, module: Path) -> Path:
    contents, folder = module.read_bytes(), work.objects("rewritten") / module.name
    inputs = [hashlib.sha256(contents).digest(), Path(exceptions.__file__).read_bytes()]
    work.step(folder, inputs, lambda: (folder / module.name).write_bytes(exceptions.lower(contents)))
    return folder / module.name


def _copy(file: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, to)
