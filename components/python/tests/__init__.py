"""Run from the folder above: `python3 -m unittest`. Needs Python 3.11 or later, and no build."""
