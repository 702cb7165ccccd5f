import json
import unittest
from datetime import date
from pathlib import Path
from typing import Any

from toolcrib_python import reply
from toolcrib_python.script import ScriptError
from toolcrib_python.tools import POSITIONAL, Media, Output, Toolbox
from toolcrib_python.transcript import Transcript
from toolcrib_python.values import to_json


def printed(*texts: str, keep_bytes: int | None = reply.KEEP_BYTES) -> Transcript:
    transcript = Transcript(len, keep_bytes)
    transcript.stream().writelines(texts)
    return transcript


def fields(output: Output) -> Any:
    return json.loads(output.structured or str(output.content[0]))


class Replies(unittest.TestCase):
    def test_a_part_of_a_line_is_passed_on_at_once(self) -> None:
        echoed: list[bytes] = []
        stream = Transcript(echoed.append, None).stream()
        stream.write("working…")
        self.assertEqual(echoed, ["working…".encode()])

    def test_long_output_keeps_its_ends_and_counts_the_rest(self) -> None:
        stdout = fields(reply.success("null", printed("first", *["語" * 1000] * 900, "last"), [], False))["stdout"]
        start, notice, end = stdout.split("\n")
        self.assertEqual((start.strip("語"), end.strip("語")), ("first", "last"))
        self.assertIn(f"{3 * (900_000 - stdout.count('語')):,} bytes left out", notice)
        self.assertLess(len(stdout), 50_100)

    def test_a_long_result_is_an_error_unless_a_component_asked(self) -> None:
        result = to_json("x" * 60_000)
        self.assertRaisesRegex(ScriptError, "60,002 characters", reply.success, result, printed(), [], False)
        nested = fields(reply.success(result, printed("y" * 900_000, keep_bytes=None), [], True))
        self.assertEqual((len(nested["result"]), len(nested["stdout"])), (60_000, 900_000))

    def test_pictures_replace_structured_content_and_stop_at_the_size_limit(self) -> None:
        output = reply.success("1", printed(), [Media("image/png", bytes(300_000))] * 3, False)
        self.assertEqual((output.structured, len(output.content), fields(output)["result"]), (None, 3, 1))
        self.assertIn("first 2 of 3", fields(output)["note"])


class Functions(unittest.TestCase):
    def test_arguments_go_by_name_or_position_and_are_converted(self) -> None:
        names: Any = Toolbox(lambda tool, arguments: Output([], arguments)).standard_names()
        expected = {"start": "2025-01-02", "end": "b"}
        self.assertEqual(names["date_difference"](date(2025, 1, 2), end="b"), expected)
        self.assertEqual(names["call_tool"]("date_difference", expected), expected)
        self.assertRaisesRegex(TypeError, "after expression by name", names["calculate"], "1", "2")
        self.assertRaisesRegex(TypeError, "multiple values", names["calculate"], "1", expression="2")

    def test_every_standard_tool_has_a_function_whose_positional_arguments_exist(self) -> None:
        files = Path(__file__).resolve().parents[2].glob("*/description.json")
        tools = {tool["name"]: tool for file in files for tool in json.loads(file.read_bytes())["tools"]}
        self.assertEqual(tools.keys(), POSITIONAL.keys())
        for name, arguments in POSITIONAL.items():
            self.assertLessEqual(set(arguments), tools[name]["inputSchema"]["properties"].keys(), name)

    def test_a_tool_with_a_hyphen_has_a_function(self) -> None:
        names: Any = Toolbox(lambda tool, arguments: Output([tool])).other_names(
            ["calculate", "open", "my-maps__route"]
        )
        self.assertEqual({name: function() for name, function in names.items()}, {"my_maps__route": "my-maps__route"})

    def test_a_picture_is_collected_and_its_bytes_stay_out_of_the_result(self) -> None:
        picture = Media("image/png", b"PNG")
        toolbox = Toolbox(lambda tool, arguments: Output([picture, "Drew it."]))
        blocks: Any = toolbox.call_tool("draw_chart")
        self.assertEqual(blocks[0], {"type": "image", "data": "UE5H", "mimeType": "image/png"})
        self.assertEqual(to_json(blocks), '["<image/png>",{"type":"text","text":"Drew it."}]')
        self.assertEqual(toolbox.pictures, [picture])
