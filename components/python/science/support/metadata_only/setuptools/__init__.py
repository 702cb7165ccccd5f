"""Stands in for setuptools while pip downloads a source archive. See mesonpy.py."""
