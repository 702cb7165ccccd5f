import unittest

from toolcrib import ToolError
from tools import greet


class Greet(unittest.TestCase):
    def test_greets_by_name(self) -> None:
        self.assertEqual(greet("Ada"), "Hello, Ada!")

    def test_a_blank_name_is_refused(self) -> None:
        with self.assertRaisesRegex(ToolError, "blank"):
            greet(" ")
