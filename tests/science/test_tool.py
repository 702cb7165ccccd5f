"""It is the same tool, under the same grants and limits, and describes itself truly."""

import json
import os
import subprocess
from pathlib import Path

from client import ToolError
from sandbox import BINARY, PATIENT, Sandbox, SandboxTest

DESCRIPTION = Path(__file__).parents[2] / "components/python/science/description.json"


class Tool(SandboxTest):
    def test_the_committed_description_is_the_components_own(self) -> None:
        printed = subprocess.check_output([BINARY, "--home", self.sandbox.home, "describe", "python"], text=True)
        if os.environ.get("UPDATE"):
            DESCRIPTION.write_text(printed)
        self.assertEqual(json.loads(DESCRIPTION.read_text()), json.loads(printed), "run this again with UPDATE=1")

    def test_the_description_names_what_imports_and_what_does_not(self) -> None:
        tools = self.sandbox.client.request("tools/list", {})["tools"]
        [description] = (tool["description"] for tool in tools if tool["name"] == "run_python")
        there, _, absent = description.partition("There is no")
        for module in ("numpy", "pandas", "matplotlib", "PIL", "openpyxl", "docx", "reportlab", "tabulate", "yaml"):
            self.assertIn(module, there)
            self.reply(f"import {module}")
        for module in ("scipy", "seaborn"):
            self.assertIn(module, absent)
            self.assertRegex(self.error(f"import {module}"), "Use (numpy|matplotlib)")

    def test_the_libraries_reach_only_the_workspace(self) -> None:
        outside = self.sandbox.workspace.parent / "outside.csv"
        for file in (outside, self.sandbox.workspace / "inside.csv"):
            file.write_text("n\n41\n")
        self.assertEqual(self.result("pd.read_csv('inside.csv', memory_map=True)"), [{"n": 41}])
        for attempt in (f"pd.read_csv('{outside}')", f"np.save('{outside}', [1])", f"plt.savefig('{outside}.png')"):
            with self.subTest(attempt):
                self.assertIn("PermissionError", self.error(attempt))
        self.assertEqual([file.name for file in outside.parent.glob("outside*")], ["outside.csv"])
        self.assertNotEqual(self.sandbox.denials(), [])

    def test_the_config_takes_writing_and_tools_away(self) -> None:
        with Sandbox(f'{PATIENT}write = []\nread = ["$workspace"]\ncalls = []\n') as restricted:
            for attempt in ("import pandas; pandas.Series([1]).to_csv('a.csv')", "query_dataframe('SELECT 1')"):
                self.assertRaisesRegex(ToolError, "PermissionError|ToolError", restricted.run, attempt)
            self.assertEqual(list(restricted.workspace.iterdir()), [])

    def test_the_memory_limit_and_the_deadline_hold_in_native_code(self) -> None:
        self.assertEqual(self.result("np.ones(10**7).sum()"), 10**7)
        self.assertIn("memory limit", self.error("np.ones(10**8).sum()"))
        with Sandbox('timeout = "1s"\n') as hurried:
            endless = "import numpy; numpy.convolve(*numpy.ones((2, 10**6)))"
            self.assertRaisesRegex(ToolError, "1 ?s", hurried.run, endless)

    def test_no_state_survives_a_call(self) -> None:
        self.reply("pd.options.display.precision = 1; plt.plot([1]); plt.rcParams['font.size'] = 30")
        self.assertEqual(
            self.result("[pd.options.display.precision, plt.get_fignums(), plt.rcParams['font.size']]"), [6, [], 10]
        )
