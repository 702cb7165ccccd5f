"""Builds the python component with numpy, pandas and matplotlib. `scripts/install-science` runs it."""
