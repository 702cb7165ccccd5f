import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
local = orders["placed"].dt.tz_localize("UTC").dt.tz_convert("America/New_York")
print(local.head(3), local.dt.day_name().value_counts().sort_index(), local.astype("int64").max())
print(pd.bdate_range("2039-12-28", periods=4), np.busday_count("2024-01-01", "2025-01-01"), local.max() - local.min())
