"""The scenarios of stress.py. Each asserts what must hold, and returns a line on what it saw."""
