"""Applies the edits in patches/*.toml to the upstream sources.

Each file there is named for a package. An edit replaces `old`, or the regular expression `pattern`, by `new` in the
files that the glob `files` matches. It must apply exactly `count` times, so that a new release cannot lose one unseen.
"""

import re
import shutil
import tomllib
from pathlib import Path
from typing import Any

from build import BuildError

from .workspace import SCIENCE, Workspace, write_if_changed

# A patched file's upstream text is kept beside it, so that edits can change without unpacking and compiling afresh.
ORIGINAL = ".upstream"


def apply_all(work: Workspace) -> None:
    for file in sorted(SCIENCE.glob("patches/*.toml")):
        apply(work.source(file.stem), tomllib.loads(file.read_text())["edit"])


def apply(folder: Path, edits: list[dict[str, Any]]) -> None:
    texts = {kept.with_suffix(""): kept.read_text() for kept in folder.rglob(f"*{ORIGINAL}")}
    for edit in edits:
        pattern = edit.get("pattern") or re.escape(edit["old"])
        new = edit["new"] if "pattern" in edit else edit["new"].replace("\\", r"\\")
        applied = 0
        for file in sorted(folder.glob(edit["files"])):
            text, count = re.subn(pattern, new, texts.get(file) or file.read_text())
            if count and file not in texts:
                shutil.copy(file, file.with_name(file.name + ORIGINAL))
            if count:
                texts[file] = text
            applied += count
        if applied != edit.get("count", 1):
            raise BuildError(f"an edit of {edit['files']} in {folder.name} applies {applied} times: {pattern[:60]!r}")
    for file, text in texts.items():
        write_if_changed(file, text)
