import gc
import gzip
import importlib
import importlib.util
import io
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path
from types import ModuleType
from unittest import mock

from toolcrib_python import script
from toolcrib_python.advice import MissingModules
from toolcrib_python.library import Library, pack


def run(code: str) -> str:
    gc.freeze()
    return script.run(code, ModuleType("__main__"))


class Scripts(unittest.TestCase):
    def failure(self, code: str) -> str:
        with self.assertRaises(script.ScriptError) as raised:
            run(code)
        return str(raised.exception)

    def test_an_indented_script_runs_and_a_clean_exit_keeps_its_result(self) -> None:
        self.assertEqual(run("    result = 6 * 7\n    raise SystemExit(0)\n    result = 0"), "42")
        self.assertIn("SystemExit: no data", self.failure("raise SystemExit('no data')"))

    def test_a_syntax_error_quotes_its_line(self) -> None:
        self.assertRegex(self.failure("a = 1\nb = (1 +* 2)"), r'"<script>", line 2\n    b = \(1 \+\* 2\)')

    def test_lines_are_counted_as_the_compiler_counts_them(self) -> None:
        self.assertIn("line 2, in <module>\n    1 / 0", self.failure("text = 'a\u2028b\x0cc'\r\n1 / 0"))

    def test_library_frames_are_dropped_from_every_exception_in_a_chain(self) -> None:
        library = "exec(compile('def fail(): raise KeyError(7)', '<library.py>', 'exec'))\n"
        text = self.failure(library + "try: fail()\nexcept KeyError as e: raise ExceptionGroup('all', [e]) from e")
        self.assertIn("try: fail()", text)
        self.assertIn("KeyError: 7", text)
        self.assertNotIn("<library.py>", text)

    def test_a_huge_message_is_cut(self) -> None:
        self.assertLess(len(self.failure("raise ValueError('x' * 10**6)")), 11_000)

    def test_files_left_open_are_finished(self) -> None:
        with tempfile.TemporaryDirectory() as folder, mock.patch("warnings.showwarning"):
            plain, packed = Path(folder, "a.txt"), Path(folder, "b.gz")
            run(f"cycle = [open({str(plain)!r}, 'w')]; cycle.append(cycle); cycle[0].write('kept')")
            self.assertEqual(plain.read_text(), "kept")
            run(f"import gzip; file = gzip.open({str(packed)!r}, 'wt'); file.write('whole')")
            self.assertEqual(gzip.decompress(packed.read_bytes()), b"whole")

    def test_an_archive_is_finished_even_when_the_script_fails(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "a.zip")
            self.failure(
                f"import zipfile; z = zipfile.ZipFile({str(path)!r}, 'w'); m = z.open('m', 'w'); m.write(b'x'); 1/0"
            )
            with zipfile.ZipFile(path) as archive:
                self.assertEqual(archive.read("m"), b"x")

    @unittest.skipUnless(Path("/dev/full").exists(), "it needs a file that is always full")
    def test_data_that_cannot_be_written_at_the_end_is_a_failure(self) -> None:
        self.assertIn("No space left", self.failure("file = open('/dev/full', 'w'); file.write('lost')"))


class Imports(unittest.TestCase):
    def test_a_missing_module_says_what_to_use_but_a_probe_for_it_is_quiet(self) -> None:
        with mock.patch.object(sys, "meta_path", [MissingModules()]):
            self.assertRaisesRegex(ModuleNotFoundError, "draw_chart", importlib.import_module, "matplotlib.pyplot")
            self.assertIsNone(importlib.util.find_spec("pandas"))

    def test_a_packed_package_imports_with_its_data_after_its_folder_has_gone(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "zoo").mkdir()
            for name, text in {"__init__.py": "", "cat.py": "LEGS = 4", "dog.py": "", "names.txt": "Tom"}.items():
                Path(folder, "zoo", name).write_text(text)
            packed = pack([folder], lambda path: path.startswith("zoo") and "dog" not in path, Path(folder, "a.zip"))
        library = Library(io.BytesIO(packed), {"zoo.cat": lambda cat: setattr(cat, "LEGS", cat.LEGS - 1)})
        with mock.patch.object(sys, "meta_path", [library, *sys.meta_path]), mock.patch.dict(sys.modules):
            self.assertEqual(importlib.import_module("zoo.cat").LEGS, 3)
            resources = importlib.import_module("importlib.resources")
            self.assertEqual(resources.files("zoo").joinpath("names.txt").read_text(), "Tom")
            self.assertRaises(ModuleNotFoundError, importlib.import_module, "zoo.dog")
