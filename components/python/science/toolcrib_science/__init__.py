"""What the python component does differently when it holds numpy, pandas and matplotlib."""
