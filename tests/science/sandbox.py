"""A server with the science build, in a home of its own. `scripts/test-science` sets the variables that this reads."""

import base64
import json
import os
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from client import Client, ToolError

BINARY = os.environ["TOOLCRIB_BIN"]
INSTALLED = Path(os.environ["SCIENCE_HOME"]).resolve()
SOURCES = Path(os.environ["SCIENCE_SOURCES"]).resolve()

# A deadline that a slow machine cannot reach.
PATIENT = 'timeout = "10m"\n'


@dataclass
class Reply:
    result: Any
    stdout: str
    pictures: list[bytes]
    note: str | None


class Sandbox:
    """`settings` continues the config's `[components.python]` table."""

    def __init__(self, settings: str = PATIENT) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.home, self.workspace = Path(self._folder.name, "home"), Path(self._folder.name, "workspace")
        (self.home / "data").mkdir(parents=True)
        self.workspace.mkdir()
        for shared in ("cache", "data/science"):
            (self.home / shared).symlink_to(INSTALLED / shared)
        (self.home / "config.toml").write_text(f"[components.python]\n{settings}")
        self.client = Client([BINARY, "--home", str(self.home), "serve", "--workspace", str(self.workspace)])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.__exit__()
        self._folder.cleanup()

    def run(self, code: str) -> Reply:
        """Raises ToolError if the script fails."""
        content = self.client.call("run_python", code=code)
        fields, images = (content, []) if isinstance(content, dict) else (json.loads(content[0]["text"]), content[1:])
        pictures = [base64.b64decode(image["data"]) for image in images]
        return Reply(fields["result"], fields["stdout"], pictures, fields.get("note"))

    def denials(self) -> list[object]:
        records = map(json.loads, (self.home / "data/audit.jsonl").read_text().splitlines())
        return [denial for record in records for denial in record.get("denied", [])]


class SandboxTest(unittest.TestCase):
    """Each test has a server, and scripts start with the usual imports."""

    IMPORTS = "import numpy as np, pandas as pd, matplotlib.pyplot as plt\n"

    def setUp(self) -> None:
        self.sandbox = self.enterContext(Sandbox())

    def reply(self, code: str) -> Reply:
        return self.sandbox.run(self.IMPORTS + code)

    def result(self, code: str) -> Any:
        return self.reply(code).result

    def error(self, code: str) -> str:
        with self.assertRaises(ToolError) as raised:
            self.reply(code)
        return str(raised.exception)


def run_natively(code: str, folder: Path) -> str:
    """What a script prints on this machine's builds of the same versions."""
    settings = {**os.environ, "MPLBACKEND": "agg"}
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=settings, text=True)
